"""How well each box fits each known object, by motion and by looks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from patchcsk_ros.pipeline.detected import DetectedObject, Sample
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box

_ODDS = 4.0  # for a box just where it is expected. All odds are logarithms, against a new object.
_SPREAD = 0.15  # in sides of the object
_WANDER, _FIRST_WANDER = 0.5, 2.0  # more a second; the second while its velocity is unknown
_SIZE_SPREAD = 0.25  # as a logarithm
_TAIL = 3.0
_EVEN_LIKENESS, _LIKENESS_WEIGHT, _WORST_LOOKS = 0.72, 25.0, -4.0
_UNSURE_SCORE, _SURE_SCORE = 0.6, 0.95
_UNSURE_HANDICAP = 6.0
# A sure tracker whose box looks like the target vetoes any box elsewhere that looks no better.
_VETO, _VETO_LIKENESS, _VETO_IOU, _BETTER = 10.0, 0.85, 0.3, 0.02
_EXACT_LIKENESS, _EXACT_VETO_IOU = 0.98, 0.55  # such a box has not drifted even a little


class Claim(NamedTuple):
    """What is known of one object. The last three are a tracker's, on the message's frame."""

    detected: DetectedObject
    tracked: Box | None = None
    tracked_likeness: float = 0.0
    score: float = 0.0


def odds(claims: Sequence[Claim], samples: Sequence[Sample]) -> Floats:
    """The log odds (claims, samples) that each box is each object."""
    known, seconds = [claim.detected for claim in claims], samples[0].seconds
    boxes = [sample.found.box for sample in samples]
    wander = [_WANDER if each.hits > 1 else _FIRST_WANDER for each in known]
    spreads = _SPREAD + np.abs([seconds - each.seconds for each in known]) * wander
    motion = _nearness([each.predict(seconds) for each in known], boxes, spreads[:, None])
    likeness = np.array([k.signature for k in known]) @ np.array([s.signature for s in samples]).T

    if tracked := {row: claim.tracked for row, claim in enumerate(claims) if claim.tracked}:
        rows, places = list(tracked), list(tracked.values())
        own, scores = np.array([claims[row][2:] for row in rows]).T[..., None]
        trust = np.interp(scores, (_UNSURE_SCORE, _SURE_SCORE), (0, 1))
        near = _nearness(places, boxes, _SPREAD) - _UNSURE_HANDICAP * (1 - trust)
        least = np.where(own > _EXACT_LIKENESS, _EXACT_VETO_IOU, _VETO_IOU)
        is_rival = (overlaps(places, boxes) < least) & (likeness[rows] <= own + _BETTER)
        veto = _VETO * trust * (own > _VETO_LIKENESS) * is_rival
        motion[rows] = np.logaddexp(motion[rows], near) - veto

    looks = np.maximum(_LIKENESS_WEIGHT * (likeness - _EVEN_LIKENESS), _WORST_LOOKS)
    total: Floats = _ODDS + motion + looks * [sample.clear for sample in samples]
    return total


def best_pairs(gains: Floats) -> dict[int, int]:
    """The column for each row that has one, so that the sum of the positive gains is largest."""
    rows, columns = linear_sum_assignment(-np.maximum(gains, 0))
    return {int(r): int(c) for r, c in zip(rows, columns, strict=True) if gains[r, c] > 0}


def overlaps(some: Sequence[Box], others: Sequence[Box]) -> Floats:
    """Their IoUs, (some, others)."""
    a, b = np.reshape(some, (-1, 1, 4)), np.reshape(others, (1, -1, 4))
    starts = np.maximum(a[..., :2], b[..., :2])
    ends = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = np.maximum(ends - starts, 0).prod(axis=2)
    ious: Floats = shared / (a[..., 2:].prod(axis=2) + b[..., 2:].prod(axis=2) - shared + 1e-12)
    return ious


def _nearness(expected: Sequence[Box], found: Sequence[Box], spreads: Floats | float) -> Floats:
    """A log likelihood with heavy tails: 0 for the very box, at the least spread."""
    a, b = (np.array([(*box.centre, *box[2:]) for box in boxes]) for boxes in (expected, found))
    a, b = a[:, None], b[None]
    sides = np.sqrt(np.sqrt(a[..., 2:] * b[..., 2:]).prod(axis=2))
    apart = ((a[..., :2] - b[..., :2]) ** 2).sum(axis=2) / (sides * spreads) ** 2
    resized = (np.log(a[..., 2:] / b[..., 2:]) ** 2).sum(axis=2) / _SIZE_SPREAD**2
    surprise = np.log1p(apart / 2 / _TAIL) + np.log1p(resized / 2 / _TAIL)
    nearness: Floats = -_TAIL * surprise - 2 * np.log(spreads / _SPREAD)
    return nearness
