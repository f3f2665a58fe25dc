"""Several targets and a detector, with no ROS: the node's own pipeline, for arrays."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.pipeline.images.layouts import PackedImage
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import NOMINAL_FRAME_NS, SECOND
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.frame import Frame, as_frame

_LOGGER = logging.getLogger("patchcsk_ros")


class MultiTracker:
    """Takes the node's parameters by name. Stamps are in seconds.

    >>> tracker = MultiTracker(max_targets=16, target_class="person")
    >>> tracker.add_detections([Detection(box, "person", 0.9)], stamp=earlier_stamp)
    >>> for target in tracker.update(frame, stamp): ...

    A box with no stamp is for the newest frame, or for the first if there has been none.
    """

    def __init__(self, max_targets: int = 1, **parameters: Any) -> None:
        settings = Settings().changed({"max_targets": max_targets, **parameters})
        self._pipeline = Pipeline(settings, Log(_LOGGER.info, _LOGGER.warning), is_replay=False)
        self._stamp_ns: int | None = None
        self._early: list[Detection] | None = None

    @property
    def targets(self) -> list[Target]:
        """All of them, also those that are out of sight."""
        return list(self._pipeline.targets.describe())

    def update(self, frame: Frame | Pixels, stamp: float | None = None) -> list[Target]:
        """The targets that are in sight. A frame that is out of order has none."""
        frame = as_frame(frame)
        # A copy, since late boxes need this frame after the caller has reused its buffer.
        pixels = np.array(frame.window(slice(0, frame.height, 1), slice(0, frame.width, 1)))
        if (stamp_ns := _nanoseconds(stamp)) is None:
            stamp_ns = 0 if self._stamp_ns is None else self._stamp_ns + NOMINAL_FRAME_NS
        if self._early is not None:
            self._pipeline.requests.consider(self._early, stamp_ns)
        self._stamp_ns, self._early = stamp_ns, None
        result = self._pipeline.process(PackedImage(pixels, pixels.nbytes), stamp_ns)
        return result.in_sight if result else []

    def add_detections(self, detections: Iterable[Detection], stamp: float | None = None) -> None:
        """All that the detector found on one frame, even if that is nothing."""
        found = [
            each._replace(box=Box(*map(float, each.box)), class_id=str(each.class_id))
            for each in detections
        ]
        if stamp is None and self._stamp_ns is None:
            self._early = found
        else:
            self._pipeline.requests.consider(found, _nanoseconds(stamp))

    def add(
        self,
        box: Box | Sequence[float],
        id: str = "",
        stamp: float | None = None,
        class_id: str = "",
    ) -> str:
        """Starts a target, and gives its id. Raises ValueError for a bad box or an id in use."""
        box, name = Box(*map(float, box)), str(id) or self._pipeline.table.count()
        self._pipeline.requests.refusals.clear()
        self._pipeline.requests.add(box, _nanoseconds(stamp), class_id, name)
        self._raise_any_refusal()
        return name

    def select(self, id: str) -> None:
        self._pipeline.requests.refusals.clear()
        self._pipeline.requests.select(str(id))
        self._raise_any_refusal()

    def remove(self, id: str) -> None:
        self._pipeline.requests.refusals.clear()
        self._pipeline.requests.remove(str(id))
        self._raise_any_refusal()

    def reset(self) -> None:
        self._pipeline.reset()
        self._early = None

    def _raise_any_refusal(self) -> None:
        for name, reason in self._pipeline.requests.refusals:
            raise ValueError(f"target {name!r}: {reason}")


def _nanoseconds(stamp: float | None) -> int | None:
    if stamp is not None and not math.isfinite(stamp):
        raise ValueError(f"a stamp must be a number of seconds, not {stamp}")
    return None if stamp is None else round(stamp * SECOND)
