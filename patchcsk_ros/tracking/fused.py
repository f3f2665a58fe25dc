"""The default method: the patches follow a texture, and the network keeps the box on the object."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import MIN_SIDE, Box, moved, offset_between
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.network.offset_filter import OffsetFilter
from patchcsk_ros.tracking.network.templates import Templates
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import Reason, TrackResult, TrackState
from patchcsk_ros.tracking.robust.method import RobustMethod
from patchcsk_ros.tracking.robust.parameters import Parameters

_CARRIED_SCORE = 0.55
_LEAST_SHARE_IN_FRAME = 0.4
_SAME_IOU = 0.3
_VELOCITY_SHARE = 0.4
_ROUNDING_SECONDS = 1e-3
_USUAL_RHO = 0.5


class FusedMethod:
    # These begin anew with each box that is given.
    _offset: OffsetFilter
    _given_shape: float
    _has_turned: bool
    _usual_log_odds: float
    _shown: Box  # the last that was reported
    _shown_at: float
    _velocity: complex
    _carried_since: float | None
    _lesson: Callable[[], None] | None  # what `learn` has to do

    def __init__(
        self, frame: Frame, region: Region, config: TrackerConfig, parameters: Parameters
    ) -> None:
        self._parameters, self._templates = parameters.network, Templates(frame, region.box())
        self._patches = RobustMethod(frame, region, config, parameters, self._templates.is_a_copy)
        self._time = self._asked_at = self._renewed_at = 0.0
        self._start_at(region)

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> TrackResult:
        self._time += seconds
        self._lesson = None
        own = self._patches.measure(frame, seconds, config)
        if own.state is TrackState.TRACKING:
            result = self._corrected(frame, own, seconds, config)
        else:
            result = self._carried(frame, own, config)
        if result.state is TrackState.TRACKING:
            self._note_box(result.box)
        return result

    def learn(self) -> None:
        self._patches.learn()
        lesson, self._lesson = self._lesson, None
        if lesson:
            lesson()

    def forget(self) -> None:
        self._lesson = None
        self._patches.forget()

    def disown(self) -> None:
        self._lesson, self._shown_at = None, -math.inf
        self._patches.disown()

    def describe(self, config: TrackerConfig) -> TrackResult:
        own = self._patches.describe(config)
        return self._around(own, moved(own.box, self._offset.shown))

    def regrid(self, config: TrackerConfig) -> None:
        self._patches.regrid(config)

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._patches.correct(frame, box, config)
        self._renew(frame, box)
        self._start_at(self._patches.describe(config).region)

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float:
        return self._patches.likeness(frame, moved(box, -self._offset.shown), config)

    def rules_out(self, frame: Frame, box: Box, config: TrackerConfig) -> bool:
        return self._patches.rules_out(frame, moved(box, -self._offset.shown), config)

    def _corrected(
        self, frame: Frame, own: TrackResult, seconds: float, config: TrackerConfig
    ) -> TrackResult:
        """The patches' box with the offset. The network is asked once the result is out."""
        p, offset, shape = self._parameters, self._offset, _shape_of(own.region)
        may_grow = bool(_rates(config)[2])
        if self._carried_since is not None and own.box.iou(self._shown) > _SAME_IOU:
            offset.rebase(offset_between(own.box, self._shown) * (0, 0, may_grow, may_grow))
        self._carried_since = None
        if not self._patches.is_covered:  # an occluder's edge bends the patches too
            self._has_turned = abs(shape - self._given_shape) > p.steady_shape
        if self._has_turned or not self._patches.is_covered:
            offset.note_shape(shape, may_grow)
        offset.predict(seconds, self._patches.fit)
        if self._patches.is_as_given and not self._has_turned:
            offset.clear()
        box = moved(own.box, offset.shown)
        is_due = self._time - self._asked_at > p.period - _ROUNDING_SECONDS
        if is_due and offset.deviation > p.least_deviation:
            self._lesson = partial(self._consult, frame, own.box, box, config)
        return self._around(own, box)

    def _consult(self, frame: Frame, own: Box, box: Box, config: TrackerConfig) -> None:
        p, self._asked_at = self._parameters, self._time
        offset, errors, log_odds, occlusion = self._templates.estimate(frame, box)
        if self._is_occluded(occlusion):
            return
        self._usual_log_odds += p.usual_share * (log_odds - self._usual_log_odds)
        if log_odds > p.use_log_odds:
            self._offset.update(offset_between(own, moved(box, offset)), errors, _rates(config))
        if (
            log_odds > p.sure_log_odds
            and own.iou(box) < p.reseat_iou
            and _can_be_tracked(box, frame)
        ):
            self._reseat(frame, box, config)
        if log_odds > p.renewal_log_odds and self._time - self._renewed_at >= p.renewal_seconds:
            self._renew(frame, box)

    def _carried(self, frame: Frame, silence: TrackResult, config: TrackerConfig) -> TrackResult:
        """Where the patches have only just lost the target, the network may still see it."""
        p, unseen = self._parameters, self._time - self._shown_at
        if unseen > p.gap_seconds or self._patches.suspects_a_distractor:
            return silence
        centre = complex(*self._shown.centre) + self._velocity * unseen
        box = Region.of(self._shown).at(centre).box()
        offset, _, log_odds, occlusion = self._templates.estimate(frame, box)
        box = moved(box, offset * _rates(config) * (1, 1, p.carried_growth, p.carried_growth))
        least = max(p.carry_log_odds, self._usual_log_odds - p.most_drop)
        if log_odds < least or self._is_occluded(occlusion) or not _can_be_tracked(box, frame):
            return silence
        if self._patches.is_refuted(frame, box):  # the network goes mostly by colours
            return silence
        self._carried_since = self._carried_since or self._time
        if self._time - self._carried_since >= p.settling_seconds:
            self._lesson = partial(self._reseat, frame, box, config)
        carried = self._around(silence, box)
        return replace(carried, state=TrackState.TRACKING, score=_CARRIED_SCORE, reason=Reason.NONE)

    def _is_occluded(self, log_odds: float) -> bool:
        """The keyframe is right about a flat target, but takes a new face for an occluder."""
        if not self._patches.is_covered:
            return log_odds > self._parameters.occluded_log_odds
        return not self._has_turned or log_odds > self._parameters.covered_log_odds

    def _reseat(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._patches.reseat(frame, box, config)
        self._offset.rebase(np.zeros(4))

    def _renew(self, frame: Frame, box: Box) -> None:
        self._templates.renew(frame, box)
        self._renewed_at = self._time

    def _start_at(self, given: Region) -> None:
        self._offset, self._given_shape = OffsetFilter(self._parameters), _shape_of(given)
        self._shown, self._shown_at, self._velocity = given.box(), self._time, 0j
        self._carried_since = self._lesson = None
        self._usual_log_odds, self._has_turned = self._parameters.first_log_odds, False

    def _note_box(self, box: Box) -> None:
        elapsed, step = (
            self._time - self._shown_at,
            complex(*box.centre) - complex(*self._shown.centre),
        )
        velocity = step / elapsed if elapsed <= self._parameters.gap_seconds else 0j
        self._velocity += _VELOCITY_SHARE * (velocity - self._velocity)
        self._shown, self._shown_at = box, self._time

    def _around(self, own: TrackResult, box: Box) -> TrackResult:
        if box == own.box:
            return own
        return replace(own, box=box, region=own.region.fitted_to(box, self._patches.squareness))


def _shape_of(region: Region) -> float:
    return math.log(region.width / region.height)


def _rates(config: TrackerConfig) -> Floats:
    """ρ, and a single column or row of patches, hold the size here too."""
    rate = min(config.rho / _USUAL_RHO, 1) * (min(config.U, config.V) > 1)
    return np.array([1, 1, rate, rate])


def _can_be_tracked(box: Box, frame: Frame) -> bool:
    share = Region.of(box).share_in(frame.width, frame.height)
    return min(box[2:]) >= MIN_SIDE and share >= _LEAST_SHARE_IN_FRAME
