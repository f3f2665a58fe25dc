"""Where the target is, how large, and how far it has turned."""

from __future__ import annotations

import math
from collections.abc import Iterator

from patchcsk_ros.tracking.box import MAX_TIMES_THE_FRAME, MIN_SIDE, Box, box_of
from patchcsk_ros.tracking.exact import cosine, exp, hypot, log, sine, square


class Region:
    """A rectangle by its centre and its own sides, which never changes.

    `roll` is in radians, clockwise on screen.
    """

    x: float
    y: float
    width: float
    height: float
    roll: float
    centre: complex
    side: float  # of a square with the same area: the unit of all distances

    def __init__(self, x: float, y: float, width: float, height: float, roll: float = 0.0) -> None:
        self.x, self.y, self.width, self.height, self.roll = x, y, width, height, roll
        self.centre, self.side = x + 1j * y, math.sqrt(abs(width * height))

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.width, self.height, self.roll))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Region) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return f"Region{tuple(self)}"

    @classmethod
    def of(cls, box: Box) -> Region:
        return cls(*box.centre, box.width, box.height)

    @property
    def shape(self) -> float:
        """The logarithm of its width over its height."""
        return log(self.width / self.height)

    def box(self, squareness: float = 0.0) -> Box:
        """The upright box around the ellipse in it (0), the rectangle (1), or a shape between."""
        across, down = width, height = self.width, self.height
        if self.roll:
            cos, sin = abs(cosine(self.roll)), abs(sine(self.roll))
            across, down = hypot(width * cos, height * sin), hypot(width * sin, height * cos)
            across += squareness * (width * cos + height * sin - across)
            down += squareness * (width * sin + height * cos - down)
        return box_of(self.x - across / 2, self.y - down / 2, across, down)

    def fitted_to(self, box: Box, squareness: float = 0.0) -> Region:
        """Moved and resized so that its upright box is `box`, as far as its roll lets it be."""
        now = self.box(squareness)
        wider, taller = box.width / now.width, box.height / now.height
        # The further it has turned, the more each side of the box is the other side's.
        swapped = exp(square(sine(self.roll)) * log(taller / wider))
        return self.at(complex(*box.centre)).scaled(wider * swapped, taller / swapped)

    def at(self, centre: complex) -> Region:
        return Region(centre.real, centre.imag, self.width, self.height, self.roll)

    def scaled(self, along_x: float, along_y: float) -> Region:
        return Region(self.x, self.y, self.width * along_x, self.height * along_y, self.roll)

    def turned(self, radians: float) -> Region:
        return Region(self.x, self.y, self.width, self.height, self.roll + radians)

    def shifted(self, widths: float, heights: float) -> Region:
        """Moved by multiples of its own sides, along its own axes."""
        cos, sin = cosine(self.roll), sine(self.roll)
        along, down = widths * self.width, heights * self.height
        x, y = self.x + cos * along - sin * down, self.y + sin * along + cos * down
        return Region(x, y, self.width, self.height, self.roll)

    def offset_to(self, other: Region) -> tuple[float, float]:
        """The inverse of `shifted`."""
        cos, sin = cosine(self.roll), sine(self.roll)
        x, y = other.x - self.x, other.y - self.y
        return (cos * x + sin * y) / self.width, (cos * y - sin * x) / self.height

    def sides_to(self, other: Region) -> float:
        return hypot(other.x - self.x, other.y - self.y) / self.side

    def kept_in(self, frame_width: int, frame_height: int) -> Region:
        """With a size that can be tracked, and still touching the frame."""
        width = min(max(self.width, MIN_SIDE), MAX_TIMES_THE_FRAME * frame_width)
        height = min(max(self.height, MIN_SIDE), MAX_TIMES_THE_FRAME * frame_height)
        x = min(max(self.x, -width / 2), frame_width + width / 2)
        y = min(max(self.y, -height / 2), frame_height + height / 2)
        return Region(x, y, width, height, self.roll)

    def share_in(self, frame_width: int, frame_height: int) -> float:
        reach = max(self.width, self.height) / 2
        if reach <= self.x <= frame_width - reach and reach <= self.y <= frame_height - reach:
            return 1.0
        box = self.box()
        share = box.intersection(Box(0, 0, frame_width, frame_height)).area / box.area
        return round(share, 9)  # so that all of it is exactly 1
