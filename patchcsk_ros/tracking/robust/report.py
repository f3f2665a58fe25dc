"""From the tracked region to the result that the caller sees, and back."""

from __future__ import annotations

from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.patch_grid import Matches
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import Reason, TrackResult, TrackState
from patchcsk_ros.tracking.robust.colours import ColourModel
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.outline import Outline

OCCLUDED_SECONDS = 0.5
SILENT_SCORE = 0.49
_LEAVING_SHARE = 0.8


class Report:
    """`region` is the last that was reported or given. `margin` is the reported size over its."""

    def __init__(self, frame: Frame, region: Region) -> None:
        self.region, self.margin = region, 1.0
        self._outline = Outline(frame, region)

    @property
    def squareness(self) -> float:
        return self._outline.squareness

    def show(self, frame: Frame, region: Region, colours: ColourModel) -> None:
        self.region = region
        self._outline.update(frame, region, colours)

    def region_of(self, box: Box) -> Region:
        """What would be tracked, if this were reported."""
        return self.region.fitted_to(box.grown(1 / self.margin), self._outline.squareness)

    def tracking(self, score: float, config: TrackerConfig, matches: Matches) -> TrackResult:
        return self._result(TrackState.TRACKING, Reason.NONE, score, config, matches)

    def silence(self, now: Now, score: float, unseen_seconds: float, reason: Reason) -> TrackResult:
        is_leaving = self.region.share_in(now.frame.width, now.frame.height) < _LEAVING_SHARE
        is_lost = is_leaving or unseen_seconds > OCCLUDED_SECONDS
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        reason = Reason.OUT_OF_FRAME if is_leaving else reason
        return self._result(state, reason, min(score, SILENT_SCORE), now.config)

    def lost(self, config: TrackerConfig) -> TrackResult:
        return self._result(TrackState.LOST, Reason.AMBIGUOUS, 0.0, config)

    def _result(
        self,
        state: TrackState,
        reason: Reason,
        score: float,
        config: TrackerConfig,
        matches: Matches | None = None,
    ) -> TrackResult:
        region = self.region.scaled(self.margin, self.margin)
        return TrackResult.of(state, region, score, config, matches, self.squareness, reason=reason)
