"""Telling the target from things that look like it, by where they were while it was in sight."""

from __future__ import annotations

from collections import deque

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

SAME_PLACE = 0.6
_THUMBNAIL = 14
_SAME_THING = 0.85
_STILL_THERE = 0.55
_MARGIN = 0.1
_TRACE_SIDES = 4.0
_FOLLOW_SIDES = 2.0
_MAX_KNOWN = 4
_PROBE_PIXELS = 8


class Distractors:
    """Something that was in view elsewhere, at the same time as the target, is not the target."""

    def __init__(self, frame: Frame, target: Region) -> None:
        self._known: deque[tuple[Region, Pixels]] = deque(maxlen=_MAX_KNOWN)
        self.witness(frame, target)

    @property
    def regions(self) -> list[Region]:
        return [region for region, _ in self._known]

    def witness(self, frame: Frame, target: Region) -> None:
        """Keeps a reference to a frame in which the target was plainly seen."""
        self._frame, self._target = frame, target
        self._probe = self._read_probe().copy()
        self._known.clear()

    def follow(self, frame: Frame) -> None:
        """Brings one known look-alike up to date, or forgets it if it has gone."""
        if self._known:
            region, thumbnail = self._known.popleft()
            likeness, found = _best(_correlate(frame, region, _FOLLOW_SIDES, thumbnail), region)
            if likeness > _STILL_THERE:
                self._known.append((found, thumbnail))

    def exposes(self, frame: Frame, candidate: Region) -> bool:
        """Whether `candidate` traces back to something other than the target."""
        if _is_near(candidate, self._target):
            return False
        if any(_is_near(candidate, region) for region in self.regions):
            return True
        if not np.array_equal(self._probe, self._read_probe()):
            return False  # the caller has reused the witness's buffer for a later frame
        thumbnail = sample_grey(frame, candidate, _THUMBNAIL, _THUMBNAIL)
        as_target = float(_correlate(self._frame, self._target, 1.5, thumbnail).max())
        around = _correlate(self._frame, candidate, _TRACE_SIDES, thumbnail)
        target_at = np.multiply(candidate.offset_to(self._target), _THUMBNAIL) + len(around) // 2
        cv2.circle(around, target_at.astype(int).tolist(), _THUMBNAIL // 2, -1, cv2.FILLED)
        as_other, other = _best(around, candidate)
        if as_other < max(as_target - _MARGIN, _SAME_THING):
            return False
        has_stayed = _correlate(frame, other, 1.5, thumbnail).max() > as_other - _MARGIN
        if has_stayed and not _is_near(candidate, other):
            return False  # the look-alike is accounted for, so this is something else
        self._known.append((candidate, thumbnail))
        return True

    def _read_probe(self) -> Pixels:
        frame, box = self._frame, self._target.box()
        return frame.window(*box.sparse_slices(frame.width, frame.height, _PROBE_PIXELS))


def _is_near(a: Region, b: Region) -> bool:
    return max(map(abs, b.offset_to(a))) < SAME_PLACE


def _correlate(frame: Frame, around: Region, sides: float, thumbnail: Pixels) -> Floats:
    size = round(sides * _THUMBNAIL)
    area = sample_grey(frame, around.scaled(sides, sides), size, size)
    correlation: Floats = cv2.matchTemplate(area, thumbnail, cv2.TM_CCOEFF_NORMED)
    return correlation


def _best(correlation: Floats, around: Region) -> tuple[float, Region]:
    _, value, _, (column, row) = cv2.minMaxLoc(correlation)
    middle = (len(correlation) - 1) / 2
    return value, around.shifted((column - middle) / _THUMBNAIL, (row - middle) / _THUMBNAIL)
