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
from patchcsk_ros.tracking.frame import Frame, share_pixels
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.thumbnails import PIXELS, thumbnail, trace

_CORE = 0.8  # of each side; the rim would blur into the background
_SCANNED_SIDES, _TRACED_SIDES, _FOLLOWED_SIDES = 8.0, 2.5, 1.9  # of the core
# Shares of the target's width and height, between its middle and the twin's.
_CLAIMED, _HALF_OVER, _OVERLAPPING, _TOUCHING, _APART = 0.3, 0.55, 0.85, 1.4, 0.25
_LEAVING_SHARE, _SMALLER = 0.95, 0.95


@dataclass(frozen=True)
class TwinParameters:
    sizes: tuple[int, ...] = (9, 10, 11, 12, 13, 15, 17)  # thumbnail pixels; the target has 12
    scan_seconds: float = 0.3
    # Correlations of thumbnails.
    same_looks: float = 0.9
    still_there: float = 0.75
    sudden_drop: float = 0.1  # while the target is missing, such a change may be the target
    near_sides: float = 2.5
    gone_sides: float = 3.5
    lurking_seconds: float = 1.0  # for which one that has vanished nearby may be there still
    confused_seconds: float = 8.0


class _Copy(NamedTuple):
    region: Region
    picture: Pixels
    first_offset: complex | None  # from the target; None if it came as a surprise
    step: complex = 0j
    is_in_front: bool = False
    fit: float = 0.9


