"""A small fixed picture of the target, and the ways in which a later view can differ from it."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Flags, Floats
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_PIXELS = 24
_ALONG = (np.arange(_PIXELS, dtype=np.float32) + 0.5) / _PIXELS - 0.5
_X, _Y = (np.repeat(each.ravel(), 3) for each in np.meshgrid(_ALONG, _ALONG))
_RADII = np.sqrt(_X * _X + _Y * _Y)
# The rim may be background.
_WEIGHTS = np.clip(8 * (0.46 - _RADII), 0, 1)
_WEIGHTS /= np.float32(math.fsum(_WEIGHTS.tolist()))
_INSIDE = (_RADII[::3] < 0.48).astype(np.float32)
_NOISE_LEVELS = 3.0
_DAMPING = 0.1


def view_of(frame: Frame, region: Region) -> Floats:
    """(24, 24, 3)"""
    blurred: Floats = kernels.picture_view(sample_bgr(frame, region, _PIXELS, _PIXELS, averaged=2))
    return blurred


def beyond_the_edge(frame: Frame, region: Region) -> Flags:
    """(24, 24, 1): the samples of a view that only repeat the frame's outermost pixels."""
    x, y = region.x + region.width * _ALONG, region.y + region.height * _ALONG
    columns, rows = (x < 0) | (x > frame.width), (y < 0) | (y > frame.height)
    is_beyond: Flags = (rows[:, None] | columns)[..., None]
    return is_beyond


class Picture:
    def __init__(self, view: Floats, aspect: float) -> None:
        self.view = view
        self._normalised, self._spread = _normalised(view)
        self._weighted = (self._normalised * _WEIGHTS)[None]
        self._solver = kernels.picture_solver(
            view, self._normalised, _WEIGHTS, self._spread, aspect, _DAMPING
        )
        self._pattern = kernels.picture_pattern(view)

    def correlation(self, view: Floats) -> float:
        return float(kernels.matrix_product(self._weighted, _normalised(view)[0])[0])

    def pattern_fit(self, view: Floats) -> float:
        """The correlation of their detail alone, which a shadow leaves as it is."""
        pattern = kernels.picture_pattern(view)
        return float(kernels.pattern_fits(pattern, self._pattern, _WEIGHTS[None])[0])

    def differences(self, view: Floats) -> list[list[float]]:
        """In grey levels, of 22 lines within the inscribed ellipse, from each side in turn."""
        rows, columns = kernels.picture_differences(view, self.view, _INSIDE)
        return [rows, rows[::-1], columns, columns[::-1]]

    def levels(self, share: float) -> float:
        """The grey levels that make this share of its spread, beyond noise."""
        return share * self._spread + _NOISE_LEVELS

    def drift(self, view: Floats) -> list[float]:
        """The shift, the two growths and the roll that would make `view` fit."""
        return list(kernels.matrix_product(self._solver, self._normalised - _normalised(view)[0]))


def _normalised(view: Floats) -> tuple[Floats, float]:
    """With each colour's weighted mean taken off and a spread of 1; and the spread that it had."""
    normalised: tuple[Floats, float] = kernels.picture_normalised(view, _WEIGHTS)
    return normalised
