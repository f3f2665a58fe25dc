"""A copy of a rigid target that comes near it.

No model of the target's looks can refuse such a thing, so it is followed as what it is. If it gets
out of sight together with the target, nothing says any more which is which.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.dcf.sampling import to_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.thumbnails import PIXELS, thumbnail, trace

_SCANNED_SIDES, _TRACED_SIDES, _FOLLOWED_SIDES = 6.5, 3.5, 1.7
# Shares of the target's width and height, between its middle and the twin's.
_CLAIMED, _HALF_OVER, _TOUCHING, _APART = 0.3, 0.55, 1.4, 0.25
_LEAVING_SHARE = 0.95


@dataclass(frozen=True)
class TwinParameters:
    sizes: tuple[int, ...] = (9, 10, 11, 12, 13, 15, 17)  # thumbnail pixels; the target has 12
    scan_seconds: float = 0.3
    # Correlations of thumbnails.
    same_looks: float = 0.87
    still_there: float = 0.75
    near_sides: float = 2.5
    gone_sides: float = 3.5
    lurking_seconds: float = 1.0  # for which one that has vanished nearby may be there still
    confused_seconds: float = 8.0


class _Copy(NamedTuple):
    region: Region
    picture: Pixels
    first_offset: complex  # from the target
    step: complex = 0j
    is_in_front: bool = False


class Twin:
    """At most one is known at a time."""

    def __init__(self, parameters: TwinParameters) -> None:
        self._parameters = parameters
        self._scanned_at = 0.0
        self.forget()

    @property
    def regions(self) -> list[Region]:
        return [self._copy.region] if self._copy else []

    def forget(self) -> None:
        self._copy: _Copy | None = None
        self._lurks_until = self._confused_until = -math.inf

    def is_beside(self, target: Region) -> bool:
        return any(is_same_place(target, own, _TOUCHING) for own in self.regions)

    def is_at(self, region: Region) -> bool:
        return any(is_same_place(own, region, _CLAIMED) for own in self.regions)

    def may_be_at(self, region: Region, time: float) -> bool:
        """For a box that has not come there by an unbroken way."""
        return self.is_at(region) or time < self._confused_until

    def is_in_the_way(self, target: Region, time: float) -> bool:
        return self.is_beside(target) or time < self._confused_until

    def look_around(self, whole: Witness) -> None:
        """On a frame that shows the target exactly, and so beyond all confusion."""
        self._confused_until = -math.inf
        if whole.time - self._scanned_at >= self._parameters.scan_seconds and not self._copy:
            self._scanned_at = whole.time
            self._copy = self._find(_soft(whole.frame, whole.region), whole.frame, whole.region)

    def note_hidden(self, now: Now, target: Region, whole: Witness, last: Witness) -> None:
        """A part of the target is out of sight. `whole` shows all of it, and `last` is recent."""
        if not self._copy and whole.is_intact and last.is_intact:
            copy = self._find(_soft(whole.frame, whole.region), now.frame, target)
            # Unless it was beside the target before, it is the target, which has leapt.
            if copy and self._was_there(copy, last):
                self._copy = copy
        if self._copy and self.is_beside(target):
            self._copy = self._copy._replace(is_in_front=True)
        self.note_missing(now.time)

    def note_missing(self, time: float) -> None:
        if not self._copy and time < self._lurks_until:
            self._confused_until = time + self._parameters.confused_seconds

    def follow(self, now: Now, target: Region, is_missing: bool) -> None:
        """`target` is where that was last seen. While it is missing, no twin is too far off."""
        if not (copy := self._copy):
            return
        parameters, around = self._parameters, copy.region.at(copy.region.centre + copy.step)
        _, fit, region = trace(copy.picture, _soft(now.frame, around, _FOLLOWED_SIDES), around)
        distance = target.sides_to(region)
        is_behind = not copy.is_in_front and is_same_place(target, region, _HALF_OVER)
        is_gone = distance > parameters.gone_sides and not is_missing
        if fit >= parameters.still_there and not (is_gone or is_behind):
            step = (copy.step + region.centre - copy.region.centre) / 2
            self._copy = copy._replace(region=region, step=step)
            return
        self._copy = None
        # A neighbour that keeps its place, as on a shelf, is told from the target by that.
        shift = abs(copy.region.centre - target.centre - copy.first_offset) / target.side
        has_left = around.share_in(now.frame.width, now.frame.height) < _LEAVING_SHARE
        if distance < parameters.near_sides and shift > _APART and not has_left:
            self._lurks_until = now.time + parameters.lurking_seconds

    def _find(self, looks: Pixels, frame: Frame, target: Region) -> _Copy | None:
        """In grey at each size, and then the best in colour."""
        area, grey = to_grey(_soft(frame, target, _SCANNED_SIDES)), to_grey(looks)
        _, place = max(_best_beside(area, grey, size, target) for size in self._parameters.sizes)
        _, fit, region = trace(looks, _soft(frame, place, _FOLLOWED_SIDES), place)
        if fit < self._parameters.same_looks or is_same_place(target, region, _CLAIMED):
            return None
        return _Copy(region, _soft(frame, region), region.centre - target.centre)

    def _was_there(self, copy: _Copy, last: Witness) -> bool:
        area = _soft(last.frame, copy.region, _TRACED_SIDES)
        fit = trace(copy.picture, area, copy.region, last.region).other
        return fit > self._parameters.still_there


def _best_beside(area: Pixels, looks: Pixels, size: int, target: Region) -> tuple[float, Region]:
    correlation = cv2.matchTemplate(area, cv2.resize(looks, (size, size)), cv2.TM_CCOEFF_NORMED)
    middle = (len(correlation) - 1) / 2
    own = slice(math.ceil(middle - _HALF_OVER * PIXELS), math.ceil(middle + _HALF_OVER * PIXELS))
    correlation[own, own] = -1
    _, fit, _, (column, row) = cv2.minMaxLoc(correlation)
    place = target.shifted((column - middle) / PIXELS, (row - middle) / PIXELS)
    return fit, place.scaled(size / PIXELS, size / PIXELS)


def _soft(frame: Frame, region: Region, sides: float = 1.0) -> Pixels:
    """Blurred, so that it also fits between two of the sizes and two of its pixels."""
    soft: Pixels = cv2.GaussianBlur(thumbnail(frame, region, sides), (3, 3), 0)
    return soft
