"""Boxes that are known beforehand, given out as a slow and late detector would."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.timeline import ROUNDING_NS, SECOND
from patchcsk_ros.tracking.box import Box

_JITTER = 0.05  # of each side


class LateDetector:
    """It looks at one frame in `every`, and answers `delay` seconds later by the stamps."""

    def __init__(
        self, detect: Callable[[int], Sequence[Detection]], every: int = 1, delay: float = 0.0
    ) -> None:
        self._detect, self._every, self._delay_ns = detect, every, round(delay * SECOND)
        self._index = 0
        self._working_on: deque[tuple[int, int]] = deque()

    def answers_before(self, stamp_ns: int) -> Iterator[tuple[Sequence[Detection], int]]:
        """Call it for each frame in turn. Each answer has the stamp of its own frame."""
        while self._working_on and self._working_on[-1][1] > stamp_ns:  # time has jumped back
            self._working_on.pop()
        if self._index % self._every == 0:
            self._working_on.append((self._index, stamp_ns))
        self._index += 1
        while (
            self._working_on and self._working_on[0][1] + self._delay_ns <= stamp_ns + ROUNDING_NS
        ):
            index, found_ns = self._working_on.popleft()
            yield self._detect(index), found_ns


def jittered(box: Box, random: np.random.Generator) -> Box:
    right, down, wider, taller = random.normal(0, _JITTER, 4).tolist()
    x, y = box.centre
    sides = box.width * (1 + wider), box.height * (1 + taller)
    return Box.around(x + right * box.width, y + down * box.height, *sides)
