"""Which box of a detector's message is whose: assigned all at once, on the message's own frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.pipeline import affinity
from patchcsk_ros.pipeline.affinity import Claim, best_pairs, overlaps
from patchcsk_ros.pipeline.detected import DetectedObject, Sample, signature
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.frame import Frame

# Until a detector has agreed once, the track may be a part of what it finds, as a face of a person.
_FIRST_AGREEING_IOU = 0.5
_FIRST_ODDS = 10.0  # times the IoU
_ALONE_ODDS = 8.0  # more, where the detector has never shown a second object
_RETURN_ODDS = 1.0  # for a box that has already passed for a bystander
_RECOVERY_LIKENESS = 0.6  # a tracker's score
# Two likenesses of signatures, and the score that a returning target needs with each.
_UNLIKE, _ALIKE, _LEAST_LIKENESS = 0.3, 0.6, (0.5, 0.0)
_RELABELLED_IOU = 0.7  # from which a box is the target's, whatever its class
_NEW_SECONDS = 2.0
_MOST_EXAMINED = 3  # pairs in one message, by a missing target's own tracker


class Owner(NamedTuple):
    """With both, what was taken for a bystander has turned out to be the target."""

    track: Track | None
    bystander: DetectedObject | None


class Message:
    """The boxes that were `found` on a frame. `image` is that frame, exposed as a whole."""

    def __init__(self, found: Sequence[Detection], frame: StampedFrame, image: Frame) -> None:
        self.frame, self._image = frame, image
        self.boxes = [each.box for each in found]
        ious = overlaps(self.boxes, self.boxes) - np.eye(len(found))
        areas = np.array([box.area for box in self.boxes])
        covered = ious / (1 + ious) * (1 + areas / areas[:, None])
        self.samples = [
            Sample(each, signature(image, each.box), 1 - share, frame.seconds)
            for each, share in zip(found, covered.max(axis=1, initial=0).tolist(), strict=True)
        ]

    def claim_of(self, track: Track) -> Claim | None:
        """None until the detector has found the target once."""
        if not (known := track.detected):
            return None
        if not (box := track.box_on(self.frame)):
            return Claim(known)
        likeness = float(signature(self._image, box) @ known.signature)
        return Claim(known, box, likeness, track.score_on(self.frame))


def assign(
    message: Message,
    claims: Mapping[Track, Claim | None],
    bystanders: Sequence[DetectedObject],
    has_company: bool,
) -> dict[int, Owner]:
    """The owner of each box that has one, by the box's index."""
    if not message.samples:
        return {}
    tracks, odds = list(claims), _odds(message, claims, bystanders, has_company)
    everyone = [*(Owner(track, None) for track in tracks), *(Owner(None, b) for b in bystanders)]
    owners = {column: everyone[row] for row, column in best_pairs(odds).items()}
    for row, column in best_pairs(_returns(message, tracks, owners, odds)).items():
        owners[column] = Owner(tracks[row], owners[column].bystander if column in owners else None)
    return {
        column: Owner(None, bystander)
        if _is_a_stranger(message, column, track)
        else Owner(track, bystander)
        for column, (track, bystander) in owners.items()
    }


def _is_a_stranger(message: Message, column: int, track: Track | None) -> bool:
    """After a gap, or with other colours, a user's target must also be known to its own tracker."""
    if not (track and track.is_chosen and track.detected) or track.is_behind:
        return False
    sample, tracked = message.samples[column], track.box_on(message.frame)
    if tracked and tracked.iou(sample.found.box) >= _FIRST_AGREEING_IOU:
        return False
    if track.rules_out(message.frame, sample.found.box):
        return True
    looks = sample.signature @ track.detected.signature
    if looks >= _UNLIKE * sample.clear and not track.detected.is_missed:
        return False
    least = np.interp(looks, (_UNLIKE, _ALIKE), _LEAST_LIKENESS)
    return bool(track.likeness(message.frame, sample.found.box) < least)


def _odds(
    message: Message,
    claims: Mapping[Track, Claim | None],
    bystanders: Sequence[DetectedObject],
    has_company: bool,
) -> Floats:
    """(tracks and then bystanders, boxes)"""
    everyone = [*claims.values(), *map(Claim, bystanders)]
    odds = np.full((len(everyone), len(message.boxes)), -np.inf)
    if met := {row: claim for row, claim in enumerate(everyone) if claim}:
        odds[list(met)] = affinity.odds(list(met.values()), message.samples)
    odds += _ALONE_ODDS * (not has_company)
    for row, (track, claim) in enumerate(claims.items()):
        box = track.box_on(message.frame)
        ious = overlaps([box], message.boxes)[0] if box else np.zeros(len(message.boxes))
        if not claim:
            odds[row] = np.where(ious < _FIRST_AGREEING_IOU, -np.inf, _FIRST_ODDS * ious)
        is_other_class = np.array([not track.may_be(sample.found) for sample in message.samples])
        odds[row, is_other_class & (ious < _RELABELLED_IOU)] = -np.inf
        if claim:
            odds[row, list(map(claim.detected.rejects, message.samples))] = -np.inf
    return odds


def _returns(
    message: Message, tracks: Sequence[Track], owners: Mapping[int, Owner], odds: Floats
) -> Floats:
    """Gains (tracks, boxes) for the targets left over, among what was never seen beside them."""
    gains, unexplained = np.zeros((len(tracks), len(message.boxes))), []
    served = {owner.track for owner in owners.values()}
    for row, track in enumerate(tracks):
        for column, sample in () if track in served else enumerate(message.samples):
            owner = owners.get(column)
            if track.detected and track.detected.rejects(sample):
                continue
            if track.may_be(sample.found) and _is_open_to(track, owner, message.frame):
                gains[row, column] = odds[row, column] - _RETURN_ODDS
                is_missing = not (track.is_tracking or track.is_behind)
                if gains[row, column] <= 0 and is_missing and (track.is_chosen or not owner):
                    looks = sample.signature @ track.detected.signature if track.detected else 1
                    unexplained.append((track.is_chosen, float(looks), row, column))
    # However far off a box is, it is the target's if the target's own tracker knows it.
    for *_, row, column in sorted(unexplained, reverse=True)[:_MOST_EXAMINED]:
        likeness = tracks[row].likeness(message.frame, message.boxes[column])
        gains[row, column] = likeness - _RECOVERY_LIKENESS
    return gains


def _is_open_to(track: Track, owner: Owner | None, frame: StampedFrame) -> bool:
    if not (owner and owner.bystander):
        return not owner
    if track.detected:
        return not owner.bystander.is_other_than(track.detected)
    # A user may well have drawn the box around what was a bystander until then.
    is_new = track.is_tracking and frame.seconds - track.started_at < _NEW_SECONDS
    return is_new or owner.bystander.first_seconds > track.seen_at
