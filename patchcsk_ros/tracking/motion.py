"""The Kalman filter that every track has: constant velocity over the background."""

from __future__ import annotations

import copy
import math

from patchcsk_ros.tracking.camera_motion import CameraStep
from patchcsk_ros.tracking.exact import exp, length, log, rate_over, square
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region

_FIRST_SPEED = 2.0  # sides a second, as a deviation
_LARGEST_JITTER, _FASTEST_RATE = 0.25, 0.26  # one jump says little of the jitter


class Motion:
    """Places are in pixels, as x + iy. Both axes share one covariance, which is in sides.

    The noises follow the jitter, which is half the root mean square of the recent innovations.
    """

    place: complex
    velocity: complex
    side: float
    jitter: float
    unseen: float  # seconds since the last update
    frozen_for: float  # seconds before that, in which the camera may have been frozen
    # The covariance.
    _of_place: float
    _of_velocity: float
    _shared: float
    _parameters: Parameters

    def __init__(self, region: Region, parameters: Parameters) -> None:
        self.place, self.velocity, self.side = region.centre, 0j, region.side
        self.jitter, self.unseen, self._parameters = parameters.first_jitter, 0.0, parameters
        self._of_place, self._shared = square(self.jitter), 0.0
        self._of_velocity, self.frozen_for = square(_FIRST_SPEED), 0.0

    def copy(self) -> Motion:
        return copy.copy(self)

    @property
    def deviation(self) -> float:
        return math.sqrt(self._of_place + square(self.jitter))

    @property
    def speed(self) -> float:
        """In sides a second."""
        return length(self.velocity) / self.side

    def sides_to(self, place: complex) -> float:
        return length(place - self.place) / self.side

    def is_in_gate(self, place: complex, share: float = 1.0) -> bool:
        """Beyond the filter's deviations, it allows this share of what a sudden run can add."""
        p, seconds = self._parameters, self.unseen + self.frozen_for
        running = p.gate_sides + p.gate_speed * seconds * (1 + seconds)
        return self.sides_to(place) < p.gate_deviations * self.deviation + share * running

    def growth_to(self, region: Region) -> float:
        return abs(log(region.side / self.side))

    def nearness(self, region: Region, like: Motion | None = None) -> float:
        """The log likelihood of its place and size, with heavy tails.

        If `like` is given, the deviations are those of that filter.
        """
        p, like = self._parameters, like or self
        variance = like._of_place + square(p.first_jitter)
        size = p.size_jitter + p.size_drift * (like.unseen + like.frozen_for)
        squared = square(self.sides_to(region.centre)) / variance
        return -log(variance) - 3 * log(1 + (squared + square(self.growth_to(region) / size)) / 4)

    def predict(self, seconds: float, camera: CameraStep) -> None:
        p = self._parameters
        kept = exp(-seconds / p.coasting_seconds) if self.unseen else 1.0
        noise = p.agility * square(self.jitter) * seconds
        moved = camera.applied(self.place)
        error = p.camera_error * length(moved - self.place) / self.side
        self.velocity, self.side = self.velocity * camera.zoom, self.side * camera.zoom
        self.place = moved + self.velocity * seconds
        self._of_place += seconds * (2 * self._shared + seconds * (self._of_velocity + noise / 3))
        self._of_place += square(error) + square(p.cut_sides * camera.is_lost)
        self._shared = kept * (self._shared + seconds * (self._of_velocity + noise / 2))
        self._of_velocity = square(kept) * self._of_velocity + noise
        self.velocity *= kept
        self.unseen += seconds

    def widen(self, shift: complex) -> None:
        """Adds a doubtful shift to the deviation, not the variance: such errors share a sign."""
        self._of_place = square(math.sqrt(self._of_place) + length(shift) / self.side)

    def update(self, region: Region) -> None:
        p, innovation, deviation = self._parameters, region.centre - self.place, self.deviation
        # Only the share of the innovation that the filter did not expect is jitter.
        jitter = min(length(innovation) / self.side * self.jitter / deviation, _LARGEST_JITTER)
        gain, velocity_gain = self._of_place / square(deviation), self._shared / square(deviation)
        self.place += gain * innovation
        self.velocity += velocity_gain * innovation
        self._of_velocity -= velocity_gain * self._shared
        self._of_place, self._shared = (1 - gain) * self._of_place, (1 - gain) * self._shared
        rate = min(rate_over(self.unseen, p.jitter_seconds), _FASTEST_RATE)
        change = square(jitter) + square(p.least_jitter) - square(self.jitter)
        self.jitter = math.sqrt(square(self.jitter) + rate * change)
        self.side, self.unseen, self.frozen_for = region.side, 0.0, 0.0