class Twin:
    """At most one is known at a time."""

    def __init__(self, frame: Frame, target: Region, parameters: TwinParameters) -> None:
        self._parameters = parameters
        self._frame, self._earlier = frame, (frame, target)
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
        is_over_it = any(is_same_place(own, region, _OVERLAPPING) for own in self.regions)
        return is_over_it or time < self._confused_until

    def is_in_the_way(self, target: Region, time: float) -> bool:
        return self.is_beside(target) or time < self._confused_until

    def look_around(self, whole: Witness) -> None:
        """On a frame that shows the target exactly, and so beyond all confusion."""
        self._confused_until = -math.inf
        if whole.time - self._scanned_at >= self._parameters.scan_seconds and not self._copy:
            self._scanned_at = whole.time
            looks = _soft(whole.frame, whole.region)
            # What overlaps a target that is wholly in view is a part of its own pattern.
            self._copy = self._find(looks, whole.frame, whole.region, _OVERLAPPING)

    def note_hidden(self, now: Now, target: Region, whole: Witness) -> None:
        """A part of the target is out of sight. `whole` shows all of it."""
        if not self._copy and whole.is_intact:
            copy = self._find(_soft(whole.frame, whole.region), now.frame, target, _HALF_OVER)
            # Unless it was beside the target before, it is the target, which has leapt.
            if copy and self._was_there(copy):
                self._copy = copy._replace(first_offset=None)
        if self._copy and self.is_beside(target):
            self._copy = self._copy._replace(is_in_front=True)
        self.note_missing(now.time)

    def note_jump(self, frame: Frame, place: Region, target: Region) -> None:
        """What the box has jumped to is another object if it was there a frame ago."""
        if not self.is_at(place):
            copy = _Copy(place, _soft(frame, place), None, is_in_front=True)
            self._copy = copy if self._was_there(copy) else self._copy

    def note_missing(self, time: float) -> None:
        if not self._copy and time < self._lurks_until:
            self._confused_until = time + self._parameters.confused_seconds

    def has_better_claim(self, frame: Frame, found: Region, last: Region) -> bool:
        """Whether a copy of what has been `found` is nearer than it to the target's last place."""
        fit, other = _traced(
            _soft(frame, found), frame, found.at(last.centre), _SCANNED_SIDES, found
        )
        is_nearer = last.sides_to(other) < last.sides_to(found)
        return is_nearer and fit > self._parameters.still_there and not self.is_at(other)

    def follow(self, now: Now, target: Region, is_missing: bool) -> None:
        """`target` is where that was last seen. While it is missing, no twin is too far off."""
        self._frame, self._earlier = now.frame, (self._frame, target)
        if not (copy := self._copy):
            return
        parameters, around = self._parameters, copy.region.at(copy.region.centre + copy.step)
        fit, region = _traced(copy.picture, now.frame, around, _FOLLOWED_SIDES)
        distance = target.sides_to(region)
        is_in_front = copy.is_in_front and region.side > _SMALLER * target.side
        is_behind = not is_in_front and is_same_place(target, region, _HALF_OVER)
        is_gone = distance > parameters.gone_sides and not is_missing
        least = max(parameters.still_there, (copy.fit - parameters.sudden_drop) * is_missing)
        if fit >= least and not (is_gone or is_behind):
            step = (copy.step + region.centre - copy.region.centre) / 2
            self._copy = copy._replace(region=region, step=step, fit=(fit + 3 * copy.fit) / 4)
            return
        share = around.share_in(now.frame.width, now.frame.height)
        if is_missing and share < _LEAVING_SHARE:  # too little of it shows to be followed
            return
        self._copy = None
        # A neighbour that keeps its place, as on a shelf, is told from the target by that.
        offset, first = copy.region.centre - target.centre, copy.first_offset
        has_moved = first is None or abs(offset - first) > _APART * target.side
        is_near = distance < parameters.near_sides and share >= _LEAVING_SHARE
        if has_moved and (is_near or is_missing):
            self._lurks_until = now.time + parameters.lurking_seconds

    def _find(self, looks: Pixels, frame: Frame, target: Region, apart: float) -> _Copy | None:
        """In grey at each size, and then the best in colour."""
        area, grey = to_grey(_soft(frame, target, _SCANNED_SIDES)), to_grey(looks)
        sizes = self._parameters.sizes
        _, place = max(_best_beside(area, grey, size, target, apart) for size in sizes)
        fit, region = _traced(looks, frame, place, _FOLLOWED_SIDES)
        if fit < self._parameters.same_looks or is_same_place(target, region, apart - _APART):
            return None
        return _Copy(region, _soft(frame, region), region.centre - target.centre)

    def _was_there(self, copy: _Copy) -> bool:
        frame, target = self._earlier
        if share_pixels(frame, self._frame):
            return False
        fit, _ = _traced(copy.picture, frame, copy.region, _TRACED_SIDES, target)
        return fit > self._parameters.still_there


def _best_beside(
    area: Pixels, looks: Pixels, size: int, target: Region, apart: float
) -> tuple[float, Region]:
    correlation = cv2.matchTemplate(area, cv2.resize(looks, (size, size)), cv2.TM_CCOEFF_NORMED)
    middle = (len(correlation) - 1) / 2
    reach = apart * PIXELS / _CORE
    own = slice(math.ceil(middle - reach), math.ceil(middle + reach))
    correlation[own, own] = -1
    _, fit, _, (column, row) = cv2.minMaxLoc(correlation)
    place = target.shifted(*(_CORE * (at - middle) / PIXELS for at in (column, row)))
    return fit, place.scaled(size / PIXELS, size / PIXELS)


def _core(region: Region) -> Region:
    return region.scaled(_CORE, _CORE)


def _traced(
    picture: Pixels, frame: Frame, around: Region, sides: float, apart_from: Region | None = None
) -> tuple[float, Region]:
    """The best fit of a picture, and its place."""
    _, fit, core = trace(picture, _soft(frame, around, sides), _core(around), apart_from)
    return fit, around.at(core.centre)


def _soft(frame: Frame, region: Region, sides: float = 1.0) -> Pixels:
    """Blurred, so that it also fits between two of the sizes and two of its pixels."""
    soft: Pixels = cv2.GaussianBlur(thumbnail(frame, _core(region), sides), (3, 3), 0)
    return soft
