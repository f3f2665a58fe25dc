"""What the pipeline says about a frame."""

from __future__ import annotations

from dataclasses import dataclass

from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.tracking.result import TrackResult, TrackState

IDLE = "idle"
STALE = "stale"


@dataclass(frozen=True)
class Answer:
    """`result` is None, and `id` and `class_id` are empty, while there is no target."""

    image: Image
    stamp_ns: int
    result: TrackResult | None = None
    id: str = ""
    class_id: str = ""

    @property
    def state(self) -> str:
        return self.result.state.value if self.result else IDLE

    @property
    def sighting(self) -> TrackResult | None:
        """The result if it is a measurement, and so may be published."""
        return self.result if self.result and self.result.state is TrackState.TRACKING else None
