"""The default method: follow the target while the evidence holds, and search when it does not."""

from __future__ import annotations

from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import TrackResult, TrackState
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement
from patchcsk_ros.tracking.robust.distractors import Distractors
from patchcsk_ros.tracking.robust.motion import MotionModel, camera_shift
from patchcsk_ros.tracking.robust.redetection import Redetection, tiles

KEEP_SCORE = 0.24
DOUBT_SCORE = 0.5
OCCLUDED_SECONDS = 0.5
_JUMP_SIDES = 0.5
_MIN_SHARE_IN_FRAME = 0.3
_LEAVING_SHARE = 0.8


class RobustMethod:
    def __init__(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        self._frame, self._region = frame, region  # where the target was last seen
        self._appearance = Appearance(frame, region, config)
        self._motion = MotionModel()
        self._distractors = Distractors(frame, region)
        self._min_share = min(_MIN_SHARE_IN_FRAME, region.share_in(frame.width, frame.height) / 2)
        self._unlearned: Measurement | None = None
        self._unseen_seconds = 0.0
        self._search: Redetection | None = None

    def regrid(self, config: TrackerConfig) -> None:
        self._appearance.regrid(self._frame, self._region, config)

    def describe(self, config: TrackerConfig) -> TrackResult:
        matches = self._appearance.patches.match(self._frame, self._region, config.Q)
        return TrackResult.of(
            TrackState.TRACKING, self._region, matches.confidence, config, matches
        )

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> TrackResult:
        self._unseen_seconds += seconds
        expected = self._motion.predict(self._region, self._unseen_seconds)
        if self._search is None:
            measurement, is_target = self._follow(frame, expected, config)
        else:
            measurement, is_target = self._seek(frame, expected, self._search, config)
        if is_target:
            return self._accept(frame, measurement, seconds, config)
        if self._search is None:
            size, reach = (frame.width, frame.height), self._appearance.localizer.tile_reach
            self._search = Redetection(self._region, tiles(expected, reach, size, config.rho > 0))
        is_leaving = self._region.share_in(frame.width, frame.height) < _LEAVING_SHARE
        is_lost = is_leaving or self._unseen_seconds > OCCLUDED_SECONDS
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        # A look-alike or a near miss may score high, but that is not the target's score.
        return TrackResult.of(state, self._region, min(measurement.score, KEEP_SCORE), config)

    def learn(self) -> None:
        if measurement := self._unlearned:
            self._unlearned = None
            self._appearance.learn(self._frame, measurement)
            if measurement.score >= DOUBT_SCORE:
                self._distractors.witness(self._frame, measurement.region)

    def likeness(self, frame: Frame, region: Region, config: TrackerConfig) -> float:
        measurement = self._look(frame, region, config)
        return measurement.score if region.sides_to(measurement.region) < _JUMP_SIDES else 0.0

    def _follow(
        self, frame: Frame, expected: Region, config: TrackerConfig
    ) -> tuple[Measurement, bool]:
        glimpse = self._appearance.glance(frame, expected, config)
        measurement = glimpse or self._look(frame, expected, config)
        if measurement.score < DOUBT_SCORE:  # perhaps the camera has jerked
            carried = camera_shift(self._frame, frame, self._region)
            if carried.sides_to(expected) > _JUMP_SIDES:
                other = self._look(frame, carried, config)
                if other.score > max(measurement.score, KEEP_SCORE):
                    measurement, expected = other, carried
        is_enough = measurement.score >= KEEP_SCORE
        return measurement, is_enough and self._is_plausible(frame, measurement, expected)

    def _seek(
        self, frame: Frame, expected: Region, search: Redetection, config: TrackerConfig
    ) -> tuple[Measurement, bool]:
        """Examines the better of two places: the best near `expected`, or in the next tile."""
        self._distractors.follow(frame)
        whole, avoid = self._appearance.localizer, self._distractors.regions
        near = whole.find(frame, expected, avoid)
        far = whole.scan(frame, next(search.tiles), avoid)
        best = max(near, far, key=lambda c: c.peak * c.colour_match / search.needed(c.region))
        if best is far:  # its cues depend on the window, so it is seen as the target usually is
            best = whole.find(frame, far.region, avoid)
        measurement = self._appearance.examine(frame, best, config)
        is_enough = measurement.score >= search.needed(measurement.region)
        search.note(measurement.score)
        return measurement, is_enough and self._is_plausible(frame, measurement, self._region)

    def _look(self, frame: Frame, around: Region, config: TrackerConfig) -> Measurement:
        return self._appearance.examine(
            frame, self._appearance.localizer.find(frame, around), config
        )

    def _is_plausible(self, frame: Frame, measurement: Measurement, expected: Region) -> bool:
        if measurement.region.share_in(frame.width, frame.height) < self._min_share:
            return False
        has_jumped = expected.sides_to(measurement.region) > _JUMP_SIDES
        return not (has_jumped and self._distractors.exposes(frame, measurement.region))

    def _accept(
        self, frame: Frame, measurement: Measurement, seconds: float, config: TrackerConfig
    ) -> TrackResult:
        if self._search is None:
            self._motion.observe(self._region, measurement.region, seconds)
        else:
            self._motion = MotionModel()
        self._frame, self._region, self._unlearned = frame, measurement.region, measurement
        self._unseen_seconds, self._search = 0.0, None
        return TrackResult.of(
            TrackState.TRACKING, measurement.region, measurement.score, config, measurement.matches
        )
