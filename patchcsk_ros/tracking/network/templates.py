"""One target's two templates, and the network's answers by them."""

from __future__ import annotations

from functools import cached_property

from patchcsk_ros.tracking.box import Box, moved
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.network import inputs
from patchcsk_ros.tracking.network.inference import Estimate, Template, shipped
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.colours import ColourModel

_WHOLE_IOU = 0.6


class _View:
    """Only its pixels are taken at once, since the network may never be asked."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._pixels = inputs.sample(frame, box)

    @cached_property
    def colours(self) -> ColourModel:
        return inputs.colours_of(self._pixels)

    @cached_property
    def template(self) -> Template:
        return shipped().template(inputs.channels(self._pixels, self.colours, self.colours))


class Templates:
    """The first says how the user wants the target boxed, and the recent one how it looks now."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self._first = self._recent = self._next = _View(frame, box)

    def estimate(self, frame: Frame, box: Box) -> Estimate:
        first, recent = self._first, self._recent
        channels = inputs.channels(inputs.sample(frame, box), first.colours, recent.colours)
        return shipped().estimate(channels, first.template, recent.template)

    def is_a_copy(self, frame: Frame, region: Region) -> bool:
        """Whether `region` is around a whole thing that could be the target."""
        offset, _, log_odds, _ = self.estimate(frame, box := region.box())
        return log_odds > 0 and moved(box, offset).iou(box) > _WHOLE_IOU

    def renew(self, frame: Frame, box: Box) -> None:
        """A view is used only from the next call on, so an occluder is not in it as it comes."""
        self._recent, self._next = self._next, _View(frame, box)
