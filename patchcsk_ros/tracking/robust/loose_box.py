"""Noticing that the first box was mostly background: its middle moves off, and the rest stays."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.thumbnails import PIXELS, thumbnail, trace

_SEARCH_SIDES = 2.0
_RIM = np.pad(np.zeros((PIXELS - 2, PIXELS - 2), np.uint8), 1, constant_values=1)
_NOISE_LEVELS = 2.0


@dataclass(frozen=True)
class LooseBoxParameters:
    core: float = 0.45  # the share of each side that is watched
    kept: float = 0.55  # the share that is tracked, if the box proves loose
    same_core: float = 0.8  # a correlation of thumbnails
    travel: float = 0.1  # sides that the core must go over the background, for the rim to tell
    stayed: float = 0.5  # the rim's change where it was, over its change where the core went
    moved: float = 0.7  # the core's change where it went, over its change where it was


class LooseBoxWatch:
    def __init__(self, frame: Frame, region: Region, parameters: LooseBoxParameters) -> None:
        self._parameters, self._first = parameters, region
        self._core = region.scaled(parameters.core, parameters.core)
        self._whole_picture, self._core_picture = (
            thumbnail(frame, region),
            thumbnail(frame, self._core),
        )
        self.is_needed = True

    def target_in(self, frame: Frame, tracked: Region, camera: complex) -> Region | None:
        """The middle of the first box, once that has moved and left the rim behind."""
        if not self.is_needed:
            return None
        parameters, around = self._parameters, self._core.at(tracked.centre)
        area = thumbnail(frame, around, _SEARCH_SIDES)
        _, correlation, core = trace(self._core_picture, area, around)
        stayed, moved = self._first.at(self._first.centre + camera), self._first.at(core.centre)
        is_same = correlation >= parameters.same_core
        self.is_needed = is_same and stayed.sides_to(moved) < parameters.travel
        if self.is_needed or not is_same:
            return None
        # Along a plain edge the core also fits elsewhere, so it must have left its place too.
        rim_stayed, rim_moved = (
            _change(frame, r, self._whole_picture, _RIM) for r in (stayed, moved)
        )
        places = self._core.at(stayed.centre), core
        core_stayed, core_moved = (_change(frame, r, self._core_picture, None) for r in places)
        if (
            rim_stayed < parameters.stayed * rim_moved
            and core_moved < parameters.moved * core_stayed
        ):
            return moved.scaled(parameters.kept, parameters.kept)
        return None


def _change(frame: Frame, region: Region, picture: Pixels, mask: Pixels | None) -> float:
    difference = cv2.absdiff(thumbnail(frame, region), picture)
    return float(sum(cv2.mean(difference, mask)) / 3 + _NOISE_LEVELS)
