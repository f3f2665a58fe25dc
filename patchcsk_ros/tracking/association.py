"""Whose a sighting is: the target's or a distractor's, by their Kalman filters."""

from __future__ import annotations

import enum
import math

from patchcsk_ros.tracking.distractors import Distractor, touches
from patchcsk_ros.tracking.exact import log, square
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Sighting, Track


class Owner(enum.Enum):
    TARGET = enum.auto()  # if the classifier agrees
    DISTRACTOR = enum.auto()
    EITHER = enum.auto()


def follow_distractors(now: Moment, target: Target) -> None:
    lead = target.lead
    is_followed = target.is_reported and not target.is_contested

    def target_claim(region: Region) -> float:
        if is_followed:
            return math.inf if touches(now, region, [lead.expected]) else -math.inf
        return target.course.nearness(region)

    target.distractors.follow(now, lead.appearance.keyframe, target_claim)


def note_contact(now: Moment, target: Target) -> None:
    """A twin that passes behind leaves the target's picture whole. One in front does not."""
    near = [d.region for d in target.distractors.known if d.is_twin and d.motion.unseen < 2]
    lead = target.lead
    if touches(now, lead.expected, near):
        target.is_contested |= (
            lead.appearance.keyframe.fit(now.frame, lead.expected) < now.parameters.anchor_fit
        )
    elif target.is_reported:
        target.is_contested = False
    for each in target.distractors.known:
        each.is_shared &= not target.is_reported


def owner_of(
    now: Moment, target: Target, track: Track, seen: Sighting
) -> tuple[Owner, Distractor | None]:
    """Also the twin that has or shares the claim, if that is a known one."""
    p, region, is_new = now.parameters, seen.parts.region, not track.evidence and track.origin
    if is_new and not _may_have_come(now, target, region):
        return Owner.DISTRACTOR, None
    shared = target.distractors.shared()
    if shared and track.origin and not target.is_reported:
        return Owner.EITHER, shared
    rivals = [each for each in target.distractors.open_to(now, region) if each.is_twin]
    if not rivals or seen.similarity < p.distractor_correlation:
        return Owner.TARGET, None
    is_unbroken = not (track.origin or target.is_contested)
    motion = target.course if is_new or target.is_contested else track.motion
    rival = max(rivals, key=lambda each: each.motion.nearness(region))
    # A twin's filter is the less precise, which must not count for the target.
    claim = max(rival.motion.nearness(region), rival.motion.nearness(region, motion))
    lead = motion.nearness(region) - claim
    margin = (
        p.clear_margin if is_new and _may_have_swapped(now, target, rival, region) else p.margin
    )
    if lead > (-margin if is_unbroken and target.is_reported else margin):
        return Owner.TARGET, None
    return Owner.DISTRACTOR if lead < -margin else Owner.EITHER, rival


def _may_have_swapped(now: Moment, target: Target, twin: Distractor, region: Region) -> bool:
    """Whether both have been out of sight, and the twin too could have got to `region`."""
    are_unseen = min(target.course.unseen, twin.motion.unseen) > now.parameters.least_gap_seconds
    return are_unseen and twin.motion.is_in_gate(region.centre)


def _may_have_come(now: Moment, target: Target, region: Region) -> bool:
    """The gate. Where there are many twins, the target must also be likelier there than another."""
    course, twins = target.course, target.distractors.twins
    p, slack = now.parameters, 1 + course.unseen + course.frozen_for + course.deviation
    if course.growth_to(region) > slack * (p.rigid_growth if target.is_rigid else p.gate_growth):
        return False
    if twins > 1:
        area = now.frame.width * now.frame.height / square(course.side)
        return course.nearness(region) > log(math.tau * (twins - 1) / area)
    # What has left the picture can come back by any edge, as in a panorama.
    has_left = target.certain_share < p.leaving_share and not twins
    # What was seen to go behind something has not run off, and will come out beside that.
    share = p.occluded_gate_share if target.occlusion > 0 else 1.0
    return has_left or course.is_in_gate(region.centre, share)


def assign(now: Moment, target: Target, track: Track, seen: Sighting) -> Owner:
    """Hands a sighting that is not the target's to its distractor."""
    p, region = now.parameters, seen.parts.region
    owner, rival = owner_of(now, target, track, seen)
    if rival and owner is Owner.EITHER:
        is_alike = seen.similarity >= p.distractor_correlation
        rival.relevant_at = now.time if is_alike else rival.relevant_at
        rival.is_shared |= seen.is_twin(p) and _may_have_swapped(now, target, rival, region)
    elif rival and rival.motion.unseen:
        rival.see(now, region, target.course.nearness(region))
    elif (
        not rival
        and owner is Owner.DISTRACTOR
        and seen.is_twin(p)
        and target.usual.seconds > p.least_known_seconds
    ):
        target.distractors.add(now, region, seen.thumbnail, seen.similarity)
    return owner
