"""An object as the detector alone has shown it. That is all that is kept of a bystander."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_COLUMNS, _ROWS, _BANDS, _LEVELS = 12, 30, 3, 8
_CORE = 0.6, 0.85  # of the box's width and height; the rest is often background
_BAND_OF_PIXEL = np.repeat(np.arange(_BANDS), _COLUMNS * _ROWS // _BANDS) * _LEVELS**3
_STRIDES = np.array([_LEVELS**2, _LEVELS, 1])
_SIGNATURE_SECONDS = 0.7
_VELOCITY_SECONDS = 0.35
_COURSE_SECONDS, _COAST_SECONDS = 0.6, 1.0
_CONFIRMING_HITS = 3
_MOST_BESIDE, _COMMON_LIKENESS = 32, 0.55
_GAP_SECONDS, _LEAST_LEADS = (0.3, 1.2), (0.55, 0.83)
_MISSES, _MISSED_SECONDS = 2, 0.15


def signature(frame: Frame, box: Box) -> Floats:
    """The roots of the colour shares in three bands, top to bottom. A product compares two."""
    pixels = sample_bgr(frame, Region.of(box).scaled(*_CORE), _COLUMNS, _ROWS)
    bins = (pixels.reshape(-1, 3) // (256 // _LEVELS)) @ _STRIDES + _BAND_OF_PIXEL
    shares = np.bincount(bins, minlength=_BANDS * _LEVELS**3).astype(np.float32) / len(bins)
    roots: Floats = np.sqrt(shares)
    return roots


class Sample(NamedTuple):
    """A detection, and how it looks. `clear` is the share of its box that no other box claims."""

    found: Detection
    signature: Floats
    clear: float
    seconds: float


class DetectedObject:
    """It was at `box` at `seconds`. `velocity` is in pixels a second, as x + iy."""

    def __init__(self, first: Sample) -> None:
        self.box, self.signature, self.seconds = first.found.box, first.signature, first.seconds
        self.first_seconds, self.velocity = first.seconds, 0j
        self.vouched_at = first.seconds  # by a tracker, though the detector missed it
        self._name, self._beside = object(), dict[object, Floats]()
        self.hits, self.misses = 1, 0  # the misses are those since the last hit
        self.missed_for = 0.0  # seconds
        self.shared_misses = 0  # of them, on frames where a user's tracker had no box either

    @property
    def is_missed(self) -> bool:
        return self.misses >= _MISSES and self.missed_for >= _MISSED_SECONDS

    @property
    def speaks_against_tracker(self) -> bool:
        """A miss that the tracker shared counts half: a brief cover hides it from both."""
        return self.is_missed and self.misses - self.shared_misses / 2 >= _MISSES

    @property
    def is_confirmed(self) -> bool:
        return self.hits >= _CONFIRMING_HITS

    def has_course_at(self, seconds: float) -> bool:
        """Whether `predict` can be relied on."""
        return self.is_confirmed and not self.misses and seconds - self.seconds < _COURSE_SECONDS

    def is_other_than(self, target: DetectedObject) -> bool:
        """Whether this was there by the time that `target` was last seen, so cannot be it."""
        return self is not target and self.first_seconds <= max(target.seconds, target.vouched_at)

    def note_beside(self, other: DetectedObject) -> None:
        """Keeps the signature of an object that is in sight together with this one."""
        self._beside.pop(other._name, None)
        self._beside[other._name] = other.signature
        if len(self._beside) > _MOST_BESIDE:
            del self._beside[next(iter(self._beside))]

    def rejects(self, sample: Sample) -> bool:
        """Whether a box is too unlike this object, set against those that were seen beside it.

        The longer it has been away, the less its place says, and the more its colours must.
        """
        if not self._beside:
            return False
        own, other = (
            sample.signature @ self.signature,
            max(np.array([*self._beside.values()]) @ sample.signature),
        )
        least = np.interp(
            sample.seconds - self.seconds,
            _GAP_SECONDS,
            (_LEAST_LEADS[0] * sample.clear, _LEAST_LEADS[1]),
        )
        return bool(2 * own - max(other, _COMMON_LIKENESS) < least)

    def predict(self, seconds: float) -> Box:
        way = self.velocity * min(seconds - self.seconds, _COAST_SECONDS)
        return self.box._replace(x=self.box.x + way.real, y=self.box.y + way.imag)

    def hit(self, sample: Sample) -> None:
        if (elapsed := sample.seconds - self.seconds) > 0:
            way = complex(*sample.found.box.centre) - complex(*self.box.centre)
            watched = min(sample.seconds - self.first_seconds, _VELOCITY_SECONDS)
            self.velocity += (way - self.velocity * elapsed) / max(watched, elapsed)
            rate = min(elapsed / _SIGNATURE_SECONDS, 0.5) * sample.clear**2
            self.signature = np.sqrt((1 - rate) * self.signature**2 + rate * sample.signature**2)
            self.box, self.seconds = sample.found.box, sample.seconds
        self.hits, self.misses, self.missed_for = self.hits + 1, 0, 0.0
        self.shared_misses = 0

    def miss(self, seconds: float) -> None:
        self.misses, self.missed_for = self.misses + 1, seconds - self.seconds
