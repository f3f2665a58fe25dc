"""What a detector's message means for the targets: associate, correct, prune and start."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from patchcsk_ros.pipeline.affinity import Claim, overlaps
from patchcsk_ros.pipeline.association import Message, assign
from patchcsk_ros.pipeline.detected import DetectedObject, signature
from patchcsk_ros.pipeline.detections import MAX_BOXES, Detection
from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.table import Table
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.pipeline.track import Track

_BYSTANDER_SECONDS = 1.5
_KEPT_PLACE_SECONDS = 5.0
_SILENCE_NS = 3 * SECOND // 2
_SAME_OBJECT_IOU, _TOUCHING_IOU = 0.5, 0.05
_SELF_SUFFICIENT_SCORE = 0.8
# Of signatures: a box is plainly the target above the first, and may be another below the second.
_ITSELF, _UNLIKE_ITSELF = 0.85, 0.75
_CLEAR_LEAD = 0.06
_COURSE_IOU = 0.3  # with where the detector's boxes of an object are heading


class Handoff:
    """`latest` pairs each box of the last message with the object that it was taken for."""

    def __init__(self, table: Table) -> None:
        self.latest: list[tuple[Detection, DetectedObject]] = []
        self.latest_stamp_ns = 0
        self._table = table
        self._objects: list[DetectedObject] = []  # those that are no target's are bystanders
        self._has_company = False  # the detector has shown two objects at once
        self._exposure = Exposure()

    def take(
        self, found: Sequence[Detection], frames: Sequence[StampedFrame], settings: Settings
    ) -> None:
        """The boxes that were `found` on the first of `frames`, the best first."""
        then = frames[0]
        message = Message(found, then, self._exposure.apply(then.image))
        self._has_company |= len(found) > 1
        claims = {track: message.claim_of(track) for track in self._table}
        owners = assign(message, claims, self._bystanders(), self._has_company)

        self.latest, self.latest_stamp_ns = [], then.stamp_ns
        for index, sample in enumerate(message.samples):
            track, known = owners.get(index, (None, None))
            if track:
                track.take(sample.found, frames)
                if known and track.detected:  # it had passed for a bystander
                    self._objects.remove(known)
                known = track.detected or known
            if known:
                known.hit(sample)
            else:
                self._objects.append(known := DetectedObject(sample))
            if track:
                track.detected = known
            self.latest.append((sample.found, known))
        self._note_company()
        self._prune(then)
        for track, claim in claims.items():
            is_exempt = track.is_chosen and settings.method == "paper"  # it never reports a loss
            track.is_doubted = not is_exempt and self._doubts(track, claim, then)
        if self.may_start(settings):
            self._start(frames, settings)

    def may_start(self, settings: Settings) -> bool:
        """A single place is the selected one, which stays a user's once a user has filled it."""
        is_reserved = settings.max_targets == 1 and self._table.has_user_chosen
        return bool(settings.classes) and not is_reserved

    def watch(self, frame: StampedFrame, may_silence: bool) -> None:
        """Between messages: silences a user's target whose box has gone over to another object."""
        if not self._objects:  # there has been no detector
            return
        for track in self._table:
            track.is_astray = False
            if track.is_doubted and track.is_chosen:
                track.is_doubted = not self._is_cleared(track, frame)
        watched = [(t, t.detected) for t in self._table if t.is_chosen and t.has_box and t.detected]
        if not (watched and may_silence) or len(self._objects) < 2:
            return
        image, boxes = self._exposure.apply(frame.image), [t.result.box for t, _ in watched]
        ious = overlaps(boxes, [each.predict(frame.seconds) for each in self._objects])
        for (track, known), box, row in zip(watched, boxes, ious, strict=True):
            near = {self._objects[n]: row[n] for n in np.flatnonzero(row > _TOUCHING_IOU)}
            if rivals := {other: iou for other, iou in near.items() if other.is_other_than(known)}:
                is_on_rival = near.get(known, 0) < _COURSE_IOU < max(rivals.values())
                is_off_course = bool(is_on_rival) and known.has_course_at(frame.seconds)
                looks = signature(image, box)
                own = float(looks @ known.signature)
                lead = own - max(float(looks @ rival.signature) for rival in rivals)
                is_unlike = own < _UNLIKE_ITSELF and lead < -_CLEAR_LEAD
                track.is_astray = is_unlike or (is_off_course and lead < _CLEAR_LEAD)

    def _is_cleared(self, track: Track, frame: StampedFrame) -> bool:
        """Whether the detector has fallen silent, or the target plainly shows again."""
        if frame.stamp_ns - self.latest_stamp_ns > _SILENCE_NS:
            return True
        if not (track.detected and track.score_on(frame) >= _SELF_SUFFICIENT_SCORE):
            return False
        looks = signature(self._exposure.apply(frame.image), track.result.box)
        return bool(looks @ track.detected.signature >= _ITSELF)

    def _note_company(self) -> None:
        shown = {known: found.box for found, known in self.latest}
        for own in (track.detected for track in self._table if track.is_chosen):
            for other, box in shown.items() if own in shown else ():
                if own and box.iou(shown[own]) < _TOUCHING_IOU:
                    own.note_beside(other)

    def _bystanders(self) -> list[DetectedObject]:
        owned = {track.detected for track in self._table}
        return [each for each in self._objects if each not in owned]

    def _doubts(self, track: Track, claim: Claim | None, then: StampedFrame) -> bool:
        """Whether the detector keeps missing it, or finds it on an object known to be another."""
        if not (claim and claim.detected.misses):
            return False
        # A user's target may be one that the detector is bad at.
        is_sure = claim.tracked_likeness >= _ITSELF and claim.score >= _SELF_SUFFICIENT_SCORE
        if track.is_chosen and is_sure:
            claim.detected.vouched_at = then.seconds
            return False
        if track.is_chosen and claim.tracked and claim.tracked_likeness < _UNLIKE_ITSELF:
            return True
        claim.detected.shared_misses += track.is_chosen and not claim.tracked
        is_on_another = any(
            claim.tracked and found.box.iou(claim.tracked) > _SAME_OBJECT_IOU
            for found, other in self.latest
            if other.is_other_than(claim.detected)
        )
        return track.is_doubted or claim.detected.speaks_against_tracker or is_on_another

    def _prune(self, then: StampedFrame) -> None:
        for known in set(self._objects).difference(known for _, known in self.latest):
            known.miss(then.seconds)
        for track in self._table:
            own = None if track.is_chosen else track.detected
            if own and own.is_missed and not own.is_confirmed:
                self._table.remove(track)
        bystanders = sorted(self._bystanders(), key=lambda each: each.missed_for)[: 2 * MAX_BOXES]
        self._objects = [track.detected for track in self._table if track.detected]
        self._objects += [each for each in bystanders if each.missed_for <= _BYSTANDER_SECONDS]

    def _long_missing(self) -> Track | None:
        """One of the detector's own targets, whose place a new one may have."""
        own = (t for t in self._table if not (t.is_chosen and self._table.has_user_chosen))
        oldest = max(own, key=lambda track: track.missing_for, default=None)
        return oldest if oldest and oldest.missing_for > _KEPT_PLACE_SECONDS else None

    def _start(self, frames: Sequence[StampedFrame], settings: Settings) -> None:
        """Fills free places with the best boxes that are no target's."""
        table, free = self._table, set(self._bystanders())
        taken = [box for track in table if (box := track.box_on(frames[0]))]
        for found, known in self.latest:
            is_full = len(table) >= settings.max_targets
            spare = self._long_missing() if is_full else None
            if (is_full and not spare) or found.score < settings.min_detection_score:
                return
            if known in free and all(box.iou(found.box) <= _SAME_OBJECT_IOU for box in taken):
                if spare:
                    table.remove(spare)
                track = Track(settings, found, frames, "")
                track.detected = known
                track.thin()
                table.add(track, settings.max_targets)
                taken.append(found.box)
                if settings.max_targets == 1:
                    table.select(track, by_detector=True)
