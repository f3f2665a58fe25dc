"""Where to look for a missing target: one tile a frame, ever farther out, at several sizes."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator

from patchcsk_ros.tracking.pose import Pose

HOME_SIZES = (1.0, 0.8, 1.25)
SWEEP_SIZES = (1.0, 0.8, 1.25, 1.0, 0.64, 1.56)
_EARLY_FRAMES = 60


def tiles(
    last: Pose,
    reach: Callable[[Pose], tuple[float, float]],
    frame_size: tuple[int, int],
    may_resize: bool = True,
) -> Iterator[Pose]:
    """Endless tile centres, each with the size of target to look for.

    Sweeps of the whole frame take turns with the place where the target vanished.
    """

    def resized(sizes: tuple[float, ...]) -> Iterator[Pose]:
        return (last.scaled(size, size) for size in itertools.cycle(sizes if may_resize else [1]))

    home = resized(HOME_SIZES)
    away = (tile for pose in resized(SWEEP_SIZES) for tile in _sweep(pose, reach(pose), frame_size))
    for frame in itertools.count():
        yield next(away if frame % (2 if frame < _EARLY_FRAMES else 4) else home)


def _sweep(last: Pose, reach: tuple[float, float], frame_size: tuple[int, int]) -> Iterator[Pose]:
    """A grid over the frame, in rings around the tile that holds `last`."""
    columns, rows = (math.ceil(side / step) for side, step in zip(frame_size, reach, strict=True))
    step_x, step_y = frame_size[0] / columns, frame_size[1] / rows
    home_column, home_row = min(max(int(last.x / step_x), 0), columns - 1), min(max(int(last.y / step_y), 0), rows - 1)
    for ring in range(max(columns, rows)):
        for row in range(max(home_row - ring, 0), min(home_row + ring + 1, rows)):
            stride = 1 if abs(row - home_row) == ring else 2 * ring
            for column in range(home_column - ring, home_column + ring + 1, stride):
                if 0 <= column < columns:
                    yield last.at((column + 0.5) * step_x, (row + 0.5) * step_y)
