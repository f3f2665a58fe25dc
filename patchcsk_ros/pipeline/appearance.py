"""What a box looks like, and what an object has looked like. A product compares two signatures."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from patchcsk_ros.pipeline.affinity import overlaps
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.exact import rate_over
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

_THUMBNAIL = 12  # pixels a side, as its kernel takes them
_CORE = 0.55, 0.92  # of the box's width and height; the rest is often background
_COLUMNS, _ROWS, _BANDS = 12, 32, 4
_LEVELS, _TINTS = 8, 5  # bins of brightness, and of each of red over green and yellow over blue
_DARK, _PALE = 40, 0.1  # dark pixels have little tint, and pale tints get the finest bins
_BINS = _LEVELS * _TINTS * _TINTS
_FIRST_BINS = np.repeat(np.arange(_BANDS) * _BINS, _COLUMNS * _ROWS // _BANDS)[:, None]
_STRIDES = np.array([32 * 32, 32, 1])
_STEPS = 16  # between two bins
_WHOLE = _STEPS * _STEPS * _STEPS


class View(NamedTuple):
    """`pattern` is a thumbnail. `clear` is the share of the box that no other box claims."""

    box: Box
    seconds: float
    colours: Floats
    pattern: Floats
    clear: float


def view_of(frame: Frame, box: Box, seconds: float, clear: float = 1.0) -> View:
    region = Region.of(box)
    pattern, _ = kernels.thumbnail_unit(sample_bgr(frame, region, _THUMBNAIL, _THUMBNAIL, 2))
    return View(box, seconds, _signature(frame, region), pattern, clear)


def views_of(frame: Frame, boxes: Sequence[Box], seconds: float) -> list[View]:
    """Of all the boxes in one message."""
    ious = overlaps(boxes, boxes) * (1 - np.eye(len(boxes)))
    areas = np.array([box.area for box in boxes])
    covered = (ious / (1 + ious) * (1 + areas / areas[:, None])).max(axis=1, initial=0).tolist()
    return [view_of(frame, b, seconds, 1 - share) for b, share in zip(boxes, covered, strict=True)]


class Similarity(NamedTuple):
    """Of a view to an appearance: in colours to the recent mean, and to the best of the gallery."""

    recent: float
    colours: float
    pattern: float


class Appearance:
    """The gallery has the first view, and the latest clear ones that are some time apart.

    `usual` is the mean similarity that its own views have had.
    """

    def __init__(self, first: View) -> None:
        self.recent, self.usual = first.colours, Similarity(0.0, 0.0, 0.0)
        self.colours, self.patterns = first.colours[None], first.pattern[None]
        self._added_at, self._weight = first.seconds, 0.0

    def similarity(self, view: View) -> Similarity:
        return Similarity(
            best_match(self.recent[None], view.colours),
            best_match(self.colours, view.colours),
            best_match(self.patterns, view.pattern),
        )

    def learn(self, view: View, seconds: float) -> None:
        """It is so many seconds after the last one."""
        weight = rate_over(seconds, TUNING.usual_seconds) * view.clear * view.clear
        self._weight += weight * (1 - self._weight)
        share, found = weight / (self._weight or 1), self.similarity(view)
        self.usual = Similarity(
            *(u + share * (f - u) for u, f in zip(self.usual, found, strict=True))
        )
        old, new = self.recent * self.recent, view.colours * view.colours
        self.recent = np.sqrt(old + np.float32(min(weight, 0.5)) * (new - old))
        if (view.seconds - self._added_at) * view.clear * view.clear >= TUNING.gallery_seconds:
            kept = [0, *range(1, len(self.colours))[2 - TUNING.gallery_views :]]
            self.colours = np.vstack([self.colours[kept], self.recent])
            self.patterns = np.vstack([self.patterns[kept], view.pattern])
            self._added_at = view.seconds


class Distractors:
    """The appearances that were last seen beside a target, with their signatures as rows."""

    def __init__(self) -> None:
        self._known: dict[Appearance, None] = {}
        self.colours = self.patterns = np.zeros((0, 0), np.float32)

    def __len__(self) -> int:
        return len(self._known)

    def __contains__(self, appearance: Appearance) -> bool:
        return appearance in self._known

    def add(self, others: Iterable[Appearance]) -> None:
        new = dict.fromkeys(others)
        known = [*new, *(each for each in self._known if each not in new)][: TUNING.distractors]
        self._known = dict.fromkeys(known)
        self.colours = np.array([each.recent for each in known], np.float32)
        self.patterns = np.array([each.patterns[-1] for each in known], np.float32)


def _signature(frame: Frame, region: Region) -> Floats:
    """The roots of the shares of each colour, in bands from top to bottom."""
    pixels = sample_bgr(frame, region.scaled(*_CORE), _COLUMNS, _ROWS).reshape(-1, 3) >> 3
    colours = pixels.astype(np.intp) @ _STRIDES
    bins, weights = (table.take(colours, axis=0) for table in _soft_bins())
    # The weights are whole numbers, so their sums are exact in any order.
    counts = np.bincount((bins + _FIRST_BINS).ravel(), weights.ravel(), _BANDS * _BINS)
    roots: Floats = np.sqrt((counts / (len(bins) * _WHOLE)).astype(np.float32))
    return roots


@cache
def _soft_bins() -> tuple[Pixels, Floats]:
    """For five bits each of blue, green and red: the eight nearest bins, and its weight in each.

    A colour is shared out so that a slight change of light moves no pixel wholly to another bin.
    """
    blue, green, red = 8 * np.indices((32, 32, 32)).reshape(3, -1, 1, 1) + 4
    total = blue + green + red
    tints = np.array([red - green, (red + green) / 2 - blue]) / (total + _DARK)
    places = np.sqrt(total / 765), *(0.5 + tints / (np.abs(tints) + _PALE) / 2)
    bins, weights = np.zeros(total.shape), np.ones(total.shape)
    for place, count in zip(places, (_LEVELS, _TINTS, _TINTS), strict=True):
        lower, share = np.divmod(np.floor(place * (count - 1) * _STEPS), _STEPS)
        bins = (count * bins + lower + [0, 1]).reshape(len(total), -1, 1)
        weights = (weights * np.dstack([_STEPS - share, share])).reshape(bins.shape)
    return bins[..., 0].astype(np.uint8), weights[..., 0].astype(np.float32)


def best_match(rows: Floats, signature: Floats) -> float:
    best: float = max(kernels.matrix_product(rows, signature), default=0.0)
    return best
