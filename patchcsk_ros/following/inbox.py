"""The tracker's per-frame outputs, which come on several topics, put together again."""

from __future__ import annotations

import math
from collections import deque
from typing import Any, NamedTuple

from patchcsk_ros.following.law import Sighting
from patchcsk_ros.pipeline.timeline import SECOND

_ONE_FRAME = ("id", "bearing", "scale")
_SCALES_KEPT = 16


class Now(NamedTuple):
    """Seconds on a steady clock, and the time on the clock that stamps the frames."""

    steady: float
    clock_ns: int


class Received(NamedTuple):
    value: Any
    stamp_ns: int
    at: float

    def age(self, now: Now) -> float:
        """By whichever clock makes it older. A stamp from the future is as bad as an old one."""
        by_stamp = (now.clock_ns - self.stamp_ns) / SECOND if self.stamp_ns else 0.0
        return max(now.steady - self.at, abs(by_stamp))


class Inbox:
    def __init__(self) -> None:
        self.frame: dict[str, Received] = {}  # the newest that is whole
        self.pose: Received | None = None
        self._parts: dict[str, Received] = {}
        self._scales: deque[Received] = deque(maxlen=_SCALES_KEPT)

    def add(self, part: str, received: Received) -> None:
        """`part` is an id, a bearing, a scale or a pose."""
        if part == "pose":
            self.pose = received
            return
        if part == "scale":
            self._scales.append(received)
        self._parts[part] = received
        # Only outputs of one frame go together: a new target's bearing may overtake its id.
        stamps = {each.stamp_ns for each in self._parts.values()}
        if len(self._parts) == len(_ONE_FRAME) and len(stamps) == 1:
            self.frame, self._parts = self._parts, {}

    def age(self, now: Now) -> float:
        return max((part.age(now) for part in self.frame.values()), default=math.inf)

    def sighting(self, now: Now, max_age: float) -> Sighting:
        bearing, scale, pose = self.frame["bearing"].value, self.frame["scale"].value, self.pose
        if not (pose and pose.age(now) <= max_age and scale > 0):
            return Sighting(bearing, scale)
        # A pose can be of an earlier frame, and the scale says how far the target has come since.
        then = (each.value for each in reversed(self._scales) if each.stamp_ns == pose.stamp_ns)
        distance = math.hypot(pose.value.x, pose.value.z)
        return Sighting(bearing, scale, distance * next(then, scale) / scale)
