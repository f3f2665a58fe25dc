"""`~/state`, `~/targets`, `~/frozen` and `/diagnostics`."""

from __future__ import annotations

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Bool, String

from patchcsk_ros.following.timebase import Now, Timebase
from patchcsk_ros.pipeline.frame_result import IDLE, STALE
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.ros.managed import ManagedNode
from patchcsk_ros.ros.roster import Roster
from patchcsk_ros.ros.subscriptions import LATCHED

_LEVELS = {
    IDLE: DiagnosticStatus.OK,
    "tracking": DiagnosticStatus.OK,
    STALE: DiagnosticStatus.ERROR,
}


class Health:
    def __init__(self, node: ManagedNode, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._state_topic = node.create_publisher(String, "~/state", LATCHED)
        self._frozen_topic = node.create_publisher(Bool, "~/frozen", LATCHED)
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._roster = Roster(node, pipeline)
        self._state = ""
        self._is_frozen: bool | None = None
        self._frame_seconds: list[float] = []
        self._reported_at = time.monotonic()
        self._refused_before = 0
        self._timebase, self._framed_at = Timebase(), 0.0
        self.last_frame_at: float | None = None
        self._stale_timer = node.every(pipeline.settings.stale_timeout, self._on_silence)
        node.every(1.0, self._report)
        self.publish_state()
        self.publish_frozen()

    def publish_state(self) -> None:
        self._roster.publish_changes()
        if self._pipeline.state != self._state:
            self._state = self._pipeline.state
            self._state_topic.publish(String(data=self._state))

    def publish_frozen(self) -> None:
        if (is_frozen := self._pipeline.is_frozen()) != self._is_frozen:
            self._is_frozen = is_frozen
            self._frozen_topic.publish(Bool(data=is_frozen))

    def suspend(self) -> None:
        self.last_frame_at = None
        self.publish_state()
        self.publish_frozen()

    def note_frame(self, seconds: float) -> None:
        self._frame_seconds.append(seconds)
        self.last_frame_at = time.monotonic()
        self._framed_at = self._now().seconds
        self._stale_timer.reset()

    def set_stale_timeout(self, seconds: float) -> None:
        self._stale_timer.timer_period_ns = round(seconds * 1e9)
        self._stale_timer.reset()

    def _on_silence(self) -> None:
        now = self._now()
        is_early = now.seconds - self._framed_at < self._pipeline.settings.stale_timeout
        if self._node.is_simulated_time and is_early and not now.is_paused:  # a slow simulator
            return
        self._stale_timer.cancel()
        if self.last_frame_at is not None:  # until a first frame has come, the node is idle
            self._pipeline.mark_stale()
            self.publish_state()

    def _now(self) -> Now:
        clock_ns = self._node.get_clock().now().nanoseconds
        return self._timebase.now(time.monotonic(), clock_ns, self._node.is_simulated_time)

    def _report(self) -> None:
        now, times, refused = time.monotonic(), self._frame_seconds, self._pipeline.refused_frames
        level, summary = _LEVELS.get(self._state, DiagnosticStatus.WARN), self._state
        if not self._node.is_active:
            summary = f"{summary}, since the node is not active"
        elif level == DiagnosticStatus.OK and refused > self._refused_before:
            level, summary = DiagnosticStatus.WARN, f"{summary}, and refusing frames"
        elif self.last_frame_at is None:
            level, summary = DiagnosticStatus.WARN, f"{summary}, and no frame has come yet"
        values = {
            "state": self._state,
            "rate_hz": f"{len(times) / (now - self._reported_at):.1f}",
            "processing_ms": f"{1000 * sum(times) / max(len(times), 1):.2f}",
            "max_processing_ms": f"{1000 * max(times, default=0):.2f}",
            "refused_frames": str(refused),
            "frozen": str(self._is_frozen).lower(),
        }
        status = DiagnosticStatus(
            level=level,
            name=self._node.get_fully_qualified_name(),
            message=summary,
            hardware_id="none",
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._diagnostics.publish(report)
        self._frame_seconds, self._reported_at, self._refused_before = [], now, refused
