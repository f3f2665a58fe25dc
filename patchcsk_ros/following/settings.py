"""Every parameter of the follower node."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from patchcsk_ros.options import Options, choice, flag, number, optional_flag

BASE, PAN_TILT, ARM = _MODES = "base", "pan_tilt", "arm"
PERIOD = 0.02  # seconds between two commands
LAST_STOPS = 5  # zero commands on the way out, since a best-effort base may miss one


@dataclass(frozen=True)
class FollowerSettings(Options):
    enabled: bool = flag(False, "The robot stands still until this is true")
    mode: str = choice("What is steered; fixed at start-up", *_MODES)
    stamped: bool | None = optional_flag(
        "TwistStamped or Twist; unset follows the subscribers. Fixed at start-up"
    )
    max_age: float = number(0.25, "Seconds after which the tracker's output is too old", 0.01, 5)
    resume_timeout: float = number(
        5.0, "Seconds without its target after which it disables itself", 0, 86400
    )
    target_range: float = number(0.0, "Metres to hold; 0 holds the range at the start", 0, 100)
    angular_gain: float = number(2.5, "Turn rate per radian of bearing, in 1/s", 0, 20)
    linear_gain: float = number(1.5, "Speed per metre of range error, in 1/s", 0, 20)
    roll_gain: float = number(
        0.0, "An arm's turn rate per radian of the target's roll, in 1/s", 0, 20
    )
    integral_gain: float = number(1.0, "How fast the target's own speed is learned, in 1/s", 0, 10)
    max_angular_speed: float = number(0.5, "Turn, pan, tilt and roll rate limit in rad/s", 0, 10)
    max_linear_speed: float = number(0.2, "Speed limit in m/s", 0, 10)
    angular_dead_band: float = number(0.005, "Radians of bearing that are ignored", 0, 1)
    linear_dead_band: float = number(0.01, "Metres of range error that are ignored", 0, 10)
    arm_dead_band: float = number(0.001, "Metres that an arm ignores, along each axis", 0, 10)

    def changed(
        self, values: Mapping[str, Any], warn: Callable[[str], object] | None = None
    ) -> FollowerSettings:
        """Other nodes have a `mode` too, so in a shared file one that is unlike ours is theirs."""
        mode = str(values.get("mode", self.mode))
        if warn and not difflib.get_close_matches(mode.lower(), _MODES, 1, 0.5):
            warn(f"mode {mode!r:.40} is taken for another node's; ours are {', '.join(_MODES)}")
            values = {name: value for name, value in values.items() if name != "mode"}
        return super().changed(values, warn)
