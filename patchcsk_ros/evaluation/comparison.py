"""How far a run is from its reference, and whether that is within limits."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.evaluation.metrics import NEAR_PIXELS, WRONG_IOU, auc_of
from patchcsk_ros.evaluation.pairing import SAME_IOU, Pair, pairs_of
from patchcsk_ros.evaluation.reference import Reference
from patchcsk_ros.io.run_csv import Run

_ROUNDING = 1e-6
_HARMLESS_PIXELS = 1.0  # which cost a tiny box half its overlap


@dataclass(frozen=True)
class Limits:
    """None is no limit. Shares are of frames, on each of which one box is enough to count."""

    min_auc: float | None
    tolerance: float | None
    max_missed: float | None
    max_wrong: float
    max_id_changes: int


class Comparison:
    """A box that only one side has scores 0."""

    def __init__(self, run: Run, reference: Reference) -> None:
        self.pairs = pairs = pairs_of(run, reference)
        self.auc = auc_of(np.array([pair.iou for pair in pairs]))
        self.precision = sum(map(_is_near, pairs)) / len(pairs)
        self.silent_frames = sum(not run[frame] for frame in reference.frames)
        self.has_a_box = any(pair.box for pair in pairs)
        self.wrong = len({p.frame for p in pairs if _is_wrong(p)}) / len(reference.boxes)
        with_a_target = sum(map(bool, reference.boxes.values()))
        self.missed = len({p.frame for p in pairs if _is_missed(p)}) / with_a_target
        self.id_changes = len({pair.frame for pair in pairs if pair.has_changed_id})

    def first_difference(self, tolerance: float | None) -> Pair | None:
        """With no `tolerance`, the first that is missed, wrong or under another id."""

        def differs(pair: Pair) -> bool:
            if tolerance is None:
                return _is_missed(pair) or _is_wrong(pair) or pair.has_changed_id
            return _is_off(pair, tolerance) or pair.has_changed_id

        return next(filter(differs, self.pairs), None)

    def failures(self, limits: Limits) -> list[str]:
        failures = [] if self.has_a_box else ["the run has no detection at all"]
        if limits.min_auc is not None and self.auc < limits.min_auc:
            failures.append(f"the AUC is below {limits.min_auc:g}")
        tolerance = limits.tolerance
        if tolerance is not None and any(_is_off(pair, tolerance) for pair in self.pairs):
            failures.append(f"a frame differs by more than {tolerance:g} px")
        if limits.max_missed is not None and self.missed > limits.max_missed:
            failures.append(f"more than {limits.max_missed:g} of the frames are missed")
        if self.wrong > limits.max_wrong:
            failures.append(f"more than {limits.max_wrong:g} of the frames have a wrong box")
        if self.id_changes > limits.max_id_changes:
            failures.append("its ids change where those of the reference do not, or the reverse")
        return failures


def _is_wrong(pair: Pair) -> bool:
    return bool(pair.box) and pair.iou < WRONG_IOU


def _is_missed(pair: Pair) -> bool:
    return bool(pair.reference) and pair.iou < SAME_IOU and _is_off(pair, _HARMLESS_PIXELS)


def _is_near(pair: Pair) -> bool:
    a, b = pair.box, pair.reference
    return bool(a and b and math.dist(a.centre, b.centre) <= NEAR_PIXELS)


def _is_off(pair: Pair, pixels: float) -> bool:
    """Whether any edge is, by more than that."""
    if not ((a := pair.box) and (b := pair.reference)):
        return True
    left, top = a.x - b.x, a.y - b.y
    edges = left, top, left + a.width - b.width, top + a.height - b.height
    return max(map(abs, edges)) > pixels + _ROUNDING
