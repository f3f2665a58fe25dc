"""Step 4: the target's growth from how its patches moved. All lengths are in its own sides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats

_SHIFT_STIFFNESS = 1e-4

Pair = tuple[float, float]


def fit_growth(offsets: Floats, shifts: Floats) -> Pair:
    """Eq. 6 and 8: the factors by which width and height have grown, from patches (n, xy)."""
    slope_x, slope_y = kernels.column_slopes(offsets, shifts)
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
        return np.array([_SHIFT_STIFFNESS, _SHIFT_STIFFNESS, *shape])


class Fit(NamedTuple):
    """`misfit` is the root mean square of what it leaves unexplained."""

    shift: Pair
    growth: Pair
    roll: float
    misfit: float = 0.0


def robust_fit(
    offsets: Floats,
    shifts: Floats,
    weights: Sequence[float],
    aspect: float,
    parameters: FitParameters,
) -> Fit:
    """Eq. 6 to 9 for both axes at once, and a roll, with outliers among the patches damped.

    The unknowns are the shift in x and y, the growth that both axes share, their difference, and
    the roll. `aspect` is the target's width over its height.
    """
    x, y, wider, taller, roll, misfit = kernels.reweighted_fit(
        offsets, shifts, weights, aspect, parameters.outlier_shift, parameters.stiffness
    )
    return Fit((x, y), (wider, taller), roll, misfit)
