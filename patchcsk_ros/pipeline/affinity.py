"""How much two sets of boxes overlap, and which of them go together."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box


def overlaps(some: Sequence[Box], others: Sequence[Box]) -> Floats:
    """Their IoUs, (some, others)."""
    a, b = _table(some)[:, None], _table(others)[None]
    starts = np.maximum(a[..., :2], b[..., :2])
    sides = np.maximum(np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - starts, 0)
    shared = sides[..., 0] * sides[..., 1]
    ious: Floats = shared / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared + 1e-12)
    return ious


def best_pairs(gains: Floats) -> dict[int, int]:
    """The column for each row that gets one. The largest positive gain is served first."""
    rows, columns = np.nonzero(gains > 0)
    order = np.argsort(-gains[rows, columns], kind="stable")
    pairs, taken = dict[int, int](), set[int]()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs


def _table(boxes: Sequence[Box]) -> Floats:
    # NumPy reads a flat list several times faster than a list of named tuples.
    return np.array([value for box in boxes for value in box], float).reshape(-1, 4)
