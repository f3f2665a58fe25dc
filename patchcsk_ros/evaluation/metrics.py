"""OTB's one-pass scores."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.tracking.arrays import Flags, Floats
from patchcsk_ros.tracking.box import Box

# One entry per frame: None where nothing is reported, or where the truth has no target.
Boxes = Sequence[Box | None]

IOU_THRESHOLDS = np.linspace(0, 1, 21)
PIXEL_THRESHOLDS = np.arange(51)
_PRECISION_PIXELS = 20
_WRONG_IOU = 0.1


@dataclass(frozen=True)
class Scores:
    """One entry for each frame that has a target."""

    overlaps: Floats
    centre_errors: Floats
    reported: Flags

    @classmethod
    def of(cls, run: Boxes, truth: Boxes) -> Scores:
        """A frame with no detection repeats the last reported box."""
        rows, last = [], None
        for box, true in zip(run, truth, strict=True):
            last = box or last
            if true and last:
                rows.append((last.iou(true), math.dist(last.centre, true.centre), bool(box)))
            elif true:
                rows.append((0.0, math.inf, False))
        overlaps, errors, reported = np.array(rows).T
        return cls(overlaps, errors, reported > 0)

    @property
    def success_curve(self) -> Floats:
        return np.array([self.above(threshold) for threshold in IOU_THRESHOLDS])

    @property
    def precision_curve(self) -> Floats:
        return np.array([self.within(pixels) for pixels in PIXEL_THRESHOLDS])

    @property
    def auc(self) -> float:
        return float(self.success_curve.mean())

    @property
    def precision(self) -> float:
        return self.within(_PRECISION_PIXELS)

    @property
    def wrong_frames(self) -> int:
        """Frames on which a box was reported that all but misses the target."""
        return int(np.count_nonzero(self.reported & (self.overlaps < _WRONG_IOU)))

    def above(self, iou: float) -> float:
        return float(np.mean(self.overlaps > iou))

    def within(self, pixels: float) -> float:
        return float(np.mean(self.centre_errors <= pixels))
