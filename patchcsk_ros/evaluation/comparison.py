"""How far a run is from its reference, and whether that is within limits."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from patchcsk_ros.evaluation.metrics import NEAR_PIXELS, WRONG_IOU, auc_of
from patchcsk_ros.evaluation.pairing import SAME_IOU, Pair, pairs_of
from patchcsk_ros.evaluation.reference import Reference
from patchcsk_ros.evaluation.steering import Deviation, SteeringLimits, deviations, shared_kinds
from patchcsk_ros.io.run_csv import RunFile

_ROUNDING = 1e-6
HARMLESS_PIXELS = 1.0  # which cost a tiny box half its overlap
_DEFAULT_SHARE = 0.05  # of frames that may steer otherwise, where no other limit says


@dataclass(frozen=True)
class Limits:
    """None is no limit. Shares are of frames, on each of which one box is enough to count."""

    min_auc: float | None
    tolerance: float | None
    max_missed: float | None
    max_wrong: float
    max_id_changes: int
    steering: SteeringLimits


class Comparison:
    """A box that only one side has scores 0."""

    def __init__(self, run: RunFile, reference: Reference, limits: Limits) -> None:
        boxes, baseline, self._limits = run.boxes(), reference.baseline, limits
        self.pairs = pairs = pairs_of(boxes, reference)
        self.auc = auc_of(np.array([pair.iou for pair in pairs]))
        self.precision = sum(map(_is_near, pairs)) / len(pairs)
        self.silent_frames = sum(not boxes[frame] for frame in reference.frames)
        self.has_a_box = any(pair.box for pair in pairs)
        self.wrong = len({p.frame for p in pairs if _is_wrong(p)}) / len(reference.boxes)
        self._with_a_target = sum(map(bool, reference.boxes.values()))
        self._missed_frames = {pair.frame for pair in pairs if _is_missed(pair)}
        self.missed = len(self._missed_frames) / self._with_a_target
        self.id_changes = len({pair.frame for pair in pairs if pair.has_changed_id})
        self.deviations = [*deviations(run, baseline, pairs, limits.steering)] if baseline else []
        # For each kind that both files have, the frames on which it differs.
        self.deviating = {
            kind: {each.frame for each in self.deviations if each.kind == kind}
            for kind in (shared_kinds(run, baseline) if baseline else ())
        }

    def first_difference(self) -> Pair | Deviation | None:
        """With no tolerance, a box differs only if it is missed, wrong or under another id."""
        tolerance = self._limits.tolerance

        def differs(pair: Pair) -> bool:
            if tolerance is None:
                return _is_missed(pair) or _is_wrong(pair) or pair.has_changed_id
            return _is_off(pair, tolerance) or pair.has_changed_id

        firsts: list[Pair | Deviation] = [*islice(filter(differs, self.pairs), 1)]
        return min(firsts + self.deviations[:1], key=lambda each: each.frame, default=None)

    def failures(self) -> list[str]:
        limits, failures = (
            self._limits,
            [] if self.has_a_box else ["the run has no detection at all"],
        )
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
        return [*failures, *self._steering_failure()]

    def _steering_failure(self) -> Iterator[str]:
        kinds = " or ".join(kind for kind, frames in self.deviating.items() if frames)
        frames, share = {each.frame for each in self.deviations}, self._limits.max_missed
        if not frames:
            return
        if self._limits.tolerance is not None:
            yield f"a frame differs in {kinds}"
        elif share is None:
            if len(frames) / self._with_a_target > _DEFAULT_SHARE:
                yield f"more than {_DEFAULT_SHARE:g} of the frames differ in {kinds}"
        # Both count together, or faults of several kinds could each stay under the limit.
        elif len(frames | self._missed_frames) / self._with_a_target > share:
            missed = "are missed, or " if self._missed_frames - frames else ""
            yield f"more than {share:g} of the frames {missed}differ in {kinds}"


def _is_wrong(pair: Pair) -> bool:
    return bool(pair.box) and pair.iou < WRONG_IOU


def _is_missed(pair: Pair) -> bool:
    return bool(pair.reference) and pair.iou < SAME_IOU and _is_off(pair, HARMLESS_PIXELS)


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
