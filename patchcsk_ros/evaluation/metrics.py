"""How well one run of boxes matches the truth."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.arrays import Flags, Floats
from patchcsk_ros.tracking.box import Box

# One entry per frame: None where nothing is reported, or where the truth has no target.
Boxes = Sequence[Box | None]

IOU_THRESHOLDS = np.linspace(0, 1, 21)
PIXEL_THRESHOLDS = np.arange(51)
NEAR_PIXELS = 20
WRONG_IOU = 0.1


def auc_of(overlaps: Floats) -> float:
    """The area under the success curve."""
    return float(np.mean([np.mean(overlaps > least) for least in IOU_THRESHOLDS]))


class Measures(NamedTuple):
    """Precision is the mean IoU over frames with a box, and recall over those with a target."""

    precision: float
    recall: float
    wrong: float
    missed: float
    auc: float

    @classmethod
    def mean(cls, several: Iterable[Measures]) -> Measures:
        return cls(*np.mean(list(several), axis=0).tolist())

    @property
    def f(self) -> float:
        """Their harmonic mean, which both a wrong box and silence lower."""
        return 2 * self.precision * self.recall / ((self.precision + self.recall) or 1)


@dataclass(frozen=True)
class Scores:
    """`overlaps` and `centre_errors` are OTB's: an entry for each frame that has a target, where
    one with no box repeats the last. The others have an entry for every frame.
    """

    overlaps: Floats
    centre_errors: Floats
    ious: Floats
    reported: Flags
    in_sight: Flags

    @classmethod
    def of(cls, run: Boxes, truth: Boxes) -> Scores:
        repeated, ious, last = [], [], None
        for box, true in zip(run, truth, strict=True):
            last = box or last
            ious.append(box.iou(true) if box and true else 0.0)
            if true and last:
                repeated.append((last.iou(true), math.dist(last.centre, true.centre)))
            elif true:
                repeated.append((0.0, math.inf))
        overlaps, errors = np.array(repeated).T
        reported, in_sight = (np.array([bool(box) for box in boxes]) for boxes in (run, truth))
        return cls(overlaps, errors, np.array(ious), reported, in_sight)

    @property
    def wrong(self) -> Flags:
        """The frames on which a box was reported that all but misses the target."""
        return self.reported & (self.ious < WRONG_IOU)

    @property
    def missed(self) -> Flags:
        return self.in_sight & ~self.reported

    @property
    def measures(self) -> Measures:
        return Measures(
            precision=float(self.ious.sum() / max(self.reported.sum(), 1)),
            recall=float(self.ious.sum() / self.in_sight.sum()),
            wrong=float(self.wrong.mean()),
            missed=float(self.missed.sum() / self.in_sight.sum()),
            auc=self.auc,
        )

    @property
    def success_curve(self) -> Floats:
        return np.array([self.above(threshold) for threshold in IOU_THRESHOLDS])

    @property
    def precision_curve(self) -> Floats:
        return np.array([self.within(pixels) for pixels in PIXEL_THRESHOLDS])

    @property
    def auc(self) -> float:
        return auc_of(self.overlaps)

    def above(self, iou: float) -> float:
        return float(np.mean(self.overlaps > iou))

    def within(self, pixels: float) -> float:
        return float(np.mean(self.centre_errors <= pixels))
