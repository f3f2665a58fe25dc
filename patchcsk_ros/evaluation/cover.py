"""The cover test: does a tracker admit that its target is hidden, and find it again?"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.evaluation.datasets import Still, Target
from patchcsk_ros.evaluation.metrics import Boxes
from patchcsk_ros.evaluation.peers import Start
from patchcsk_ros.sim.painting import clutter
from patchcsk_ros.tracking.arrays import Pixels

FRAMES = 70
COVERED = slice(25, 55)
_JUDGED_HIDDEN = slice(30, 55)
_JUDGED_FOUND = slice(55, 70)
_GROWTH = 1.4
_FOUND_IOU = 0.4
_FOUND_FRAMES = 5


class CoverResult(NamedTuple):
    reports_hidden: float
    finds_again: bool


def unrelated_footage(target: Target, targets: Sequence[Target]) -> list[Pixels]:
    """The start of the next other video, or generated clutter where there is none."""
    position = targets.index(target)
    for other in [*targets[position:], *targets[:position]]:
        if other.source != target.source:
            return [still.pixels for still in itertools.islice(other.stills(), FRAMES)]
    return [clutter(640, 480, seed=0)]


def covered(frames: Sequence[Still], truth: Boxes, footage: Sequence[Pixels]) -> list[Still] | None:
    """The first frames with `footage` pasted over the target; None if it is too short for that."""
    grown = np.array([box.grown(_GROWTH) for box in truth[COVERED] if box])
    if len(frames) < FRAMES or not len(grown):
        return None
    left, top = (max(math.floor(edge), 0) for edge in grown[:, :2].min(axis=0))
    right, bottom = (max(math.ceil(edge), 0) for edge in (grown[:, :2] + grown[:, 2:]).max(axis=0))
    result = list(frames[:FRAMES])
    for index in range(FRAMES)[COVERED]:
        frame = frames[index].pixels.copy()
        result[index] = Still(frame, frames[index].stamp)
        cover = cv2.resize(footage[index % len(footage)], frame.shape[1::-1])
        frame[top:bottom, left:right] = cover[top:bottom, left:right]
    return result


def run_cover_test(start: Start, frames: Sequence[Still], truth: Boxes) -> CoverResult:
    assert truth[0]
    update = start(frames[0], truth[0])
    boxes = [truth[0], *(update(still).box for still in frames[1:])]
    pairs = zip(boxes[_JUDGED_FOUND], truth[_JUDGED_FOUND], strict=True)
    hits = sum(box.iou(true) > _FOUND_IOU for box, true in pairs if box and true)
    reported = [box is not None for box in boxes[_JUDGED_HIDDEN]]
    return CoverResult(float(np.mean(reported)), hits >= _FOUND_FRAMES)
