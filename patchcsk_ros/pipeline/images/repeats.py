"""Whether a camera is frozen: it repeats a picture although its noise should have changed it."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.pipeline.images.layouts import Image

_ROWS, _COLUMNS = 16, 256
_LEAST_SHARE, _WHITENESS = 0.05, 0.4


class Repeats:
    """A simulator may have no noise. Its picture then stays the same while a robot follows well."""

    def __init__(self) -> None:
        self._frames: tuple[Image, ...] = ()
        self._has_shown_noise = False

    def add(self, image: Image, follows_the_last: bool, is_simulated: bool) -> None:
        self._frames = (*self._frames[-1:], image) if follows_the_last else (image,)
        if is_simulated and not self._has_shown_noise and len(self._frames) == 2:
            self._has_shown_noise = _differ_by_noise(*self._frames)

    def is_frozen(self, is_simulated: bool) -> bool:
        may_be = len(self._frames) == 2 and (self._has_shown_noise or not is_simulated)
        return may_be and self._frames[1].repeats(self._frames[0])


def _differ_by_noise(a: Image, b: Image) -> bool:
    """Noise changes neighbouring pixels in opposite ways as often as alike. Motion seldom does."""
    left = max(a.width - _COLUMNS, 0) // 2
    window = slice(0, a.height, a.height // _ROWS + 1), slice(left, a.width - left, 1)
    if a.is_colour != b.is_colour:
        return False
    signs = np.sign(a.window(*window).astype(np.int16) - b.window(*window))
    agreement = signs[:, 1:] * signs[:, :-1]
    opposite = np.count_nonzero(agreement < 0)
    return opposite > max(_LEAST_SHARE * agreement.size, _WHITENESS * np.count_nonzero(agreement))
