"""One target: its identity, and the tracker that follows it."""

from __future__ import annotations

from collections.abc import Sequence

from patchcsk_ros.pipeline.history import Moment
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.result import TrackState
from patchcsk_ros.tracking.tracker import Tracker


class Track:
    def __init__(
        self,
        config: TrackerConfig,
        box: Box,
        moments: Sequence[Moment],
        identity: str,
        class_id: str,
        first_box: Box | None = None,
    ) -> None:
        """Starts at `box` on the first of `moments`, and catches up through the others.

        Raises ValueError for a box that cannot be tracked.
        """
        self.id, self.class_id = identity, class_id
        self.first_box = first_box or box
        self.tracker = Tracker(config)
        self._exposure = Exposure()
        self._missing_since_ns: int | None = None
        start = moments[0]
        self.image = self._exposure.apply(start.image, box)
        self.result = self.tracker.init(
            self.image, box, start.elapsed_ns / SECOND, first_box=self.first_box
        )
        self._caught_up: list[tuple[Moment, Box | None]] = [(start, box)]
        self._caught_up += [(moment, self.follow(moment)) for moment in moments[1:]]

    @property
    def is_tracking(self) -> bool:
        return self.result.state is TrackState.TRACKING

    def enter_in_history(self) -> None:
        """Notes where it was on the frames that it caught up through."""
        for moment, box in self._caught_up:
            moment.tracked_box = box
        self._caught_up = []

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

    def likeness(self, moment: Moment, box: Box) -> float:
        return self.tracker.likeness(moment.image.with_levels(self.image.levels), box)
