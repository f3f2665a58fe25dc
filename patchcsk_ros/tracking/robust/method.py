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
from patchcsk_ros.tracking.robust.confidence import Belief, Verdict
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.drift import without_drift
from patchcsk_ros.tracking.robust.glance import glance
from patchcsk_ros.tracking.robust.judge import JUMP_SIDES, Judge
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.loose_box import LooseBoxWatch
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.motion import MotionModel
from patchcsk_ros.tracking.robust.outline import Outline
from patchcsk_ros.tracking.robust.parameters import Parameters
from patchcsk_ros.tracking.robust.redetection import Redetection
from patchcsk_ros.tracking.robust.scar import Scar
from patchcsk_ros.tracking.robust.scene_change import find_scene_change

OCCLUDED_SECONDS = 0.5
_SAME_IOU = 0.55
_SUDDEN_DROP = 0.6
_STEP_SHARE = 0.4  # of its width or height; more is a jump
_VOUCHED_SIDES = 1.5  # a box that is pointed out counts as no farther off
_LEAVING_SHARE = 0.8
_SILENT_SCORE = 0.49


class RobustMethod:
    _camera: CameraMotion
    _memory: Memory
    _keyframe: Keyframe
    _belief: Belief
    _scar: Scar
    _last: Witness  # of the last box that was judged and reported
    _shown: Region  # the last box that was reported
    _followed: Region | None  # None once the box has left the target
    _search: Redetection | None  # None while there is no doubt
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
        if parts := self._glance(frame, seconds, config):
            return self._report(frame, parts, config)

        self._camera.update(frame, self._followed or self._shown)
        seen = self._bridge_scene_change(frame, config) if self._camera.has_changed else None
        seen = seen or self._follow(frame, seconds, config)
        if not self._is_sure:
            found = self._bridge_scene_change(frame, config) or self._search_on(frame, config)
            seen = found or seen

        elapsed, self._judged_at = self._time - self._judged_at, self._time
        if not (seen and self._is_sure):
            self._unlearned = (frame, seen, elapsed) if seen else None
            return self._silence(frame, config)
        seen = self._without_drift(frame, seen, elapsed, config)
        if self._keyframe.exact_at < self._time:  # else nothing in the box has moved
            seen = self._tightened(frame, seen, config)
        self._unlearned = None if self._keyframe.is_covered else (frame, seen, elapsed)
        self._note_sighting(frame, seen.region)
        return self._report(frame, seen.parts, config)

    def learn(self) -> None:
        if self._unlearned:
            self._working.learn(*self._unlearned)
            self._unlearned = None
            if not self._search:
                velocity, log_odds = self._velocities.over_background, self._belief.log_odds
                self._memory.confirm(self._working, self._last, velocity, log_odds)

    def describe(self, config: TrackerConfig) -> TrackResult:
        parts = self._working.match(self._last.frame, self._last.region, 1.0, config)
        return self._result(TrackState.TRACKING, self._belief.score, config, parts.matches)

    def regrid(self, config: TrackerConfig) -> None:
        self._memory.regrid(config)
        if self._search:  # it goes on by the checkpoints alone
            self._search.recall(self._memory)
            self._working, self._followed = self._memory.trusted.appearance.copy(), None
        else:
            self._working.regrid(self._last.frame, self._last.region, config)

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._insist(frame, self._region_of(box), config)

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float:
        region, appearance = self._region_of(box), self._memory.trusted.appearance
        candidate = appearance.localizer.find(frame, region)
        distance = min(self._shown.sides_to(region), _VOUCHED_SIDES)
        seen, log_odds = self._judge(frame, config).found(appearance, candidate, distance)
        is_there = region.sides_to(seen.region) < JUMP_SIDES
        return Belief(log_odds, self._levels).score if is_there else 0.0

    @property
    def _is_sure(self) -> bool:
        needed = self._levels.resume if self._search else self._levels.report
        return bool(self._followed) and self._belief.log_odds >= needed

    def _glance(self, frame: Frame, seconds: float, config: TrackerConfig) -> Parts | None:
        if not (last := self._followed) or self._search or self._keyframe.is_covered:
            return None
        expected, parameters = self._motion.in_picture(last, seconds), self._parameters.glance
        log_odds, peak = self._belief.log_odds, self._scar.level
        if parts := glance(frame, expected, self._working, log_odds, peak, config, parameters):
            self._motion.glimpse(last, parts.region, seconds)
        return parts

    def _follow(self, frame: Frame, seconds: float, config: TrackerConfig) -> Measurement | None:
        """The box that continues the track. It is followed in doubt too, but not reported."""
        if not (last := self._followed):
            return None
        likely, other = self._motion.predict(last, seconds, self._camera.step)
        verdict = self._continued(frame, likely, config)
        if verdict.log_odds < self._levels.resume and likely.sides_to(other) > JUMP_SIDES:
            second = self._continued(frame, other, config)
            verdict = max(verdict, second, key=lambda each: each.log_odds)
        region, scar = (
            verdict.seen.region,
            self._scar.after(verdict.seen.candidate.peak, self._time),
        )
        has_jumped = not any(is_same_place(place, region, _STEP_SHARE) for place in (last, likely))
        is_sudden, self._scar = has_jumped or scar.depth > self._scar.depth + _SUDDEN_DROP, scar
        self._belief.update(verdict.log_odds, self._time - self._judged_at, is_sudden)
        if self._belief.is_hopeless:
            self._followed = None
            return None
        self._followed = region
        self._motion.observe(last, region, seconds, self._camera.step)
        return verdict.seen

    def _search_on(self, frame: Frame, config: TrackerConfig) -> Measurement | None:
        """Searches by what is trusted. Where that finds the target elsewhere, it takes over."""
        parameters, last, camera = self._parameters, self._last, self._camera
        self._memory.doubt(self._time)
        self._search = self._search or Redetection(
            self._memory, last, self._velocities, parameters.redetection, parameters.distractors
        )
        judge = self._judge(frame, config).found
        if not (found := self._search.step(frame, self._time, camera, judge)):
            return None
        seen, log_odds = found.verdict
        self._belief = Belief(max(log_odds + self._levels.found, self._levels.report), self._levels)
        self._scar = Scar(self._time, seen.candidate.peak)
        if self._followed and self._followed.box().iou(seen.region.box()) > _SAME_IOU:
            return None
        # All that was learned since that checkpoint is taken back.
        self._working, self._followed = found.appearance.copy(), seen.region
        self._memory.fall_back_on(found.appearance, self._time)
        self._search.stay_open(log_odds, self._time)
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
            self._scar = Scar(self._time)
        seen, log_odds = self._continued(frame, change.region, config)
        if log_odds < self._levels.resume and not change.is_recoloured:
            return None
        self._loose_box.is_needed = False
        self._followed, self._belief = seen.region, Belief(log_odds, self._levels)
        return seen

    def _without_drift(
        self, frame: Frame, seen: Measurement, seconds: float, config: TrackerConfig
    ) -> Measurement:
        looks = self._keyframe, self._working, self._memory.known
        slack = self._parameters.slack
        return without_drift(frame, seen, self._time, seconds, *looks, config, slack)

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
        self._search, self._scar, self._unlearned = None, Scar(self._time), None
        self._note_sighting(frame, region)
        self._followed = self._shown = region
        self._memory = Memory(self._working, self._last, parameters.memory)
        self._keyframe = Keyframe(frame, region, parameters.keyframe)
        self._first_share = max(region.share_in(frame.width, frame.height), 1e-6)
        seen, log_odds = self._continued(frame, region, config)
        self._belief = Belief(log_odds, self._levels)
        return seen

    def _continued(self, frame: Frame, expected: Region, config: TrackerConfig) -> Verdict:
        judge, speed = self._judge(frame, config), abs(self._motion.velocity)
        return judge.followed(self._working, expected, self._last, speed, self._scar)

    def _judge(self, frame: Frame, config: TrackerConfig) -> Judge:
        known = self._camera, self._memory, self._keyframe, self._first_share
        return Judge(frame, self._time, *known, config, self._parameters)

    def _region_of(self, box: Box) -> Region:
        return self._shown.fitted_to(box.grown(1 / self._margin), self._outline.squareness)

    def _note_sighting(self, frame: Frame, region: Region) -> None:
        self._last = Witness(frame, region, self._time, self._camera.total)
        self._scene_tries, self._velocities = 0, self._motion.velocities
        if self._search and self._time > self._search.open_until:
            self._search = None

    def _report(self, frame: Frame, parts: Parts, config: TrackerConfig) -> TrackResult:
        self._followed = self._shown = parts.region
        self._outline.update(frame, parts.region, self._working.localizer.colours)
        return self._result(TrackState.TRACKING, self._belief.score, config, parts.matches)

    def _silence(self, frame: Frame, config: TrackerConfig) -> TrackResult:
        is_leaving = self._shown.share_in(frame.width, frame.height) < _LEAVING_SHARE
        is_lost = is_leaving or self._time - self._last.time > OCCLUDED_SECONDS
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        return self._result(state, min(self._belief.score, _SILENT_SCORE), config)

    def _result(
        self, state: TrackState, score: float, config: TrackerConfig, matches: Matches | None = None
    ) -> TrackResult:
        region = self._shown.scaled(self._margin, self._margin)
        return TrackResult.of(state, region, score, config, matches, self._outline.squareness)
