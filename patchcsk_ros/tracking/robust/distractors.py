"""Telling the target from things that look like it, by where they were and it could not be."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.frame import Frame, share_pixels
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Measurement
from patchcsk_ros.tracking.robust.thumbnails import PERFECT_CORRELATION, Trace, thumbnail, trace

_SAME_PLACE = 0.6
_OWN_SIDES, _FOLLOW_SIDES, _TRACE_SIDES, _NEIGHBOURHOOD_SIDES = 1.5, 2.5, 3.5, 11.0
_MAX_KNOWN = 4
_PROBE_PIXELS = 8


@dataclass(frozen=True)
class DistractorParameters:
    """Correlations of thumbnails."""

    same_thing: float = 0.88
    still_there: float = 0.6
    margin: float = 0.08
    # The box has slid onto something else if that fits this well, and this much more exactly.
    slid_onto: float = 0.75
    slid_misfit: float = 0.35
    slide_objection: float = 1.5  # log odds


class Witness:
    """A past frame, on which the target was within `reach` sides of `region`.

    `camera` is how far the background had moved by then, in pixels.
    """

    def __init__(
        self, frame: Frame, region: Region, time: float, camera: complex, reach: float = 0.0
    ) -> None:
        self.frame, self.region, self.time = frame, region, time
        self.camera, self.reach = camera, reach
        box = region.box().grown(2)
        self._probed = box.sparse_slices(frame.width, frame.height, _PROBE_PIXELS)
        self._probe = frame.window(*self._probed).copy()

    @property
    def is_intact(self) -> bool:
        """False once the caller has reused the frame's buffer for a later one."""
        return np.array_equal(self._probe, self.frame.window(*self._probed))

    def spot_then(self, region: Region, camera: complex) -> Region:
        """Where a spot of the present background was on this frame."""
        return region.at(region.centre - (camera - self.camera))

    def spot_now(self, region: Region, camera: complex) -> Region:
        """Where a spot of this frame's background is at present."""
        return region.at(region.centre + camera - self.camera)

    def trace(self, seen: Measurement, camera: complex) -> Trace:
        """Looks for what has been `seen` around the same spot of the background."""
        then = self.spot_then(seen.region, camera)
        if not self.is_intact:
            return Trace(0.0, 0.0, then)
        found = trace(seen.picture, thumbnail(self.frame, then, _TRACE_SIDES), then, self.region)
        if found.own == -1:  # the target's place is outside that area
            found = found._replace(own=_best_near(self.frame, self.region, seen.picture))
        return found

    def gives_alibi(
        self, frame: Frame, seen: Measurement, camera: complex, parameters: DistractorParameters
    ) -> bool:
        """Whether what has been `seen` in `frame` was then where the target could not be."""
        if self.reach and share_pixels(frame, self.frame):  # with no target, the probe is blind
            return False
        own, other, place = self.trace(seen, camera)
        if other < max(own - parameters.margin, parameters.same_thing):
            return False
        if self.region.sides_to(place) < self.reach:
            return False
        place = self.spot_now(place, camera)
        # If that look-alike is still in its place, then this is something else.
        has_left = _best_near(frame, place, seen.picture) < other - parameters.margin
        return has_left or is_same_place(place, seen.region)

    def shows_a_twin(self, parameters: DistractorParameters) -> bool:
        if not self.is_intact:
            return False
        area = thumbnail(self.frame, self.region, _NEIGHBOURHOOD_SIDES)
        found = trace(thumbnail(self.frame, self.region), area, self.region, self.region)
        return found.other > parameters.same_thing


class Distractors:
    """Look-alikes that are known to be other objects. They are followed, so that they stay so."""

    def __init__(self, parameters: DistractorParameters) -> None:
        self._parameters = parameters
        self._known: deque[tuple[Region, Pixels]] = deque(maxlen=_MAX_KNOWN)

    @property
    def regions(self) -> list[Region]:
        return [region for region, _ in self._known]

    def has(self, region: Region) -> bool:
        return any(is_same_place(known, region) for known in self.regions)

    def add(self, seen: Measurement) -> None:
        if not self.has(seen.region):
            self._known.append((seen.region, seen.picture))

    def follow(self, frame: Frame, camera_step: complex) -> None:
        """Brings each up to date, and forgets those that have gone."""
        for _ in range(len(self._known)):
            region, picture = self._known.popleft()
            region = region.at(region.centre + camera_step)
            found = trace(picture, thumbnail(frame, region, _FOLLOW_SIDES), region)
            if found.other > self._parameters.still_there:
                self._known.append((found.other_region, picture))
            elif 0 < region.share_in(frame.width, frame.height) < 1:  # too little of it shows
                self._known.append((region, picture))


def slide_objection(found: Trace, parameters: DistractorParameters) -> float:
    """Log odds against a box whose content traces back to beside the target, and not to it."""
    own, other = PERFECT_CORRELATION - found.own, PERFECT_CORRELATION - found.other
    is_more_exact = other < parameters.slid_misfit * own
    return parameters.slide_objection * (found.other > parameters.slid_onto and is_more_exact)


def is_same_place(a: Region, b: Region, share: float = _SAME_PLACE) -> bool:
    """Whether their centres are within this share of its width and of its height."""
    return max(map(abs, a.offset_to(b))) < share


def _best_near(frame: Frame, region: Region, picture: Pixels) -> float:
    return trace(picture, thumbnail(frame, region, _OWN_SIDES), region).other
