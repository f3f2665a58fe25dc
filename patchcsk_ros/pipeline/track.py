"""One target: its identity, the tracker that follows it, and what a detector has added."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from patchcsk_ros.pipeline.correction import Correction
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.pipeline.trail import Trail
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.box import Box, check_box_in_frame, moved, offset_between
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.exact import exp
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import SILENT_SCORE, Reason, TrackResult, TrackState
from patchcsk_ros.tracking.tracker import Tracker

_START_STEPS = 4  # the cost of putting the tracker on a box, in frames that it could follow
HOPS = 3  # in which a track gets from a detector's frame to the present

Put = Callable[[Frame, Box, float], TrackResult]


class Track:
    """It works through its frames by `step`, and has no box while it `is_behind`.

    `own` is the tracker's result, and `known` the target as the detector's side knows it.
    """

    def __init__(
        self,
        config: TrackerConfig,
        first: Detection,
        known: KnownObject,
        frames: Sequence[StampedFrame],
        name: str = "",
    ) -> None:
        """Starts on the first of `frames`, with a box that can be tracked there."""
        self.id, self.class_id, self.known = name, first.class_id, known
        self.is_chosen = False  # by a user, at some time
        self.is_duplicate = False  # another target has the same box, and is in front
        # The sequential test of the tracker's box, and why it has failed, if it has.
        self.log_odds, self.tested_at, self.rejection = 0.0, -math.inf, Reason.NONE
        self.seen_at = frames[-1].seconds
        self.searched_on = 0  # the number of the last frame on which it had a turn to search
        self.tracker, self.trail = Tracker(config), Trail()
        self.own = TrackResult.of(TrackState.OCCLUDED, Region.of(first.box), 0.0, config)
        self._missing_since: float | None = None
        self._exposure, self._correction = Exposure(), Correction()
        self._frame, self._backlog = frames[0], deque(frames)
        self._put: tuple[Put, Box] | None = self.tracker.init, first.box

    @property
    def is_behind(self) -> bool:
        return bool(self._backlog)

    @property
    def has_box(self) -> bool:
        """Whether the tracker has one on the newest frame, even if that is not reported."""
        return self.own.state is TrackState.TRACKING and not self._backlog

    @property
    def is_tracking(self) -> bool:
        return self.has_box and self.rejection is Reason.NONE and not self.is_duplicate

    @property
    def is_resting(self) -> bool:
        """A search is costly. One that nobody has asked for is left to the detector."""
        patience = TUNING.resting_seconds if self.own.state is TrackState.TRACKING else 0.0
        return not self.is_chosen and self.missing_for >= patience

    @property
    def missing_for(self) -> float:
        since = self._missing_since
        return -math.inf if since is None else self._frame.seconds - since

    @property
    def state(self) -> TrackState:
        if self.is_tracking:
            return TrackState.TRACKING
        is_lost = (
            self.own.state is TrackState.LOST or self.missing_for > Parameters().occluded_seconds
        )
        return TrackState.LOST if is_lost else TrackState.OCCLUDED

    @property
    def reason(self) -> Reason:
        if self.is_tracking:
            return Reason.NONE
        if self.is_behind:
            return Reason.NO_FRAME
        if self.is_duplicate:
            return Reason.OCCLUDED
        return self.own.reason or self.rejection or Reason.LOW_SCORE

    @property
    def box(self) -> Box:
        return moved(self.own.box, self._correction.offset)

    @property
    def result(self) -> TrackResult:
        own = self.own
        if self.known.hits:
            box, (wider, taller) = self.box, map(exp, self._correction.growth)
            region = own.region.at(complex(*box.centre)).scaled(wider, taller)
            scale = own.scale[0] * wider, own.scale[1] * taller
            own = replace(own, box=box, region=region, scale=scale)
        if self.is_tracking:
            return own
        score = min(own.score, SILENT_SCORE)
        return replace(own, state=self.state, score=score, reason=self.reason)

    def queue(self, frame: StampedFrame, frames_kept: int) -> None:
        self._backlog.append(frame)
        self.trail.drop_before(frame.number - 2 * frames_kept)

    def thin(self, hops: int = HOPS) -> None:
        """Leaves so many of the frames that wait, evenly spaced, up to the newest."""
        frames, first = list(self._backlog), 0 if self._put else -1
        if (span := len(frames) - 1 - first) > hops:
            places = (round(first + span * hop / hops) for hop in range(hops + 1))
            self._backlog = deque(frames[place] for place in places if place >= 0)

    def step(self, may_search: bool = True) -> int:
        """Works through the next frame that waits, and says how many steps that was worth."""
        last, frame = self._frame, self._backlog.popleft()
        self._frame, cost = frame, 1
        if self._put:
            (put, box), self._put, cost = self._put, None, _START_STEPS
            self.own = put(self._exposure.apply(frame.image, box), box, frame.seconds)
        elif not self.is_resting:
            was_tracking = self.own.state is TrackState.TRACKING
            image = self._exposure.apply(frame.image, self.own.box, was_tracking)
            self.own = self.tracker.measure(image, frame.seconds, may_search=may_search)
            if self.known.hits:
                self._correction.advance(frame.seconds - last.seconds)
        elif self.own.state is not TrackState.OCCLUDED:
            self.own = replace(self.own, state=TrackState.OCCLUDED)
        self.trail.add(frame, self.own)
        return cost

    def conclude(self, now: StampedFrame) -> None:
        """Once everything is known about the newest frame."""
        if self.is_tracking:
            self.known.note_score(self.own.score, now.seconds - self.seen_at)
            self.seen_at, self._missing_since = now.seconds, None
            return
        if self.rejection and self.is_chosen and self.log_odds < TUNING.drop_level:
            self.tracker.disown()
        elif self.rejection:
            self.tracker.forget()
        if self._missing_since is None and not self.is_behind:
            self._missing_since = now.seconds

    def box_on(self, frame: StampedFrame) -> Box | None:
        """Where the detector should have seen it, if the tracker had it on that frame."""
        box, _ = self.trail.on(frame)
        return box and moved(box, self._correction.offset)

    def may_be(self, found: Detection) -> bool:
        """Whether their classes agree."""
        return not (self.class_id and found.class_id) or found.is_of([self.class_id])

    def likeness(self, frame: StampedFrame, box: Box) -> float | None:
        """The score that the tracker would give a detector's box."""
        image = self._exposure.apply(frame.image, box, in_sight=False)
        return self.tracker.likeness(image, moved(box, -self._correction.bias))

    def take(self, found: Detection, frames: Sequence[StampedFrame]) -> None:
        """A detector's box that is this target's, on the first of `frames`."""
        then, known, correction = frames[0], self.known, self._correction
        if found.class_id and self.may_be(found):
            self.class_id = found.class_id
        if then.seconds < known.seconds:  # a later message has overtaken it
            return
        own, score = self.trail.on(then)
        least = TUNING.agreeing_iou if known.hits else 0.0
        offsets = correction.offset, correction.bias
        agrees = own and any(moved(own, offset).iou(found.box) >= least for offset in offsets)
        # A box from before the loss of a user's target says nothing of where that is now.
        if own and agrees and (self.has_box or self.is_behind or self.is_chosen):
            elapsed = known.unseen_for if known.hits else 0.0
            correction.observe(offset_between(own, found.box), score, elapsed)
            if self.has_box and np.abs(correction.drift).max() > TUNING.largest_drift:
                self._remove_drift()
        elif not self.is_behind:
            self._recover(found.box, frames)

    def _recover(self, box: Box, frames: Sequence[StampedFrame]) -> None:
        """Puts the tracker on a detector's box, with all that it has learned."""
        own, last = moved(box, -self._correction.bias), self.own.box
        if not self.known.hits and np.abs(offset_between(last, box)[2:]).max() < TUNING.truncation:
            own = Box.around(*box.centre, last.width, last.height)  # the bias is still unknown
        self._put = self.tracker.correct, own if _can_track(own, frames[0]) else box
        self._correction.restart()
        self.trail, self._backlog, self._missing_since = Trail(), deque(frames), None
        self.tested_at, self.rejection = -math.inf, Reason.NONE
        self.thin()

    def _remove_drift(self) -> None:
        """Moves the tracker itself, on the newest frame."""
        drift, frame = self._correction.drift, self._frame
        if _can_track(box := moved(self.own.box, drift), frame):
            image = self._exposure.apply(frame.image, box)
            self.own = self.tracker.correct(image, box, frame.seconds)
            self._correction.rebase()
            self.trail.move(drift)


def _can_track(box: Box, frame: StampedFrame) -> bool:
    try:
        check_box_in_frame(box, frame.image.width, frame.image.height)
    except ValueError:
        return False
    return True
