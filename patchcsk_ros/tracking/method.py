"""What the tracker asks of a method."""

from __future__ import annotations

from typing import Protocol

from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.result import TrackResult


class Method(Protocol):
    """Follows one target, from the frame and region that it was made with."""

    def describe(self, config: TrackerConfig) -> TrackResult:
        """The target where it was last seen or put."""
        ...

    def measure(
        self, frame: Frame, seconds: float, config: TrackerConfig, may_search: bool
    ) -> TrackResult:
        """The target in the next frame, which comes `seconds` after the last."""
        ...

    def learn(self) -> None:
        """Learns from the last `measure`, once."""
        ...

    def forget(self) -> None:
        """Learns nothing from the last `measure`."""
        ...

    def disown(self) -> None:
        """The last box was on something else: looks for the target by what it was before."""
        ...

    def regrid(self, config: TrackerConfig) -> None:
        """Builds the patches anew, where the target was last seen."""
        ...

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        """Takes the target to be at `box`, and goes on from this frame."""
        ...

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float | None:
        """The score that the target would get at `box`."""
        ...
