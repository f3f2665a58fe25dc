"""A Kalman filter on the offset from the patches' box to the whole object's."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.network.parameters import NetworkParameters


class OffsetFilter:
    """`shown` follows the estimate smoothly, so that the scale has no steps."""

    def __init__(self, parameters: NetworkParameters) -> None:
        self._parameters = parameters
        self._noise = np.repeat([parameters.centre_noise, parameters.size_noise], 2) ** 2
        self.shown, self._mean, self._variance = np.zeros((3, 4))
        self._shape: float | None = None

    @property
    def deviation(self) -> float:
        return math.sqrt(self._variance.max())

    def note_shape(self, shape: float, may_grow: bool) -> None:
        """`shape` is the logarithm of the patches' width over their height."""
        p, earlier = self._parameters, shape if self._shape is None else self._shape
        self._shape = min(max(earlier, shape - p.steady_shape), shape + p.steady_shape)
        if change := abs(self._shape - earlier):
            self._add_variance(p.turn_variance * change)
            # As one face of a solid narrows, the next comes into view beside it.
            self._mean[2 if self._shape < earlier else 3] += p.turn_growth * change * may_grow

    def predict(self, seconds: float, fit: float) -> None:
        """The patches drift while the target's picture changes: `fit` is the keyframe's."""
        p = self._parameters
        if unrest := min(max((p.unchanged_fit - fit) / (p.unchanged_fit - p.changing_fit), 0), 1):
            self._add_variance(self._noise * (unrest * seconds))
            self._mean = self._mean * math.exp(-p.leak * unrest * seconds)
        step = (self._mean - self.shown) * -math.expm1(-seconds / p.easing_seconds)
        step[2:] = step[2:].clip(-p.fastest_growth * seconds, p.fastest_growth * seconds)
        self.shown = self.shown + step

    def update(self, measured: Floats, errors: Floats, rates: Floats) -> None:
        """Each of the four moves by only its share in `rates`."""
        gain = self._variance / (self._variance + errors**2)
        self._mean = self._mean + rates * gain * (measured - self._mean)
        self._variance = (1 - gain) * self._variance

    def rebase(self, shown: Floats) -> None:
        """The patches' box has leapt, and this offset leads from it to the box that was shown."""
        self._mean, self.shown, self._shape = self._mean - self.shown + shown, shown, None

    def clear(self) -> None:
        """The patches' box is exact."""
        self._mean, self._variance = np.zeros((2, 4))

    def _add_variance(self, added: Floats | float) -> None:
        self._variance = np.minimum(self._variance + added, self._parameters.most_deviation**2)
