"""An example servo controller: the tracker's outputs in, speeds for a base or a head out."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import Bool, String
from vision_msgs.msg import Detection2D

from patchcsk_ros.following.follower import PERIOD, Follower
from patchcsk_ros.following.inbox import Now, Received
from patchcsk_ros.following.law import Command
from patchcsk_ros.following.settings import PAN_TILT, FollowerSettings
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import stamp_of
from patchcsk_ros.ros.examples.drives import LAST_STOPS, Base, Head
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.roster import selection_in
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.subscriptions import LATCHED

_FIXED = ("mode", "stamped")
_SHORTEST_RESTART_SECONDS = 0.1


class FollowerNode(ProcessNode):
    ends_with_parent = True

    def __init__(self) -> None:
        super().__init__("patchcsk_follower")
        settings = declare_options(self, FollowerSettings(), self._configure, Settings.rules())
        self.add_on_set_parameters_callback(self._note_enabling)
        self._follower = follower = Follower(settings, lambda text: self.get_logger().warning(text))
        self._is_enabled = settings.enabled
        self._drive = Head(self) if settings.mode == PAN_TILT else Base(self, settings.stamped)
        self._trackers: set[bytes] = set()
        self._detected_at = 0.0
        self._listen(Detection2D, "detection", self._on_detection)
        self._listen(Vector3Stamped, "bearing", lambda m: self._pass("bearing", m, _xyz(m.vector)))
        self._listen(Vector3Stamped, "scale", lambda m: self._pass("scale", m, m.vector.z))
        self._listen(PoseStamped, "pose", lambda m: self._pass("pose", m, _xyz(m.pose.position)))
        self._listen(String, "state", lambda m: follower.note_state(m.data), LATCHED)
        self._listen(Bool, "frozen", lambda m: follower.note_frozen(m.data), LATCHED)
        self._listen(
            DiagnosticArray, "targets", lambda m: follower.note_selection(selection_in(m)), LATCHED
        )
        self.every(PERIOD, self._steer)

    def before_exit(self) -> None:
        for _ in range(LAST_STOPS):
            self._drive.publish(Command())
            time.sleep(PERIOD)

    def _configure(self, settings: FollowerSettings) -> None:
        for name in _FIXED:
            if getattr(settings, name) != getattr(self._follower.settings, name):
                raise ValueError(f"{name} is fixed at start-up")
        self._is_enabled = settings.enabled
        self._follower.configure(settings)

    def _note_enabling(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        if any(each.name == "enabled" for each in parameters):
            self._follower.trust_the_picture()
        return SetParametersResult(successful=True)

    def _listen(self, kind: type, name: str, handle: Callable[[Any], None], qos: Any = 1) -> None:
        def callback(message: Any) -> None:
            handle(message)
            if self._is_enabled and not self._follower.settings.enabled:
                self.set_parameters([Parameter("enabled", value=False)])

        self.create_subscription(kind, f"{TRACKER_NAME}/{name}", callback, qos)

    def _pass(self, part: str, message: Any, value: object) -> None:
        self._follower.receive(part, Received(value, stamp_of(message), time.monotonic()))

    def _on_detection(self, message: Detection2D) -> None:
        """A new tracker's boxes can come before its `~/targets`, but never before its discovery."""
        earlier, self._detected_at = self._detected_at, time.monotonic()
        if self._detected_at - earlier > _SHORTEST_RESTART_SECONDS or not self._trackers:
            topic = self.resolve_topic_name(f"{TRACKER_NAME}/detection")
            trackers = {bytes(p.endpoint_gid) for p in self.get_publishers_info_by_topic(topic)}
            if self._trackers and trackers - self._trackers:
                self._follower.note_restart()
            self._trackers = trackers or self._trackers
        self._pass("id", message, message.id)

    def _steer(self) -> None:
        now = Now(time.monotonic(), self.get_clock().now().nanoseconds)
        self._drive.publish(self._follower.command(now))


def _xyz(vector: Any) -> Vector:
    return Vector(vector.x, vector.y, vector.z)


def main() -> int:
    return run_node(FollowerNode)
