"""Frames and boxes in, one result per frame out. The node and `patchcsk track` both drive this."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from patchcsk_ros.pipeline.frame_result import IDLE, STALE, FrameResult, Position
from patchcsk_ros.pipeline.geometry.locator import Locator
from patchcsk_ros.pipeline.history import History, StampedFrame
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.images.repeats import Repeats
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.requests import Requests
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.table import Table
from patchcsk_ros.pipeline.targets import Targets
from patchcsk_ros.pipeline.timeline import SECOND, Order, Timeline
from patchcsk_ros.tracking.result import Reason, TrackState


class Pipeline:
    def __init__(self, settings: Settings, log: Log, is_replay: bool) -> None:
        """`is_replay` says that time is simulated, so a jump back shows the first frame again."""
        self.log, self.is_replay = log, is_replay
        self.targets, self.locator = Targets(settings, log), Locator(log)
        self.refused_frames = self._admitted_frames = 0
        self._timeline, self._history = Timeline(), History()
        self._doubted: tuple[Image, int] | None = None  # a frame whose stamp breaks with the rest
        self._repeats = Repeats()
        self.requests = Requests(self.targets, self._history, log, self._awaits_a_frame)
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
        """Whether the newest two frames have the very same pixels, and should not have."""
        return self._repeats.is_frozen(self.is_replay)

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

    def configure(self, settings: Settings) -> None:
        previous = self.settings
        self.targets.configure(settings)
        if settings.initial_roi == previous.initial_roi:
            return
        if self._timeline.newest_ns is None:
            self.requests.clear()
            self._request_initial_roi()
        elif settings.initial_roi:
            self.log.warning(
                "initial_roi is for the first frame, which has passed; "
                "to start a target now, publish the box on ~/roi"
            )

    def reset(self) -> None:
        """Drops every target, and lets a detector choose the next."""
        self._drop_targets()
        self.table.has_user_chosen = False

    def suspend(self) -> None:
        """Lets go of every target and frame. `initial_roi` stays only if it has had no frame."""
        self._drop_targets()
        self._history.clear()
        self._doubted, self._repeats = None, Repeats()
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

    def _drop_targets(self) -> None:
        self.targets.forget()
        self.requests.clear()

    def _awaits_a_frame(self) -> bool:
        return self._is_stale or self._doubted is not None

    def _request_initial_roi(self) -> None:
        if self.settings.initial_roi and self._may_repeat_initial_roi:
            self.requests.start(self.settings.initial_roi)

    def _doubt(self, image: Image, stamp_ns: int) -> FrameResult:
        """No box is right both for a bad stamp and for a true break in time, so there is none."""
        self._doubted = image, stamp_ns
        unseen = (
            replace(target, state=TrackState.LOST, score=0.0, reason=Reason.NO_FRAME)
            for target in self.targets.describe()
        )
        return FrameResult(image, stamp_ns, tuple(unseen))

    def _order_of(self, stamp_ns: int) -> Order:
        return self._timeline.order_of(stamp_ns, self.settings.lost_timeout)

    def _track(self, image: Image, stamp_ns: int, order: Order) -> FrameResult | None:
        if not (frame := self._admit(image, stamp_ns, order)):
            return None
        self.targets.measure(frame, self._history)
        self.requests.serve()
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
        self._is_stale = False
        self._repeats.add(image, self._history.newest is not None, self.is_replay)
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
            self._history.clear()
        else:
            self.log.start_afresh("jump", f"time jumped back {behind:.3f} s; any track is dropped")
            self._forget_frames(keeps_unstamped_boxes=True)
            if (
                order is Order.JUMPED_BACK
                and self.is_replay
                and not self.requests.has_waiting_boxes
            ):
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
        self.requests.refuse_for_old_frames(keeps_unstamped_boxes)
        self.targets.forget()
        self._history.clear()
