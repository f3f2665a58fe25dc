"""The range that the follower steers by: the pose's, or else the apparent size's."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from patchcsk_ros.following.inbox import Received
from patchcsk_ros.following.settings import ARM
from patchcsk_ros.pipeline.geometry.apparent_size import ApparentSize, Size

_FIRST_RANGES = 25
_SIZES_KEPT = 16
_REMEASURED = 1.1


class Ranges(NamedTuple):
    """In metres. Where no pose has come, both rest on an assumed first range."""

    present: float
    goal: float
    is_assumed: bool = False


def range_of(point: Iterable[float], mode: str) -> float:
    """A base stays on the floor, so the target's height does not count for it."""
    x, y, z = point
    return math.hypot(x, y * (mode == ARM), z)


class HeldRange:
    """Of one target. A pose also fixes what its size means in metres, for when it drops out."""

    def __init__(self) -> None:
        self._apparent = ApparentSize()
        self._sizes: deque[tuple[int, Size]] = deque(maxlen=_SIZES_KEPT)
        self._first_scale: tuple[float, float] | None = None
        self._first_ranges: list[float] = []
        self._unit_range = 0.0  # the range at the first frame's size
        self._had_pose = False

    def note_scale(self, scale: Received) -> None:
        """Once for each frame. Its value is the x and y scale."""
        self._first_scale = first = self._first_scale or scale.value
        x, y = (math.log(now / then) for now, then in zip(scale.value, first, strict=True))
        size = self._apparent.update(scale.at, x, y)
        self._sizes.append((scale.stamp_ns, size))

    def ranges(self, pose: Received | None, target_range: float, assumed: float) -> Ranges | None:
        """None where only the box is known, and its two sides cannot be reconciled.

        The value of `pose` is its range.
        """
        size = self._sizes[-1][1]
        if pose:
            # A pose can be of an earlier frame, and the size says what has changed since.
            then = (each for stamp_ns, each in reversed(self._sizes) if stamp_ns == pose.stamp_ns)
            self._note_unit_range(pose.value * math.exp(next(then, size).level))
        self._had_pose = bool(pose)
        if not (pose or size.gives_a_range):
            return None
        if not self._unit_range:
            first = target_range or assumed
            return Ranges(first * math.exp(-size.level), first, is_assumed=True)
        # The median, so that one bad depth image at the start cannot set the goal.
        goal = target_range or median(self._first_ranges)
        return Ranges(self._unit_range * math.exp(-size.level), goal)

    def _note_unit_range(self, unit_range: float) -> None:
        change = unit_range / (self._unit_range or unit_range)
        if not self._had_pose and max(change, 1 / change) > _REMEASURED:
            # The size says that nothing has moved so far, so the earlier ranges were wrong.
            self._first_ranges = [each * change for each in self._first_ranges]
        if len(self._first_ranges) < _FIRST_RANGES:
            self._first_ranges.append(unit_range)
        self._unit_range = unit_range
