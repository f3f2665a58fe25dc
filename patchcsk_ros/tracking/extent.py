"""From the patches' region, which follows a texture, to the box of the whole object."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box, moved, offset_between
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.exact import exp, rate_over, square
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region

_USUAL_RHO = 0.5


def rates_of(config: TrackerConfig) -> Floats:
    """ρ, and a single column or row of patches, hold the size here too."""
    rate = min(config.rho / _USUAL_RHO, 1) * (min(config.U, config.V) > 1)
    return np.array([1, 1, rate, rate])


class Extent:
    """A Kalman filter on the offset between the two boxes, as in `offset_between`.

    The box follows its mean smoothly, so that the scale has no steps.
    """

    def __init__(self, region: Region, parameters: Parameters, squareness: float) -> None:
        self._parameters, self._shape = parameters, region.shape
        self._noise = np.square(np.repeat([parameters.centre_noise, parameters.size_noise], 2))
        self._shown, self.mean, self._variance = np.zeros((3, 4))
        self.squareness = squareness

    def box(self, region: Region) -> Box:
        return moved(region.box(self.squareness), self._shown)

    def region(self, like: Region, box: Box) -> Region:
        """The inverse of `box`."""
        right, down, wider, taller = self._shown.tolist()
        own = moved(box, np.array([0, 0, -wider, -taller]))
        return like.fitted_to(moved(own, np.array([-right, -down, 0, 0])), self.squareness)

    def predict(self, region: Region, fit: float, seconds: float) -> None:
        """The patches drift while their picture or their shape changes. `fit` is the keyframe's."""
        p, shape = self._parameters, self._shape
        self._shape = min(max(shape, region.shape - p.steady_shape), region.shape + p.steady_shape)
        unrest = min(max((p.exact_fit - fit) / (p.exact_fit - p.changing_fit), 0), 1) * seconds
        added = self._noise * unrest + p.turn_variance * abs(self._shape - shape)
        self._variance = np.minimum(self._variance + added, square(p.most_deviation))
        self.mean = self.mean * exp(-p.leak * unrest)

    def update(
        self, region: Region, box: Box, errors: Floats, fit: float, config: TrackerConfig
    ) -> None:
        """The network has found the object at `box`, with these expected errors."""
        gain = self._variance / (self._variance + errors * errors)
        measured = offset_between(region.box(self.squareness), box)
        if fit > self._parameters.exact_fit:  # the patches are then more precise than the network
            measured *= np.abs(measured).max() > self._parameters.network_bias
        self.mean = self.mean + rates_of(config) * gain * (measured - self.mean)
        self._variance = (1 - gain) * self._variance

    def ease(self, seconds: float) -> None:
        p = self._parameters
        step = (self.mean - self._shown) * rate_over(seconds, p.easing_seconds)
        step[2:] = step[2:].clip(-p.fastest_growth * seconds, p.fastest_growth * seconds)
        self._shown = self._shown + step

    def settle(self, mean: Floats) -> None:
        """The offset is known."""
        self.mean, self._variance = mean, np.zeros(4)

    def aim_at(self, region: Region, box: Box) -> None:
        self.settle(offset_between(region.box(self.squareness), box))

    def absorb(self, region: Region) -> Region:
        """The region that gives the same box with no offset, from which it then goes on."""
        whole = region.fitted_to(self.box(region), self.squareness)
        self.mean, self._shown, self._shape = self.mean - self._shown, np.zeros(4), whole.shape
        return whole
