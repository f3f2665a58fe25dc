"""Small colour pictures of a region, and where they fit in wider ones."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

PIXELS = 12


class Thumbnail(NamedTuple):
    """`unit` has no mean and about unit length, so that a product of two is their correlation."""

    unit: Floats
    spread: float

    @classmethod
    def of(cls, frame: Frame, region: Region) -> Thumbnail:
        return cls(*kernels.thumbnail_unit(sample_bgr(frame, region, PIXELS, PIXELS, averaged=2)))

    def correlation(self, units: Floats) -> float:
        """The highest, with any of these rows."""
        highest: float = max(kernels.matrix_product(units.reshape(-1, len(self.unit)), self.unit))
        return highest


class Match(NamedTuple):
    correlation: float
    place: complex


class Surroundings(NamedTuple):
    """So many `sides` of a region, at a thumbnail's resolution."""

    pixels: Pixels
    region: Region

    @classmethod
    def of(cls, frame: Frame, region: Region, sides: float) -> Surroundings:
        size = 2 * round(sides * PIXELS / 2)
        window = region.scaled(size / PIXELS, size / PIXELS)
        return cls(sample_bgr(frame, window, size, size, averaged=2), region)

    def match(self, thumbnail: Thumbnail, around: complex, reach: float, hole: float = 0) -> Match:
        """The best within `reach` sides of a place, but beyond `hole`; 0 where there is none."""
        region = self.region
        x, y = region.offset_to(region.at(around))
        best, x, y = kernels.thumbnail_match(
            self.pixels, thumbnail.unit, PIXELS * x, PIXELS * y, PIXELS * reach, PIXELS * hole
        )
        return Match(best, region.shifted(x / PIXELS, y / PIXELS).centre)
