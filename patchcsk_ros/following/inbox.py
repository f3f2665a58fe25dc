"""The tracker's per-frame outputs, which come on several topics, put together again."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from patchcsk_ros.following.timebase import Now
from patchcsk_ros.pipeline.timeline import SECOND

_ONE_FRAME = ("id", "bearing", "scale")


class Received(NamedTuple):
    value: Any
    stamp_ns: int
    at: float

    def age(self, now: Now) -> float:
        """By whichever clock makes it older. A stamp from the future is as bad as an old one."""
        by_stamp = (now.clock_ns - self.stamp_ns) / SECOND if self.stamp_ns else 0.0
        return max(now.seconds - self.at, abs(by_stamp))


class Inbox:
    def __init__(self) -> None:
        self.frame: dict[str, Received] = {}  # the newest that is whole
        self._parts: dict[str, Received] = {}
        self._optional: dict[str, Received] = {}

    def add(self, part: str, received: Received) -> bool:
        """Whether this makes a frame whole."""
        if part not in _ONE_FRAME:
            self._optional[part] = received
            return False
        self._parts[part] = received
        # Only outputs of one frame go together: a new target's bearing may overtake its id.
        stamps = {each.stamp_ns for each in self._parts.values()}
        if is_whole := len(self._parts) == len(_ONE_FRAME) and len(stamps) == 1:
            self.frame, self._parts = self._parts, {}
        return is_whole

    def age(self, now: Now) -> float:
        return max((part.age(now) for part in self.frame.values()), default=math.inf)

    def fresh(self, part: str, now: Now, max_age: float) -> Received | None:
        """The latest of a part that a frame need not have, unless it is too old."""
        received = self._optional.get(part)
        return received if received and received.age(now) <= max_age else None
