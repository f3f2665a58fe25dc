"""One exact picture of the target, kept for as long as it still fits.

Models that learn on every frame cannot notice what happens slowly. Against a fixed picture, both a
drift of size or roll and a creeping occluder add up until they are plain.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.appearance.picture import Picture, beyond_the_edge, view_of
from patchcsk_ros.tracking.arrays import Flags, Floats
from patchcsk_ros.tracking.box import Offset
from patchcsk_ros.tracking.dcf.fit import Fit
from patchcsk_ros.tracking.exact import log
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_LARGEST_STEP, _LEAST_GAIN = 0.07, 0.002
_STRIP, _HALF = 4, 12  # of the 22 lines across the picture
_CLEAR_SHARE = 0.1


class Comparison(NamedTuple):
    """The last three are logarithms of differences, with 0 at a tenth of the picture's spread.

    An occluder changes a strip along one side utterly, and leaves the opposite side as it was.
    """

    view: Floats
    fit: float
    pattern_fit: float  # of the detail alone, which a shadow leaves as it is
    changed_strip: float
    opposite_strip: float
    opposite_half: float


class Keyframe:
    """`offset` is the one that the box had when the picture was taken."""

    shape: float
    taken_at: float
    _picture: Picture
    _is_unknown: Flags | None

    def __init__(self, frame: Frame, region: Region, offset: Offset, time: float) -> None:
        self._picture = Picture(view_of(frame, region), region.width / region.height)
        is_cut = region.share_in(frame.width, frame.height) < 1
        self._is_unknown = beyond_the_edge(frame, region) if is_cut else None
        self.shape, self.offset, self.taken_at = region.shape, offset, time

    def view(self, frame: Frame, region: Region) -> Floats:
        """What the picture never showed can neither fit nor differ, so it is taken from that."""
        view, is_unknown = view_of(frame, region), self._is_unknown
        return view if is_unknown is None else np.where(is_unknown, self._picture.view, view)

    def fit(self, frame: Frame, region: Region) -> float:
        return self.fit_of(self.view(frame, region))

    def fit_of(self, view: Floats) -> float:
        return self._picture.correlation(view)

    def compare(self, frame: Frame, region: Region) -> Comparison:
        picture, view = self._picture, self.view(frame, region)
        level = picture.levels(_CLEAR_SHARE)
        sides = [
            [
                math.fsum(part) / len(part) / level + 0.2
                for part in (s[:_STRIP], s[-_STRIP:], s[-_HALF:])
            ]
            for s in picture.differences(view)
        ]
        side = max(sides, key=lambda each: each[0] / (each[1] + 0.5))
        return Comparison(
            view, picture.correlation(view), picture.pattern_fit(view), *map(log, side)
        )

    def aligned(self, frame: Frame, region: Region, steps: int) -> tuple[float, Region]:
        """Moves and resizes `region` while the fit improves, and gives that fit and region."""
        view = self.view(frame, region)
        best = self.fit_of(view), region
        for _ in range(steps):
            step = self.drift(view, 1.0)
            growth = (step.growth[0] + step.growth[1]) / 2
            region = region.shifted(*step.shift).scaled(growth, growth)
            view = self.view(frame, region)
            fit = self.fit_of(view)
            if fit < best[0] + _LEAST_GAIN:
                break
            best = fit, region
        return best

    def drift(self, view: Floats, gain: float) -> Fit:
        """A step toward where the picture fits best."""
        x, y, wider, taller, roll = [
            min(max(gain * step, -_LARGEST_STEP), _LARGEST_STEP)
            for step in self._picture.drift(view)
        ]
        return Fit((x, y), (1 + wider, 1 + taller), roll)
