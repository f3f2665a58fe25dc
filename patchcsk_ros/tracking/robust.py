"""The default method, as the tracker drives it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from patchcsk_ros.tracking import fast_path
from patchcsk_ros.tracking.association import Owner, owner_of
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.camera_motion import CameraMotion
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.patch_grid import Matches
from patchcsk_ros.tracking.exact import sigmoid
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.learning import learn
from patchcsk_ros.tracking.loose_box import LooseBox
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.overlay import Overlay
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.proposals import Proposer
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import SILENT_SCORE, Reason, TrackResult, TrackState
from patchcsk_ros.tracking.scoring import Classifier
from patchcsk_ros.tracking.step import step
from patchcsk_ros.tracking.target import Target

_NO_LEVEL = -10.0


class RobustMethod:
    _camera: CameraMotion
    _target: Target
    _loose_box: LooseBox
    _overlay: Overlay
    _time: float
    _parameters: Parameters
    _learning: Callable[[], None] | None
    _shown: tuple[Region, Box]  # the last that was reported
    _scored_at: float
    _shown_at: float
    _still_for: float
    _fast_frames: int
    _reason: Reason  # of the last full step
    _lowest: float  # log odds since the last given box, which heal slowly

    def __init__(
        self,
        frame: Frame,
        region: Region,
        config: TrackerConfig,
        parameters: Parameters,
        classifier: Classifier,
    ) -> None:
        self._parameters, self._classifier = parameters, classifier
        self._camera, self._time = CameraMotion(frame, region), 0.0
        now, self._overlay = self._now(frame, config), Overlay(frame, region, parameters)
        self._target = Target(now, region)
        self._loose_box = LooseBox(frame, region, self._target.lead.appearance.first_colours)
        self._begin()
        if not self._target.memory.trusted.thumbnail.unit.any():
            self._lowest = _NO_LEVEL  # there is nothing in the box to follow

    def measure(
        self, frame: Frame, seconds: float, config: TrackerConfig, may_search: bool
    ) -> TrackResult:
        self._time, self._learning = self._time + seconds, None
        target = self._target
        camera = self._camera.update(frame, target.lead.region)
        fit = target.lead.evidence.sighting.comparison.fit if target.lead.evidence else 0.0
        frame = self._overlay.removed(frame, target.lead.region, fit, self._time)
        now = self._now(self._camera.without_flicker(frame, camera), config)
        if self._overlay.first_marks is not None:
            target.lead.appearance.first.fill_in(self._overlay.first_marks)
        self._note_stillness(seconds)
        target.predict(now, seconds, camera)
        if camera.is_recoloured and target.is_reported and target.occlusion < 0:
            target.put(now, now.kept_in(target.lead.expected))  # no model knows it any more
        elif target.is_reported:
            core = self._loose_box.target_in(now, target.lead.region)
            target = self._target = Target(now, core) if core else target
        elapsed, p = now.time - self._scored_at, self._parameters
        is_long_lost = not target.is_reported and now.time - self._shown_at > p.patient_seconds
        if is_long_lost and elapsed < p.lost_seconds:
            return self._silence(now, self._reason)
        parts = None if camera.is_lost else fast_path.followed(now, target, elapsed)
        if parts:
            self._fast_frames += 1
            return self._tracking(now, parts.matches, seconds)

        proposer, frames = Proposer(now, target, self._classifier), self._fast_frames + 1
        was_reported = target.is_reported
        reason = self._reason = step(now, target, proposer, elapsed, may_search)
        self._scored_at, self._fast_frames = now.time, 0
        if target.lead in target.tracks:
            self._learning = partial(learn, now, target, elapsed, frames)
        else:
            target.memory.doubt()
        if reason is not Reason.NONE:
            return self._silence(now, reason)
        healed = self._lowest + p.healing * elapsed
        healed = healed if was_reported else target.lead.log_odds / 2
        self._lowest = max(min(healed, target.lead.log_odds), 0)
        assert target.lead.evidence
        return self._tracking(now, target.lead.evidence.sighting.parts.matches, seconds)

    def learn(self) -> None:
        learning, self._learning = self._learning, None
        if learning:
            learning()

    def forget(self) -> None:
        self._learning = None

    def disown(self) -> None:
        self._learning, self._target.is_reported, self._target.tracks = None, False, []

    def describe(self, config: TrackerConfig) -> TrackResult:
        matches = self._target.lead.appearance.last.matches
        return self._result(TrackState.TRACKING, self._score(self._lowest), config, matches)

    def regrid(self, config: TrackerConfig) -> None:
        """Each appearance builds its own new patches when it is next used."""

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        region = self._region_of(box, self._shown[0])
        self._camera.update(frame, region)
        self._target.put(self._now(frame, config), region)
        self._loose_box.is_possible = False
        self._begin()

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float | None:
        now, target = self._now(frame, config), self._target
        region = self._region_of(box, target.memory.trusted.region)
        found = Proposer(now, target, self._classifier).pointed_out(region)
        if not found:
            return self._score(_NO_LEVEL)
        track, (sighting, score) = found
        is_a_twin = (
            target.distractors.twins
            and owner_of(now, target, track, sighting)[0] is not Owner.TARGET
        )
        return None if is_a_twin else self._score(score.log_odds)

    def _note_stillness(self, seconds: float) -> None:
        """The target may move while the camera is frozen, so that time widens the gate."""
        target, is_still = self._target, self._camera.is_still
        if not is_still:
            target.course.frozen_for += self._still_for
        # With no box, the course already counts this time as unseen.
        self._still_for = self._still_for + seconds if is_still and target.is_reported else 0.0

    def _now(self, frame: Frame, config: TrackerConfig) -> Moment:
        return Moment(frame, self._time, self._camera, config, self._parameters)

    def _begin(self) -> None:
        self._scored_at = self._shown_at = self._time
        self._reason, self._still_for = Reason.LOW_SCORE, 0.0
        self._fast_frames, self._learning, self._lowest = 0, None, self._parameters.given_level
        self._shown = self._target.lead.region, self._target.lead.box

    def _region_of(self, box: Box, like: Region) -> Region:
        return like.fitted_to(
            box.grown(1 / self._loose_box.margin), self._target.outline.squareness
        )

    def _score(self, log_odds: float) -> float:
        return sigmoid((log_odds - self._parameters.report_level) / self._parameters.score_width)

    def _tracking(self, now: Moment, matches: Matches, seconds: float) -> TrackResult:
        lead, outline = self._target.lead, self._target.outline
        outline.update(now.frame, lead.region, lead.appearance.localizer.colours)
        lead.extent.squareness = outline.squareness
        lead.extent.ease(seconds)
        self._shown, self._shown_at = (lead.region, lead.box), now.time
        # A box that has settled on something else soon looks as sure as the target did. What
        # still tells them apart is the moment of doubt in which it got there.
        level = (lead.log_odds + min(self._lowest, lead.log_odds)) / 2
        return self._result(TrackState.TRACKING, max(self._score(level), 0.5), now.config, matches)

    def _silence(self, now: Moment, reason: Reason) -> TrackResult:
        tracks = self._target.tracks
        is_lost = (
            now.time - self._shown_at > self._parameters.occluded_seconds
            or reason is Reason.OUT_OF_FRAME
            or any(track.is_ambiguous for track in tracks)
            or self._target.distractors.shared() is not None
        )
        score = min(self._score(tracks[0].log_odds if tracks else _NO_LEVEL), SILENT_SCORE)
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        return self._result(state, score, now.config, None, reason)

    def _result(
        self,
        state: TrackState,
        score: float,
        config: TrackerConfig,
        matches: Matches | None,
        reason: Reason = Reason.NONE,
    ) -> TrackResult:
        (region, box), squareness = self._shown, self._target.outline.squareness
        margin = self._loose_box.margin
        if margin != 1:
            region, box = region.scaled(margin, margin), box.grown(margin)
        if box != region.box(squareness):
            region = region.fitted_to(box, squareness)
        return TrackResult.of(state, region, score, config, matches, box=box, reason=reason)
