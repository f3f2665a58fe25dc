"""A target's velocity, and how well that and its position are known, from its latest positions.

The three things that are measured have errors of their own: x over z, y over z, and the logarithm
of z. Each is taken as a speed that wanders, seen through noise. How much of both there is comes
from the positions themselves, so nothing has to be set for a sensor or a target.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.tracking.arrays import Floats

FIXES_KEPT = 24
_FEWEST = 5
_UNKNOWN_SPEED = 1.0  # m/s
_WANDER_OVER_NOISE = np.logspace(-4, 2, 13)  # in one step
# Errors that stay the same from frame to frame, and so do not show: those of a good calibration.
_CALIBRATION_PIXELS, _CALIBRATION_SHARE = 0.3, 0.005


class Fix(NamedTuple):
    """One position, with the deviations that do not change from frame to frame.

    `pixel` and `across` are lengths at a depth of 1, and `along` is a share of the range.
    """

    seconds: float
    point: Vector
    pixel: float
    across: float
    along: float
    is_from_depth: bool


class Kinematics(NamedTuple):
    """In metres and seconds, along the optical frame's axes. Covariances are (3, 3)."""

    position_covariance: Floats
    velocity: Vector
    velocity_covariance: Floats


def kinematics_of(fixes: Sequence[Fix]) -> Kinematics:
    """At the last of `fixes`."""
    last = fixes[-1]
    # Depth and the target's width may differ by a step, which is no motion.
    alike = [fix for fix in fixes if fix.is_from_depth == last.is_from_depth]
    x, y, z = last.point
    to_metres = np.array([[z, 0, x], [0, z, y], [0, 0, z]])
    lasting = _lasting_variances(last)
    if len(alike) < _FEWEST or alike[0].seconds == last.seconds:
        unknown = np.eye(3) * _UNKNOWN_SPEED**2
        return Kinematics(to_metres * 2 * lasting @ to_metres.T, Vector(0, 0, 0), unknown)
    xs, ys, zs = np.array([fix.point for fix in alike]).T
    ages = last.seconds - np.array([fix.seconds for fix in alike])
    rates, rate_variances, noise = _rates(ages, np.array([xs / zs, ys / zs, np.log(zs)]))
    return Kinematics(
        to_metres * (lasting + noise) @ to_metres.T,
        Vector(*(to_metres @ rates).tolist()),
        to_metres * rate_variances @ to_metres.T,
    )


def _lasting_variances(fix: Fix) -> Floats:
    across = math.hypot(_CALIBRATION_PIXELS * fix.pixel, fix.across)
    along = math.hypot(_CALIBRATION_SHARE, fix.along)
    return np.array([across**2, across**2, along**2])


def _rates(ages: Floats, values: Floats) -> tuple[Floats, Floats, Floats]:
    """For each row of `values` (3, n): its present rate, that rate's variance, and the noise's.

    It is what a constant-velocity Kalman filter gives, for several ratios of wander to noise at
    once, each weighted by how well it explains the row.
    """
    count, step = len(ages), ages[0] / (len(ages) - 1)
    steps = ages / step
    shorter, longer = np.minimum.outer(steps, steps), np.maximum.outer(steps, steps)
    wander, modes = np.linalg.eigh(shorter**2 * (3 * longer - shorter) / 6)
    weights = 1 / (1 + np.outer(_WANDER_OVER_NOISE, wander.clip(0)))  # (ratios, n)
    line, seen = modes.T @ np.c_[np.ones(count), -steps], (values - values[:, -1:]) @ modes
    inverse = np.linalg.inv(np.einsum("rn,ni,nj->rij", weights, line, line))
    fits = np.einsum("rij,rn,nj,vn->vri", inverse, weights, line, seen)
    noise = ((seen[:, None] - fits @ line.T) ** 2 * weights).sum(axis=2) / (count - 2) + 1e-14
    evidence = np.log(weights).sum(axis=1) + np.log(np.linalg.det(inverse))
    evidence = (evidence - (count - 2) * np.log(noise)) / 2  # (3, ratios)
    shares = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    rates = (shares * fits[..., 1]).sum(axis=1)
    noise *= (count - 2) / (count - 4)  # it is itself only estimated
    spread = noise * inverse[:, 1, 1] + (fits[..., 1] - rates[:, None]) ** 2
    return rates / step, (shares * spread).sum(axis=1) / step**2, (shares * noise).sum(axis=1)
