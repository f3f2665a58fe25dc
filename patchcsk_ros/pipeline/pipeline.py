"""Frames and boxes in, one result per frame out. The node and `patchcsk track` both drive this."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.frame_result import IDLE, STALE, FrameResult, Position
from patchcsk_ros.pipeline.geometry.locator import Locator
from patchcsk_ros.pipeline.history import History, StampedFrame
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.requests import Request, Requests
from patchcsk_ros.pipeline.settings import MAX_TARGETS, Settings
from patchcsk_ros.pipeline.table import Table
from patchcsk_ros.pipeline.targets import Targets
from patchcsk_ros.pipeline.timeline import SECOND, Order, Timeline
from patchcsk_ros.tracking.box import Box, check_box
from patchcsk_ros.tracking.result import TrackState

_MAX_WAITING_MESSAGES = 16


class Refusal(NamedTuple):
    id: str
    reason: str


class Pipeline:
    """A box's stamp names its frame. With none it is for the newest, or if stale the next."""

    def __init__(self, settings: Settings, log: Log, is_replay: bool) -> None:
        """`is_replay` says that a jump back in time shows the same first frame again."""
        self.log, self.is_replay = log, is_replay
        self.targets, self.locator = Targets(settings, log), Locator(log)
        self.refusals: deque[Refusal] = deque(maxlen=MAX_TARGETS)  # for the caller to take
        self.refused_frames = self._admitted_frames = 0
        self._timeline, self._history = Timeline(), History()
        self._doubted: tuple[Image, int] | None = None  # a frame whose stamp breaks with the rest
        self._earlier_image: Image | None = None
        self._boxes, self._messages = Requests(2 * MAX_TARGETS), Requests(_MAX_WAITING_MESSAGES)
        self._awaited: str | None = None  # selected while it still waits for its frame
        self._choices = 0  # so that an ROI which has waited cannot undo a later one
        self._is_stale, self._may_repeat_initial_roi = False, True
        self._request_initial_roi()

    @property
    def settings(self) -> Settings:
        return self.targets.settings

    @property
    def table(self) -> Table:
        return self.targets.table

    @property
    def state(self) -> str:
        if self._is_stale:
            return STALE
        return self.table.selected.state.value if self.table.selected else IDLE

    def is_frozen(self) -> bool:
        """Whether the newest two frames have the very same pixels."""
        newest, earlier = self._history.newest, self._earlier_image
        return bool(newest and earlier and newest.image.repeats(earlier))

    def process(self, image: Image, stamp_ns: int, header: Any = None) -> FrameResult | None:
        """None if the frame is skipped. Its `header` comes back with its positions."""
        doubted, self._doubted = self._doubted, None
        order = self._order_of(stamp_ns)
        if self._timeline.may_be_a_bad_stamp(stamp_ns, order, self._is_stale):
            if not doubted:
                return self._doubt(image, stamp_ns)
            self._track(*doubted, self._order_of(doubted[1]))
            order = self._order_of(stamp_ns)
        elif doubted and not self._is_stale:
            self.refuse_frame("stamp", "its stamp was far from those before and after it")
        if not (result := self._track(image, stamp_ns, order)):
            return None
        seconds = self._timeline.elapsed_ns / SECOND
        return self.locator.locate(result, header, seconds, self.table, self.settings)

    def add_depth(self, message: Any) -> list[Position]:
        """The positions that had been waiting for it."""
        self.locator.add_depth(message)
        return [] if self._is_stale else self.locator.positions(self.table, self.settings)

    def settle(self) -> None:
        """Does the work that a result need not wait for. Results are the same without it."""
        self.targets.learn()
        self._history.trim(self.settings.history_seconds, self.settings.history_megabytes)

    def refuse_frame(self, kind: str, reason: str) -> None:
        self.refused_frames += 1
        self.log.tick()
        self.log.throttled(kind, f"skipped a frame: {reason}")

    def start(self, box: Box, stamp_ns: int | None = None, class_id: str = "") -> None:
        """Starts a target with the next counted id, and selects it."""
        self._request_track(Detection(box, class_id), stamp_ns, None)

    def add(
        self, box: Box, stamp_ns: int | None = None, class_id: str = "", name: str = ""
    ) -> None:
        """Starts a target of this name. It is selected only where there can be no other."""
        self.table.reserve(name)
        if name and (name in self.table or self._is_waiting(name)):
            self._refuse("add", name, "that id is in use")
        else:
            self._request_track(Detection(box, class_id), stamp_ns, name)

    def select(self, name: str) -> None:
        """An empty name selects nothing."""
        if name in self.table:
            self._awaited = None
            self.table.select(self.table[name])
        elif not name or self._is_waiting(name):
            self._awaited = name or None
            self.table.select(None)
        else:
            self._refuse("select", name, "there is no such target")
            return
        self._choices += 1

    def remove(self, name: str) -> None:
        if name in self.table:
            self.table.remove(self.table[name])
        elif not (name and self._boxes.cancel(lambda request: request.name == name)):
            self._refuse("remove", name, "there is no such target")
        self._awaited = None if self._awaited == name else self._awaited

    def pick(self, x: float, y: float) -> None:
        """Selects what is at a point of the newest frame."""
        try:
            self.targets.pick(x, y, self._history)
            self._awaited, self._choices = None, self._choices + 1
        except ValueError as error:
            self.log.warning(f"the double click selects nothing: {error}")

    def consider(self, detections: Sequence[Detection], stamp_ns: int | None) -> None:
        """Starts, corrects or recovers targets from a detector's boxes on one frame."""
        if stamp_ns is None and (self._awaits_a_frame or not self._history.newest):
            return  # the next frame may be long after the one that these boxes were found in
        self._messages.add(
            Request(
                stamp_ns,
                lambda frames: self.targets.take(detections, frames),
                lambda reason: self.log.throttled("detection", f"detection refused: {reason}"),
            )
        )
        self._serve_waiting()

    def configure(self, settings: Settings) -> None:
        previous = self.settings
        self.targets.configure(settings)
        if settings.initial_roi == previous.initial_roi:
            return
        if self._timeline.newest_ns is None:
            self._boxes.waiting.clear()
            self._request_initial_roi()
        elif settings.initial_roi:
            self.log.warning(
                "initial_roi is for the first frame, which has passed; "
                "to start a target now, publish the box on ~/roi"
            )

    def reset(self) -> None:
        self.targets.forget()
        self._boxes.waiting.clear()
        self._messages.waiting.clear()
        self._awaited = None

    def suspend(self) -> None:
        """Lets go of every target and frame. `initial_roi` stays only if it has had no frame."""
        self.reset()
        self._history, self._doubted, self._earlier_image = History(), None, None
        self._is_stale, self.locator = False, Locator(self.log)
        if self._timeline.newest_ns is None:
            self._request_initial_roi()
        else:
            self._timeline.resume()
            self._may_repeat_initial_roi = False

    def mark_stale(self) -> None:
        """No frame has come for a while, so the newest no longer shows the present."""
        self._is_stale = True
        self.locator.forget()

    @property
    def _awaits_a_frame(self) -> bool:
        """Whether the newest frame that is kept may be far from the present."""
        return self._is_stale or self._doubted is not None

    def _request_initial_roi(self) -> None:
        if self.settings.initial_roi and self._may_repeat_initial_roi:
            self.start(self.settings.initial_roi)

    def _request_track(self, found: Detection, stamp_ns: int | None, name: str | None) -> None:
        """With no `name`, not even an empty one, it is an ROI."""
        choices = self._choices

        def serve(frames: list[StampedFrame]) -> None:
            track = self.targets.start(found, name, frames)
            is_wanted = self._choices == choices if name is None else name == self._awaited
            if is_wanted or self.settings.max_targets == 1:
                self._awaited = None
                self.table.select(track)

        def refuse(reason: ValueError) -> None:
            if name is None:
                self.log.throttled(str(reason), f"ROI refused: {reason}")
            else:
                self._awaited = None if self._awaited == name else self._awaited
                self._refuse("add", name, str(reason))

        try:
            check_box(found.box)
        except ValueError as error:
            refuse(error)
            return
        self._boxes.add(Request(stamp_ns, serve, refuse, name or ""))
        self._serve_waiting()

    def _is_waiting(self, name: str) -> bool:
        return any(request.name == name for request in self._boxes.waiting)

    def _refuse(self, verb: str, name: str, reason: str) -> None:
        self.refusals.append(Refusal(name, f"cannot {verb} it: {reason}"))
        self.log.throttled(f"{verb} {reason}", f"cannot {verb} target {name!r:.40}: {reason}")

    def _doubt(self, image: Image, stamp_ns: int) -> FrameResult:
        """No box is right both for a bad stamp and for a true break in time, so there is none."""
        self._doubted = image, stamp_ns
        unseen = (replace(t, state=TrackState.LOST, score=0.0) for t in self.targets.describe())
        return FrameResult(image, stamp_ns, tuple(unseen))

    def _order_of(self, stamp_ns: int) -> Order:
        return self._timeline.order_of(stamp_ns, self.settings.lost_timeout)

    def _track(self, image: Image, stamp_ns: int, order: Order) -> FrameResult | None:
        if not (frame := self._admit(image, stamp_ns, order)):
            return None
        self.targets.measure(frame, self._history)
        self._serve_waiting()
        targets, shown = self.targets.conclude(frame), self.targets.detections_shown(frame)
        return FrameResult(image, stamp_ns, targets, tuple(shown))

    def _admit(self, image: Image, stamp_ns: int, order: Order) -> StampedFrame | None:
        behind = ((self._timeline.newest_ns or 0) - stamp_ns) / SECOND
        self._timeline.place(stamp_ns, order)
        if order is Order.LATE:
            self.refuse_frame("late", f"it is out of order, {behind:.3f} s behind the newest")
            return None
        self.log.tick()
        if order not in (Order.NEXT, Order.AFTER_UNSET):
            self._note_break(order, behind)
        if previous := self._history.newest:
            self._note_changes(previous.image, image)
        self._is_stale, self._earlier_image = False, previous.image if previous else None
        self.settle()
        self._admitted_frames += 1
        frame = StampedFrame(image, stamp_ns, self._timeline.elapsed_ns, self._admitted_frames)
        self._history.add(frame)
        return frame

    def _note_break(self, order: Order, behind: float) -> None:
        if order is Order.AFTER_LEAP:
            self.log.throttled("leap", f"a frame was stamped {behind:.3f} s ahead of the next")
        elif order is Order.AFTER_OUTAGE:
            if len(self.table):
                cause = f"the camera was out for {-behind:.3f} s, longer than lost_timeout"
                self.log.throttled("outage", f"gave up every target: {cause}")
            self.targets.forget()
            self._history = History()
        else:
            self.log.start_afresh("jump", f"time jumped back {behind:.3f} s; any track is dropped")
            self._forget_frames(keeps_unstamped_boxes=True)
            if order is Order.JUMPED_BACK and self.is_replay and not self._boxes.waiting:
                self._request_initial_roi()

    def _note_changes(self, old: Image, new: Image) -> None:
        if (old.width, old.height) != (new.width, new.height):
            sizes = f"{old.width}x{old.height} to {new.width}x{new.height}"
            self.log.throttled("size", f"the frame size changed from {sizes}; any track is dropped")
            self._forget_frames(keeps_unstamped_boxes=False)
        elif old.is_colour != new.is_colour:
            change = "grey to colour" if new.is_colour else "colour to grey"
            self.log.throttled("channels", f"the frames' channels changed from {change}")

    def _forget_frames(self, keeps_unstamped_boxes: bool) -> None:
        for request in self._boxes.cancel(lambda r: bool(r.stamp_ns) or not keeps_unstamped_boxes):
            request.refuse(ValueError("the frames changed while it was waiting for one"))
        self.targets.forget()
        self._history = History()
        self._messages.waiting.clear()

    def _serve_waiting(self) -> None:
        if (self._boxes.waiting or self._messages.waiting) and not self._awaits_a_frame:
            self._boxes.serve(self._history, overrules=self.settings.max_targets == 1)
            self._messages.serve(self._history, overrules=True)
