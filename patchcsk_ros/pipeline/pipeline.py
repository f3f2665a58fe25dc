"""Frames and boxes in, one answer per frame out. The node and `patchcsk track` both drive this."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from patchcsk_ros.pipeline import handoff
from patchcsk_ros.pipeline.answer import IDLE, STALE, Answer
from patchcsk_ros.pipeline.handoff import Detection, Referee
from patchcsk_ros.pipeline.history import History, Moment
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import SECOND, Order, Timeline
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.tracking.box import Box, check_box, check_box_in_frame

_MAX_WAITING = 16


class _Request(NamedTuple):
    """Work that needs the frames from `stamp_ns` on, and how to say that it was refused."""

    stamp_ns: int
    serve: Callable[[list[Moment]], None]
    refuse: Callable[[ValueError], object]


class Pipeline:
    def __init__(self, settings: Settings, log: Log, is_replay: bool) -> None:
        """`is_replay` says that a jump back in time shows the same first frame again."""
        self.settings, self.log, self.is_replay = settings, log, is_replay
        self.refused_frames = 0
        self.tracks_started = 0
        self._timeline = Timeline()
        self._history = History()
        self._track: Track | None = None
        self._referee = Referee()
        self._waiting_rois: deque[_Request] = deque(maxlen=_MAX_WAITING)
        self._waiting_detections: deque[_Request] = deque(maxlen=_MAX_WAITING)
        self._is_stale = False
        self._request_initial_roi()

    @property
    def state(self) -> str:
        if self._is_stale:
            return STALE
        return self._track.result.state.value if self._track else IDLE

    def process(self, image: Image, stamp_ns: int) -> Answer | None:
        """The answer to a frame, or None if it is skipped."""
        moment = self._admit(image, stamp_ns)
        if moment is None:
            return None
        if self._track:
            moment.tracked_box = self._track.follow(moment)
        self._serve_waiting()
        if self._track and self._track.has_searched_for(self.settings.lost_timeout, moment):
            self.log.throttled("gave up", f"gave up target {self._track.id} after lost_timeout")
            self._track = None
        if track := self._track:
            return Answer(track.image, stamp_ns, track.result, track.id, track.class_id)
        return Answer(image, stamp_ns)

    def settle(self) -> None:
        """Does the work that an answer need not wait for. Results are the same without it."""
        if self._track:
            self._track.tracker.learn()
        self._history.trim(self.settings.history_seconds, self.settings.history_megabytes)

    def refuse_frame(self, kind: str, reason: str) -> None:
        self.refused_frames += 1
        self.log.tick()
        self.log.throttled(kind, f"skipped a frame: {reason}")

    def start(self, box: Box, stamp_ns: int = 0, class_id: str = "") -> None:
        """Starts a new track on the frame with this stamp; zero is the newest frame."""

        def serve(moments: list[Moment]) -> None:
            self._start_track(box, class_id, moments)
            self.log.info(f"tracking target {self.tracks_started} from {box}")

        def refuse(reason: ValueError) -> None:
            self.log.throttled(str(reason), f"ROI refused: {reason}")

        try:
            check_box(box)
        except ValueError as error:
            refuse(error)
            return
        self._waiting_rois.append(_Request(stamp_ns, serve, refuse))
        self._serve_waiting()

    def consider(self, detections: Sequence[Detection], stamp_ns: int) -> None:
        """Starts, corrects or recovers the track from a detector's boxes on one frame."""
        if stamp_ns == 0 and (self._is_stale or not self._history.newest):
            return  # the next frame may be long after the one that these boxes were found in
        self._waiting_detections.append(
            _Request(stamp_ns, lambda moments: self._hand_off(detections, moments), self._ignore)
        )
        self._serve_waiting()

    def configure(self, settings: Settings) -> None:
        previous, self.settings = self.settings, settings
        if self._track and settings.method == "paper" and not self._track.is_tracking:
            self.log.warning("dropped the missing target: method paper cannot search for it")
            self._track = None
        if self._track:
            self._track.tracker.configure(settings)
        if settings.initial_roi != previous.initial_roi and self._timeline.newest_ns is None:
            self._waiting_rois.clear()
            self._request_initial_roi()

    def reset(self) -> None:
        self._track = None
        self._waiting_rois.clear()
        self._waiting_detections.clear()

    def mark_stale(self) -> None:
        """No frame has come for a while, so the newest no longer shows the present."""
        self._is_stale = True

    def _request_initial_roi(self) -> None:
        if self.settings.initial_roi:
            self.start(self.settings.initial_roi)

    def _admit(self, image: Image, stamp_ns: int) -> Moment | None:
        behind = ((self._timeline.newest_ns or 0) - stamp_ns) / SECOND
        order = self._timeline.place(stamp_ns)
        if order is Order.LATE:
            self.refuse_frame("late", f"it is out of order, {behind:.3f} s behind the newest")
            return None
        self.log.tick()
        if order is not Order.NEXT:
            self.log.start_afresh("jump", f"time jumped back {behind:.3f} s; any track is dropped")
            self._forget_frames(keeps_unstamped_rois=True)
            if order is Order.JUMPED_BACK and self.is_replay and not self._waiting_rois:
                self._request_initial_roi()
        elif previous := self._history.newest:
            self._note_changes(previous.image, image)
        self._is_stale = False
        self.settle()
        moment = Moment(image, stamp_ns, self._timeline.elapsed_ns)
        self._history.add(moment)
        return moment

    def _note_changes(self, old: Image, new: Image) -> None:
        if (old.width, old.height) != (new.width, new.height):
            sizes = f"{old.width}x{old.height} to {new.width}x{new.height}"
            self.log.throttled("size", f"the frame size changed from {sizes}; any track is dropped")
            self._forget_frames(keeps_unstamped_rois=False)
        elif old.is_colour != new.is_colour:
            change = "grey to colour" if new.is_colour else "colour to grey"
            self.log.throttled("channels", f"the frames' channels changed from {change}")

    def _forget_frames(self, keeps_unstamped_rois: bool) -> None:
        for request in list(self._waiting_rois):
            if request.stamp_ns or not keeps_unstamped_rois:
                request.refuse(ValueError("the frames changed while it was waiting for one"))
                self._waiting_rois.remove(request)
        self._track, self._history = None, History()
        self._waiting_detections.clear()

    def _serve_waiting(self) -> None:
        if self._is_stale:
            return
        for waiting in (self._waiting_rois, self._waiting_detections):
            for request in list(waiting):
                try:
                    if (moments := self._history.since(request.stamp_ns)) is None:
                        continue
                    request.serve(moments)
                except ValueError as error:
                    request.refuse(error)
                    waiting.remove(request)
                # Older requests go too: they must not overrule this one when their frame comes.
                while request in waiting:
                    waiting.popleft()

    def _start_track(self, box: Box, class_id: str, moments: list[Moment]) -> None:
        self._track = Track(self.settings, box, moments, str(self.tracks_started + 1), class_id)
        self.tracks_started += 1
        self._referee = Referee()
        self._history.forget_boxes_before(moments[0])

    def _hand_off(self, detections: Sequence[Detection], moments: list[Moment]) -> None:
        track, then = self._track, moments[0]
        counted = self._usable(detections, then.image)
        if track is None:
            if counted and self.settings.target_class:
                best = counted[0]
                self._start_track(best.box, best.class_id, moments)
                self._referee.agreeing(counted, best.box)
                self.log.info(f"tracking target {self.tracks_started}, detected at {best.box}")
            return
        counted = [found for found in counted if track.class_id in ("", found.class_id)]
        if then.tracked_box:
            if match := self._referee.agreeing(counted, then.tracked_box):
                track.class_id = match.class_id
                if corrected := self._referee.correction(match.box, then.tracked_box):
                    track.move(corrected, moments)
        elif not track.is_tracking and (match := self._referee.recognised(counted, track, then)):
            track.class_id = match.class_id
            track.move(match.box, moments)

    def _usable(self, detections: Sequence[Detection], image: Image) -> list[Detection]:
        usable = []
        for found in handoff.select(
            detections, self.settings, Box(0, 0, image.width, image.height)
        ):
            try:
                check_box_in_frame(found.box, image.width, image.height)
                usable.append(found)
            except ValueError as error:
                self._ignore(error)
        return usable

    def _ignore(self, reason: ValueError) -> None:
        self.log.throttled("detection", f"detection refused: {reason}")
