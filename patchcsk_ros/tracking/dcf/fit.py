"""Step 4: the target's growth from how its patches moved. All lengths are in its own sides."""

from __future__ import annotations

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Indices

OUTLIER_SHIFT = 0.033
SIZE_STIFFNESS = 0.012
ASPECT_STIFFNESS = 0.15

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


class RobustFit:
    """Eq. 6 to 9 for both axes at once, weighted by confidence and with outliers damped.

    The unknowns are the shift in x and y, the growth that both axes share, and their difference.
    The difference is stiff: it follows only where the patches agree on it.
    """

    def __init__(self, offsets: Floats) -> None:
        (x, y), ones = offsets.T, np.ones(len(offsets))
        along_x = np.column_stack([ones, 0 * ones, x, x])
        along_y = np.column_stack([0 * ones, ones, y, -y])
        self._design = np.stack([along_x, along_y], axis=1)
        self._stiffness = np.diag([1e-4, 1e-4, SIZE_STIFFNESS, ASPECT_STIFFNESS])
        self._has_extent = bool(x.any()), bool(y.any())

    def __call__(self, shifts: Floats, confidences: Floats, trusted: Indices) -> tuple[Pair, Pair]:
        """The target's shift and its growth, from the `trusted` patches."""
        design = self._design[trusted].reshape(-1, 4)
        misses = measured = shifts[trusted].astype(np.float64).ravel()
        confidences = confidences[trusted]
        # The whole-target stage has placed the grid, so at first a large shift is itself suspect.
        for tolerance in (2 * OUTLIER_SHIFT, OUTLIER_SHIFT):
            squares = misses * misses
            roots = confidences / (1 + (squares[::2] + squares[1::2]) / tolerance**2)
            weighted = design.T * (roots * roots).repeat(2)
            normal, target = weighted @ design + self._stiffness, (weighted @ measured)[:, None]
            solution = cv2.solve(normal, target)[1].ravel()  # less overhead than NumPy's
            misses = measured - design @ solution
        x, y, shared, difference = solution.tolist()
        wider, taller = shared + difference, shared - difference
        return (x, y), (1 + wider * self._has_extent[0], 1 + taller * self._has_extent[1])
