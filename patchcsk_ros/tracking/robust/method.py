"""The patches' side of the default method: follow while the evidence holds, and then search."""

from __future__ import annotations

from functools import partial

from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import Reason, TrackResult
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement, Parts
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.confidence import Belief, Custody, Verdict
from patchcsk_ros.tracking.robust.copies import Confirm
from patchcsk_ros.tracking.robust.distractors import Witness
from patchcsk_ros.tracking.robust.drift import DriftGuard
from patchcsk_ros.tracking.robust.glance import Standing, glance
from patchcsk_ros.tracking.robust.hypothesis import Hypothesis, Step
from patchcsk_ros.tracking.robust.impostors import Impostors
from patchcsk_ros.tracking.robust.judge import Judge
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.loose_box import LooseBoxWatch
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.parameters import Parameters
from patchcsk_ros.tracking.robust.redetection import Redetection
from patchcsk_ros.tracking.robust.report import Report
from patchcsk_ros.tracking.robust.scar import Scar
from patchcsk_ros.tracking.robust.scene_change import SceneWatch
from patchcsk_ros.tracking.robust.whereabouts import Loss, Whereabouts

_SAME_IOU = 0.55


class RobustMethod:
    # These begin anew with each box that is given.
    _camera: CameraMotion
    _memory: Memory
    _judge: Judge
    _drift: DriftGuard
    _custody: Custody
    _last: Witness  # of the last box that was judged and reported
    _shown: Witness  # likewise, or of a glance since, which does not measure the camera
    _search: Redetection | None  # None while there is no doubt
    _was_covered: bool  # when the search began
    _unlearned: tuple[Frame, Measurement, float] | None

    def __init__(
        self,
        frame: Frame,
        region: Region,
        config: TrackerConfig,
        parameters: Parameters,
        confirm: Confirm,
    ) -> None:
        self._parameters, self._levels = parameters, parameters.confidence
        self._time = self._judged_at = 0.0
        self._working = Appearance(frame, region, config, parameters.appearance)
        self._followed, self._report = Hypothesis(self._levels), Report(frame, region)
        self._keyframe = keyframe = Keyframe(frame, region, parameters.keyframe)
        self._impostors = Impostors(
            frame, region, keyframe, parameters.twin, parameters.identity, confirm
        )
        self._loose_box = LooseBoxWatch(frame, region, parameters.loose_box)
        self._scene = SceneWatch(parameters.scene_change)
        self._start_at(Now(frame, 0.0, config), region)

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> TrackResult:
        self._time += seconds
        now = Now(frame, self._time, config)
        if self._impostors.may_have_swapped:
            return self._report.lost(config)
        self._keyframe.note_interval(seconds)
        self._impostors.twin.follow(now, seconds, self._report.region, bool(self._search))
        if parts := self._glance(now, seconds):
            return self._reported(now, parts)

        self._camera.update(frame, self._followed.region or self._report.region)
        seen = self._bridge_scene_change(now) if self._camera.has_changed else None
        seen = seen or self._follow(now, seconds)
        if not self._is_sure:
            self._custody.note(0, 0)
            seen = self._bridge_scene_change(now) or self._search_on(now) or seen

        elapsed, self._judged_at = now.time - self._judged_at, now.time
        if not (seen and self._is_sure):
            self._unlearned = (frame, seen, elapsed) if seen else None
            unseen = now.time - self._last.time
            return self._report.silence(now, self._belief.score, unseen, self._reason)
        self._custody.note(self._belief.log_odds, elapsed)
        seen = self._drift.steadied(now, seen, elapsed, self._working.localizer)
        if self._keyframe.exact_at < now.time:  # else nothing in the box has moved
            seen = self._tightened(now, seen)
        self._unlearned = None if self._keyframe.is_covered else (frame, seen, elapsed)
        self._note_sighting(now, seen.region)
        result = self._reported(now, seen.parts)
        self._impostors.check(self._last)
        return self._report.lost(config) if self._impostors.may_have_swapped else result

    def learn(self) -> None:
        if self._unlearned:
            self._working.learn(*self._unlearned)
            self._unlearned = None
            if not self._search:
                velocity, log_odds = self._velocities.over_background, self._belief.log_odds
                self._memory.confirm(self._working, self._last, velocity, log_odds)
            self._impostors.learn(self._last, self._velocities, self._time)

    def forget(self) -> None:
        self._unlearned = None

    def disown(self) -> None:
        self._unlearned = self._followed.region = None

    def describe(self, config: TrackerConfig) -> TrackResult:
        parts = self._working.match(self._last.frame, self._last.region, 1.0, config)
        return self._report.tracking(self._custody.score(self._belief), config, parts.matches)

    def regrid(self, config: TrackerConfig) -> None:
        self._memory.regrid(config)
        if self._search:  # it goes on by the checkpoints alone
            self._working = self._memory.trusted.appearance.copy()
            self._followed.region = self._search.suspect = None
        else:
            self._working.regrid(self._last.frame, self._last.region, config)

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        region = self._report.region_of(box)
        self._impostors.note_given(region, self._time)
        self._keyframe.correct(frame, region)
        self._insist(Now(frame, self._time, config), region)

    def reseat(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        """As `correct`, for a box that is only an estimate: past doubts stay in the score."""
        self._report.margin = 1.0
        region, custody = self._report.region_of(box), self._custody
        self._keyframe.restart(frame, region)
        self._insist(Now(frame, self._time, config), region)
        self._custody = custody

    def is_refuted(self, frame: Frame, box: Box) -> bool:
        """Whether a target that was rigid until just now has another picture than this box."""
        keyframe = self._keyframe
        is_rigid = keyframe.is_awaited(self._time) and not keyframe.is_covered
        return is_rigid and keyframe.refutes(frame, self._report.region_of(box))

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float:
        region, now = self._report.region_of(box), Now(frame, self._time, config)
        return self._judge.pointed_out(now, region, self._report.region.sides_to(region))

    def rules_out(self, frame: Frame, box: Box, config: TrackerConfig) -> bool:
        region, looks = self._report.region_of(box), self._memory.trusted.appearance
        if self._search and self._search.is_out_of_reach(region):
            return True
        shapes = region, self._keyframe.shape.at(complex(*box.centre))
        found = (looks.measure(frame, looks.localizer.find(frame, s), config) for s in shapes)
        places = (seen.region for seen in found)
        return self._impostors.may_be_detected(frame, places, self._time, self._is_sure)

    @property
    def fit(self) -> float:
        """The box's correlation with the keyframe."""
        return self._keyframe.fit

    @property
    def is_as_given(self) -> bool:
        """Whether the box shows exactly what was in the last one that was given."""
        return self._keyframe.is_given and self._keyframe.exact_at == self._time

    @property
    def is_covered(self) -> bool:
        return self._keyframe.is_covered

    @property
    def suspects_a_distractor(self) -> bool:
        return self._impostors.may_have_swapped or self._impostors.twin.is_about(self._time)

    @property
    def squareness(self) -> float:
        return self._report.squareness

    @property
    def _belief(self) -> Belief:
        return self._followed.belief

    @property
    def _reason(self) -> Reason:
        if self.suspects_a_distractor:
            return Reason.AMBIGUOUS
        return Reason.OCCLUDED if self._search and self._was_covered else Reason.LOW_SCORE

    @property
    def _is_sure(self) -> bool:
        needed = self._levels.resume if self._search else self._levels.report
        return bool(self._followed.region) and self._belief.log_odds >= needed

    def _glance(self, now: Now, seconds: float) -> Parts | None:
        followed, last = self._followed, self._followed.region
        if not last or self._search or self._impostors.threaten(self._report.region):
            return None
        expected, parameters = followed.motion.in_picture(last, seconds), self._parameters.glance
        was_exact = self._keyframe.was_exact(now.time)
        standing = Standing(self._belief.log_odds, followed.scar.level, was_exact)
        if parts := glance(now, expected, self._working, standing, parameters):
            followed.motion.glimpse(last, parts.region, seconds)
            self._shown = Witness(now.frame, parts.region, now.time, self._camera.total)
        return parts

    def _follow(self, now: Now, seconds: float) -> Measurement | None:
        followed = self._followed
        step = followed.next_step(seconds, self._camera.step, partial(self._continued, now))
        if step and not self._is_on_another(now, step):
            followed.weigh(step, now.time, now.time - self._judged_at)
            is_overdue = now.time - self._last.time > self._levels.silent_seconds
            if not self._belief.is_hopeless and (self._is_sure or not is_overdue):
                followed.take(step)
                return step.verdict.seen
        followed.region = None
        return None

    def _is_on_another(self, now: Now, step: Step) -> bool:
        found, whole = step.verdict.seen.region, self._memory.trusted.witness
        return self._impostors.twin.has_taken_the_box(now, step.expected, found, whole) or bool(
            self._search and self._search.has_turned_down(found)
        )

    def _search_on(self, now: Now) -> Measurement | None:
        """Searches by what is trusted. Where that finds the target elsewhere, it takes over."""
        followed, last, levels = self._followed, self._last, self._levels
        self._memory.doubt(now.time)
        self._search = self._search or self._new_search(now)
        is_awaited, examine = self._keyframe.is_awaited(now.time), partial(self._judge.found, now)
        if not (found := self._search.step(now, self._camera, examine, is_awaited)):
            return None
        seen, log_odds = found.verdict
        overlap = followed.region.box().iou(seen.region.box()) if followed.region else None
        if overlap == 0 and log_odds < self._belief.log_odds + levels.takeover:
            return None  # the followed box still has the better claim
        followed.belief = Belief(max(log_odds + levels.found, levels.report), levels)
        followed.scar = Scar(now.time, seen.candidate.peak)
        if overlap and overlap > _SAME_IOU:
            return None
        # All that was learned since that checkpoint is taken back.
        self._working, followed.region = found.appearance.copy(), seen.region
        self._keyframe.was_found = True
        self._memory.fall_back_on(found.appearance, now.time)
        self._search.stay_open(log_odds, now.time)
        unseen, carried = now.time - last.time, self._camera.total - last.camera
        followed.motion.resume(last.region, seen.region, unseen, carried)
        return seen

    def _new_search(self, now: Now) -> Redetection:
        parameters, memory, last = self._parameters, self._memory, self._last
        self._keyframe.note_loss(last.time, now.time)
        self._was_covered = self._keyframe.is_covered or self._keyframe.was_half_hidden(last)
        shape, twin = memory.trusted.witness.region, self._impostors.twin
        loss = Loss(last, self._shown.time, self._velocities, self._was_covered)
        where = Whereabouts(shape, loss, parameters.whereabouts)
        return Redetection(memory, where, twin, parameters.redetection, parameters.distractors)

    def _bridge_scene_change(self, now: Now) -> Measurement | None:
        last, keyframe = self._last, self._keyframe
        change = self._scene.change_since(last, now)
        if not change or self._impostors.may_explain(change, last, now.time):
            return None
        if change.is_recoloured:
            if change.gain and keyframe.is_fresh(now.time):  # it still knows a cover
                keyframe.relight(change.gain)
            else:
                keyframe.restart(now.frame, change.region)
            self._insist(now, change.region)
        else:
            self._camera.total = last.camera + change.region.centre - last.region.centre
            self._followed.scar = Scar(now.time)
        seen, log_odds = self._continued(now, change.region)
        if log_odds < self._levels.resume and not change.is_recoloured:
            return None
        self._loose_box.is_needed = False
        self._followed.put(seen.region, log_odds)
        return seen

    def _tightened(self, now: Now, seen: Measurement) -> Measurement:
        """Starts again on the middle of a first box that has proved loose, and keeps its size."""
        if not (core := self._loose_box.target_in(now.frame, seen.region, self._camera.total)):
            return seen
        self._report.margin = 1 / self._parameters.loose_box.kept
        self._working = Appearance(now.frame, core, now.config, self._parameters.appearance)
        self._keyframe.restart(now.frame, core)
        return self._start_at(now, core)

    def _insist(self, now: Now, region: Region) -> None:
        if self._search:  # what was learned in doubt may be something else
            self._working = self._memory.trusted.appearance.copy()
        self._loose_box.is_needed = False
        self._working.insist(now.frame, region, now.config)
        older = self._memory
        self._start_at(now, region)
        self._memory.inherit(older)

    def _start_at(self, now: Now, region: Region) -> Measurement:
        parameters = self._parameters
        self._camera = CameraMotion(now.frame, region, parameters.camera)
        self._search = self._unlearned = None
        self._was_covered = False
        self._note_sighting(now, region)
        self._memory = Memory(self._working, self._last, parameters.memory)
        self._judge = Judge(self._last, self._camera, self._memory, self._keyframe, parameters)
        self._drift = DriftGuard(self._keyframe, self._memory, parameters.slack)
        self._report.region, self._followed.scar = region, Scar(now.time)
        seen, log_odds = self._continued(now, region)
        self._followed.put(region, log_odds)
        self._custody = Custody(self._levels)
        return seen

    def _continued(self, now: Now, expected: Region) -> Verdict:
        return self._judge.followed(now, self._working, expected, self._shown, self._followed.past)

    def _note_sighting(self, now: Now, region: Region) -> None:
        self._last = self._shown = Witness(now.frame, region, now.time, self._camera.total)
        self._velocities = self._followed.motion.velocities
        if self._search and now.time > self._search.open_until:
            self._search = None

    def _reported(self, now: Now, parts: Parts) -> TrackResult:
        self._followed.region = parts.region
        self._impostors.note_report(parts.region, now.time)
        self._report.show(now.frame, parts.region, self._working.localizer.colours)
        return self._report.tracking(self._custody.score(self._belief), now.config, parts.matches)
