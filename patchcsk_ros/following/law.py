"""The servo law: face the target, hold its range, and move along with it."""

from __future__ import annotations

import math
from statistics import median
from typing import NamedTuple

from patchcsk_ros.following.settings import PAN_TILT, FollowerSettings
from patchcsk_ros.pipeline.geometry.lens import Vector

_RESPONSE_SECONDS = 0.15  # from a command to the motion that a frame shows, on a usual robot
_JUMP = 0.15  # radians or metres in one step, which is another measurement and not motion
_ASSUMED_RANGE = 1.0
_FIRST_RANGES = 25
_REMEASURED = 1.1
_PATIENCE, _FORGETTING_SECONDS, _TREND_SECONDS = 3.0, 4.0, 0.5


class Command(NamedTuple):
    """Metres a second forward, and radians a second to the left and downward."""

    linear: float = 0.0
    angular: float = 0.0
    tilt: float = 0.0


class Sighting(NamedTuple):
    """One frame's bearing and scale, and its range if that is known."""

    bearing: Vector
    scale: float
    range: float | None = None


class _Gains(NamedTuple):
    dead_band: float
    proportional: float
    learning_rate: float
    limit: float


class _Axis:
    """Proportional, plus the target's own speed.

    The error changes by the target's motion less the robot's. The robot's is known from the
    commands, so adding it back leaves the target's, and that is fed forward.
    """

    def __init__(self) -> None:
        self._error: float | None = None
        self._command = self._own_speed = self._target_speed = 0.0
        self._recent_error = self._unheeded_for = 0.0

    def command(self, error: float, gains: _Gains, seconds: float, share: float = 1.0) -> float:
        """Only `share` of the wanted speed is commanded."""
        self._observe(error, gains, seconds)
        self._forget_if_held(error, gains, seconds)
        is_still = abs(self._target_speed) <= gains.dead_band * gains.learning_rate
        wanted = gains.proportional * math.copysign(max(abs(error) - gains.dead_band, 0), error)
        wanted += 0.0 if is_still or not gains.proportional else self._target_speed
        self._command = share * _limited(wanted, gains.limit)
        return self._command

    def _observe(self, error: float, gains: _Gains, seconds: float) -> None:
        self._own_speed += (self._command - self._own_speed) * min(seconds / _RESPONSE_SECONDS, 1)
        if self._error is not None and abs(error - self._error) < _JUMP:
            moved = error - self._error + self._own_speed * seconds
            change = gains.learning_rate * (moved - self._target_speed * seconds)
            # At the limit, a robot that is held up would pass for a fleeing target.
            wanted = gains.proportional * error + self._target_speed
            if abs(wanted) < gains.limit or change * wanted < 0:
                self._target_speed = (self._target_speed + change) * bool(gains.learning_rate)
        self._error = error

    def _forget_if_held(self, error: float, gains: _Gains, seconds: float) -> None:
        """An error that will not shrink is a robot that is not obeying, and must not leap later."""
        excess, recent = (abs(each) - gains.dead_band for each in (error, self._recent_error))
        if excess <= gains.dead_band / 2 or error * self._recent_error <= 0:
            self._unheeded_for = 0.0
        elif excess >= 0.9 * recent:
            self._unheeded_for += seconds
        self._recent_error += (error - self._recent_error) * min(seconds / _TREND_SECONDS, 1)
        if self._unheeded_for > _PATIENCE:
            self._target_speed *= math.exp(-seconds / _FORGETTING_SECONDS)


class _HeldRange:
    """A range also fixes what the scale means in metres, for when the range drops out."""

    def __init__(self) -> None:
        self._first_ranges: list[float] = []
        self._first_scale = self._size = 0.0
        self._had_range = False

    def error(self, scale: float, distance: float | None, target_range: float) -> float:
        """Metres too far."""
        self._first_scale = self._first_scale or scale
        if distance:
            self._note_size(distance * scale)
        self._had_range = bool(distance)
        if not self._size:
            return (target_range or _ASSUMED_RANGE) * (self._first_scale / scale - 1)
        # The median, so that one bad depth image at the start cannot set the goal.
        return self._size / scale - (target_range or median(self._first_ranges))

    def _note_size(self, size: float) -> None:
        change = size / (self._size or size)
        if not self._had_range and max(change, 1 / change) > _REMEASURED:
            # The scale says that nothing has moved so far, so the earlier ranges were wrong.
            self._first_ranges = [each * change for each in self._first_ranges]
        if len(self._first_ranges) < _FIRST_RANGES:
            self._first_ranges.append(size / self._first_scale)
        self._size = size


class ServoLaw:
    """Follows one target. Make a new one for another target, or to hold another range."""

    def __init__(self) -> None:
        self._held = _HeldRange()
        self.stop()

    def stop(self) -> Command:
        self._turn, self._tilt, self._drive = _Axis(), _Axis(), _Axis()
        return Command()

    def command(self, sighting: Sighting, settings: FollowerSettings, seconds: float) -> Command:
        """`seconds` have passed since the last command."""
        bearing, scale, distance = sighting
        if not (math.isfinite(sum(bearing) + scale + (distance or 0)) and scale > 0):
            return self.stop()
        s, left = settings, math.atan2(-bearing.x, bearing.z)
        turning = _Gains(s.angular_dead_band, s.angular_gain, s.integral_gain, s.max_angular_speed)
        angular = self._turn.command(left, turning, seconds)
        if s.mode == PAN_TILT:
            down = math.atan2(bearing.y, math.hypot(bearing.x, bearing.z))
            return Command(angular=angular, tilt=self._tilt.command(down, turning, seconds))
        driving = _Gains(s.linear_dead_band, s.linear_gain, s.integral_gain, s.max_linear_speed)
        too_far = self._held.error(scale, distance, s.target_range)
        # Driving does little for the range of a target that is off to the side.
        return Command(
            self._drive.command(too_far, driving, seconds, max(math.cos(left), 0)), angular
        )


def _limited(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
