"""Where to look for a missing target, and what a candidate must score to be taken for it."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator

from patchcsk_ros.tracking.region import Region

HOME_SIZES = (1.0, 0.8, 1.25)
SWEEP_SIZES = (1.0, 0.8, 1.25, 1.0, 0.64, 1.56)
_EARLY_FRAMES = 60

RETURN_SCORES = (0.3, 0.41)
OVER_CLUTTER = 1.4
_FAR_SURCHARGE = 0.06
_FAR_SIDES = 3.0
# The latest scores may be the target's own as it emerges, so they do not count as clutter yet.
_EMERGING_FRAMES = 8
_MIN_CLUTTER_FRAMES = 7


class Redetection:
    """One spell of looking for the target, which was last seen at `last`."""

    def __init__(self, last: Region, tiles: Iterator[Region]) -> None:
        self._last, self.tiles = last, tiles
        self._latest: deque[float] = deque()
        self._clutter, self._clutter_frames = 0.0, 0

    def needed(self, region: Region) -> float:
        """Well over what clutter has scored so far, and more the farther off it turns up."""
        least, most = RETURN_SCORES
        clutter = self._clutter if self._clutter_frames >= _MIN_CLUTTER_FRAMES else 1.0
        farness = min(self._last.sides_to(region) / _FAR_SIDES, 1)
        return min(max(OVER_CLUTTER * clutter, least), most) + farness * _FAR_SURCHARGE

    def note(self, score: float) -> None:
        self._latest.append(score)
        if len(self._latest) > _EMERGING_FRAMES:
            self._clutter = max(self._clutter, self._latest.popleft())
            self._clutter_frames += 1


def tiles(
    last: Region,
    reach: Callable[[Region], tuple[float, float]],
    frame_size: tuple[int, int],
    may_resize: bool = True,
) -> Iterator[Region]:
    """Endless tile centres, each with the size of target to look for.

    Sweeps of the whole frame take turns with the place where the target vanished.
    """

    def resized(sizes: tuple[float, ...]) -> Iterator[Region]:
        return (last.scaled(size, size) for size in itertools.cycle(sizes if may_resize else [1]))

    home = resized(HOME_SIZES)
    away = (
        tile
        for region in resized(SWEEP_SIZES)
        for tile in _sweep(region, reach(region), frame_size)
    )
    for frame in itertools.count():
        yield next(away if frame % (2 if frame < _EARLY_FRAMES else 4) else home)


def _sweep(
    last: Region, reach: tuple[float, float], frame_size: tuple[int, int]
) -> Iterator[Region]:
    """A grid over the frame, in rings around the tile that holds `last`."""
    columns, rows = (math.ceil(side / step) for side, step in zip(frame_size, reach, strict=True))
    step_x, step_y = frame_size[0] / columns, frame_size[1] / rows
    home_column, home_row = (
        min(max(int(last.x / step_x), 0), columns - 1),
        min(max(int(last.y / step_y), 0), rows - 1),
    )
    for ring in range(max(columns, rows)):
        for row in range(max(home_row - ring, 0), min(home_row + ring + 1, rows)):
            stride = 1 if abs(row - home_row) == ring else 2 * ring
            for column in range(home_column - ring, home_column + ring + 1, stride):
                if 0 <= column < columns:
                    yield last.at((column + 0.5) * step_x, (row + 0.5) * step_y)
