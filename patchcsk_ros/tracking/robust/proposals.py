"""Where to look for a missing target: near its course, where its colours are, and everywhere."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2

from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Appearance
from patchcsk_ros.tracking.robust.colours import ColourModel, colour_bins
from patchcsk_ros.tracking.robust.localizer import Localizer
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.whereabouts import Whereabouts

_PIXELS_PER_SIDE = 4
_MAX_PIXELS = 176
_APART_SIDES = 1.5
_GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class ProposalParameters:
    spots: int = 4
    sizes: tuple[float, ...] = (1, 0.72, 1.38)
    earliest_every: int = 5  # of so many tiles, one is searched for the target's earliest looks


class Guess(NamedTuple):
    """A place, size and roll at which to look, and the looks to look for."""

    region: Region
    appearance: Appearance


def guesses(where: Whereabouts, memory: Memory, parameters: ProposalParameters) -> Iterator[Guess]:
    """Without end. The sizes follow no period, so each meets every place in time."""
    first, localizer = memory.earliest.witness.region, memory.trusted.appearance.localizer
    for count, centre in enumerate(_places(where, localizer, parameters.spots)):
        size = parameters.sizes[int(count * _GOLDEN_RATIO % 1 * len(parameters.sizes))]
        shape, appearance = where.shape, memory.trusted.appearance
        lap, turn = divmod(count, parameters.earliest_every)
        if turn == parameters.earliest_every - 1:
            # Its last size may have drifted, or the target may truly have changed in size.
            size *= shape.side / first.side if lap % 2 else 1
            whole_turns = round((shape.roll - first.roll) / math.tau)
            shape, appearance = first.turned(whole_turns * math.tau), memory.earliest.appearance
        yield Guess(shape.at(centre).scaled(size, size), appearance)


def _places(where: Whereabouts, localizer: Localizer, most_spots: int) -> Iterator[complex]:
    step, ranks = localizer.tile_reach(where.shape), itertools.cycle(range(1, most_spots))
    while True:
        for tile in sweep(where.expected.centre, step, where.frame.width, where.frame.height):
            yield where.expected.centre
            # The best spot each time, and the others in turn.
            if count := next(ranks, -1) + 1:
                spots = colour_spots(where.frame, where.expected, localizer.colours, count)
                yield from (spots[0], spots[-1])
            yield tile
            # Beyond its reach too, so that a twin is known before the target could be there.
            if abs(tile - where.expected.centre) > max(step) + 2 * where.reach * where.shape.side:
                break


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
