"""Who the target is: its first view, and what it was on the frames where that was certain."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.appearance.model import Appearance
from patchcsk_ros.tracking.appearance.thumbnail import Surroundings, Thumbnail
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.region import Region

_REFERENCE_SIDES = 7
_PLAINLY_BETTER = 0.25


class Reference(NamedTuple):
    """The target's surroundings, and how far the background had moved by then."""

    surroundings: Surroundings
    camera: complex
    time: float


class Usual(NamedTuple):
    """The mean of the appearance cues, over so many seconds of certain frames."""

    cues: Sequence[float] = ()
    seconds: float = 0.0


class Checkpoint(NamedTuple):
    """All that was known of the target's appearance at one time. It holds no frame."""

    appearance: Appearance
    region: Region
    thumbnail: Thumbnail
    usual: Usual
    reference: Reference
    zoom: float
    light: tuple[float, float]

    @classmethod
    def of(cls, now: Moment, appearance: Appearance, region: Region, usual: Usual) -> Checkpoint:
        thumbnail, camera = Thumbnail.of(now.frame, region), now.camera
        surroundings = Surroundings.of(now.frame, region, _REFERENCE_SIDES)
        reference = Reference(surroundings, camera.total, now.time)
        return cls(
            appearance.copy(), region, thumbnail, usual, reference, camera.zoom, camera.light
        )

    def shape_at(self, now: Moment, place: complex) -> Region:
        zoom = now.camera.zoom / self.zoom
        return self.region.at(place).scaled(zoom, zoom)


class Memory:
    """`trusted` is the latest checkpoint after which the target has stayed certain for a while.

    `gallery` has the first checkpoint, and those trusted since that differ most from each other.
    """

    trusted: Checkpoint
    _pending: Checkpoint | None

    def __init__(self, now: Moment, first: Checkpoint) -> None:
        self.gallery: list[Checkpoint] = []
        self.references = deque([first.reference], maxlen=2)
        self.trust(now, first)

    def similarity(self, thumbnail: Thumbnail) -> float:
        """Its highest correlation with a certain view."""
        return thumbnail.correlation(self._units)

    def most_like(self, thumbnail: Thumbnail, default: Checkpoint) -> Checkpoint:
        """The view of the gallery that fits plainly better than `default`, if one does."""
        fits = [thumbnail.correlation(each.thumbnail.unit) for each in self.gallery]
        is_better = max(fits) > thumbnail.correlation(default.thumbnail.unit) + _PLAINLY_BETTER
        return self.gallery[fits.index(max(fits))] if is_better else default

    def confirm(self, now: Moment, appearance: Appearance, region: Region, usual: Usual) -> None:
        """The target is certainly at `region`, and `appearance` has learned it there."""
        newest = self._pending or self.trusted
        if now.time - newest.reference.time >= now.parameters.checkpoint_seconds:
            if self._pending:
                self.trust(now, self._pending)
            self._pending = Checkpoint.of(now, appearance, region, usual)

    def doubt(self) -> None:
        self._pending = None

    def trust(self, now: Moment, checkpoint: Checkpoint) -> None:
        p, gallery = now.parameters, [each for each in self.gallery if each is not checkpoint]
        if checkpoint.reference.time - self.references[-1].time >= p.reference_seconds:
            self.references.append(checkpoint.reference)
        # A given box has nothing usual yet, so its first successor stands in for it.
        if gallery and not gallery[-1].usual.seconds and checkpoint.usual.seconds:
            gallery.pop()
        self.trusted, self.gallery, self._pending = checkpoint, [*gallery, checkpoint], None
        units = np.array([each.thumbnail.unit for each in self.gallery])
        if len(units) > p.gallery_views:
            others = {n: np.delete(units, n, axis=0) for n in range(1, len(units) - 1)}
            spare = max(others, key=lambda n: self.gallery[n].thumbnail.correlation(others[n]))
            units = others[spare]
            del self.gallery[spare]
        self._units = units
