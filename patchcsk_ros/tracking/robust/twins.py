"""A copy of a rigid target that comes near it.

No model of the target's looks can refuse such a thing, so it is followed as what it is. If it gets
out of sight together with the target, nothing says any more which is which.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.frame import Frame, share_pixels
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.copies import (
    FOLLOWED_SIDES,
    SCANNED_SIDES,
    TRACED_SIDES,
    Confirm,
    best_near,
    copy_beside,
    detail_fit,
    looks_of,
)
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.doubles import shows_twice
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.now import Now

# Shares of the target's width and height, between its middle and the twin's.
_CLAIMED, _HALF_OVER, _OVERLAPPING, _TOUCHING, _APART = 0.3, 0.55, 0.85, 1.4, 0.25
_SLID = 0.15
_LEAVING_SHARE, _SMALLER = 0.95, 0.95


@dataclass(frozen=True)
class TwinParameters:
    scan_seconds: float = 0.3
    # Correlations of thumbnails.
    still_there: float = 0.75
    claiming_detail: float = 0.65  # less than a whole copy has, since it may be partly hidden
    sudden_drop: float = 0.1  # while the target is missing, such a change may be the target
    near_sides: float = 2.5
    gone_sides: float = 3.5
    lurking_seconds: float = 1.0  # for which one that has vanished nearby may be there still
    hidden_seconds: float = 3.0  # likewise, in the very place, for one that stood still
    confused_seconds: float = 8.0


class _Copy(NamedTuple):
    region: Region
    picture: Pixels
    first_offset: complex  # from the target
    is_surprise: bool = False
    step: complex = 0j
    is_in_front: bool = False
    fit: float = 0.9
    age: float = 0.0  # seconds for which it has been followed


class Twin:
    """At most one is known at a time."""

    def __init__(
        self,
        frame: Frame,
        target: Region,
        keyframe: Keyframe,
        parameters: TwinParameters,
        confirm: Confirm,
    ) -> None:
        self._keyframe, self._parameters, self.confirm = keyframe, parameters, confirm
        self._frame = self._earlier_frame = frame
        self._target = target  # where it was last reported
        self._scanned_at, self._was_missing = 0.0, False
        self.forget()

    @property
    def regions(self) -> list[Region]:
        return [self._copy.region] if self._copy else []

    @property
    def is_passing(self) -> bool:
        """A neighbour that keeps its place, as on a shelf, is told from the target by that."""
        if not (copy := self._copy):
            return False
        offset = copy.region.centre - self._target.centre
        return abs(offset - copy.first_offset) > _APART * self._target.side

    def forget(self) -> None:
        self._copy: _Copy | None = None
        self._seen_at = self._lurks_until = self._confused_until = -math.inf
        # Of a neighbour that has been covered where it stood.
        self._hidden_offset, self._hidden_until = 0j, -math.inf
        self._has_merged = False  # it got out of sight while it touched the target

    def is_beside(self, target: Region) -> bool:
        return any(is_same_place(target, own, _TOUCHING) for own in self.regions)

    def is_at(self, region: Region) -> bool:
        return any(is_same_place(own, region, _CLAIMED) for own in self.regions)

    def has_stayed_known(self, region: Region, seconds: float) -> bool:
        """Whether the thing there has been followed as the twin for that long."""
        return bool(self._copy and self._copy.age >= seconds and self.is_at(region))

    def may_be_at(self, region: Region, time: float) -> bool:
        """For a box that has not come there by an unbroken way."""
        is_over_it = any(is_same_place(own, region, _OVERLAPPING) for own in self.regions)
        if time < self._hidden_until:
            place = self._target.at(self._target.centre + self._hidden_offset)
            is_over_it |= is_same_place(place, region, _CLAIMED)
        return is_over_it or time < self._confused_until

    def may_have_taken(self, place: Region, time: float) -> bool:
        """For the target's very place, a blink later. Only one that touched it can get there."""
        return self.is_at(place) or (self._has_merged and time < self._confused_until)

    def is_about(self, time: float) -> bool:
        """Whether one has been seen lately, so that a detector's box may as well be on that."""
        is_recent = time - self._seen_at < self._parameters.confused_seconds
        return bool(self._copy) or is_recent or time < self._confused_until

    def look_around(self, whole: Witness) -> None:
        """On a frame that shows the target exactly, and so beyond all confusion."""
        self._confused_until = -math.inf
        if whole.time - self._scanned_at >= self._parameters.scan_seconds and not self._copy:
            self._scanned_at = whole.time
            looks = looks_of(whole.frame, whole.region)
            # What overlaps a target that is wholly in view is a part of its own pattern.
            self._copy = self._find(looks, whole.frame, whole.region, _OVERLAPPING)

    def has_taken_the_box(self, now: Now, expected: Region, found: Region, whole: Witness) -> bool:
        """`whole` shows all of the target."""
        keyframe, has_slid = self._keyframe, not is_same_place(expected, found, _SLID)
        if self.is_beside(expected) or keyframe.is_fresh(now.time):
            if keyframe.is_touched(now.frame, expected if has_slid else found):
                self._note_hidden(now, expected, whole)
                if not self._copy and whole.is_intact and shows_twice(whole, now.frame, expected):
                    self._confused_until = now.time + self._parameters.confused_seconds
                    self._has_merged = True
                    return True
                if has_slid and self.is_beside(expected):
                    return True
            if not (is_same_place(self._target, found) or keyframe.refutes(now.frame, found)):
                self._note_jump(now.frame, found)
        return self.may_be_at(found, now.time) if has_slid else self.is_at(found)

    def _note_hidden(self, now: Now, target: Region, whole: Witness) -> None:
        """A part of the target is out of sight. `whole` shows all of it."""
        if not self._copy and whole.is_intact:
            copy = self._find(looks_of(whole.frame, whole.region), now.frame, target, _HALF_OVER)
            # Unless it was beside the target before, it is the target, which has leapt.
            if copy and self._was_there(copy):
                self._copy = copy._replace(is_surprise=True)
        if self._copy and self.is_beside(target):
            self._copy = self._copy._replace(is_in_front=True)
        self.note_missing(now.time)

    def _note_jump(self, frame: Frame, place: Region) -> None:
        """What the box has jumped to is another object if it was beside the target a frame ago."""
        if not (self._was_missing or self.is_at(place)):
            offset = place.centre - self._target.centre
            copy = _Copy(place, looks_of(frame, place), offset, is_surprise=True, is_in_front=True)
            self._copy = copy if self._was_there(copy) else self._copy

    def note_missing(self, time: float) -> None:
        if not self._copy and time < self._lurks_until:
            self._confused_until = time + self._parameters.confused_seconds

    def shows_beside_the_target(self, frame: Frame, found: Region) -> bool:
        """Whether a part of that still shows where it was, with no known twin to pass for it."""
        is_elsewhere = not (self._copy or is_same_place(self._target, found))
        return is_elsewhere and self._keyframe.shows_a_part(frame, self._target)

    def has_better_claim(self, frame: Frame, found: Region) -> bool:
        """Whether a copy of what has been `found` is nearer than it to the target's last place."""
        last, looks = self._target, looks_of(frame, found)
        fit, other = best_near(looks, frame, found.at(last.centre), SCANNED_SIDES, found)
        is_nearer = last.sides_to(other) < last.sides_to(found)
        # A target that comes out from behind its twin is found while it still touches it.
        is_explained = self.is_at(other) and (
            is_same_place(other, found, _TOUCHING) or not is_same_place(last, other, _HALF_OVER)
        )
        if not is_nearer or is_explained or fit <= self._parameters.still_there:
            return False
        return detail_fit(looks, frame, other) > self._parameters.claiming_detail

    def follow(self, now: Now, seconds: float, target: Region, is_missing: bool) -> None:
        """`target` is where that was last seen. While it is missing, no twin is too far off."""
        self._frame, self._earlier_frame = now.frame, self._frame
        self._target, self._was_missing = target, is_missing
        if not (copy := self._copy):
            return
        self._seen_at = now.time
        parameters, around = self._parameters, copy.region.at(copy.region.centre + copy.step)
        fit, region = best_near(copy.picture, now.frame, around, FOLLOWED_SIDES)
        distance = target.sides_to(region)
        is_in_front = copy.is_in_front and region.side > _SMALLER * target.side
        is_behind = not is_in_front and is_same_place(target, region, _HALF_OVER)
        is_gone = distance > parameters.gone_sides and not is_missing
        least = max(parameters.still_there, (copy.fit - parameters.sudden_drop) * is_missing)
        if fit >= least and not (is_gone or is_behind):
            step = (copy.step + region.centre - copy.region.centre) / 2
            fit, age = (fit + 3 * copy.fit) / 4, copy.age + seconds
            self._copy = copy._replace(region=region, step=step, fit=fit, age=age)
            return
        share = around.share_in(now.frame.width, now.frame.height)
        if is_missing and share < _LEAVING_SHARE:  # too little of it shows to be followed
            return
        if not self.is_passing:
            self._hidden_offset = copy.first_offset
            self._hidden_until = now.time + parameters.hidden_seconds
        has_moved, self._copy = copy.is_surprise or self.is_passing, None
        is_near = distance < parameters.near_sides and share >= _LEAVING_SHARE
        if has_moved and (is_near or is_missing):
            self._lurks_until = now.time + parameters.lurking_seconds
            self._has_merged = is_same_place(target, copy.region, _OVERLAPPING)

    def _find(self, looks: Pixels, frame: Frame, target: Region, apart: float) -> _Copy | None:
        region = copy_beside(looks, frame, target, apart, self.confirm)
        if not region or is_same_place(target, region, apart - _APART):
            return None
        return _Copy(region, looks_of(frame, region), region.centre - target.centre)

    def _was_there(self, copy: _Copy) -> bool:
        if share_pixels(frame := self._earlier_frame, self._frame):
            return False
        fit, _ = best_near(copy.picture, frame, copy.region, TRACED_SIDES, self._target)
        return fit > self._parameters.still_there
