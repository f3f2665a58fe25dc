"""Noticing that the first box was mostly background: its middle moves off, and the rest stays."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros.tracking.appearance.colours import ColourModel, colour_bins
from patchcsk_ros.tracking.appearance.thumbnail import PIXELS, Surroundings, Thumbnail
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.region import Region

_CORE, _KEPT = 0.45, 0.55  # the shares of each side that are watched, and then tracked
_SAME_CORE = 0.8
_TRAVEL = 0.1  # sides that the core must go over the background, for the rim to tell
_STAYED, _MOVED = 0.5, 0.7  # ratios of the change in a part, between where it was and where it went
_RIM = np.pad(np.zeros((PIXELS - 2, PIXELS - 2), bool), 1, constant_values=True)
_OWN_RIM = 0.35  # the mean likelihood of its colours, from which it is no background
_NOISE_LEVELS = 2.0
_PERIOD = 0.06


class LooseBox:
    """`margin` is the reported size over the tracked one."""

    def __init__(self, frame: Frame, region: Region, colours: ColourModel) -> None:
        self.margin, self._checked_at = 1.0, 0.0
        self._first, self._core = region, region.scaled(_CORE, _CORE)
        self._whole_pixels, self._core_pixels = _sample(frame, region), _sample(frame, self._core)
        self._thumbnail = Thumbnail.of(frame, self._core)
        # The middle of a solid that turns also moves off, but that rim has colours of its own.
        likelihoods = colours.likelihood(colour_bins(self._whole_pixels))[_RIM]
        self.is_possible = math.fsum(likelihoods.tolist()) < _OWN_RIM * len(likelihoods)

    def target_in(self, now: Moment, tracked: Region) -> Region | None:
        """The middle of the first box, once that has moved and left the rim behind."""
        if not self.is_possible or now.time - self._checked_at < _PERIOD:
            return None
        self._checked_at, frame = now.time, now.frame
        around = Surroundings.of(frame, self._core.at(tracked.centre), 3)
        correlation, place = around.match(self._thumbnail, tracked.centre, 1)
        stayed, moved = self._first.at(self._first.centre + now.camera.total), self._first.at(place)
        self.is_possible = correlation >= _SAME_CORE and stayed.sides_to(moved) < _TRAVEL
        if self.is_possible or correlation < _SAME_CORE:
            return None
        # Along a plain edge the core also fits elsewhere, so it must have left its place too.
        rim = [_change(_sample(frame, r)[_RIM], self._whole_pixels[_RIM]) for r in (stayed, moved)]
        core = [
            _change(_sample(frame, r.scaled(_CORE, _CORE)), self._core_pixels)
            for r in (stayed, moved)
        ]
        if rim[0] > _STAYED * rim[1] or core[1] > _MOVED * core[0]:
            return None
        self.margin = 1 / _KEPT
        return moved.scaled(_KEPT, _KEPT)


def _sample(frame: Frame, region: Region) -> Pixels:
    return sample_bgr(frame, region, PIXELS, PIXELS, averaged=2)


def _change(a: Pixels, b: Pixels) -> float:
    return int(np.abs(a.astype(np.int16) - b).sum()) / a.size + _NOISE_LEVELS
