"""The surfaces that an aligned depth image shows in a box, and how each lies against the box."""

from __future__ import annotations

import enum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from patchcsk_ros.pipeline.images.raw import decode_raw
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.exact import exp, log

_METRES_PER_UNIT = {"16UC1": 0.001, "mono16": 0.001, "32FC1": 1.0}
# Samples across 1.8 boxes, and those of the middle 0.6, the box, and a strip on either side.
# They are unevenly spaced, so that they do not fall in step with bars or interlaced holes.
_OFFSETS = (np.arange(54) - 27 + np.arange(54) * 0.618 % 1) / 30
_CORE, _BOX, _BEFORE, _AFTER = slice(18, 36), slice(12, 42), slice(0, 9), slice(45, 54)
_MIN_VALID_SHARE = 1 / 3
_MIN_SHARE, _CLEAR_SHARE = 0.15, 0.3  # of the middle: for a known surface, and for a new one
_THINNEST, _THICKEST, _SPREADS = 0.03, 0.1, 2.5  # a surface's half thickness
_CONTINUING_SHARE = 0.5
_MOST_SURFACES = 3
_HOLE_EXCESS = 0.25
_SPREAD_ERROR = 0.1  # a surface's range is unsure by this share of its spread in depth


class Extent(enum.IntEnum):
    """How far a surface goes on outside the box. The less, the likelier it is the target."""

    CONFINED = 0
    BAND = 1  # on two opposite sides, as a pole does
    BACKDROP = 2


class Surface(NamedTuple):
    """`level` is the logarithm of z in metres, so all its differences are shares of the range."""

    level: float
    deviation: float
    extent: Extent


class DepthImage:
    def __init__(self, message: Any, earlier: DepthImage | None = None) -> None:
        """Raises ValueError for a message that is not a whole depth image."""
        if message.encoding not in _METRES_PER_UNIT:
            raise ValueError(f"depth must be 16UC1 or 32FC1, not {message.encoding!r:.40}")
        self._image, self._unit = decode_raw(message), _METRES_PER_UNIT[message.encoding]
        self._earlier = earlier._image if earlier else None
        self.width, self.height = self._image.width, self._image.height

    @cached_property
    def is_repeat(self) -> bool:
        return self._earlier is not None and self._image.repeats(self._earlier)

    def around(self, box: Box) -> DepthPatch:
        """Raises ValueError where too few of the target's pixels have a depth."""
        x, y = box.centre
        rows, columns = np.floor([y + box.height * _OFFSETS, x + box.width * _OFFSETS]).astype(int)
        inside = np.outer(
            (rows >= 0) & (rows < self.height), (columns >= 0) & (columns < self.width)
        )
        places = np.ix_(rows.clip(0, self.height - 1), columns.clip(0, self.width - 1))
        samples = self._image.samples[places]
        saturated = np.inf if samples.dtype.kind == "f" else 2**16 - 1
        is_valid = inside & (samples > 0) & (samples < saturated)
        metres = np.where(is_valid, samples, np.inf).astype(np.float64) * self._unit
        return DepthPatch(metres, inside, self.is_repeat)


class DepthPatch:
    """`metres` (54, 54) is infinite where there is no depth, and `inside` is the frame's part.

    The samples stay in metres, since NumPy's logarithm differs between processors.
    """

    def __init__(self, metres: Floats, inside: Any, is_repeat: bool) -> None:
        self.is_repeat = is_repeat
        self._metres, self._inside = metres, inside
        core = metres[_CORE, _CORE]
        self._core = np.sort(core[np.isfinite(core)])
        self._count = int(inside[_CORE, _CORE].sum())
        self._strip_counts = [int(np.count_nonzero(strip)) for strip in _strips(inside)]
        if len(self._core) < max(_MIN_VALID_SHARE * self._count, 1):
            raise ValueError("most of the target has no valid depth")

    def near(self, level: float, reach: float) -> Surface | None:
        """The surface that has pixels within `reach` of `level`, if they are enough."""
        members = _gather(self._core, level, reach)
        if len(members) < max(_MIN_SHARE * self._count, 1):
            return None
        surface = self._surface(members)
        return None if surface.extent is Extent.BACKDROP and self._is_seen_through else surface

    @cached_property
    def likeliest(self) -> Surface | None:
        """With nothing known: the one that ends with the box, and of equals the nearest.

        The background may show through most of the box, as with a chair or a ring.
        """
        groups, rest = list[Floats](), self._core
        while len(rest) and len(groups) < _MOST_SURFACES:
            crowding = np.searchsorted(rest, rest * exp(_THINNEST)) - np.arange(len(rest))
            groups.append(_gather(rest, log(rest[crowding.argmax()]) + _THINNEST / 2, _THINNEST))
            rest = rest[(rest < groups[-1][0]) | (rest > groups[-1][-1])]
        clear = [group for group in groups if len(group) >= _CLEAR_SHARE * len(self._core)]
        surfaces = map(self._surface, clear or [max(groups, key=len)])
        best = min(surfaces, key=lambda surface: (surface.extent, surface.level))
        return None if best.extent is not Extent.CONFINED and self._is_seen_through else best

    def _surface(self, members: Floats) -> Surface:
        level, spread = _middle_and_spread(members)
        nearest, farthest = _bounds(level, _thickness(spread))
        is_on_it = (self._metres >= nearest) & (self._metres <= farthest)
        share = np.count_nonzero(is_on_it[_BOX, _BOX]) / np.count_nonzero(self._inside[_BOX, _BOX])
        goes_on = [
            np.count_nonzero(strip) > _CONTINUING_SHARE * share * count if count else None
            for strip, count in zip(_strips(is_on_it), self._strip_counts, strict=True)
        ]
        sides, (left, right, above, below) = goes_on.count(True), goes_on
        # A side that is outside the frame says nothing.
        if sides >= 3 or (sides == 2 and False not in goes_on):
            return Surface(level, _SPREAD_ERROR * spread, Extent.BACKDROP)
        is_band = (left and right) or (above and below)
        return Surface(level, _SPREAD_ERROR * spread, Extent.BAND if is_band else Extent.CONFINED)

    @cached_property
    def _is_seen_through(self) -> bool:
        """Holes that are only in the box are a target that returns no depth, before a wall."""
        valid = sum(map(np.count_nonzero, _strips(np.isfinite(self._metres))))
        return valid / sum(self._strip_counts) - len(self._core) / self._count > _HOLE_EXCESS


def _strips(grid: Any) -> list[Any]:
    return [grid[_BOX, _BEFORE], grid[_BOX, _AFTER], grid[_BEFORE, _BOX], grid[_AFTER, _BOX]]


def _gather(metres: Floats, level: float, reach: float) -> Floats:
    """Mean shift on sorted `metres`, in a window that takes on the surface's own thickness."""
    for _ in range(4):
        first, last = np.searchsorted(metres, _bounds(level, reach))
        if not len(members := metres[first:last]):
            break
        level, spread = _middle_and_spread(members)
        reach = _thickness(spread)
    return members


def _middle_and_spread(members: Floats) -> tuple[float, float]:
    """Unlike a median, the middle is never the mean of two surfaces."""
    count = len(members)
    return log(members[count // 2]), log(members[3 * count // 4] / members[count // 4]) / 1.349


def _bounds(level: float, reach: float) -> tuple[float, float]:
    return exp(level - reach), exp(level + reach)


def _thickness(spread: float) -> float:
    return min(max(_SPREADS * spread, _THINNEST), _THICKEST)
