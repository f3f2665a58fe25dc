"""A view of the target, as the network takes it."""

from __future__ import annotations

from patchcsk_ros.tracking.appearance.colours import ColourModel
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.exact import log
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.network import inputs
from patchcsk_ros.tracking.network.inference import Estimate, Template, shipped


class NetworkView:
    """Only its pixels are taken at once, since the network may never be asked about it."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._pixels, self.aspect = inputs.sample(frame, box), box.width / box.height
        self._known: tuple[ColourModel, Template] | None = None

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
