"""One target: its identity, and the tracker that follows it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from patchcsk_ros.pipeline.history import Moment
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.result import TrackResult, TrackState
from patchcsk_ros.tracking.tracker import Tracker


class Track:
    result: TrackResult
    _missing_since_ns: int | None

    def __init__(
        self,
        config: TrackerConfig,
        box: Box,
        moments: Sequence[Moment],
        identity: str,
        class_id: str,
    ) -> None:
        """Starts at `box` on the first of `moments`, and catches up through the others.

        Raises ValueError for a box that cannot be tracked.
        """
        self.id, self.class_id = identity, class_id
        self.tracker = Tracker(config)
        self._exposure = Exposure()
        self._go_on_from(self.tracker.init, box, moments)

    @property
    def is_tracking(self) -> bool:
        return self.result.state is TrackState.TRACKING

    def move(self, box: Box, moments: Sequence[Moment]) -> None:
        """Puts the target at `box` on the first of `moments`, and catches up as at the start."""
        self._go_on_from(self.tracker.correct, box, moments)

    def follow(self, moment: Moment) -> Box | None:
        """Measures the next frame, and returns the box if the target is in sight."""
        self.image = self._exposure.apply(moment.image, self.result.box, self.is_tracking)
        self.result = self.tracker.measure(self.image, moment.elapsed_ns / SECOND)
        if self.is_tracking:
            self._missing_since_ns = None
            return self.result.box
        if self._missing_since_ns is None:
            self._missing_since_ns = moment.elapsed_ns
        return None

    def has_searched_for(self, seconds: float, now: Moment) -> bool:
        since = self._missing_since_ns
        return since is not None and now.elapsed_ns - since >= seconds * SECOND

    def _go_on_from(
        self, put: Callable[[Frame, Box, float], TrackResult], box: Box, moments: Sequence[Moment]
    ) -> None:
        start = moments[0]
        self.image = self._exposure.apply(start.image, box)
        self.result = put(self.image, box, start.elapsed_ns / SECOND)
        self._missing_since_ns = None
        start.tracked_box = box
        for moment in moments[1:]:
            moment.tracked_box = self.follow(moment)

    def likeness(self, moment: Moment, box: Box) -> float:
        return self.tracker.likeness(moment.image.with_levels(self.image.levels), box)
