"""What users and detectors ask of the targets. A request waits for the frame that it is about."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.history import History, StampedFrame
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.request_queue import Request, RequestQueue
from patchcsk_ros.pipeline.settings import MAX_TARGETS
from patchcsk_ros.pipeline.table import MAX_ID_LENGTH, check_id
from patchcsk_ros.pipeline.targets import Targets
from patchcsk_ros.tracking.box import Box, check_box

_MAX_WAITING_MESSAGES = 16


class Refusal(NamedTuple):
    id: str
    reason: str


class Requests:
    """A box's stamp names its frame. With none it is for the newest, or the next if that is old."""

    def __init__(
        self, targets: Targets, history: History, log: Log, awaits_a_frame: Callable[[], bool]
    ) -> None:
        """`awaits_a_frame` says whether the newest in `history` may be far from the present."""
        self.refusals: deque[Refusal] = deque(maxlen=MAX_TARGETS)  # for the caller to take
        self._targets, self._table, self._history = targets, targets.table, history
        self._log, self._awaits_a_frame = log, awaits_a_frame
        self._boxes = RequestQueue(2 * MAX_TARGETS)
        self._messages = RequestQueue(_MAX_WAITING_MESSAGES)
        self._awaited: str | None = None  # selected while it still waits for its frame
        self._choices = 0  # so that an ROI which has waited cannot undo a later one

    @property
    def has_waiting_boxes(self) -> bool:
        return bool(self._boxes.waiting)

    def start(self, box: Box, stamp_ns: int | None = None, class_id: str = "") -> None:
        """Starts a target with the next counted id, and selects it."""
        self._request_track(Detection(box, class_id), stamp_ns, None)

    def add(
        self, box: Box, stamp_ns: int | None = None, class_id: str = "", name: str = ""
    ) -> None:
        """Starts a target of this name. It is selected only where there can be no other."""
        try:
            check_id(name)
        except ValueError as error:
            self._refuse("add", name, str(error))
            return
        self._table.reserve(name)
        if name and (name in self._table or self._is_waiting(name)):
            self._refuse("add", name, "that id is in use")
        else:
            self._request_track(Detection(box, class_id), stamp_ns, name)

    def select(self, name: str) -> None:
        """An empty name selects nothing."""
        if name in self._table:
            self._awaited = None
            self._table.select(self._table[name])
        elif not name or self._is_waiting(name):
            self._awaited = name or None
            self._table.select(None)
        else:
            self._refuse("select", name, "there is no such target")
            return
        self._choices += 1

    def remove(self, name: str) -> None:
        if name in self._table:
            self._table.remove(self._table[name])
        elif not (name and self._boxes.cancel(lambda request: request.name == name)):
            self._refuse("remove", name, "there is no such target")
        self._awaited = None if self._awaited == name else self._awaited

    def pick(self, x: float, y: float) -> None:
        """Selects what is at a point of the newest frame."""
        try:
            self._targets.pick(x, y, self._history)
            self._awaited, self._choices = None, self._choices + 1
        except ValueError as error:
            self._log.warning(f"the double click selects nothing: {error}")

    def consider(self, detections: Sequence[Detection], stamp_ns: int | None) -> None:
        """Starts, corrects or recovers targets from a detector's boxes on one frame."""
        if stamp_ns is None and (self._awaits_a_frame() or not self._history.newest):
            return  # the next frame may be long after the one that these boxes were found in
        self._messages.add(
            Request(
                stamp_ns,
                lambda frames: self._targets.take(detections, frames),
                lambda reason: self._log.throttled("detection", f"detection refused: {reason}"),
            )
        )
        self.serve()

    def serve(self) -> None:
        """Those whose frame is there."""
        if (self._boxes.waiting or self._messages.waiting) and not self._awaits_a_frame():
            self._boxes.serve(self._history, overrules=self._is_for_one_target)
            self._messages.serve(self._history, overrules=True)

    def clear(self) -> None:
        self._boxes.waiting.clear()
        self._messages.waiting.clear()
        self._awaited = None

    def refuse_for_old_frames(self, keeps_unstamped_boxes: bool) -> None:
        for request in self._boxes.cancel(lambda r: bool(r.stamp_ns) or not keeps_unstamped_boxes):
            request.refuse(ValueError("the frames changed while it was waiting for one"))
        self._messages.waiting.clear()

    @property
    def _is_for_one_target(self) -> bool:
        return self._targets.settings.max_targets == 1

    def _request_track(self, found: Detection, stamp_ns: int | None, name: str | None) -> None:
        """With no `name`, not even an empty one, it is an ROI."""
        choices = self._choices

        def serve(frames: list[StampedFrame]) -> None:
            track = self._targets.start(found, name, frames)
            is_wanted = self._choices == choices if name is None else name == self._awaited
            if is_wanted or self._is_for_one_target:
                self._awaited = None
                self._table.select(track)

        def refuse(reason: ValueError) -> None:
            if name is None:
                self._log.throttled(str(reason), f"ROI refused: {reason}")
            else:
                self._awaited = None if self._awaited == name else self._awaited
                self._refuse("add", name, str(reason))

        try:
            check_box(found.box)
        except ValueError as error:
            refuse(error)
            return
        self._boxes.add(Request(stamp_ns, serve, refuse, name or ""))
        self.serve()

    def _is_waiting(self, name: str) -> bool:
        return any(request.name == name for request in self._boxes.waiting)

    def _refuse(self, verb: str, name: str, reason: str) -> None:
        self.refusals.append(Refusal(name[:MAX_ID_LENGTH], f"cannot {verb} it: {reason}"))
        self._log.throttled(f"{verb} {reason}", f"cannot {verb} target {name!r:.40}: {reason}")
