"""A view of the target, as the network takes it."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking.appearance.colours import ColourModel
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.exact import log
from patchcsk_ros.tracking.frame import ArrayFrame, Frame
from patchcsk_ros.tracking.network import inputs
from patchcsk_ros.tracking.network.inference import Estimate, Template, shipped
from patchcsk_ros.tracking.overlay import filled


class NetworkView:
    """Only its pixels are taken at once, since the network may never be asked about it."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._pixels, self.aspect = inputs.sample(frame, box), box.width / box.height
        self._box = box
        self._known: tuple[ColourModel, Template] | None = None

    def fill_in(self, marks: Pixels) -> None:
        """`marks` is 1 where something is fixed in the frame, and hid the scene in this view."""
        is_marked = inputs.sample(ArrayFrame(np.multiply(marks, 255)), self._box)[..., 0] > 127
        self._pixels, self._known = filled(self._pixels, is_marked), None

    def described(self) -> tuple[ColourModel, Template]:
        if not self._known:
            own = inputs.colours_of(self._pixels)
            self._known = own, shipped().template(inputs.channels(self._pixels, own, own))
        return self._known


def estimate(frame: Frame, box: Box, first: NetworkView, recent: NetworkView) -> Estimate:
    """`first` says how the user wants the target boxed, and `recent` how it looks now."""
    first_colours, first_template = first.described()
    recent_colours, recent_template = recent.described()
    channels = inputs.channels(inputs.sample(frame, box), first_colours, recent_colours)
    stretch = log(box.width / box.height / first.aspect)
    return shipped().estimate(channels, first_template, recent_template, stretch)
