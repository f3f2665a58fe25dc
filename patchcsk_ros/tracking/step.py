"""One step of the default method: predict, propose, score, assign, decide and refine."""

from __future__ import annotations

from patchcsk_ros.tracking import association, decision
from patchcsk_ros.tracking.association import Owner
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.proposals import Proposer
from patchcsk_ros.tracking.refinement import refine
from patchcsk_ros.tracking.result import Reason
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Evidence, Track


def step(
    now: Moment, target: Target, proposer: Proposer, seconds: float, may_search: bool
) -> Reason:
    """`seconds` have passed since the last one, and the filters have been moved on to now."""
    association.note_contact(now, target)
    association.follow_distractors(now, target)
    tracks, target.tracks = target.tracks, []
    owners = [
        _take(now, target, track, proposer.followed(track, tracks), seconds) for track in tracks
    ]
    lead = target.lead
    if may_search and (
        lead.origin or lead not in target.tracks or not decision.is_sure(now, target, lead)
    ):
        owners += [_take(now, target, *found, seconds) for found in proposer.searched()]
    decision.prune(now, target, seconds)
    reason = decision.decide(now, target, Owner.EITHER in owners, seconds)
    for track in target.tracks:
        refine(now, target, track, seconds)
    return reason


def _take(
    now: Moment, target: Target, track: Track, found: Evidence | None, seconds: float
) -> Owner | None:
    """The track goes on if what it has found is the target's to claim."""
    if not found:
        return None
    owner = association.assign(now, target, track, found.sighting)
    if owner is Owner.TARGET:
        track.weigh(found, seconds, now.parameters)
        track.twin_at = now.time if found.sighting.is_twin(now.parameters) else track.twin_at
        target.tracks.append(track)
    return owner
