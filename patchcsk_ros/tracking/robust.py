"""The default method: follow the target while the evidence holds, and search when it does not."""

from __future__ import annotations

from patchcsk_ros.tracking.appearance import Appearance, Sighting
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.look_alikes import LookAlikes
from patchcsk_ros.tracking.motion import MotionModel, camera_shift
from patchcsk_ros.tracking.patches import PatchGrid
from patchcsk_ros.tracking.pose import Pose
from patchcsk_ros.tracking.result import Estimate, TrackState
from patchcsk_ros.tracking.search import Search, tiles

KEEP_SCORE = 0.24
DOUBT_SCORE = 0.5
OCCLUDED_SECONDS = 0.5
_JUMP_SIDES = 0.5
_MIN_SHARE_IN_FRAME = 0.3
_LEAVING_SHARE = 0.8


class RobustMethod:
    def __init__(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self._frame, self._pose = frame, pose  # where the target was last seen
        self._appearance = Appearance(frame, pose, config)
        self._motion = MotionModel()
        self._look_alikes = LookAlikes(frame, pose)
        self._min_share = min(_MIN_SHARE_IN_FRAME, pose.share_in(frame.width, frame.height) / 2)
        self._unlearned: Sighting | None = None
        self._unseen_seconds = 0.0
        self._search: Search | None = None

    @property
    def patches(self) -> PatchGrid:
        return self._appearance.patches

    def regrid(self, config: TrackerConfig) -> None:
        self._appearance.regrid(self._frame, self._pose, config)

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> Estimate:
        self._unseen_seconds += seconds
        expected = self._motion.predict(self._pose, self._unseen_seconds)
        if self._search is None:
            sighting, is_target = self._follow(frame, expected, config)
        else:
            sighting, is_target = self._seek(frame, expected, self._search, config)
        if is_target:
            return self._accept(frame, sighting, seconds)
        if self._search is None:
            size, reach = (frame.width, frame.height), self._appearance.whole.tile_reach
            self._search = Search(self._pose, tiles(expected, reach, size, config.rho > 0))
        is_leaving = self._pose.share_in(frame.width, frame.height) < _LEAVING_SHARE
        is_lost = is_leaving or self._unseen_seconds > OCCLUDED_SECONDS
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        # A look-alike or a near miss may score high, but that is not the target's score.
        return Estimate(state, self._pose, min(sighting.score, KEEP_SCORE))

    def learn(self) -> None:
        if sighting := self._unlearned:
            self._unlearned = None
            self._appearance.learn(self._frame, sighting)
            if sighting.score >= DOUBT_SCORE:
                self._look_alikes.witness(self._frame, sighting.pose)

    def likeness(self, frame: Frame, pose: Pose, config: TrackerConfig) -> float:
        sighting = self._look(frame, pose, config)
        return sighting.score if pose.sides_to(sighting.pose) < _JUMP_SIDES else 0.0

    def _follow(self, frame: Frame, expected: Pose, config: TrackerConfig) -> tuple[Sighting, bool]:
        glimpse = self._appearance.glance(frame, expected, config)
        sighting = glimpse or self._look(frame, expected, config)
        if sighting.score < DOUBT_SCORE:  # perhaps the camera has jerked
            carried = camera_shift(self._frame, frame, self._pose)
            if carried.sides_to(expected) > _JUMP_SIDES:
                other = self._look(frame, carried, config)
                if other.score > max(sighting.score, KEEP_SCORE):
                    sighting, expected = other, carried
        is_enough = sighting.score >= KEEP_SCORE
        return sighting, is_enough and self._is_plausible(frame, sighting, expected)

    def _seek(
        self, frame: Frame, expected: Pose, search: Search, config: TrackerConfig
    ) -> tuple[Sighting, bool]:
        """Examines the better of two places: the best near `expected`, or in the next tile."""
        self._look_alikes.follow(frame)
        whole, avoid = self._appearance.whole, self._look_alikes.poses
        near = whole.find(frame, expected, avoid)
        far = whole.scan(frame, next(search.tiles), avoid)
        best = max(near, far, key=lambda c: c.peak * c.colour_match / search.needed(c.pose))
        if best is far:  # its cues depend on the window, so it is seen as the target usually is
            best = whole.find(frame, far.pose, avoid)
        sighting = self._appearance.examine(frame, best, config)
        is_enough = sighting.score >= search.needed(sighting.pose)
        search.note(sighting.score)
        return sighting, is_enough and self._is_plausible(frame, sighting, self._pose)

    def _look(self, frame: Frame, around: Pose, config: TrackerConfig) -> Sighting:
        return self._appearance.examine(frame, self._appearance.whole.find(frame, around), config)

    def _is_plausible(self, frame: Frame, sighting: Sighting, expected: Pose) -> bool:
        if sighting.pose.share_in(frame.width, frame.height) < self._min_share:
            return False
        has_jumped = expected.sides_to(sighting.pose) > _JUMP_SIDES
        return not (has_jumped and self._look_alikes.exposes(frame, sighting.pose))

    def _accept(self, frame: Frame, sighting: Sighting, seconds: float) -> Estimate:
        if self._search is None:
            self._motion.observe(self._pose, sighting.pose, seconds)
        else:
            self._motion = MotionModel()
        self._frame, self._pose, self._unlearned = frame, sighting.pose, sighting
        self._unseen_seconds, self._search = 0.0, None
        return Estimate(TrackState.TRACKING, sighting.pose, sighting.score, sighting.matches)
