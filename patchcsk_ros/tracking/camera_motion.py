"""How the background moves through the picture, by phase correlation."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.phase_correlation import PIXELS, shift_between, spectrum_of
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.exact import exp, log
from patchcsk_ros.tracking.flicker import Flicker
from patchcsk_ros.tracking.frame import ArrayFrame, Frame
from patchcsk_ros.tracking.region import Region

_SIDES = 14.0  # of the target, across the window
_AIM_SIDES, _AIM_GROWTH = 2.0, 1.3  # by which the target may move and grow before the window does
_CLEAR_RESPONSE, _LOST_SHARE, _USUAL_RATE = 0.15, 0.5, 0.2
_SAME_EDGES, _SAME_COLOURS, _COLOUR_JUMP = 0.3, 0.5, 1.3
_ZOOMS = [exp(log(2) * step / 6) for step in range(-8, 9) if abs(step) > 1]


class CameraStep(NamedTuple):
    """From one frame to the next. Places are in pixels, as x + iy."""

    shift: complex = 0j
    zoom: float = 1.0
    is_lost: bool = False  # the two have far less in common than is usual
    is_recoloured: bool = False  # they have the same edges in other colours

    def applied(self, place: complex) -> complex:
        return self.zoom * place + self.shift


class _Sample:
    levels: Floats  # the mean of each row
    spectrum: Floats  # with each row at one level, so that bands of flicker do not move it
    light: tuple[float, float]  # the logarithms of its mean level, and of how much colour it has

    def __init__(self, pixels: Pixels) -> None:
        self.pixels, (self.levels, even) = pixels, kernels.row_levels(pixels)
        self.spectrum = spectrum_of(even)
        level, colour = kernels.level_and_colour(pixels)
        self.light = log(level), log(colour / level + 0.02)

    def edges(self) -> Floats:
        """The spectrum of their root, since a new palette changes which edges are strong."""
        levels, strength = self.pixels.astype(np.int32), np.zeros((PIXELS, PIXELS), np.float32)
        across, down = levels[1:-1, 2:] - levels[1:-1, :-2], levels[2:, 1:-1] - levels[:-2, 1:-1]
        energy = across * across + down * down
        strength[1:-1, 1:-1] = energy[..., 0] + energy[..., 1] + energy[..., 2]
        return spectrum_of(np.sqrt(np.sqrt(strength)))

    def is_as_colourful(self, other: _Sample) -> bool:
        return abs(self.light[1] - other.light[1]) < _COLOUR_JUMP

    def middle(self, share: float) -> _Sample:
        region = Region(PIXELS / 2, PIXELS / 2, PIXELS * share, PIXELS * share)
        return (
            self
            if share >= 1
            else _Sample(sample_bgr(ArrayFrame(self.pixels), region, PIXELS, PIXELS))
        )

    def correlation(self, other: _Sample, shift: complex) -> float:
        aligned = np.roll(self.pixels, (round(shift.imag), round(shift.real)), axis=(0, 1))
        pair = (p - (p.sum(axis=(0, 1)) / PIXELS**2) for p in (aligned, other.pixels))
        return float(kernels.correlation(*pair))


class CameraMotion:
    """It watches the target's wider surroundings. `total`, `zoom` and `losses` span all steps."""

    total: complex
    zoom: float
    is_still: bool  # the last two pictures were the same
    _sample: _Sample
    _window: Region
    _target: Region  # when the window was aimed
    _flicker: Flicker

    def __init__(self, frame: Frame, target: Region) -> None:
        self.total, self.zoom, self.losses, self._usual_response = 0j, 1.0, 0, 0.5
        self.is_still = False
        self._aim(frame, target)
        self._flicker = Flicker(self._window, self._sample.levels)

    @property
    def light(self) -> tuple[float, float]:
        return self._sample.light

    def update(self, frame: Frame, target: Region) -> CameraStep:
        earlier, self._sample = (
            self._sample,
            _Sample(sample_bgr(frame, self._window, PIXELS, PIXELS)),
        )
        self.is_still = earlier.levels.tobytes() == self._sample.levels.tobytes()
        shift, response = shift_between(earlier.spectrum, self._sample.spectrum)
        if response >= _LOST_SHARE * self._usual_response and earlier.is_as_colourful(self._sample):
            step = self._step(shift * (response > _CLEAR_RESPONSE), 1.0)
        else:
            step = self._by_edges(earlier, self._sample)
        self._usual_response += _USUAL_RATE * (response - self._usual_response)
        self.total += step.applied(target.centre) - target.centre
        self.zoom, self.losses = self.zoom * step.zoom, self.losses + step.is_lost
        growth = max(target.side / self._target.side, self._target.side / target.side)
        if self._target.sides_to(target) > _AIM_SIDES or growth > _AIM_GROWTH:
            self._aim(frame, target)
        return step

    def without_flicker(self, frame: Frame, step: CameraStep) -> Frame:
        """The frame of the last `update`."""
        is_level = not step.is_lost and abs(step.shift.imag) < self._window.height / PIXELS
        return self._flicker.removed(frame, self._window, self._sample.levels, is_level)

    def _by_edges(self, old: _Sample, new: _Sample) -> CameraStep:
        """Edges stay where they are when the light or the palette changes."""
        shift, response = shift_between(old.edges(), new.edges())
        if response > _SAME_EDGES:
            is_recoloured = (
                not old.is_as_colourful(new) or old.correlation(new, shift) < _SAME_COLOURS
            )
            return self._step(shift, 1.0)._replace(is_recoloured=is_recoloured)
        found = {
            z: shift_between(old.middle(1 / z).spectrum, new.middle(z).spectrum) for z in _ZOOMS
        }
        zoom = max(found, key=lambda zoom: found[zoom][1])
        shift, response = found[zoom]
        if response > _SAME_EDGES:
            return self._step(shift * min(zoom, 1), zoom)
        return CameraStep(is_lost=True)

    def _step(self, shift: complex, zoom: float) -> CameraStep:
        window = self._window
        pixels = complex(shift.real * window.width, shift.imag * window.height) / PIXELS
        return CameraStep(pixels + (1 - zoom) * window.centre, zoom)

    def _aim(self, frame: Frame, target: Region) -> None:
        width, height = (min(_SIDES * target.side, side) for side in (frame.width, frame.height))
        x = min(max(target.x, width / 2), frame.width - width / 2)
        y = min(max(target.y, height / 2), frame.height - height / 2)
        self._target, self._window = target, Region(x, y, width, height)
        self._sample = _Sample(sample_bgr(frame, self._window, PIXELS, PIXELS))
