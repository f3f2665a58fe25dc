"""Finding exact copies of a rigid target, by soft thumbnails of its core."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.sampling import to_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.thumbnails import PIXELS, thumbnail, trace

_CORE = 0.8  # of each side; the rim would blur into the background
SCANNED_SIDES, TRACED_SIDES, FOLLOWED_SIDES = 8.0, 2.5, 1.9  # of the core
_SIZES = (8, 9, 10, 11, 12, 13, 15, 17)  # thumbnail pixels; the target has 12
_SAME_LOOKS, _SAME_DETAIL, _STOOD_THERE = 0.9, 0.83, 0.85  # correlations
_IN_PLACE = 0.3  # of its width and height
_NUDGES = (0, -0.03, 0.03)  # half a thumbnail pixel

# A second opinion on a copy. The core of a plain target fits any plain place.
Confirm = Callable[[Frame, Region], bool]


class Match(NamedTuple):
    fit: float  # a correlation
    region: Region


def looks_of(frame: Frame, region: Region, sides: float = 1.0) -> Pixels:
    """Blurred, so that it also fits between two of the sizes and two of its pixels."""
    soft: Pixels = cv2.GaussianBlur(thumbnail(frame, _core(region), sides), (3, 3), 0)
    return soft


def best_near(
    looks: Pixels, frame: Frame, around: Region, sides: float, apart_from: Region | None = None
) -> Match:
    _, fit, core = trace(looks, looks_of(frame, around, sides), _core(around), apart_from)
    return Match(fit, around.at(core.centre))


def copy_beside(
    looks: Pixels, frame: Frame, target: Region, apart: float, confirm: Confirm
) -> Region | None:
    """At least `apart` of its sides from `target`: in grey at each size, and the best in colour."""
    area, grey = to_grey(looks_of(frame, target, SCANNED_SIDES)), to_grey(looks)
    _, place = max(_best_at_size(area, grey, size, target, apart) for size in _SIZES)
    fit, region = best_near(looks, frame, place, FOLLOWED_SIDES)
    is_alike = fit >= _SAME_LOOKS and detail_fit(looks, frame, region) >= _SAME_DETAIL
    return region if is_alike and confirm(frame, region) else None


def has_copy_at(looks: Pixels, then: Witness, place: Region) -> bool:
    """On that past frame, apart from the target."""
    fit, found = best_near(looks, then.frame, place, TRACED_SIDES, then.region)
    return fit > _STOOD_THERE and is_same_place(place, found, _IN_PLACE)


def detail_fit(looks: Pixels, frame: Frame, region: Region) -> float:
    """One edge, or one bright spot, correlates well with many things that are no copy."""
    wanted = _detail(looks)
    places = (region.shifted(x, y) for x in _NUDGES for y in _NUDGES)
    details = (_detail(looks_of(frame, place)) for place in places)
    return max(float(cv2.matchTemplate(d, wanted, cv2.TM_CCOEFF_NORMED).item()) for d in details)


def _detail(looks: Pixels) -> Floats:
    samples = looks.astype(np.float32)
    detail: Floats = samples - cv2.GaussianBlur(samples, (0, 0), 1)
    return detail


def _best_at_size(area: Pixels, looks: Pixels, size: int, target: Region, apart: float) -> Match:
    correlation = cv2.matchTemplate(area, cv2.resize(looks, (size, size)), cv2.TM_CCOEFF_NORMED)
    middle = (len(correlation) - 1) / 2
    reach = apart * PIXELS / _CORE
    own = slice(math.ceil(middle - reach), math.ceil(middle + reach))
    correlation[own, own] = -1
    _, fit, _, (column, row) = cv2.minMaxLoc(correlation)
    place = target.shifted(*(_CORE * (at - middle) / PIXELS for at in (column, row)))
    return Match(fit, place.scaled(size / PIXELS, size / PIXELS))


def _core(region: Region) -> Region:
    return region.scaled(_CORE, _CORE)
