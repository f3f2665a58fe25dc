"""What the network is shown. Training uses these very functions."""

from __future__ import annotations

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.appearance.colours import ColourModel, colour_bins
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region

PIXELS, SIDES = 64, 2.0  # a sample is so many pixels across, and spans so many of the box's sides
CHANNELS = 5
_BOX = PIXELS / 2, PIXELS / 2, PIXELS / SIDES, PIXELS / SIDES


def sample(frame: Frame, box: Box) -> Pixels:
    return sample_bgr(frame, Region.of(box.grown(SIDES)), PIXELS, PIXELS, averaged=2)


def colours_of(template: Pixels) -> ColourModel:
    return ColourModel(colour_bins(template), _BOX)


def channels(pixels: Pixels, first: ColourModel, recent: ColourModel) -> Floats:
    """(PIXELS, PIXELS, CHANNELS): normalised colour, and how likely each pixel is the target's."""
    merged: Floats = kernels.network_channels(pixels, first.table, recent.table)
    return merged
