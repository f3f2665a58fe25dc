"""The servo law: face the target, hold its range, and move along with it."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import NamedTuple

from patchcsk_ros.following.held_range import Ranges
from patchcsk_ros.following.settings import ARM, PAN_TILT, FollowerSettings
from patchcsk_ros.pipeline.geometry.lens import Vector

_RESPONSE_SECONDS = 0.15  # from a command to the motion that a frame shows, on a usual robot
_JUMP = 0.15  # radians or metres in one step, which is another measurement and not motion
_PATIENCE, _FORGETTING_SECONDS, _TREND_SECONDS = 3.0, 4.0, 0.5


class Command(NamedTuple):
    """Metres a second forward, and radians a second to the left and downward.

    Only an arm also moves to the right and down, and rolls clockwise as its camera sees it.
    """

    linear: float = 0.0
    angular: float = 0.0
    tilt: float = 0.0
    right: float = 0.0
    down: float = 0.0
    roll: float = 0.0

    @property
    def translation(self) -> Vector:
        return Vector(self.right, self.down, self.linear)


class Sighting(NamedTuple):
    """One frame's bearing and roll, and the ranges if they are known."""

    bearing: Vector
    ranges: Ranges | None = None
    roll: float = 0.0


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
        self._is_limited = False

    def command(self, error: float, gains: _Gains, seconds: float, share: float = 1.0) -> float:
        """Only `share` of the wanted speed is commanded."""
        wanted = self.wanted(error, gains, seconds)
        return self.take(share * _limited(wanted, gains.limit), abs(wanted) >= gains.limit)

    def wanted(self, error: float, gains: _Gains, seconds: float) -> float:
        """The speed with no limit. Follow it with `take`."""
        self._observe(error, gains, seconds)
        self._forget_if_held(error, gains, seconds)
        is_still = abs(self._target_speed) <= gains.dead_band * gains.learning_rate
        wanted = gains.proportional * math.copysign(max(abs(error) - gains.dead_band, 0), error)
        return wanted + (0.0 if is_still or not gains.proportional else self._target_speed)

    def take(self, command: float, is_limited: bool) -> float:
        self._command, self._is_limited = command, is_limited
        return command

    def _observe(self, error: float, gains: _Gains, seconds: float) -> None:
        self._own_speed += (self._command - self._own_speed) * min(seconds / _RESPONSE_SECONDS, 1)
        if self._error is not None and abs(error - self._error) < _JUMP:
            moved = error - self._error + self._own_speed * seconds
            change = gains.learning_rate * (moved - self._target_speed * seconds)
            # At the limit, a robot that is held up would pass for a fleeing target.
            if not self._is_limited or change * self._command < 0:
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


class ServoLaw:
    """Make a new one after each stop, since it learns the target's speed."""

    def __init__(self) -> None:
        self._axes: defaultdict[str, _Axis] = defaultdict(_Axis)

    def command(self, sighting: Sighting, settings: FollowerSettings, seconds: float) -> Command:
        """`seconds` have passed since the last command."""
        s, axes, (bearing, ranges, roll) = settings, self._axes, sighting
        turning = _Gains(s.angular_dead_band, s.angular_gain, s.integral_gain, s.max_angular_speed)
        if s.mode == ARM:
            rolling = turning._replace(proportional=s.roll_gain)
            reach = self._reach(bearing, ranges, s, seconds)
            return reach._replace(roll=axes["roll"].command(roll, rolling, seconds))
        left = math.atan2(-bearing.x, bearing.z)
        angular = axes["angular"].command(left, turning, seconds)
        if s.mode == PAN_TILT:
            down = math.atan2(bearing.y, math.hypot(bearing.x, bearing.z))
            return Command(angular=angular, tilt=axes["tilt"].command(down, turning, seconds))
        if not ranges:
            axes.pop("linear", None)
            return Command(angular=angular)
        driving = _Gains(s.linear_dead_band, s.linear_gain, s.integral_gain, s.max_linear_speed)
        # Driving does little for the range of a target that is off to the side.
        too_far, share = ranges.present - ranges.goal, max(math.cos(left), 0)
        return Command(axes["linear"].command(too_far, driving, seconds, share), angular)

    def _reach(
        self, bearing: Vector, ranges: Ranges | None, settings: FollowerSettings, seconds: float
    ) -> Command:
        """Straight to the place from which the target is centred and at its range."""
        if not ranges:
            self._axes.clear()
            return Command()
        x, y, z = bearing.times(ranges.present / math.hypot(*bearing))
        s, errors = settings, {"right": x, "down": y, "linear": z - ranges.goal}
        # All three axes slow down alike: a limit on each would bend the line.
        gains = _Gains(s.arm_dead_band, s.linear_gain, s.integral_gain, s.max_linear_speed)
        wanted = {name: self._axes[name].wanted(e, gains, seconds) for name, e in errors.items()}
        share = min(gains.limit / (math.hypot(*wanted.values()) or 1), 1)
        return Command(
            **{name: self._axes[name].take(share * v, share < 1) for name, v in wanted.items()}
        )


def _limited(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
