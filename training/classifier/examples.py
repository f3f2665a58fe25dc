"""Examples: every sighting that the tracker scores in a scene, labelled by the truth."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchcsk_ros import Box, Tracker, TrackState
from patchcsk_ros.evaluation.metrics import Measures, Scores
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.cues import NAMES
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.scoring import Classifier
from patchcsk_ros.tracking.track import Score
from training.scenes.mix import Scene
from training.scenes.shots import Shot

_WRONG_IOU, _RIGID_IOU, _IOU_RAMP = 0.12, 0.4, 0.25  # a rigid target can be boxed more exactly
_HIDDEN, _RIGID_HIDDEN, _HIDDEN_RAMP = 0.92, 0.12, 0.25
_TOUCHED, _TOUCHED_RAMP = 0.03, 0.1
_USUAL_ROWS = 120
_SLIDE_SECONDS, _SETTLED_SECONDS = 0.5, 1.5
_SLIDE_WEIGHT, _SETTLED_WEIGHT, _UNKNOWN_WEIGHT = 2.0, 0.5, 0.3
# What a wrong box costs against a missed one, on other targets and on rigid ones.
_FOLLOWED_COSTS, _FOUND_COSTS = (0.8, 2.5), (1.2, 9.0)
_TWIN_MISMATCH = -1.3
_IS_ESTABLISHED, _MISMATCH = NAMES.index("is_established"), NAMES.index("gallery_mismatch")


class Run(NamedTuple):
    """A row has the cues, then the label and the weight of each of the two outputs."""

    footage: str
    measures: Measures
    rows: Floats


class _Recorder(Classifier):
    def __init__(self, classifier: Classifier) -> None:
        self._classifier, self.scored = classifier, list[tuple[Floats, Box]]()

    def score(self, cues: Floats, box: Box) -> Score:
        self.scored.append((cues, box))
        return self._classifier.score(cues, box)


def run(scene: Scene, classifier: Classifier, parameters: Parameters | None = None) -> Run | None:
    """None for a scene that has no box to start on."""
    first, recorder = next(scene.shots, None), _Recorder(classifier)
    if not (first and first.box and first.can_start):
        return None
    tracker, rows, right_at = Tracker(parameters=parameters, classifier=recorder), [], 0.0
    tracker.init(first.pixels, first.box, first.seconds)
    boxes: list[Box | None] = [first.box]
    truth = boxes.copy()
    for shot in scene.shots:
        result = tracker.update(shot.pixels, shot.seconds)
        boxes.append(result.box if result.state is TrackState.TRACKING else None)
        truth.append(shot.truth_for(boxes[-1]))
        if boxes[-1] and shot.box and boxes[-1].iou(shot.box) > _WRONG_IOU + _IOU_RAMP:
            right_at = shot.seconds
        scored = (_row(scene, shot, *each, shot.seconds - right_at) for each in recorder.scored)
        rows += [row for row in scored if not (scene.has_twins and _is_a_found_twin(row))]
        recorder.scored.clear()
    table = np.reshape(rows, (-1, len(NAMES) + 4)).astype(np.float32)
    table[:, [-3, -1]] *= (
        min(_USUAL_ROWS / max(len(rows), 1), 1) ** 0.5
    )  # no scene outweighs the rest
    return Run(scene.footage, Scores.of(boxes, truth).measures, table)


def _row(scene: Scene, shot: Shot, cues: Floats, box: Box, astray_for: float) -> list[float]:
    iou = box.iou(shot.box) if shot.box else 0
    label = _ramp(iou - _WRONG_IOU - _RIGID_IOU * scene.is_rigid, _IOU_RAMP)
    label *= _ramp(_HIDDEN - _RIGID_HIDDEN * scene.is_rigid - shot.hidden, _HIDDEN_RAMP)
    # A slide must be caught as it begins. Later there is little left to see.
    cost = float(
        np.interp(astray_for, (_SLIDE_SECONDS, _SETTLED_SECONDS), (_SLIDE_WEIGHT, _SETTLED_WEIGHT))
    )
    is_followed, kind = cues[_IS_ESTABLISHED], int(scene.is_rigid)
    cost = cost * _FOLLOWED_COSTS[kind] if is_followed else _FOUND_COSTS[kind]
    occlusion = _ramp(shot.hidden - _TOUCHED, _TOUCHED_RAMP)
    # Away from the target, it matters little whether something hides that.
    is_known = occlusion or label
    return [
        *cues.tolist(),
        label,
        label + (1 - label) * cost,
        occlusion,
        1 if is_known else _UNKNOWN_WEIGHT,
    ]


def _is_a_found_twin(row: list[float]) -> bool:
    """No cue of the classifier's can tell it from the target. That is left to the association."""
    return not (row[_IS_ESTABLISHED] or row[len(NAMES)]) and row[_MISMATCH] < _TWIN_MISMATCH


def _ramp(value: float, width: float) -> float:
    return min(max(value / width, 0), 1)
