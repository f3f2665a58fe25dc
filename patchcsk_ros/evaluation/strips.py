"""A strip of frames around a trial's first failure, to see what kind it is."""

from __future__ import annotations

import itertools
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.evaluation.bench import Trial
from patchcsk_ros.evaluation.metrics import Scores
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box

_OFFSETS = (-12, -6, -3, -1, 0, 2, 6, 12)
# A shorter silence is the tracker doing its job.
_LONG_MISS_FRAMES = 10
_PANEL_PIXELS = 160
_PANEL_SIDES = 4.0
_TRUE_COLOUR, _REPORTED_COLOUR, _TEXT_COLOUR = (80, 255, 80), (60, 60, 255), (255, 255, 255)


class Failure(NamedTuple):
    frame: int
    kind: str


def first_failure(scores: Scores) -> Failure | None:
    """The first wrong box, or the start of the first long silence, whichever is earlier."""
    silences = np.convolve(scores.missed, np.ones(_LONG_MISS_FRAMES))[_LONG_MISS_FRAMES - 1 :]
    kinds = {"wrong": scores.wrong, "missed": silences == _LONG_MISS_FRAMES}
    found = [Failure(int(frames.argmax()), kind) for kind, frames in kinds.items() if frames.any()]
    return min(found, default=None)


def save_strip(job: tuple[Trial, Failure, Path]) -> None:
    """The first frame, then those around the failure. The truth is green, and the box red."""
    trial, failure, path = job
    truth = trial.played.truth
    shown = {0, *(min(max(failure.frame + step, 0), len(truth) - 1) for step in _OFFSETS)}
    panels, focus = [], truth[0]
    for index, still in enumerate(itertools.islice(trial.played.stills(), max(shown) + 1)):
        focus = truth[index] or trial.boxes[index] or focus
        if index in shown and focus:
            number = trial.played.target.numbers[trial.played.rows[index]]
            score = trial.own_scores[index]
            caption = f"{number}" if np.isnan(score) else f"{number}: {score:.2f}"
            panels.append(_panel(still.pixels, focus, truth[index], trial.boxes[index], caption))
    path.write_bytes(cv2.imencode(".jpg", np.hstack(panels))[1].tobytes())


def _panel(frame: Pixels, focus: Box, true: Box | None, reported: Box | None, text: str) -> Pixels:
    side = max(_PANEL_SIDES * focus.area**0.5, 1.2 * max(focus.width, focus.height))
    view, zoom = Box.around(*focus.centre, side, side), _PANEL_PIXELS / side
    to_panel = np.array([[zoom, 0, -view.x * zoom], [0, zoom, -view.y * zoom]])
    panel: Pixels = cv2.warpAffine(frame, to_panel, (_PANEL_PIXELS, _PANEL_PIXELS))
    for box, colour in ((true, _TRUE_COLOUR), (reported, _REPORTED_COLOUR)):
        if box:
            corners = [(box.x, box.y, 1), (box.x + box.width, box.y + box.height, 1)] @ to_panel.T
            cv2.rectangle(panel, *map(tuple, corners.round().astype(int).tolist()), colour)
    panel[:16] //= 3
    cv2.putText(panel, text, (3, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.42, _TEXT_COLOUR, 1, cv2.LINE_AA)
    return panel
