"""The default method: follow the target while the evidence holds, and search when it does not."""

from __future__ import annotations

from functools import partial

from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.patch_grid import Matches
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import TrackResult, TrackState
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement, Parts
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.confidence import Belief, Custody, Verdict
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.drift import DriftGuard
from patchcsk_ros.tracking.robust.glance import Standing, glance
from patchcsk_ros.tracking.robust.identity import Identity
from patchcsk_ros.tracking.robust.judge import JUMP_SIDES, Judge, Past
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.loose_box import LooseBoxWatch
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.motion import MotionModel
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.outline import Outline
from patchcsk_ros.tracking.robust.parameters import Parameters
from patchcsk_ros.tracking.robust.redetection import Redetection
from patchcsk_ros.tracking.robust.scar import Scar
from patchcsk_ros.tracking.robust.scene_change import find_scene_change
from patchcsk_ros.tracking.robust.twins import Step, Twin
from patchcsk_ros.tracking.robust.whereabouts import Whereabouts

OCCLUDED_SECONDS = 0.5
_SAME_IOU = 0.55
_SUDDEN_DROP = 0.6
_STEP_SHARE = 0.4  # of its width or height; more is a jump
_GAP_SECONDS = 0.25
_VOUCHED_SIDES = 1.5  # a box that is pointed out counts as no farther off
_LEAVING_SHARE = 0.8
SILENT_SCORE = 0.49


