"""A small fixed picture of the target, and the ways in which a later view can differ from it."""

from __future__ import annotations

import math

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_PIXELS = 24
_ALONG = (np.arange(_PIXELS, dtype=np.float32) + 0.5) / _PIXELS - 0.5
_X, _Y = (np.repeat(each.ravel(), 3) for each in np.meshgrid(_ALONG, _ALONG))
# The rim may be background.
_WEIGHTS = np.clip(8 * (0.46 - np.hypot(_X, _Y)), 0, 1)
_WEIGHTS /= _WEIGHTS.sum()
_SIDE_WEIGHTS = _WEIGHTS * (np.array([_X, -_X, _Y, -_Y]) > 0.1)
_INSIDE = np.hypot(*np.meshgrid(_ALONG, _ALONG)) < 0.48
_LINE_COUNTS = 3 * _INSIDE.sum(axis=0)[1:-1]
_NOISE_LEVELS = 3.0
_DETAIL_PIXELS = 1.2
_DAMPING = 0.1


def view_of(frame: Frame, region: Region) -> Floats:
    """(24, 24, 3)"""
    pixels = sample_bgr(frame, region, _PIXELS, _PIXELS, averaged=2).astype(np.float32)
    blurred: Floats = cv2.GaussianBlur(pixels, (3, 3), 0)
    return blurred


class Picture:
    def __init__(self, view: Floats, aspect: float) -> None:
        self._view = view
        self._normalised, self._spread = _normalised(view)
        self._weighted = self._normalised * _WEIGHTS
        self._solver = self._gauss_newton(aspect)

    def correlation(self, view: Floats) -> float:
        return float(_normalised(view)[0] @ self._weighted)

    def pattern_fit(self, view: Floats) -> float:
        """The correlation of their detail alone, which a shadow leaves as it is."""
        return max(_pattern_fits(view, self._view, _WEIGHTS[None]))

    def best_side_fit(self, view: Floats) -> float:
        """Likewise, on the side where it is highest."""
        return max(_pattern_fits(view, self._view, _SIDE_WEIGHTS))

    def shortfall(self, view: Floats, least: float) -> float:
        """Of its correlation, or else of its pattern's."""
        if (correlation := self.correlation(view)) < least:
            correlation = max(correlation, self.pattern_fit(view))
        return max(least - correlation, 0)

    def differences(self, view: Floats) -> list[list[float]]:
        """In grey levels, of 22 lines within the inscribed ellipse, from each side in turn."""
        inside = cv2.absdiff(view, self._view).sum(axis=2) * _INSIDE
        rows, columns = ((inside.sum(axis=axis)[1:-1] / _LINE_COUNTS).tolist() for axis in (1, 0))
        return [rows, rows[::-1], columns, columns[::-1]]

    def levels(self, share: float) -> float:
        """The grey levels that make this share of its spread, beyond noise."""
        return share * self._spread + _NOISE_LEVELS

    def drift(self, view: Floats, gain: float) -> Floats:
        """This share of the shift, the two growths and the roll that would make `view` fit."""
        step: Floats = gain * self._solver @ (self._normalised - _normalised(view)[0])
        return step

    def relight(self, gain: float) -> None:
        """Its correlations do not depend on the light, but its differences do."""
        self._view, self._spread = self._view * np.float32(gain), self._spread * gain

    def _gauss_newton(self, aspect: float) -> Floats:
        dy, dx = (
            each.ravel() * _PIXELS / self._spread for each in np.gradient(self._view, axis=(0, 1))
        )
        slopes = np.array([dx, dy, dx * _X, dy * _Y, dy * _X * aspect - dx * _Y / aspect])
        # What normalising takes out of a picture, it takes out of its slopes too.
        by_colour = slopes.reshape(5, -1, 3)
        slopes = (by_colour - (3 * _WEIGHTS[::3] @ by_colour)[:, None]).reshape(5, -1)
        slopes -= np.outer(slopes @ self._weighted, self._normalised)
        weighted = slopes * _WEIGHTS
        solver: Floats = np.linalg.solve(weighted @ slopes.T + _DAMPING * np.eye(5), weighted)
        return solver


def _pattern_fits(a: Floats, b: Floats, weights: Floats) -> list[float]:
    """The correlations of their detail, for each row of `weights`."""
    x, y = _pattern(a), _pattern(b)
    shared, x_power, y_power = np.array([x * y, x * x, y * y]) @ weights.T
    fits: list[float] = (shared / np.sqrt(x_power * y_power + 1e-9)).tolist()
    return fits


def _pattern(view: Floats) -> Floats:
    """Its detail, with the same contrast everywhere."""
    detail = view - cv2.GaussianBlur(view, (0, 0), _DETAIL_PIXELS)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), _DETAIL_PIXELS) + 1)
    pattern: Floats = (detail / contrast).ravel()
    return pattern


def _normalised(view: Floats) -> tuple[Floats, float]:
    """With each colour's weighted mean taken off and a spread of 1; and the spread that it had."""
    pixels = view.reshape(-1, 3)
    centred = (pixels - 3 * _WEIGHTS[::3] @ pixels).ravel()
    spread = math.sqrt(float((centred * centred) @ _WEIGHTS)) + 1e-3
    return centred / spread, spread
