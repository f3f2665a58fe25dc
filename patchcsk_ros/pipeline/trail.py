"""A tracker's recent boxes and scores, so that a late detection can be held against them."""

from __future__ import annotations

from collections import deque

from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box, moved
from patchcsk_ros.tracking.result import TrackResult, TrackState


class Trail:
    def __init__(self) -> None:
        self._steps: deque[tuple[int, float, Box | None, float]] = deque()

    def add(self, frame: StampedFrame, result: TrackResult) -> None:
        box = result.box if result.state is TrackState.TRACKING else None
        self._steps.append((frame.number, frame.seconds, box, result.score if box else 0.0))

    def drop_before(self, number: int) -> None:
        while self._steps and self._steps[0][0] < number:
            self._steps.popleft()

    def move(self, offset: Floats) -> None:
        self._steps = deque((n, t, box and moved(box, offset), s) for n, t, box, s in self._steps)

    def on(self, frame: StampedFrame) -> tuple[Box | None, float]:
        """The box and score, between the nearest two if the tracker passed over that frame."""
        later_number, later = 0, None
        for number, _, box, score in reversed(self._steps):
            if number == frame.number:
                return box, score
            if number < frame.number:
                if not (box and later):
                    break
                share = (frame.number - number) / (later_number - number)
                return Box(*(a + share * (b - a) for a, b in zip(box, later, strict=True))), score
            later_number, later = number, box
        return None, 0.0

    def lowest_score(self, since: float, until: float) -> float:
        """It is 0 if the tracker had no box on some frame between these seconds."""
        return min((s for _, seconds, _, s in self._steps if since <= seconds <= until), default=0)