class RobustMethod:
    _camera: CameraMotion
    _memory: Memory
    _keyframe: Keyframe
    _judge: Judge
    _drift: DriftGuard
    _belief: Belief
    _custody: Custody
    _scar: Scar
    _last: Witness  # of the last box that was judged and reported
    _shown: Region  # the last box that was reported
    _followed: Region | None  # None once the box has left the target
    _search: Redetection | None  # None while there is no doubt
    _unlearned: tuple[Frame, Measurement, float] | None
    _is_unchecked = False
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
        self._twin = Twin(frame, region, parameters.twin)
        self._identity = Identity(region, parameters.identity)
        self._margin = 1.0  # the reported size over the tracked one
        self._start_at(Now(frame, 0.0, config), region)

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> TrackResult:
        self._time += seconds
        now = Now(frame, self._time, config)
        if self._identity.is_lost:
            return self._result(TrackState.LOST, 0.0, config)
        if seconds > _GAP_SECONDS:
            self._keyframe.pass_over(seconds - _GAP_SECONDS)
        self._twin.follow(now, seconds, self._shown, is_missing=bool(self._search))
        if parts := self._glance(now, seconds):
            return self._report(now, parts)

        self._camera.update(frame, self._followed or self._shown)
        seen = self._bridge_scene_change(now) if self._camera.has_changed else None
        seen = seen or self._follow(now, seconds)
        if not self._is_sure:
            self._custody.note(0, 0)
            seen = self._bridge_scene_change(now) or self._search_on(now) or seen

        elapsed, self._judged_at = now.time - self._judged_at, now.time
        if not (seen and self._is_sure):
            self._unlearned = (frame, seen, elapsed) if seen else None
            return self._silence(now)
        self._custody.note(self._belief.log_odds, elapsed)
        seen = self._drift.steadied(now, seen, elapsed, self._working.localizer)
        if self._keyframe.exact_at < now.time:  # else nothing in the box has moved
            seen = self._tightened(now, seen)
        self._unlearned = None if self._keyframe.is_covered else (frame, seen, elapsed)
        self._note_sighting(now, seen.region)
        self._is_unchecked = True
        return self._report(now, seen.parts)

    def learn(self) -> None:
        if self._is_unchecked:
            self._is_unchecked = False
            self._identity.check(self._last, self._twin)
        if self._unlearned:
            self._working.learn(*self._unlearned)
            self._unlearned = None
            if not self._search:
                velocity, log_odds = self._velocities.over_background, self._belief.log_odds
                self._memory.confirm(self._working, self._last, velocity, log_odds)
            if self._keyframe.was_exact(self._time) and self._keyframe.exact_at == self._last.time:
                self._twin.look_around(self._last)
                self._identity.vouch(self._last, self._velocities)

    def forget(self) -> None:
        self._unlearned = None

    def disown(self) -> None:
        self._unlearned = self._followed = None

    def describe(self, config: TrackerConfig) -> TrackResult:
        parts = self._working.match(self._last.frame, self._last.region, 1.0, config)
        return self._result(TrackState.TRACKING, self._score, config, parts.matches)

    def regrid(self, config: TrackerConfig) -> None:
        self._memory.regrid(config)
        if self._search:  # it goes on by the checkpoints alone
            self._working = self._memory.trusted.appearance.copy()
            self._followed = self._search.suspect = None
        else:
            self._working.regrid(self._last.frame, self._last.region, config)

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        if self._twin.may_be_at(region := self._region_of(box), self._time):
            self._twin.forget()
        if self._identity.is_lost:  # whoever gives this box says which of the two it is
            self._identity = Identity(region, self._parameters.identity)
        self._insist(Now(frame, self._time, config), region)

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float:
        region, looks = self._region_of(box), self._memory.trusted.appearance
        now, distance = Now(frame, self._time, config), self._shown.sides_to(region)
        candidate = looks.localizer.find(frame, region)
        seen, log_odds = self._judge.found(now, looks, candidate, min(distance, _VOUCHED_SIDES))
        is_there = region.sides_to(seen.region) < JUMP_SIDES
        return Belief(log_odds, self._levels).score if is_there else 0.0

    def rules_out(self, frame: Frame, box: Box, config: TrackerConfig) -> bool:
        if self._identity.is_lost or self._twin.is_about(self._time):
            return True
        if self._search and self._search.is_out_of_reach(self._region_of(box)):
            return True
        if not self._keyframe.is_awaited(self._time):
            return False
        if self._is_sure:
            return True
        looks = self._memory.trusted.appearance
        shapes = self._region_of(box), self._keyframe.shape.at(complex(*box.centre))
        found = (looks.measure(frame, looks.localizer.find(frame, s), config) for s in shapes)
        return all(self._keyframe.refutes(frame, seen.region) for seen in found)

    @property
    def _is_sure(self) -> bool:
        needed = self._levels.resume if self._search else self._levels.report
        return bool(self._followed) and self._belief.log_odds >= needed

    @property
    def _score(self) -> float:
        return self._custody.score(self._belief)

    def _glance(self, now: Now, seconds: float) -> Parts | None:
        is_beset = self._search or self._keyframe.is_covered or self._twin.is_beside(self._shown)
        if not (last := self._followed) or is_beset or self._identity.is_watched:
            return None
        expected, parameters = self._motion.in_picture(last, seconds), self._parameters.glance
        was_exact = self._keyframe.was_exact(now.time)
        standing = Standing(self._belief.log_odds, self._scar.level, was_exact)
        if parts := glance(now, expected, self._working, standing, parameters):
            self._motion.glimpse(last, parts.region, seconds)
        return parts

    def _follow(self, now: Now, seconds: float) -> Measurement | None:
        """The box that continues the track. It is followed in doubt too, but not reported."""
        if not (last := self._followed):
            return None
        likely, other = self._motion.predict(last, seconds, self._camera.step)
        verdict = self._continued(now, likely)
        if verdict.log_odds < self._levels.resume and likely.sides_to(other) > JUMP_SIDES:
            verdict = max(verdict, self._continued(now, other), key=lambda each: each.log_odds)
        region = verdict.seen.region
        whole = self._memory.trusted.witness
        if self._twin.has_taken_the_box(
            now, Step(self._shown, likely, region), whole, self._keyframe
        ):
            self._followed = None
            return None
        scar = self._scar.after(verdict.seen.candidate.peak, now.time)
        has_jumped = not any(is_same_place(place, region, _STEP_SHARE) for place in (last, likely))
        is_sudden, self._scar = has_jumped or scar.depth > self._scar.depth + _SUDDEN_DROP, scar
        self._belief.update(verdict.log_odds, now.time - self._judged_at, is_sudden)
        is_overdue = now.time - self._last.time > self._levels.silent_seconds
        if self._belief.is_hopeless or (is_overdue and not self._is_sure):
            self._followed = None
            return None
        self._followed = region
        self._motion.observe(last, region, seconds, self._camera.step)
        return verdict.seen

    def _search_on(self, now: Now) -> Measurement | None:
        """Searches by what is trusted. Where that finds the target elsewhere, it takes over."""
        parameters, memory, last = self._parameters, self._memory, self._last
        memory.doubt(now.time)
        if not self._search:
            shape = memory.trusted.witness.region
            is_covered = self._keyframe.is_covered or self._keyframe.was_half_hidden(last)
            where = Whereabouts(shape, last, self._velocities, is_covered, parameters.whereabouts)
            self._search = Redetection(
                memory, where, self._twin, parameters.redetection, parameters.distractors
            )
            self._keyframe.note_loss(last.time)
        if not (found := self._search.step(now, self._camera, partial(self._judge.found, now))):
            return None
        seen, log_odds = found.verdict
        is_awaited = self._keyframe.is_awaited(now.time)
        if is_awaited and self._twin.has_better_claim(now.frame, seen.region, self._shown):
            return None
        if is_awaited and self._search.turn_down_if_new(seen):
            return None
        overlap = self._followed.box().iou(seen.region.box()) if self._followed else None
        if overlap == 0 and log_odds < self._belief.log_odds + self._levels.takeover:
            return None  # the followed box still has the better claim
        self._belief = Belief(max(log_odds + self._levels.found, self._levels.report), self._levels)
        self._scar = Scar(now.time, seen.candidate.peak)
        if overlap and overlap > _SAME_IOU:
            return None
        # All that was learned since that checkpoint is taken back.
        self._working, self._followed = found.appearance.copy(), seen.region
        self._keyframe.was_found = True
        memory.fall_back_on(found.appearance, now.time)
        self._search.stay_open(log_odds, now.time)
        unseen, carried = now.time - last.time, self._camera.total - last.camera
        self._motion.resume(last.region, seen.region, unseen, carried)
        return seen

    def _bridge_scene_change(self, now: Now) -> Measurement | None:
        parameters, last = self._parameters.scene_change, self._last
        due = sum(now.time - last.time >= seconds for seconds in parameters.tries)
        if due <= self._scene_tries or not last.is_intact:
            return None
        self._scene_tries = due
        if not (change := find_scene_change(last, now.frame, parameters)):
            return None
        may_be_another = self._keyframe.is_covered or self._twin.may_be_at(change.region, now.time)
        if may_be_another and not change.is_recoloured:
            return None
        if change.is_recoloured and self._keyframe.was_half_hidden(last):
            return None  # its edges would be those of the cover
        if change.is_recoloured:
            keyframe = None
            if change.gain and self._keyframe.is_fresh(now.time):  # it still knows a cover
                (keyframe := self._keyframe).relight(change.gain)
            self._insist(now, change.region, keyframe)
        else:
            self._camera.total = last.camera + change.region.centre - last.region.centre
            self._scar = Scar(now.time)
        seen, log_odds = self._continued(now, change.region)
        if log_odds < self._levels.resume and not change.is_recoloured:
            return None
        self._loose_box.is_needed = False
        self._followed, self._belief = seen.region, Belief(log_odds, self._levels)
        return seen

    def _tightened(self, now: Now, seen: Measurement) -> Measurement:
        """Starts again on the middle of a first box that has proved loose, and keeps its size."""
        if not (core := self._loose_box.target_in(now.frame, seen.region, self._camera.total)):
            return seen
        self._margin = 1 / self._parameters.loose_box.kept
        self._working = Appearance(now.frame, core, now.config, self._parameters.appearance)
        return self._start_at(now, core)

    def _insist(self, now: Now, region: Region, keyframe: Keyframe | None = None) -> None:
        if self._search:  # what was learned in doubt may be something else
            self._working = self._memory.trusted.appearance.copy()
        self._loose_box.is_needed = False
        self._working.insist(now.frame, region, now.config)
        older = self._memory
        self._start_at(now, region, keyframe)
        self._memory.inherit(older)

    def _start_at(self, now: Now, region: Region, keyframe: Keyframe | None = None) -> Measurement:
        parameters = self._parameters
        self._camera = CameraMotion(now.frame, region, parameters.camera)
        self._search, self._scar, self._unlearned = None, Scar(now.time), None
        self._note_sighting(now, region)
        self._followed = self._shown = region
        self._memory = Memory(self._working, self._last, parameters.memory)
        self._keyframe = keyframe or Keyframe(now.frame, region, parameters.keyframe)
        self._judge = Judge(self._last, self._camera, self._memory, self._keyframe, parameters)
        self._drift = DriftGuard(self._keyframe, self._memory, parameters.slack)
        seen, log_odds = self._continued(now, region)
        self._belief, self._custody = Belief(log_odds, self._levels), Custody(self._levels)
        return seen

    def _continued(self, now: Now, expected: Region) -> Verdict:
        past = Past(abs(self._motion.velocity), self._scar)
        return self._judge.followed(now, self._working, expected, self._last, past)

    def _region_of(self, box: Box) -> Region:
        return self._shown.fitted_to(box.grown(1 / self._margin), self._outline.squareness)

    def _note_sighting(self, now: Now, region: Region) -> None:
        self._last = Witness(now.frame, region, now.time, self._camera.total)
        self._scene_tries, self._velocities = 0, self._motion.velocities
        if self._search and now.time > self._search.open_until:
            self._search = None

    def _report(self, now: Now, parts: Parts) -> TrackResult:
        self._followed = self._shown = parts.region
        self._identity.note_box(parts.region, now.time)
        self._outline.update(now.frame, parts.region, self._working.localizer.colours)
        return self._result(TrackState.TRACKING, self._score, now.config, parts.matches)

    def _silence(self, now: Now) -> TrackResult:
        is_leaving = self._shown.share_in(now.frame.width, now.frame.height) < _LEAVING_SHARE
        is_lost = is_leaving or now.time - self._last.time > OCCLUDED_SECONDS
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        return self._result(state, min(self._belief.score, SILENT_SCORE), now.config)

    def _result(
        self, state: TrackState, score: float, config: TrackerConfig, matches: Matches | None = None
    ) -> TrackResult:
        region = self._shown.scaled(self._margin, self._margin)
        return TrackResult.of(state, region, score, config, matches, self._outline.squareness)
