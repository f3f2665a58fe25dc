"""An example servo controller: the tracker's outputs in, `cmd_vel` out. In doubt it stops."""

from __future__ import annotations

import math
import time
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped, Vector3Stamped
from rclpy.parameter import Parameter
from std_msgs.msg import String
from vision_msgs.msg import Detection2D

from patchcsk_ros.following import Command, Follower, FollowerSettings, Sighting
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.pipeline.frame_result import IDLE
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import SECOND, stamp_of
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.roster import selection_in
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.subscriptions import LATCHED

_PERIOD = 0.02
_LAST_STOPS = 5
_BASE_FRAME = "base_link"
_ONE_FRAME = ("detection", "bearing", "scale")


class _Received(NamedTuple):
    message: Any
    at: float


class FollowerNode(ProcessNode):
    ends_with_parent = True

    def __init__(self) -> None:
        super().__init__("patchcsk_follower")
        self._settings = declare_options(
            self, FollowerSettings(), self._configure, Settings.rules()
        )
        self._follower = Follower()
        self._target: str | None = None
        self._target_was_dropped = False
        self._selection = ""
        self._latest: dict[str, _Received] = {}
        self._frame: dict[str, _Received] = {}
        self._commanded_at = self._had_bearing_at = time.monotonic()
        kind = TwistStamped if self._settings.stamped else Twist
        self._commands = self.create_publisher(kind, "cmd_vel", 1)
        self._listen(Detection2D, "detection")
        self._listen(Vector3Stamped, "bearing")
        self._listen(Vector3Stamped, "scale")
        self._listen(PoseStamped, "pose")
        self.create_subscription(String, f"{TRACKER_NAME}/state", self._on_state, LATCHED)
        self.create_subscription(
            DiagnosticArray, f"{TRACKER_NAME}/targets", self._on_targets, LATCHED
        )
        self.every(_PERIOD, self._steer)

    def before_exit(self) -> None:
        for _ in range(_LAST_STOPS):  # a best-effort base may miss one
            self._publish(Command())
            time.sleep(_PERIOD)

    def _configure(self, settings: FollowerSettings) -> None:
        if settings.stamped != self._settings.stamped:
            raise ValueError("stamped is fixed at start-up")
        if not settings.enabled:
            self._follower, self._target, self._target_was_dropped = Follower(), None, False
        self._settings = settings

    def _listen(self, kind: type, name: str) -> None:
        self.create_subscription(
            kind, f"{TRACKER_NAME}/{name}", lambda message: self._receive(name, message), 1
        )

    def _receive(self, name: str, message: Any) -> None:
        now = time.monotonic()
        self._latest[name] = _Received(message, now)
        if name == "bearing":
            self._had_bearing_at = now
        if name == "detection":
            self._on_detection(message, now)
        # Only outputs of one frame go together: a new target's bearing may overtake its id.
        parts = {part: self._latest[part] for part in _ONE_FRAME if part in self._latest}
        if len(parts) == len(_ONE_FRAME) and len({stamp_of(m) for m, _ in parts.values()}) == 1:
            self._frame = parts
            for part in parts:
                del self._latest[part]

    def _on_detection(self, message: Detection2D, now: float) -> None:
        if not self._settings.enabled:
            return
        if self._target is None:
            self._target, self._had_bearing_at = message.id, now
        elif message.id != self._target or self._target_was_dropped:
            self._disable()
        elif now - self._had_bearing_at > 1:
            self._explain("the tracker gives no bearing; see camera_info and rectified")

    def _on_targets(self, message: DiagnosticArray) -> None:
        earlier, self._selection = self._selection, selection_in(message)
        if earlier and earlier != self._selection:
            self._frame, self._latest = {}, {}
            if self._settings.enabled:
                self._disable()

    def _disable(self) -> None:
        self.get_logger().warning("the target changed; set enabled to true to follow the next")
        self._frame = {}
        self.set_parameters([Parameter("enabled", value=False)])

    def _on_state(self, state: String) -> None:
        self._had_bearing_at = time.monotonic()
        if state.data != "tracking":
            self._frame, self._latest = {}, {}
        # A restarted tracker counts its ids from 1 again, so an equal id then proves nothing.
        if state.data == IDLE and self._target is not None:
            self._target_was_dropped = True

    def _steer(self) -> None:
        now = time.monotonic()
        seconds, self._commanded_at = min(now - self._commanded_at, 5 * _PERIOD), now
        if self._settings.enabled and (sighting := self._sighting(now)):
            self._publish(self._follower.command(sighting, self._settings, seconds))
        else:
            self._publish(self._follower.stop())

    def _sighting(self, now: float) -> Sighting | None:
        if not self._frame or not all(self._is_fresh(part, now) for part in self._frame.values()):
            return None
        ray, distance = self._frame["bearing"].message.vector, None
        if (pose := self._latest.get("pose")) and self._is_fresh(pose, now):
            distance = math.hypot(pose.message.pose.position.x, pose.message.pose.position.z)
        elif self._settings.target_range and not pose:
            advice = "no pose has come, so target_range cannot be held; see depth and target_width"
            self.get_logger().warning(advice, throttle_duration_sec=30, skip_first=True)
        scale = self._frame["scale"].message.vector.z
        return Sighting(Vector(ray.x, ray.y, ray.z), scale, distance)

    def _is_fresh(self, received: _Received, now: float) -> bool:
        waited, stamp_ns = now - received.at, stamp_of(received.message)
        age = (self.get_clock().now().nanoseconds - stamp_ns) / SECOND if stamp_ns else waited
        if waited <= self._settings.max_age < abs(age - waited):
            self._explain(
                f"results are {age - waited:.2f} s old on arrival; see max_age and clocks"
            )
        return max(waited, abs(age)) <= self._settings.max_age

    def _explain(self, reason: str) -> None:
        self.get_logger().warning(f"standing still: {reason}", throttle_duration_sec=30)

    def _publish(self, command: Command) -> None:
        message = twist = Twist()
        twist.linear.x, twist.angular.z = command
        if self._settings.stamped:
            message = TwistStamped(twist=twist)
            message.header.stamp = self.get_clock().now().to_msg()
            message.header.frame_id = _BASE_FRAME
        self._commands.publish(message)


def main() -> int:
    return run_node(FollowerNode)
