"""From the patches' region, which follows a texture, to the box of the whole object."""

from __future__ import annotations

from patchcsk_ros.tracking.box import NO_OFFSET, Box, Offset, moved, offset_between
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.exact import exp, rate_over, square
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region

_USUAL_RHO = 0.5


def size_rate(config: TrackerConfig) -> float:
    """ρ, and a single column or row of patches, hold the size here too."""
    return min(config.rho / _USUAL_RHO, 1.0) if config.U > 1 and config.V > 1 else 0.0


class Extent:
    """A Kalman filter on the offset between the two boxes, as in `offset_between`.

    The box follows its mean smoothly, so that the scale has no steps.
    """

    squareness: float
    mean: Offset
    _shown: Offset
    _variance: Offset
    _shape: float
    _parameters: Parameters

    def __init__(self, region: Region, parameters: Parameters, squareness: float) -> None:
        self._parameters, self._shape, self.squareness = parameters, region.shape, squareness
        self._shown = self.mean = self._variance = NO_OFFSET

    def box(self, region: Region) -> Box:
        return moved(region.box(self.squareness), self._shown)

    def region(self, like: Region, box: Box) -> Region:
        """The inverse of `box`."""
        right, down, wider, taller = self._shown
        own = moved(box, (0, 0, -wider, -taller))
        return like.fitted_to(moved(own, (-right, -down, 0, 0)), self.squareness)

    def predict(self, region: Region, fit: float, seconds: float) -> None:
        """The patches drift while their picture or their shape changes. `fit` is the keyframe's."""
        p, shape, present = self._parameters, self._shape, region.shape
        self._shape = min(max(shape, present - p.steady_shape), present + p.steady_shape)
        unrest = min(max((p.exact_fit - fit) / (p.exact_fit - p.changing_fit), 0), 1) * seconds
        turn, most = p.turn_variance * abs(self._shape - shape), square(p.most_deviation)
        noises, kept = (p.centre_noise, p.size_noise), exp(-p.leak * unrest)
        self._variance = [
            min(self._variance[i] + square(noises[i // 2]) * unrest + turn, most) for i in range(4)
        ]
        self.mean = [kept * each for each in self.mean]

    def update(
        self, region: Region, box: Box, errors: Offset, fit: float, config: TrackerConfig
    ) -> None:
        """The network has found the object at `box`, with these expected errors."""
        p, measured = self._parameters, offset_between(region.box(self.squareness), box).tolist()
        # In an exact picture, the patches are more precise than the network.
        bias = p.network_bias + min(abs(region.roll), p.rolled_bias)
        if fit > p.exact_fit and max(map(abs, measured)) <= bias:
            measured = NO_OFFSET
        mean, variance, rates = list(self.mean), list(self._variance), (1.0, size_rate(config))
        for i in range(4):
            gain = variance[i] / (variance[i] + square(errors[i]))
            mean[i] += rates[i // 2] * gain * (measured[i] - mean[i])
            variance[i] *= 1 - gain
        self.mean, self._variance = mean, variance

    def ease(self, seconds: float) -> None:
        p, shown = self._parameters, list(self._shown)
        rate, most = rate_over(seconds, p.easing_seconds), p.fastest_growth * seconds
        for i in range(4):
            step: float = (self.mean[i] - shown[i]) * rate
            shown[i] += step if i < 2 else min(max(step, -most), most)
        self._shown = shown

    def settle(self, mean: Offset) -> None:
        """The offset is known."""
        self.mean, self._variance = mean, NO_OFFSET

    def aim_at(self, region: Region, box: Box) -> None:
        self.settle(offset_between(region.box(self.squareness), box).tolist())

    def absorb(self, region: Region) -> Region:
        """The region that gives the same box with no offset, from which it then goes on."""
        whole = region.fitted_to(self.box(region), self.squareness)
        self.mean = [self.mean[i] - self._shown[i] for i in range(4)]
        self._shown, self._shape = NO_OFFSET, whole.shape
        return whole
