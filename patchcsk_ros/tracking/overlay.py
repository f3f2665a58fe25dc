"""Marks that are fixed in the picture, such as a crosshair, a clock or a projector's dots.

They show as ridges that stay on their pixels while the scene changes on both sides of them. The
filters would hold on to them, so they are filled in from their surroundings.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Flags, Pixels
from patchcsk_ros.tracking.dcf.antialiasing import block_sums
from patchcsk_ros.tracking.dcf.sampling import to_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region

_SIDES, _LEAST_PIXELS, _MOST_PIXELS = 1.5, 96.0, 128.0  # of the window that is watched
_FILL_PIXELS = 11


class _Ridges(NamedTuple):
    """A kind of ridge, as `kernels.fixed_ridges` takes it, and the share of them that must stay."""

    across: int
    least_height: int
    most_error: int
    share: float


_LINES = _Ridges(4, 30, 255, 0.64)
# A line of letters is too dense to show the scene between its strokes. As a whole it is as wide as
# many a real thing, so it must be bolder, and stay more exactly.
_TEXT = _Ridges(10, 80, 3, 0.3)


class Overlay:
    """It watches a window around the box, unless the target's picture is exact."""

    first_marks: Pixels | None  # if they have turned up on this frame, soon after the start
    _region: Region
    _checked_at: float
    _seen_at: float
    _parameters: Parameters

    def __init__(self, frame: Frame, region: Region, parameters: Parameters) -> None:
        self._parameters, self._region = parameters, region
        self._checked_at = self._seen_at = 0.0
        self._marks: Pixels | None = None  # of the whole frame
        self._earlier: Pixels | None = None
        self._aim(frame, region)

    def removed(self, frame: Frame, region: Region, fit: float, time: float) -> Frame:
        """`region` is where the target is taken to be, and `fit` is the keyframe's there."""
        p, had_marks = self._parameters, self._marks is not None
        if time - self._checked_at >= p.overlay_seconds:
            self._marks = self._marks if time - self._seen_at < p.overlay_memory else None
            is_watched, self._checked_at = fit < p.exact_fit or self._marks is not None, time
            if is_watched and self._earlier is not None:
                is_held = self._region.sides_to(region) < p.overlay_sides or had_marks
                self._mark(self._earlier, to_grey(frame.window(*self._window)), is_held)
            self._region, self._earlier = region, None
            if is_watched:
                self._aim(frame, region)
        self.first_marks = self._marks if time < p.overlay_memory and not had_marks else None
        return frame if self._marks is None else _FilledFrame(frame, self._marks, self._area)

    def _aim(self, frame: Frame, region: Region) -> None:
        side = min(max(_SIDES * max(region.width, region.height), _LEAST_PIXELS), _MOST_PIXELS)
        square = Region(region.x, region.y, side, side).box()
        left, top, right, bottom = square.pixel_bounds(frame.width, frame.height)
        self._window, self._shape = (
            (slice(top, bottom, 1), slice(left, right, 1)),
            (frame.height, frame.width),
        )
        self._earlier = to_grey(frame.window(*self._window)).copy()

    def _stayed(self, before: Pixels, after: Pixels, kind: _Ridges) -> tuple[bool, Pixels]:
        """Whether enough ridges have stayed while the scene changed, and a map of all that have."""
        ridges, brightened, darkened, total = kernels.fixed_ridges(
            before, after, kind.across, kind.least_height, kind.most_error
        )
        # A change of light alone would make the sides all brighter or all darker.
        is_scene = min(brightened, darkened) > self._parameters.overlay_height
        return is_scene and brightened + darkened > kind.share * total, ridges

    def _mark(self, before: Pixels, after: Pixels, is_held: bool) -> None:
        """Lines count only where the box `is_held` in one place."""
        is_overlaid = self._stayed(before, after, _TEXT)[0]
        if not (is_overlaid or is_held):
            return
        has_lines, ridges = self._stayed(before, after, _LINES)
        is_overlaid |= has_lines
        if self._marks is None and not is_overlaid:
            return
        self._seen_at = self._checked_at if is_overlaid else self._seen_at
        marks = np.zeros(self._shape, np.uint8) if self._marks is None else self._marks
        ridges = cv2.dilate(ridges, None, iterations=2)
        marks[self._window] = ridges if is_overlaid else ridges & marks[self._window]
        self._marks = marks if marks[self._window].any() else None
        # Marks stay where the window has been, and are filled in from the pixels around them.
        rows, columns = _widened(self._window, int(_MOST_PIXELS) // 4, marks.shape)
        left, top, width, height = cv2.boundingRect(marks[rows, columns])
        left, top = left + columns.start, top + rows.start
        bounds = slice(top, top + height), slice(left, left + width)
        self._area = _widened(bounds, _FILL_PIXELS // 2, marks.shape)


def _widened(area: tuple[slice, slice], margin: int, shape: Sequence[int]) -> tuple[slice, slice]:
    rows, columns = [
        slice(max(each.start - margin, 0), min(each.stop + margin, limit), 1)
        for each, limit in zip(area, shape, strict=True)
    ]
    return rows, columns


def filled(pixels: Pixels, is_marked: Flags) -> Pixels:
    """With each marked pixel replaced by the mean of the clear ones near it."""
    pixels, clear = pixels.copy(), (~is_marked).astype(np.uint8)
    counts = block_sums(clear, _FILL_PIXELS, _FILL_PIXELS)
    sums = block_sums(cv2.bitwise_and(pixels, pixels, mask=clear), _FILL_PIXELS, _FILL_PIXELS)
    at = np.nonzero(is_marked & (counts > 0))
    pixels[at] = (sums[at].T // counts[at]).T
    is_left = is_marked & (counts == 0)  # deep inside a wide mark
    return filled(pixels, is_left) if len(at[0]) and is_left.any() else pixels


class _FilledFrame:
    """With the marks in an area filled in."""

    def __init__(self, frame: Frame, marks: Pixels, area: tuple[slice, slice]) -> None:
        self._frame, self.width, self.height = frame, frame.width, frame.height
        self._area = area
        self._filled = filled(frame.window(*self._area), marks[area] > 0)

    def window(self, rows: slice, columns: slice) -> Pixels:
        pixels = self._frame.window(rows, columns).copy()
        (ys, from_ys), (xs, from_xs) = map(_shared, (rows, columns), self._area)
        pixels[ys, xs] = self._filled[from_ys, from_xs]
        return pixels


def _shared(asked: slice, area: slice) -> tuple[slice, slice]:
    """The pixels that both have, as a slice of each."""
    first = max(-((asked.start - area.start) // asked.step), 0)
    count = max(len(range(asked.start, min(asked.stop, area.stop), asked.step)) - first, 0)
    start = asked.start + first * asked.step - area.start
    return slice(first, first + count), slice(start, start + count * asked.step, asked.step)
