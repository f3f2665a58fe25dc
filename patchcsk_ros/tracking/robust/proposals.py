"""Where to look for a missing target: near its course, where its colours are, and everywhere."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2

from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.colours import ColourModel, colour_bins

_PIXELS_PER_SIDE = 4
_MAX_PIXELS = 176
_APART_SIDES = 1.5


def colour_spots(frame: Frame, around: Region, colours: ColourModel, count: int) -> list[complex]:
    """The places within some 20 sides at which the target's colours stand out most."""
    pitch = max(around.side / _PIXELS_PER_SIDE, 1)
    columns, rows = (min(math.ceil(n / pitch), _MAX_PIXELS) for n in (frame.width, frame.height))
    width, height = columns * pitch, rows * pitch
    x = min(max(around.x, width / 2), frame.width - width / 2)
    y = min(max(around.y, height / 2), frame.height - height / 2)
    bins = colour_bins(sample_bgr(frame, Region(x, y, width, height), columns, rows))
    rarity = colours.rarity(bins)
    side = _PIXELS_PER_SIDE + 1
    contrast = cv2.blur(rarity, (side, side)) - cv2.blur(rarity, (3 * side, 3 * side))
    spots = []
    for _ in range(count):
        column, row = cv2.minMaxLoc(contrast)[3]
        cv2.circle(contrast, (column, row), round(_APART_SIDES * side), -1, cv2.FILLED)
        offset = complex(column + 0.5 - columns / 2, row + 0.5 - rows / 2)
        spots.append(complex(x, y) + pitch * offset)
    return spots


def sweep(start: complex, step: tuple[float, float], width: int, height: int) -> Iterator[complex]:
    """The centres of a grid of tiles over the frame, in rings around the one that holds `start`."""
    columns, rows = math.ceil(width / step[0]), math.ceil(height / step[1])
    step_x, step_y = width / columns, height / rows
    home_column = min(max(int(start.real / step_x), 0), columns - 1)
    home_row = min(max(int(start.imag / step_y), 0), rows - 1)
    for ring in range(max(columns, rows)):
        for row in range(max(home_row - ring, 0), min(home_row + ring + 1, rows)):
            stride = 1 if abs(row - home_row) == ring else 2 * ring
            for column in range(home_column - ring, home_column + ring + 1, stride):
                if 0 <= column < columns:
                    yield complex((column + 0.5) * step_x, (row + 0.5) * step_y)
