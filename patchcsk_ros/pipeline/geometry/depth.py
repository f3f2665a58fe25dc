"""The target's depth from an aligned depth image."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.pipeline.images.raw import decode_raw
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box

_METRES_PER_UNIT = {"16UC1": 0.001, "mono16": 0.001, "32FC1": 1.0}
_SAMPLES_A_SIDE = 32
_CORE = 0.6
_SURROUNDINGS = 2.0
_MIN_VALID_SHARE = 1 / 3
_FOREGROUND_RATIO = 0.9
_MIN_FOREGROUND_SHARE = 0.3


class DepthImage:
    def __init__(self, message: Any) -> None:
        """Raises ValueError for a message that is not a whole depth image."""
        if message.encoding not in _METRES_PER_UNIT:
            raise ValueError(f"depth must be 16UC1 or 32FC1, not {message.encoding!r:.40}")
        self._samples: NDArray[Any] = decode_raw(message).samples
        self._unit = _METRES_PER_UNIT[message.encoding]
        self.height, self.width = self._samples.shape

    def depth_of(self, box: Box) -> float:
        """The target's z in metres. Raises ValueError where too few of its pixels have one."""
        core, count = self._valid_depths(box.grown(_CORE))
        if len(core) < _MIN_VALID_SHARE * count:
            raise ValueError("most of the target has no valid depth")
        around, _ = self._valid_depths(box.grown(_SURROUNDINGS))
        if len(around):
            # The background may show through most of the box, as with a chair or a ring.
            foreground = core[core < _FOREGROUND_RATIO * np.median(around)]
            if len(foreground) >= _MIN_FOREGROUND_SHARE * len(core):
                core = foreground
        # Unlike a median, this is never the mean of two surfaces.
        return float(np.sort(core)[len(core) // 2]) * self._unit

    def _valid_depths(self, box: Box) -> tuple[Floats, int]:
        samples = self._samples[box.sparse_slices(self.width, self.height, _SAMPLES_A_SIDE)]
        saturated = np.inf if samples.dtype.kind == "f" else 2**16 - 1
        return samples[(samples > 0) & (samples < saturated)].astype(np.float64), samples.size
