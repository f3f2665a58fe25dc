"""How far a reported box is likely to be off."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros.tracking.result import TrackResult

# On labelled video and on solids, a box is so many sides off, and its size by such a share.
_SCORES = (0.5, 0.7, 0.8, 0.88, 0.94)
_CENTRE_ERRORS, _SIZE_ERRORS = (0.25, 0.2, 0.12, 0.06, 0.0), (0.24, 0.16, 0.13, 0.0, 0.0)
_STEADY_SHAPE, _TURN_SHIFT = 0.005, 0.4


def size_error(score: float) -> float:
    return float(np.interp(score, _SCORES, _SIZE_ERRORS))


def centre_error(result: TrackResult) -> float:
    """In sides of the box.

    A surface that turns shifts by the sine of its angle, and narrows only by the cosine.
    """
    narrowed = abs(math.log(result.scale[0] / result.scale[1]))
    by_turn = _TURN_SHIFT * math.sqrt(max(narrowed - _STEADY_SHAPE, 0))
    by_score = float(np.interp(result.score, _SCORES, _CENTRE_ERRORS))
    return math.hypot(by_score, by_turn) * math.exp(narrowed / 2)
