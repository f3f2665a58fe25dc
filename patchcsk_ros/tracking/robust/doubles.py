"""Seeing that what covers a rigid target is a twin, though that is half hidden itself.

It comes with its leading edge first, and hides the target's opposite edge last. So for a while the
same strip of their picture shows twice.
"""

from __future__ import annotations

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.distractors import Witness

_PIXELS, _SIDES = 24, 2.5  # to a side of the target, and of the area around it
_SIZE = round(_PIXELS * _SIDES)
_STRIP, _HALF_ROWS = np.s_[20:40, 32:40], 10  # of that area: the target's right-hand third
# Where the strip's corner is on the target, and on a twin from a quarter to a whole side behind.
_OWN, _BEHIND = np.s_[18:23, 30:35], np.s_[12:29, 6:27]
_SAME_DETAIL, _ITS_OWN_PATTERN = 0.85, 0.7  # correlations
_LEAST_CROSSING = 0.15


def shows_twice(whole: Witness, frame: Frame, target: Region) -> bool:
    """`whole` shows all of the target, of which a part is hidden in `frame`."""
    then, now = _detail(whole.frame, whole.region), _detail(frame, target)
    for turns in range(4):
        before, after = (np.ascontiguousarray(np.rot90(each, turns)) for each in (then, now))
        if _is_one_edge(before[_STRIP]):
            continue
        fits = _fits(before, after)
        is_double = min(fits[_OWN].max(), fits[_BEHIND].max()) >= _SAME_DETAIL
        if is_double and _fits(before, before)[_BEHIND].max() < _ITS_OWN_PATTERN:
            return True
    return False


def _is_one_edge(strip: Floats) -> bool:
    """Then any straight edge would fit it."""
    slopes = np.reshape(np.gradient(strip, axis=(0, 1)), (2, -1))
    weakest, strongest = np.linalg.eigvalsh(slopes @ slopes.T)
    return bool(weakest < _LEAST_CROSSING * strongest)


def _fits(source: Floats, area: Floats) -> Floats:
    """Of the strip of `source`, by its worse half: one bright spot would fit many things."""
    upper, lower = (
        cv2.matchTemplate(area, half, cv2.TM_CCOEFF_NORMED) for half in np.split(source[_STRIP], 2)
    )
    worse: Floats = np.minimum(upper[:-_HALF_ROWS], lower[_HALF_ROWS:])
    return worse


def _detail(frame: Frame, region: Region) -> Floats:
    area = sample_bgr(frame, region.scaled(_SIDES, _SIDES), _SIZE, _SIZE, averaged=2)
    samples = area.astype(np.float32)
    detail: Floats = cv2.GaussianBlur(samples, (0, 0), 0.7) - cv2.GaussianBlur(samples, (0, 0), 2)
    return detail
