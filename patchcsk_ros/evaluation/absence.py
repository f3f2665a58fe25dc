"""The absence test: is a tracker silent while the camera looks away, and right afterwards?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.evaluation.datasets import Still, Target
from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.evaluation.peers import Start
from patchcsk_ros.sim.painting import clutter
from patchcsk_ros.tracking.arrays import Pixels

# Seconds from the first frame: it looks away, it looks back, the last second begins, and the end.
_TIMES = np.array([2.0, 6.0, 8.0, 9.0])
_ROUNDING_SECONDS = 1e-3
_FOUND_IOU = 0.4


class AbsenceResult(NamedTuple):
    found_again: bool
    wrong_afterwards: float
    reported_away: float


@dataclass(frozen=True)
class Absence:
    """A target's video, with `other`'s in place of the frames `away`. Frames count from 0."""

    target: Target
    other: Target | None
    away: range
    back: range
    last_second: range

    @classmethod
    def of(
        cls, target: Target, stamps: Sequence[float], targets: Sequence[Target]
    ) -> Absence | None:
        """None unless the video is long enough, and the target is in sight in all of its end."""
        seconds = np.subtract(stamps, stamps[0])
        if 2 * seconds[-1] - seconds[-2] < _TIMES[-1] - _ROUNDING_SECONDS:
            return None
        leaves, returns, last, end = np.searchsorted(seconds, _TIMES - _ROUNDING_SECONDS).tolist()
        if leaves == returns or last == end or not all(target.truth[returns:end]):
            return None
        other = _unrelated_to(target, targets)
        return cls(target, other, range(leaves, returns), range(returns, end), range(last, end))

    def stills(self) -> Iterator[Still]:
        footage = _endless_footage(self.other)
        for index, still in zip(range(self.back.stop), self.target.stills(), strict=False):
            if index in self.away:
                yield Still(cv2.resize(next(footage), still.pixels.shape[1::-1]), still.stamp)
            else:
                yield still


def run_absence_test(start: Start, absence: Absence) -> AbsenceResult:
    stills, truth = absence.stills(), absence.target.truth
    assert truth[0]
    update = start(next(stills), truth[0])
    boxes = [truth[0], *(update(still).box for still in stills)]
    pairs = zip(boxes, truth, strict=False)
    # A frame with no box is neither found nor wrong.
    ious = np.array([box.iou(true) if box and true else np.nan for box, true in pairs])
    return AbsenceResult(
        bool(np.mean(ious[absence.last_second] > _FOUND_IOU) > 0.5),
        float(np.mean(ious[absence.back] < WRONG_IOU)),
        float(np.mean([boxes[index] is not None for index in absence.away])),
    )


def _unrelated_to(target: Target, targets: Sequence[Target]) -> Target | None:
    """From halfway round the list, since neighbours by name often show the same object."""
    position = (targets.index(target) + len(targets) // 2) % len(targets)
    others = [*targets[position:], *targets[:position]]
    return next((other for other in others if other.source != target.source), None)


def _endless_footage(target: Target | None) -> Iterator[Pixels]:
    """Generated clutter stands in where there is no other video."""
    generated = [clutter(640, 480, seed=0)] if target is None else []
    while True:
        yield from (still.pixels for still in target.stills()) if target else generated
