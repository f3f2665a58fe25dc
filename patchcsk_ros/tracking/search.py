"""Where to look for a missing target: on its course, where its colours are, and everywhere."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from patchcsk_ros.tracking.appearance.colours import ColourModel, colour_bins
from patchcsk_ros.tracking.appearance.localizer import Candidate
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.exact import exp, log
from patchcsk_ros.tracking.extent import size_rate
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.memory import Checkpoint, Memory
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.motion import Motion
from patchcsk_ros.tracking.region import Region

_PIXELS_PER_SIDE, _MOST_PIXELS = 4, 176
_GOLDEN_RATIO = 1.618033988749895
_SIZES = (0, -1, 0, 1, 0, -1, 0, 1, -2, 2)  # in steps
_HURRIED_TILES = 60
_GALLERY_TURNS = 3  # one tile in so many is searched for an earlier view


class Search:
    """One for each loss. The sizes follow no period, so each meets every place in time."""

    def __init__(self) -> None:
        self._tiles = self._sweeps = 0
        self._sweep: Iterator[complex] = iter(())
        self._spots: list[complex] = []

    def candidates(
        self, now: Moment, course: Motion, memory: Memory, avoid: Sequence[Region]
    ) -> Iterator[tuple[Candidate, Checkpoint]]:
        """This step's, each with the view that it was found by. `avoid` may grow meanwhile."""
        p, frame, trusted = now.parameters, now.frame, memory.trusted
        expected = trusted.shape_at(now, course.place)
        if now.share_of(expected) and all(expected.sides_to(each) > 0.3 for each in avoid):
            yield trusted.appearance.localizer.find(frame, expected, avoid), trusted
        for _ in range(p.search_tiles):
            place = self._next_place(now, now.kept_in(expected), trusted)
            tile, wanted = self._next_view(now, place, memory)
            self._tiles += 1
            yield wanted.appearance.localizer.scan(frame, tile, avoid), wanted

    @property
    def _is_hurried(self) -> bool:
        """Whether this is still the first sweep, and not that of a target too small for it."""
        return self._sweeps < 2 and self._tiles < _HURRIED_TILES

    def _next_view(self, now: Moment, place: complex, memory: Memory) -> tuple[Region, Checkpoint]:
        shape = memory.trusted.shape_at(now, place)
        # Twins must be known before the gate opens, so the first sweep is for the last size alone.
        if (self._is_hurried and self._tiles % 4 > 1) or not size_rate(now.config):
            return shape, memory.trusted
        steps = _SIZES[int(self._tiles * _GOLDEN_RATIO % 1 * len(_SIZES))]
        size, wanted = exp(steps * log(now.parameters.size_step)), memory.trusted
        lap, turn = divmod(self._tiles, _GALLERY_TURNS)
        if turn == 1:  # what was learned last may have drifted, in its size too
            wanted = memory.gallery[lap // 2 % max(len(memory.gallery) - 1, 1)]
            own = wanted.shape_at(now, place)
            size *= shape.side / own.side if lap % 2 else 1
            shape = own.turned(round((shape.roll - own.roll) / math.tau) * math.tau)
        return now.kept_in(shape.scaled(size, size)), wanted

    def _next_place(self, now: Moment, expected: Region, trusted: Checkpoint) -> complex:
        frame, turn, spots = now.frame, self._tiles % 4, now.parameters.colour_spots
        localizer = trusted.appearance.localizer
        if turn == 0:  # a camera that has looked away may come back to where it was
            return trusted.region.centre if self._tiles % 8 else expected.centre
        if spots and (turn == 1 or (turn == 3 and not self._is_hurried)):
            self._spots = self._spots or colour_spots(frame, expected, localizer.colours, spots)
            return self._spots.pop(0)
        tile = next(self._sweep, None)
        if tile is None:
            self._sweep = sweep(
                expected.centre, localizer.tile_reach(expected), frame.width, frame.height
            )
            tile, self._sweeps = next(self._sweep), self._sweeps + 1
        return tile


def colour_spots(frame: Frame, around: Region, colours: ColourModel, count: int) -> list[complex]:
    """The places within some 20 sides at which the target's colours stand out most."""
    pitch = max(around.side / _PIXELS_PER_SIDE, 1)
    columns, rows = (min(math.ceil(n / pitch), _MOST_PIXELS) for n in (frame.width, frame.height))
    width, height = columns * pitch, rows * pitch
    x = min(max(around.x, width / 2), frame.width - width / 2)
    y = min(max(around.y, height / 2), frame.height - height / 2)
    bins = colour_bins(sample_bgr(frame, Region(x, y, width, height), columns, rows))
    # In whole numbers, which every version of OpenCV adds up alike.
    rarity, side = (255 * colours.rarity(bins)).astype(np.uint8), _PIXELS_PER_SIDE + 1
    inner, outer = (
        cv2.boxFilter(rarity, cv2.CV_32S, (n, n), normalize=False) for n in (side, 3 * side)
    )
    contrast, spots = 9 * inner - outer, []
    for _ in range(count):
        row, column = divmod(int(contrast.argmax()), columns)
        contrast[
            max(row - side, 0) : row + side + 1, max(column - side, 0) : column + side + 1
        ] = -(2**30)
        spots.append(
            complex(x, y) + pitch * complex(column + 0.5 - columns / 2, row + 0.5 - rows / 2)
        )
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
