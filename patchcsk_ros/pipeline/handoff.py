"""What a detector's messages mean for the targets: corrections, tests, and their life cycle."""

from __future__ import annotations

import math
from collections.abc import Sequence

from patchcsk_ros.pipeline.appearance import view_of, views_of
from patchcsk_ros.pipeline.association import assign, reidentify, score_pairs
from patchcsk_ros.pipeline.cues import Layout
from patchcsk_ros.pipeline.detections import MAX_BOXES, Detection
from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.pipeline.scoring import PairClassifier
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.table import Table
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.pipeline.verification import verify
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.result import Reason


class Handoff:
    """`latest` pairs each box of the last message with the object that it was taken for."""

    def __init__(self, table: Table, classifier: PairClassifier) -> None:
        self.latest: list[tuple[Detection, KnownObject]] = []
        self.latest_stamp_ns, self._latest_seconds = 0, -math.inf
        self._table, self._classifier, self._exposure = table, classifier, Exposure()
        self._objects: list[KnownObject] = []

    def new_object(self, box: Box, frame: StampedFrame) -> KnownObject:
        """For a user's box."""
        return KnownObject(view_of(self._exposure.apply(frame.image), box, frame.seconds))

    def take(
        self, found: Sequence[Detection], frames: Sequence[StampedFrame], settings: Settings
    ) -> None:
        """The boxes that were `found` on the first of `frames`, the best first."""
        then, targets = frames[0], {track.known: track for track in self._table}
        image, objects = self._exposure.apply(then.image), self._all_objects()
        for known in objects:
            known.predict(then.seconds)
        views, owners = views_of(image, [each.box for each in found], then.seconds), []
        if views:
            layout = Layout(objects, views)
            log_odds = score_pairs(self._classifier, layout, found, targets, then, image)
            owners = assign(layout, log_odds, targets)
            elapsed = max(then.seconds - self._latest_seconds, 0)
            for column, known in reidentify(layout, log_odds, targets, owners, elapsed).items():
                self._drop(owners[column])
                known.motion, owners[column] = owners[column].motion, known
        self.latest = list(zip(found, owners, strict=True))
        self.latest_stamp_ns, self._latest_seconds = then.stamp_ns, then.seconds
        for known in objects:
            known.misses += 1
        for (detection, known), view in zip(self.latest, views, strict=True):
            if known in targets:
                targets[known].take(detection, frames)
            known.update(view)
        self._prune()
        if self.may_start(settings):
            self._start(frames, settings)
        for track in self._table:
            self._note_company(track, then, image)

    def verify(self, frame: StampedFrame, settings: Settings) -> None:
        """Decides whose boxes are not reported on the newest frame."""
        if not self._objects:  # there has been no detector
            return
        is_silent, due = frame.seconds - self._latest_seconds > TUNING.silence_seconds, []
        for track in self._table:
            if not track.is_chosen:
                track.rejection = Reason.LOW_SCORE if track.known.is_missed else Reason.NONE
            elif (
                is_silent or settings.method == "paper" or not (track.has_box and track.known.hits)
            ):
                track.tested_at, track.rejection = -math.inf, Reason.NONE
            elif frame.seconds - track.tested_at > 0.99 * TUNING.test_seconds:
                due.append(track)
        if due:
            image = self._exposure.apply(frame.image)
            verify(self._classifier, due, self._all_objects(), frame, image)

    def may_start(self, settings: Settings) -> bool:
        """A single place is the selected one, which stays a user's once a user has filled it."""
        is_reserved = settings.max_targets == 1 and self._table.has_user_chosen
        return bool(settings.classes) and not is_reserved

    def _all_objects(self) -> list[KnownObject]:
        return list(dict.fromkeys([*(track.known for track in self._table), *self._objects]))

    def _drop(self, known: KnownObject) -> None:
        self._objects = [each for each in self._objects if each is not known]
        for track in self._table:
            if track.known is known:
                self._table.remove(track)

    def _note_company(self, track: Track, then: StampedFrame, image: Frame) -> None:
        """What is seen clear of a target is its distractor."""
        known = track.known
        # Until the detector finds a user's target, its tracker stands in for it.
        if box := not known.hits and track.box_on(then):
            known.update(view_of(image, box, then.seconds), is_detected=False)
        if box or not known.misses:
            is_apart = (f.box.iou(known.last.box) < TUNING.touching_iou for f, _ in self.latest)
            pairs = zip(self.latest, is_apart, strict=True)
            known.distractors.add(other.appearance for (_, other), apart in pairs if apart)

    def _prune(self) -> None:
        for track in self._table:
            known = track.known
            if not track.is_chosen and known.is_missed and known.hits < TUNING.confirming_hits:
                self._table.remove(track)
        objects = dict.fromkeys([*self._objects, *(known for _, known in self.latest)])
        recent = [known for known in objects if known.unseen_for <= TUNING.forgetting_seconds]
        self._objects = sorted(recent, key=lambda known: known.unseen_for)[: 2 * MAX_BOXES]
        self._objects = self._all_objects()

    def _long_missing(self) -> Track | None:
        """One of the detector's own targets, whose place a new one may have."""
        own = (t for t in self._table if not (t.is_chosen and self._table.has_user_chosen))
        oldest = max(own, key=lambda track: track.missing_for, default=None)
        return oldest if oldest and oldest.missing_for > TUNING.kept_place_seconds else None

    def _start(self, frames: Sequence[StampedFrame], settings: Settings) -> None:
        """Fills free places with the best boxes that are no target's."""
        table, owned = self._table, {track.known for track in self._table}
        new = [(found, known) for found, known in self.latest if known not in owned]
        taken = [box for track in table if new and (box := track.box_on(frames[0]))]
        for found, known in new:
            is_full = len(table) >= settings.max_targets
            spare = self._long_missing() if is_full else None
            if (is_full and not spare) or found.score < settings.min_detection_score:
                return
            if all(box.iou(found.box) <= TUNING.first_iou for box in taken):
                if spare:
                    table.remove(spare)
                track = Track(settings, found, known, frames)
                track.thin()
                table.add(track, settings.max_targets)
                taken.append(found.box)
                if settings.max_targets == 1:
                    table.select(track, by_detector=True)
