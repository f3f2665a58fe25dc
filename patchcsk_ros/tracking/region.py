"""Where the target is, how large, and how far it has turned."""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.box import MAX_TIMES_THE_FRAME, MIN_SIDE, Box


class Region(NamedTuple):
    """A rectangle by its centre and its own sides. `roll` is in radians, clockwise on screen."""

    x: float
    y: float
    width: float
    height: float
    roll: float = 0.0

    @classmethod
    def of(cls, box: Box) -> Region:
        return cls(*box.centre, box.width, box.height)

    @property
    def centre(self) -> complex:
        return complex(self.x, self.y)

    @property
    def side(self) -> float:
        """That of a square with the same area: the unit of all distances."""
        return math.sqrt(self.width * self.height)

    def box(self, squareness: float = 0.0) -> Box:
        """The upright box around the ellipse in it (0), the rectangle (1), or a shape between."""
        cos, sin = abs(math.cos(self.roll)), abs(math.sin(self.roll))
        width, height = (
            math.hypot(a, b) + squareness * (a + b - math.hypot(a, b))
            for a, b in (
                (self.width * cos, self.height * sin),
                (self.width * sin, self.height * cos),
            )
        )
        return Box.around(self.x, self.y, width, height)

    def fitted_to(self, box: Box, squareness: float = 0.0) -> Region:
        """Moved and resized so that its upright box is `box`, as far as its roll lets it be."""
        now = self.box(squareness)
        wider, taller, along = box.width / now.width, box.height / now.height, math.cos(self.roll)
        share = along * along
        return self.at(complex(*box.centre)).scaled(
            wider**share * taller ** (1 - share), taller**share * wider ** (1 - share)
        )

    def at(self, centre: complex) -> Region:
        return Region(centre.real, centre.imag, self.width, self.height, self.roll)

    def scaled(self, along_x: float, along_y: float) -> Region:
        return Region(self.x, self.y, self.width * along_x, self.height * along_y, self.roll)

    def turned(self, radians: float) -> Region:
        return Region(self.x, self.y, self.width, self.height, self.roll + radians)

    def shifted(self, widths: float, heights: float) -> Region:
        """Moved by multiples of its own sides, along its own axes."""
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        along, down = widths * self.width, heights * self.height
        x, y = self.x + cos * along - sin * down, self.y + sin * along + cos * down
        return Region(x, y, self.width, self.height, self.roll)

    def offset_to(self, other: Region) -> tuple[float, float]:
        """The inverse of `shifted`."""
        cos, sin = math.cos(self.roll), math.sin(self.roll)
        x, y = other.x - self.x, other.y - self.y
        return (cos * x + sin * y) / self.width, (cos * y - sin * x) / self.height

    def sides_to(self, other: Region) -> float:
        return math.hypot(other.x - self.x, other.y - self.y) / self.side

    def kept_in(self, frame_width: int, frame_height: int) -> Region:
        """With a size that can be tracked, and still touching the frame."""
        width = min(max(self.width, MIN_SIDE), MAX_TIMES_THE_FRAME * frame_width)
        height = min(max(self.height, MIN_SIDE), MAX_TIMES_THE_FRAME * frame_height)
        x = min(max(self.x, -width / 2), frame_width + width / 2)
        y = min(max(self.y, -height / 2), frame_height + height / 2)
        return Region(x, y, width, height, self.roll)

    def share_in(self, frame_width: int, frame_height: int) -> float:
        box = self.box()
        share = box.intersection(Box(0, 0, frame_width, frame_height)).area / box.area
        return round(share, 9)  # so that all of it is exactly 1
