"""Step 4: the target's growth from how its patches moved. All lengths are in its own sides."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats

_SHIFT_STIFFNESS = 1e-4

Pair = tuple[float, float]


def fit_growth(offsets: Floats, shifts: Floats) -> Pair:
    """Eq. 6 and 8: the factors by which width and height have grown, from patches (n, xy)."""
    # Weighting each patch by one over its column's count is the same as averaging the column.
    counts = (offsets[:, None] == offsets).sum(axis=1)
    weights = 1 / counts
    centred = offsets - (weights * offsets).sum(axis=0) / weights.sum(axis=0)
    weights *= centred
    # With a single column the variance is zero, and so is the slope: that scale is held.
    slope_x, slope_y = (
        (weights * shifts).sum(axis=0) / ((weights * centred).sum(axis=0) + 1e-9)
    ).tolist()
    return 1 + slope_x, 1 + slope_y


def smoothed(growth: Pair, rho: float) -> Pair:
    """(1 − ρ) · old + ρ · fitted, as factors on the old scale."""
    return 1 + rho * (growth[0] - 1), 1 + rho * (growth[1] - 1)


@dataclass(frozen=True)
class FitParameters:
    """The stiffer an unknown, the more patches must agree before it follows them."""

    outlier_shift: float = 0.033
    size_stiffness: float = 0.012
    aspect_stiffness: float = 0.15
    roll_stiffness: float = 0.05

    @cached_property
    def stiffness(self) -> Floats:
        shape = self.size_stiffness, self.aspect_stiffness, self.roll_stiffness
        return np.diag([_SHIFT_STIFFNESS, _SHIFT_STIFFNESS, *shape])


class Fit(NamedTuple):
    """`misfit` is the root mean square of what it leaves unexplained."""

    shift: Pair
    growth: Pair
    roll: float
    misfit: float = 0.0


def robust_fit(
    offsets: Floats, shifts: Floats, weights: Floats, aspect: float, parameters: FitParameters
) -> Fit:
    """Eq. 6 to 9 for both axes at once, and a roll, with outliers among the patches damped.

    The unknowns are the shift in x and y, the growth that both axes share, their difference, and
    the roll. `aspect` is the target's width over its height.
    """
    design = np.array(
        [v for x, y in offsets.tolist() for v in (1, 0, x, x, -y / aspect, 0, 1, y, -y, x * aspect)]
    ).reshape(-1, 5)
    misses = measured = shifts.astype(np.float64).ravel()
    # The localizer has placed the grid, so at first a large shift is itself suspect.
    for tolerance in (2 * parameters.outlier_shift, parameters.outlier_shift):
        pairs = zip(weights.tolist(), misses.view(complex).tolist(), strict=True)
        says = [(weight / (1 + abs(miss / tolerance) ** 2)) ** 2 for weight, miss in pairs]
        weighted = design.T * np.array(says).repeat(2)
        normal, target = weighted @ design + parameters.stiffness, (weighted @ measured)[:, None]
        solution = cv2.solve(normal, target)[1].ravel()  # less overhead than NumPy's
        misses = measured - design @ solution
    x, y, shared, difference, roll = solution.tolist()
    has_width, has_height = offsets.any(axis=0).tolist()
    growth = 1 + (shared + difference) * has_width, 1 + (shared - difference) * has_height
    misfit = math.sqrt(misses @ misses / len(misses))
    return Fit((x, y), growth, roll, misfit)
