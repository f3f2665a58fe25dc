"""The example servo law: turn toward the target and hold its range. Time is passed in."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.tracking.options import Options, flag, number

_INTEGRAL_SECONDS = 5.0
_ASSUMED_RANGE = 1.0
_FIRST_RANGES = 25


@dataclass(frozen=True)
class FollowerSettings(Options):
    enabled: bool = flag(False, "The robot stands still until this is true")
    stamped: bool = flag(False, "Publish TwistStamped, not Twist; fixed at start-up")
    max_age: float = number(0.25, "Seconds after which the tracker's output is too old", 0.01, 5)
    target_range: float = number(0.0, "Metres to hold; 0 holds the range at the start", 0, 100)
    angular_gain: float = number(2.5, "Turn rate per radian of bearing, in 1/s", 0, 20)
    linear_gain: float = number(1.5, "Speed per metre of range error, in 1/s", 0, 20)
    integral_gain: float = number(0.8, "How fast a lasting error adds to both, in 1/s", 0, 10)
    max_angular_speed: float = number(0.5, "Turn rate limit in rad/s", 0, 10)
    max_linear_speed: float = number(0.2, "Speed limit in m/s, forward and back", 0, 10)
    angular_dead_band: float = number(0.005, "Radians of bearing that are ignored", 0, 1)
    linear_dead_band: float = number(0.01, "Metres of range error that are ignored", 0, 10)


class Command(NamedTuple):
    """Metres a second forward, and radians a second to the left."""

    linear: float = 0.0
    angular: float = 0.0


class Sighting(NamedTuple):
    """One frame's bearing and scale, and the range if a fresh one is known."""

    bearing: Vector
    scale: float
    range: float | None = None


class _Axis:
    """Proportional, plus a leaking integral so that a moving target does not stay off centre."""

    def __init__(self) -> None:
        self._integral = 0.0

    def command(
        self, error: float, dead_band: float, gain: float, rate: float, limit: float, seconds: float
    ) -> float:
        error = math.copysign(max(abs(error) - dead_band, 0.0), error)
        wanted = gain * (error + self._integral)
        self._integral *= math.exp(-seconds / _INTEGRAL_SECONDS)
        if abs(wanted) < limit:  # at the limit it would only wind up
            self._integral += rate * error * seconds
        return min(max(wanted, -limit), limit)


class Follower:
    """Follows one target. Make a new one for another target, or to hold another range."""

    def __init__(self) -> None:
        self._turn, self._drive = _Axis(), _Axis()
        self._first_ranges: list[float] = []
        self._first_scale = self._held_scale = 0.0

    def stop(self) -> Command:
        self._turn, self._drive = _Axis(), _Axis()
        return Command()

    def command(self, sighting: Sighting, settings: FollowerSettings, seconds: float) -> Command:
        """`seconds` have passed since the last command."""
        bearing, scale, distance = sighting
        if not (math.isfinite(sum(bearing) + scale + (distance or 0)) and scale > 0):
            return self.stop()
        angle = math.atan2(-bearing.x, bearing.z)
        angular = self._turn.command(
            angle,
            settings.angular_dead_band,
            settings.angular_gain,
            settings.integral_gain,
            settings.max_angular_speed,
            seconds,
        )
        linear = self._drive.command(
            self._range_error(scale, distance, settings),
            settings.linear_dead_band,
            settings.linear_gain,
            settings.integral_gain,
            settings.max_linear_speed,
            seconds,
        )
        # Driving does little for the range of a target that is off to the side.
        return Command(linear * max(math.cos(angle), 0.0), angular)

    def _range_error(
        self, scale: float, distance: float | None, settings: FollowerSettings
    ) -> float:
        """Metres too far. A range also fixes the scale to hold, for when the range drops out."""
        if not self._first_scale:
            self._first_scale = self._held_scale = scale
        if distance and len(self._first_ranges) < _FIRST_RANGES:
            self._first_ranges.append(distance * scale / self._first_scale)
        # The median, so that one bad depth image at the start cannot set the goal.
        held_range = settings.target_range or median(self._first_ranges or [_ASSUMED_RANGE])
        if distance:
            self._held_scale = scale * distance / held_range
        return held_range * (self._held_scale / scale - 1)
