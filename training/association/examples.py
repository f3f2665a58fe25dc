"""Examples: every pair of an object and a box that is scored in a scene, labelled by the truth."""

from __future__ import annotations

import contextlib
import math
from collections import Counter, deque
from collections.abc import Iterator, Mapping

import numpy as np

from patchcsk_ros import Box
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.pipeline.appearance import View
from patchcsk_ros.pipeline.cues import Cues
from patchcsk_ros.pipeline.images.layouts import PackedImage
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.scoring import PairClassifier
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import NOMINAL_FRAME_NS, SECOND
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import moved
from training.association.crowds import TARGET, Crowd
from training.association.detector import Detector

COLUMNS = (*Cues._fields, "label", "is_target", "identity")
_RIGHT_IOU, _WRONG_IOU = 0.4, 0.2  # a box between the two is no example
# A return that is taken at once gives only one example, and a tracker is seldom wrong by itself.
_MOST_REFUSALS, _MISLED_RATE = 12, 0.012
_VOTES = 5  # an object is whoever most of its last boxes were on


class _Recorder(PairClassifier):
    """With no classifier to ask, it answers by the truth, and now and then wrongly."""

    def __init__(self, classifier: PairClassifier | None, random: np.random.Generator) -> None:
        self.truth: dict[float, Mapping[int, Box]] = {}  # by the pipeline's seconds
        self.rows: list[list[float]] = []
        self.target: KnownObject | None = None
        self._classifier, self._random = classifier, random
        self._refusals = int(random.integers(_MOST_REFUSALS))
        self._votes: dict[KnownObject, tuple[View, deque[int | None]]] = {}

    def log_odds(self, cues: Cues, known: KnownObject, view: View) -> float:
        label, identity = None, self._identity(known)
        if identity is not None:
            true, shown = self.truth[view.seconds].get(identity), self._shown(view)
            iou = view.box.iou(true) if true else 0.0
            is_another = (
                shown is not None and view.box.iou(self.truth[view.seconds][shown]) > iou + 0.2
            )
            label = 1 if shown == identity else 0 if iou < _WRONG_IOU or is_another else None
            if label is not None:
                self.rows.append([*cues, label, known is self.target, identity])
        if self._classifier:
            found = self._classifier.log_odds(cues, known, view)
        else:
            found = 6 * cues.overlap - 2 if label is None else 9 * label - 4
            found += self._random.normal(0, 1.5)
        if label and known is self.target and known.is_missed and self._refusals:
            self._refusals -= not (cues.is_tracked_box or cues.is_examined)
            return min(found, TUNING.assign_level - 0.5)
        return found

    def _shown(self, view: View) -> int | None:
        ious = {number: view.box.iou(box) for number, box in self.truth[view.seconds].items()}
        best = max(ious, key=ious.__getitem__, default=None)
        return best if best is not None and ious[best] >= _RIGHT_IOU else None

    def _identity(self, known: KnownObject) -> int | None:
        last, votes = self._votes.get(known, (None, deque(maxlen=_VOTES)))
        if last is not known.last:
            votes.append(self._shown(known.last))
            self._votes[known] = known.last, votes
        return Counter(votes).most_common(1)[0][0]


def run(
    crowds: Iterator[Crowd], classifier: PairClassifier | None, random: np.random.Generator
) -> Floats:
    """The rows of one scene, by `COLUMNS`. A user has chosen the target on its first frame."""
    recorder, detector, seen = _Recorder(classifier, random), Detector(random), list[Crowd]()
    settings = Settings(max_targets=6, target_class="*") if random.random() < 0.2 else Settings()
    pipeline = Pipeline(settings, Log(lambda _: None, lambda _: None), is_replay=False)
    pipeline.targets.classifier = recorder
    pipeline.reset()
    every, delay = int(random.choice([1, 1, 2, 2, 3, 6])), random.choice([0, 0.1, 0.19, 0.19])
    late = LateDetector(lambda index: detector.detect(seen[index]), every, delay)
    begins = random.exponential(1) * (random.random() < 0.25)
    for crowd in crowds:
        if not seen:
            if TARGET not in crowd.boxes or crowd.hidden[TARGET] > random.uniform(0.5, 1.5):
                break
            error = random.normal(0, random.choice([0, 0, 0.04, 0.12]), 4)
            pipeline.requests.start(moved(crowd.boxes[TARGET], error))
        seen.append(crowd)
        stamp_ns = round(crowd.seconds * SECOND)
        recorder.truth[seconds := (stamp_ns + NOMINAL_FRAME_NS) / SECOND] = crowd.boxes
        for found, at in late.answers_before(stamp_ns):
            if crowd.seconds >= begins:
                pipeline.requests.consider(found, at)
        pipeline.process(PackedImage(crowd.pixels, crowd.pixels.nbytes), stamp_ns)
        if track := pipeline.table.selected:
            recorder.target = track.known
            if random.random() < _MISLED_RATE * (3 - 2 * (TARGET in crowd.boxes)):
                _mislead(track, crowd, seconds)
    return np.reshape(recorder.rows, (-1, len(COLUMNS))).astype(np.float32)


def _mislead(track: Track, crowd: Crowd, seconds: float) -> None:
    """Puts the tracker on the nearest other object, or else beside its box."""
    own = track.own.box
    others = [box for number, box in crowd.boxes.items() if number != TARGET]
    others.append(own._replace(x=own.x + 2 * own.width))
    nearest = min(others, key=lambda box: math.dist(box.centre, own.centre))
    with contextlib.suppress(ValueError):  # it is beyond the frame
        track.tracker.correct(crowd.pixels, Box.around(*nearest.centre, *own[2:]), seconds)
