"""The default method: follow the target while the evidence holds, and search when it does not."""

from __future__ import annotations

from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.patch_grid import Matches
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import TrackResult, TrackState
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement, Parts
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.confidence import Belief
from patchcsk_ros.tracking.robust.distractors import Witness
from patchcsk_ros.tracking.robust.drift import without_drift
from patchcsk_ros.tracking.robust.judge import JUMP_SIDES, Judge
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.loose_box import LooseBoxWatch
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.motion import MotionModel
from patchcsk_ros.tracking.robust.outline import Outline
from patchcsk_ros.tracking.robust.parameters import Parameters
from patchcsk_ros.tracking.robust.redetection import Redetection
from patchcsk_ros.tracking.robust.scene_change import find_scene_change

OCCLUDED_SECONDS = 0.5
_SAME_SIDES = 0.3
_LEAVING_SHARE = 0.8
_SILENT_SCORE = 0.49


class RobustMethod:
    _camera: CameraMotion
    _memory: Memory
    _keyframe: Keyframe
    _belief: Belief
    _last: Witness  # of the last reported box
    _followed: Region | None  # None once the box has left the target
    _search: Redetection | None  # None while boxes are reported
    _unlearned: tuple[Frame, Measurement, float] | None
    _scene_tries: int

    def __init__(
        self, frame: Frame, region: Region, config: TrackerConfig, parameters: Parameters
    ) -> None:
        self._parameters, self._levels = parameters, parameters.confidence
        self._time = self._judged_at = 0.0
        self._working = Appearance(frame, region, config, parameters.appearance)
        self._motion = MotionModel()
        self._outline = Outline(frame, region)
        self._loose_box = LooseBoxWatch(frame, region, parameters.loose_box)
        self._margin = 1.0  # the reported size over the tracked one
        self._start_at(frame, region, config)

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> TrackResult:
        self._time += seconds
        self._camera.update(frame, self._followed or self._last.region)
        seen = self._bridge_scene_change(frame, config) if self._camera.has_changed else None
        if not seen and (parts := self._glance(frame, seconds, config)):
            return self._report(frame, parts, config)
        seen = seen or self._follow(frame, seconds, config)
        if not self._is_sure:
            seen = (
                self._bridge_scene_change(frame, config) or self._search_on(frame, config) or seen
            )

        elapsed, self._judged_at = self._time - self._judged_at, self._time
        if not (seen and self._is_sure):
            self._unlearned = (frame, seen, elapsed) if seen else None
            return self._silence(frame, config)
        slack = self._parameters.slack
        seen = without_drift(
            frame, seen, self._time, elapsed, self._keyframe, self._working, config, slack
        )
        if self._keyframe.exact_at < self._time:  # else nothing in the box has moved
            seen = self._tightened(frame, seen, config)
        self._unlearned = None if self._keyframe.is_covered else (frame, seen, elapsed)
        return self._report(frame, seen.parts, config)

    def learn(self) -> None:
        if self._unlearned:
            self._working.learn(*self._unlearned)
            self._unlearned = None
            if not self._search:
                self._memory.confirm(self._working, self._last, self._velocity)

    def describe(self, config: TrackerConfig) -> TrackResult:
        frame, region = self._last.frame, self._last.region
        seen = self._working.measure(frame, self._working.localizer.find(frame, region), config)
        return self._result(TrackState.TRACKING, self._belief.score, config, seen.parts.matches)

    def regrid(self, config: TrackerConfig) -> None:
        if self._search:
            self._working, self._followed = self._memory.trusted.appearance.copy(), None
        self._working.regrid(self._last.frame, self._last.region, config)
        self._memory = Memory(self._working, self._last, self._parameters.memory)
        self._search = None

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._insist(frame, self._region_of(box), config)

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float:
        region, appearance = self._region_of(box), self._memory.trusted.appearance
        candidate = appearance.localizer.find(frame, region)
        seen, log_odds = self._judge(frame, config).found(appearance, candidate, 0.0)
        is_there = region.sides_to(seen.region) < JUMP_SIDES
        return Belief(log_odds, self._levels).score if is_there else 0.0

    @property
    def _is_sure(self) -> bool:
        needed = self._levels.resume if self._search else self._levels.report
        return bool(self._followed) and self._belief.log_odds >= needed

    def _glance(self, frame: Frame, seconds: float, config: TrackerConfig) -> Parts | None:
        last, camera = self._followed, self._camera.step
        if not last or self._keyframe.is_covered or self._belief.log_odds < self._levels.calm:
            return None
        expected, _ = self._motion.predict(last, seconds, camera)
        if parts := self._working.glance(frame, expected, config):
            self._motion.observe(last, parts.region, seconds, camera)
        return parts

    def _follow(self, frame: Frame, seconds: float, config: TrackerConfig) -> Measurement | None:
        """The box that continues the track. It is followed in doubt too, but not reported."""
        if not (last := self._followed):
            return None
        judge, (likely, other) = (
            self._judge(frame, config),
            self._motion.predict(last, seconds, self._camera.step),
        )
        verdict = judge.followed(self._working, likely, self._last)
        if verdict.log_odds < self._levels.resume and likely.sides_to(other) > JUMP_SIDES:
            second = judge.followed(self._working, other, self._last)
            verdict = max(verdict, second, key=lambda each: each.log_odds)
        # No more than the target had, since a cover may be moving too.
        speed = min(abs(self._motion.velocity), abs(self._memory.trusted.velocity or 0)) / last.side
        self._belief.update(verdict.log_odds, speed, self._time - self._judged_at)
        if verdict.log_odds < self._levels.follow:
            self._followed = None
            return None
        self._followed = verdict.seen.region
        self._motion.observe(last, self._followed, seconds, self._camera.step)
        return verdict.seen

    def _search_on(self, frame: Frame, config: TrackerConfig) -> Measurement | None:
        """Searches by what is trusted. Where that finds the target elsewhere, it takes over."""
        parameters, last, camera = self._parameters, self._last, self._camera
        self._memory.doubt()
        self._search = self._search or Redetection(
            self._memory, last, self._velocity, parameters.redetection, parameters.distractors
        )
        judge = self._judge(frame, config).found
        if not (found := self._search.step(frame, self._time, camera, bool(self._followed), judge)):
            return None
        seen, log_odds = found.verdict
        self._belief = Belief(max(log_odds, self._levels.resume), self._levels)
        if self._followed and self._followed.sides_to(seen.region) < _SAME_SIDES:
            return None
        # All that was learned since that checkpoint is taken back.
        self._working, self._followed = found.appearance.copy(), seen.region
        self._memory.fall_back_on(found.appearance)
        unseen, carried = self._time - last.time, camera.total - last.camera
        self._motion.resume(last.region, seen.region, unseen, carried)
        return seen

    def _bridge_scene_change(self, frame: Frame, config: TrackerConfig) -> Measurement | None:
        parameters, last = self._parameters.scene_change, self._last
        due = sum(self._time - last.time >= seconds for seconds in parameters.tries)
        if due <= self._scene_tries or not last.is_intact:
            return None
        self._scene_tries = due
        if not (change := find_scene_change(last, frame, parameters)):
            return None
        if change.is_recoloured:
            self._insist(frame, change.region, config)
        else:
            self._camera.total = last.camera + change.region.centre - last.region.centre
        seen, log_odds = self._judge(frame, config).followed(
            self._working, change.region, self._last
        )
        if log_odds < self._levels.resume:
            return None
        self._loose_box.is_needed = False
        self._followed, self._belief = seen.region, Belief(log_odds, self._levels)
        return seen

    def _tightened(self, frame: Frame, seen: Measurement, config: TrackerConfig) -> Measurement:
        """Starts again on the middle of a first box that has proved loose, and keeps its size."""
        if not (core := self._loose_box.target_in(frame, seen.region, self._camera.total)):
            return seen
        self._margin = 1 / self._parameters.loose_box.kept
        self._working = Appearance(frame, core, config, self._parameters.appearance)
        return self._start_at(frame, core, config)

    def _insist(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        if self._search:  # what was learned in doubt may be something else
            self._working = self._memory.trusted.appearance.copy()
        self._loose_box.is_needed = False
        self._working.insist(frame, region, config)
        older = self._memory
        self._start_at(frame, region, config)
        self._memory.inherit(older)

    def _start_at(self, frame: Frame, region: Region, config: TrackerConfig) -> Measurement:
        parameters = self._parameters
        self._camera = CameraMotion(frame, region, parameters.camera)
        self._note_reported(frame, region)
        self._memory = Memory(self._working, self._last, parameters.memory)
        self._keyframe, self._unlearned = Keyframe(frame, region, parameters.keyframe), None
        self._first_share = max(region.share_in(frame.width, frame.height), 1e-6)
        seen, log_odds = self._judge(frame, config).followed(self._working, region, self._last)
        self._belief = Belief(log_odds, self._levels)
        return seen

    def _judge(self, frame: Frame, config: TrackerConfig) -> Judge:
        known = self._camera, self._memory, self._keyframe, self._first_share
        return Judge(frame, self._time, *known, config, self._parameters)

    def _region_of(self, box: Box) -> Region:
        return self._last.region.fitted_to(box.grown(1 / self._margin), self._outline.squareness)

    def _note_reported(self, frame: Frame, region: Region) -> None:
        self._followed, self._last = region, Witness(frame, region, self._time, self._camera.total)
        self._search, self._scene_tries, self._velocity = None, 0, self._motion.velocity

    def _report(self, frame: Frame, parts: Parts, config: TrackerConfig) -> TrackResult:
        self._note_reported(frame, parts.region)
        self._outline.update(frame, parts.region, self._working.localizer.colours)
        return self._result(TrackState.TRACKING, self._belief.score, config, parts.matches)

    def _silence(self, frame: Frame, config: TrackerConfig) -> TrackResult:
        is_leaving = self._last.region.share_in(frame.width, frame.height) < _LEAVING_SHARE
        is_lost = is_leaving or self._time - self._last.time > OCCLUDED_SECONDS
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        return self._result(state, min(self._belief.score, _SILENT_SCORE), config)

    def _result(
        self, state: TrackState, score: float, config: TrackerConfig, matches: Matches | None = None
    ) -> TrackResult:
        region = self._last.region.scaled(self._margin, self._margin)
        return TrackResult.of(state, region, score, config, matches, self._outline.squareness)
