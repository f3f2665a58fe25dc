"""Following the target through a change of the whole picture: its light, palette or zoom.

Edges stay where they are when colours do not, so the two frames are registered by those.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import ArrayFrame, Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.camera import PIXELS, shift_between, spectrum_of
from patchcsk_ros.tracking.robust.distractors import Witness
from patchcsk_ros.tracking.robust.now import Now

_ZOOMS = [2 ** (step / 6) for step in range(-9, 10) if abs(step) > 1]
_TARGET_PIXELS = 20


@dataclass(frozen=True)
class SceneChangeParameters:
    # Seconds after the last box at which to try, since a change may take a few frames.
    tries: tuple[float, ...] = (0.0, 0.15, 0.35)
    same_scene: float = 0.25  # the response of the phase correlation
    same_target: float = 0.5  # the correlation of its edges
    recoloured_levels: float = 20.0  # by which most pixels have changed
    remixed_share: float = 0.2  # of that change, by which the colours have in sorted order
    negative: float = -0.3  # a correlation of the two pictures
    relit: float = 0.65  # and another


class SceneChange(NamedTuple):
    """Where the target is now. If it is recoloured, no model knows it any more."""

    region: Region
    is_recoloured: bool
    gain: float | None = None  # if only the brightness has changed


class SceneWatch:
    def __init__(self, parameters: SceneChangeParameters) -> None:
        self._parameters, self._tries = parameters, 0
        self._last: Witness | None = None

    def change_since(self, last: Witness, now: Now) -> SceneChange | None:
        """It is looked for only a few times for each last sighting."""
        if last is not self._last:
            self._last, self._tries = last, 0
        due = sum(now.time - last.time >= seconds for seconds in self._parameters.tries)
        if due <= self._tries or not last.is_intact:
            return None
        self._tries = due
        return _find_change(last, now.frame, self._parameters)


def _find_change(
    before: Witness, frame: Frame, parameters: SceneChangeParameters
) -> SceneChange | None:
    whole = Region(frame.width / 2, frame.height / 2, frame.width, frame.height)

    old_frame, new_frame = (
        ArrayFrame(sample_bgr(each, whole, 2 * PIXELS, 2 * PIXELS, averaged=2))
        for each in (before.frame, frame)
    )

    @cache
    def middle(small: Frame, part: float) -> tuple[Pixels, Floats]:
        side = 2 * PIXELS * part
        pixels = sample_bgr(small, Region(PIXELS, PIXELS, side, side), PIXELS, PIXELS, averaged=2)
        return pixels, spectrum_of(_edges(pixels))

    def register(zoom: float) -> tuple[float, float, complex, Pixels, Pixels]:
        old_part, new_part = min(1 / zoom, 1), min(zoom, 1)
        (old, old_edges), (new, new_edges) = (
            middle(old_frame, old_part),
            middle(new_frame, new_part),
        )
        shift, response = shift_between(old_edges, new_edges)
        moved = complex(shift.real * whole.width, shift.imag * whole.height) * new_part / PIXELS
        aligned = np.roll(old, (round(shift.imag), round(shift.real)), axis=(0, 1))
        return response, zoom, moved, aligned, new

    best = register(1.0)
    if best[0] < 2 * parameters.same_scene:
        best = max(best, *map(register, _ZOOMS), key=lambda registration: registration[0])
    response, zoom, moved, old, new = best
    # Among so many zooms, one fits an unrelated picture too, which would be taken for new colours.
    is_recoloured = zoom == 1 and _has_other_colours(old, new, parameters)
    if response < parameters.same_scene or (zoom == 1 and not is_recoloured):
        return None
    centre = whole.centre + zoom * (before.region.centre - whole.centre) + moved
    region = _found_by_edges(before, frame, before.region.at(centre).scaled(zoom, zoom), parameters)
    if not region:
        return None
    is_relit = _likeness(old, new) > parameters.relit
    return SceneChange(
        region, is_recoloured, new.mean() / (old.mean() + 1e-3) if is_relit else None
    )


def _likeness(old: Pixels, new: Pixels) -> float:
    return float(cv2.matchTemplate(old, new, cv2.TM_CCOEFF_NORMED).item())


def _has_other_colours(old: Pixels, new: Pixels, parameters: SceneChangeParameters) -> bool:
    """Pixels also change where a moving camera has shifted near things against far ones.

    That leaves the mix of colours as it was, which otherwise only a negative can do.
    """
    if (change := np.median(cv2.absdiff(old, new).max(axis=2))) <= parameters.recoloured_levels:
        return False
    old_mix, new_mix = (np.sort(each.reshape(-1, 3), axis=0) for each in (old, new))
    shift = np.median(cv2.absdiff(old_mix, new_mix).max(axis=1))
    return bool(
        shift > parameters.remixed_share * change or _likeness(old, new) < parameters.negative
    )


def _found_by_edges(
    before: Witness, frame: Frame, around: Region, parameters: SceneChangeParameters
) -> Region | None:
    side = _TARGET_PIXELS
    wider = before.region.scaled(1.5, 1.5)
    # With its outline, which may be most of its edges.
    target = _edges(sample_bgr(before.frame, wider, 3 * side // 2, 3 * side // 2, 2))[3:-3, 3:-3]
    area = _edges(sample_bgr(frame, around.scaled(2.5, 2.5), 5 * side // 2, 5 * side // 2, 2))
    correlation = cv2.matchTemplate(area, target, cv2.TM_CCOEFF_NORMED)
    _, best, _, (column, row) = cv2.minMaxLoc(correlation)
    middle = len(correlation) // 2
    found = around.shifted((column - middle) / side, (row - middle) / side)
    return found if best > parameters.same_target and target.any() else None


def _edges(pixels: Pixels) -> Floats:
    dx, dy = cv2.Sobel(pixels, cv2.CV_32F, 1, 0), cv2.Sobel(pixels, cv2.CV_32F, 0, 1)
    # The root of their strength, since a new palette changes which edges are the strong ones.
    strength: Floats = np.sqrt(np.sqrt(cv2.transform(dx * dx + dy * dy, np.ones((1, 3)))))
    return strength
