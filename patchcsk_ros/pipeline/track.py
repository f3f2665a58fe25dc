"""One target: its identity, the tracker that follows it, and what a detector has added."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from patchcsk_ros.pipeline.correction import Correction
from patchcsk_ros.pipeline.detected import DetectedObject
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box, check_box_in_frame, moved, offset_between
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import SILENT_SCORE, Reason, TrackResult, TrackState
from patchcsk_ros.tracking.tracker import Tracker

_START_STEPS = 4  # the cost of putting the tracker on a box, in frames that it could follow
HOPS = 3  # in which a track gets from a detector's frame to the present
_AGREEING_IOU = 0.55  # below it, the tracker is put on the detector's box
_WANDER, _EXACT_SCORE = 1.5, 0.95  # sides in a second, for each unit of score below that
_CHOSEN_WANDER = 1.2  # a robot may steer by such a target, so less jitter is let through
_TAKE_IN = 0.2  # an offset from which the tracker itself is moved
_RESTING_SECONDS = 0.3
_LARGEST_HABIT = 0.4  # as a logarithm
# A tracker that has just been put on a box is sure of it, which proves nothing yet.
_UNPROVED_SCORE, _PROVING_SECONDS = 0.75, 1.0

Put = Callable[[Frame, Box, float], TrackResult]


class Track:
    """It works through its frames by `step`, and has no box while it `is_behind`."""

    def __init__(
        self, config: TrackerConfig, first: Detection, frames: Sequence[StampedFrame], name: str
    ) -> None:
        """Starts on the first of `frames`. Raises ValueError for a box that cannot be tracked."""
        box = first.box
        check_box_in_frame(box, frames[0].image.width, frames[0].image.height)
        self.id, self.class_id = name, first.class_id
        self.is_chosen = False  # by a user, at some time
        self.detected: DetectedObject | None = None
        # What speaks against the tracker's box: the detector, its colours, or another track.
        self.is_doubted = self.is_astray = self.is_duplicate = False
        self.started_at = self.seen_at = frames[-1].seconds
        self.searched_on = 0  # the number of the last frame on which it had a turn to search
        self.tracker = Tracker(config)
        self._missing_since: float | None = None
        self._proved_at = -math.inf
        self._exposure, self._correction = Exposure(), Correction()
        self._own = TrackResult.of(TrackState.OCCLUDED, Region.of(box), 0.0, config)
        self._trail: deque[tuple[int, Box | None, float]] = deque()
        self._frame, self._backlog = frames[0], deque(frames)
        self._put: tuple[Put, Box] | None = self.tracker.init, box

    @property
    def is_behind(self) -> bool:
        return bool(self._backlog)

    @property
    def has_box(self) -> bool:
        """Whether the tracker has one on the newest frame, even if others object to it."""
        return self._own.state is TrackState.TRACKING and not self._backlog

    @property
    def is_tracking(self) -> bool:
        return self.has_box and not (self.is_doubted or self.is_astray or self.is_duplicate)

    @property
    def missing_for(self) -> float:
        since = self._missing_since
        return -math.inf if since is None else self._frame.seconds - since

    @property
    def state(self) -> TrackState:
        if self.is_tracking:
            return TrackState.TRACKING
        is_lost = (
            self._own.state is TrackState.LOST or self.missing_for > Parameters().occluded_seconds
        )
        return TrackState.LOST if is_lost else TrackState.OCCLUDED

    @property
    def reason(self) -> Reason:
        if self.is_tracking:
            return Reason.NONE
        if self.is_behind:
            return Reason.NO_FRAME
        if self.is_duplicate:  # another target is in front
            return Reason.OCCLUDED
        if self.is_astray:
            return Reason.AMBIGUOUS
        return self._own.reason or Reason.LOW_SCORE  # or else it is the detector that misses it

    @property
    def result(self) -> TrackResult:
        own, correction = self._own, self._correction
        if self.detected:
            box = moved(own.box, correction.offset)
            wider, taller = np.exp(correction.growth).tolist()
            region = own.region.at(complex(*box.centre)).scaled(wider, taller)
            scale = own.scale[0] * wider, own.scale[1] * taller
            own = replace(own, box=box, region=region, scale=scale)
        if self.is_tracking:
            return own
        return replace(
            own, state=self.state, score=min(own.score, SILENT_SCORE), reason=self.reason
        )

    def queue(self, frame: StampedFrame, frames_kept: int) -> None:
        self._backlog.append(frame)
        while self._trail and self._trail[0][0] < frame.number - 2 * frames_kept:
            self._trail.popleft()

    def thin(self, hops: int = HOPS) -> None:
        """Leaves so many of the frames that wait, evenly spaced, up to the newest."""
        frames, first = list(self._backlog), 0 if self._put else -1
        if len(frames) - 1 - first > hops:
            places = np.linspace(first, len(frames) - 1, hops + 1).round().astype(int)
            self._backlog = deque(frames[place] for place in places if place >= 0)

    def step(self, may_search: bool = True) -> int:
        """Works through the next frame that waits, and says how many steps that was worth."""
        last, frame = self._frame, self._backlog.popleft()
        self._frame, cost = frame, 1
        if self._put:
            (put, box), self._put, cost = self._put, None, _START_STEPS
            self._own = put(self._exposure.apply(frame.image, box), box, frame.seconds)
        elif self.is_resting:
            self._own = replace(self._own, state=TrackState.OCCLUDED)
        else:
            was_tracking = self._own.state is TrackState.TRACKING
            image = self._exposure.apply(frame.image, self._own.box, was_tracking)
            self._own = self.tracker.measure(image, frame.seconds, may_search=may_search)
            self._correction.advance(frame.seconds - last.seconds)
        is_tracking = self._own.state is TrackState.TRACKING
        score = min(self._own.score, _UNPROVED_SCORE if frame.seconds < self._proved_at else 1)
        self._trail.append((frame.number, self._own.box if is_tracking else None, score))
        return cost

    def conclude(self, now: StampedFrame) -> None:
        """Once everything is known about the newest frame."""
        if self.is_astray or self.is_doubted:
            self.tracker.forget()
        if self.is_tracking:
            self.seen_at, self._missing_since = now.seconds, None
        elif self._missing_since is None and not self.is_behind:
            self._missing_since = now.seconds

    def box_on(self, frame: StampedFrame) -> Box | None:
        """Where the detector should have seen it, if the tracker had it on that frame."""
        box, _ = self._own_on(frame)
        return moved(box, self._correction.offset) if box else None

    def score_on(self, frame: StampedFrame) -> float:
        return self._own_on(frame)[1]

    def may_be(self, found: Detection) -> bool:
        return not (self.class_id and found.class_id) or found.is_of([self.class_id])

    def take(self, found: Detection, frames: Sequence[StampedFrame]) -> None:
        """A detector's box that is this target's, on the first of `frames`."""
        then = frames[0]
        if found.class_id and self.may_be(found):
            self.class_id = found.class_id
        elapsed = then.seconds - self.detected.seconds if self.detected else 0.0
        if elapsed < 0:  # a later one has overtaken it
            return
        own, score = self._own_on(then)
        least = _AGREEING_IOU if self.detected else 0.0
        offsets = self._correction.offset, self._correction.habit
        agrees = own and any(moved(own, offset).iou(found.box) >= least for offset in offsets)
        # A box from before the loss of a user's target says nothing of where that is now.
        if own and agrees and (self.has_box or self.is_behind or self.is_chosen):
            rate = _CHOSEN_WANDER if self.is_chosen else _WANDER
            wander = (rate * max(_EXACT_SCORE - score, 0)) ** 2 * elapsed
            self._correction.observe(offset_between(own, found.box), wander)
            if self.has_box and np.abs(self._correction.taken_in).max() > _TAKE_IN:
                self._take_in(self._correction.taken_in)
        elif not (self.is_behind or (self.is_chosen and self.rules_out(frames[-1], found.box))):
            self._recover(found.box, frames)

    def likeness(self, frame: StampedFrame, box: Box) -> float:
        image = self._exposure.apply(frame.image, box, in_sight=False)
        return self.tracker.likeness(image, moved(box, -self._correction.habit))

    def rules_out(self, frame: StampedFrame, box: Box) -> bool:
        image = self._exposure.apply(frame.image, box, in_sight=False)
        return self.tracker.rules_out(image, moved(box, -self._correction.habit))

    @property
    def is_resting(self) -> bool:
        """A search is costly. One that nobody has asked for is left to the detector."""
        if self.is_chosen or not self.detected:
            return False
        patience = _RESTING_SECONDS if self._own.state is TrackState.TRACKING else 0.0
        return self.missing_for >= patience

    def _recover(self, box: Box, frames: Sequence[StampedFrame]) -> None:
        """Puts the tracker on a detector's box, with all that it has learned."""
        own, last = moved(box, -self._correction.habit), self._own.box
        if not self.detected and np.abs(offset_between(last, box)[2:]).max() < _LARGEST_HABIT:
            own = Box.around(*box.centre, last.width, last.height)  # the habit is still unknown
        self._put = self.tracker.correct, own if _can_track(own, frames[0]) else box
        self._correction.restart()
        self._trail.clear()
        self._proved_at = frames[0].seconds + _PROVING_SECONDS
        self._backlog, self._missing_since = deque(frames), None
        self.thin()

    def _own_on(self, frame: StampedFrame) -> tuple[Box | None, float]:
        """The tracker's box and score, between its nearest two if it passed over that frame."""
        later = None
        for number, box, score in reversed(self._trail):
            if number == frame.number:
                return box, score
            if number < frame.number:
                if not (box and later and later[1]):
                    break
                share = (frame.number - number) / (later[0] - number)
                return Box(*(box + share * np.subtract(later[1], box)).tolist()), score
            later = number, box
        return None, 0.0

    def _take_in(self, taken: Floats) -> None:
        """Moves the tracker itself, on the newest frame."""
        box, frame = moved(self._own.box, taken), self._frame
        if not _can_track(box, frame):
            return
        self._own = self.tracker.correct(self._exposure.apply(frame.image, box), box, frame.seconds)
        self._correction.rebase(taken)
        self._trail = deque((n, own and moved(own, taken), s) for n, own, s in self._trail)


def _can_track(box: Box, frame: StampedFrame) -> bool:
    try:
        check_box_in_frame(box, frame.image.width, frame.image.height)
    except ValueError:
        return False
    return True
