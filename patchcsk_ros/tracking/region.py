"""Where the target is, and how large."""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.box import MAX_TIMES_THE_FRAME, MIN_SIDE, Box


class Region(NamedTuple):
    """A box by its centre, which is how the method moves and scales it."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def of(cls, box: Box) -> Region:
        return cls(*box.centre, box.width, box.height)

    def box(self) -> Box:
        return Box.around(*self)

    def at(self, x: float, y: float) -> Region:
        return Region(x, y, self.width, self.height)

    def scaled(self, along_x: float, along_y: float) -> Region:
        return Region(self.x, self.y, self.width * along_x, self.height * along_y)

    def shifted(self, widths: float, heights: float) -> Region:
        """Moved by multiples of its own sides."""
        return self.at(self.x + widths * self.width, self.y + heights * self.height)

    def offset_to(self, other: Region) -> tuple[float, float]:
        """The inverse of `shifted`."""
        return (other.x - self.x) / self.width, (other.y - self.y) / self.height

    def sides_to(self, other: Region) -> float:
        """The distance, in sides of a square with this region's area."""
        return math.hypot(other.x - self.x, other.y - self.y) / math.sqrt(self.width * self.height)

    def kept_in(self, frame_width: int, frame_height: int) -> Region:
        """With a size that can be tracked, and still touching the frame."""
        width = min(max(self.width, MIN_SIDE), MAX_TIMES_THE_FRAME * frame_width)
        height = min(max(self.height, MIN_SIDE), MAX_TIMES_THE_FRAME * frame_height)
        x = min(max(self.x, -width / 2), frame_width + width / 2)
        return Region(x, min(max(self.y, -height / 2), frame_height + height / 2), width, height)

    def share_in(self, frame_width: int, frame_height: int) -> float:
        box = self.box()
        return box.intersection(Box(0, 0, frame_width, frame_height)).area / box.area
