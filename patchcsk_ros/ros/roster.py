"""`~/targets`: which targets there are, written by the tracker and read by the follower."""

from __future__ import annotations

import uuid
from typing import TYPE_CHECKING

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from patchcsk_ros.pipeline.frame_result import STALE
from patchcsk_ros.ros.subscriptions import LATCHED
from patchcsk_ros.tracking.result import Reason

if TYPE_CHECKING:  # the follower would load the whole pipeline, and SciPy with it
    from patchcsk_ros.pipeline.pipeline import Pipeline

_SELECTION = "selection"


class Roster:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._publisher = node.create_publisher(DiagnosticArray, "~/targets", LATCHED)
        self._process = uuid.uuid4().hex[:8]
        self._published: object = None

    def publish_changes(self) -> None:
        pipeline, table = self._pipeline, self._pipeline.table
        is_stale = pipeline.state == STALE
        states = [
            (STALE, Reason.NO_FRAME) if is_stale else (track.state.value, track.reason)
            for track in table
        ]
        summary = [(track.id, track.class_id) for track in table], states, table.selections
        if summary == self._published and not pipeline.requests.refusals:
            return
        statuses = []
        for track, (state, reason) in zip(table, states, strict=True):
            values = {"class": track.class_id, "selected": "false", "reason": reason.value}
            if track is table.selected:
                values |= {"selected": "true", _SELECTION: f"{self._process}-{table.selections}"}
            statuses.append(_status(track.id, state, values))
        while pipeline.requests.refusals:
            name, refusal = pipeline.requests.refusals.popleft()
            statuses.append(_status(name, "refused", {"reason": refusal}))
        message = DiagnosticArray(status=statuses)
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
        self._published = summary


def selection_in(message: DiagnosticArray) -> str:
    """A text that differs after every change of the selection; empty while there is none."""
    values = (value for status in message.status for value in status.values)
    return next((value.value for value in values if value.key == _SELECTION), "")


def _status(name: str, state: str, values: dict[str, str]) -> DiagnosticStatus:
    return DiagnosticStatus(
        level=DiagnosticStatus.OK if state == "tracking" else DiagnosticStatus.WARN,
        name=name,
        message=state,
        values=[KeyValue(key=key, value=value) for key, value in values.items()],
    )
