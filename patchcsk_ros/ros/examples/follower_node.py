"""An example servo controller: the tracker's outputs in, and a robot's speeds out."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter
from std_msgs.msg import Bool, String
from vision_msgs.msg import Detection2D

from patchcsk_ros.following.follower import Follower
from patchcsk_ros.following.inbox import Received
from patchcsk_ros.following.law import Command
from patchcsk_ros.following.settings import ARM, LAST_STOPS, PERIOD, FollowerSettings
from patchcsk_ros.following.timebase import Now, Timebase
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import stamp_of
from patchcsk_ros.ros.examples.drives import drive_for
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.roster import selection_in
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.subscriptions import LATCHED

_FIXED = ("mode", "stamped")
_SHORTEST_RESTART_SECONDS = 0.1
_Z_VARIANCE = 2 * 6 + 2  # its place in a covariance of six rows


class FollowerNode(ProcessNode):
    ends_with_parent = True

    def __init__(self) -> None:
        super().__init__("patchcsk_follower")
        settings = declare_options(self, FollowerSettings(), self._configure, Settings.rules())
        self.add_on_set_parameters_callback(self._note_enabling)
        self._follower = follower = Follower(settings, lambda text: self.get_logger().warning(text))
        self._is_enabled = settings.enabled
        self._drive = drive_for(self, settings)
        self._timebase = Timebase()
        self._detection_topic = self.resolve_topic_name(f"{TRACKER_NAME}/detection")
        self._trackers: set[bytes] = set()
        self._detected_at = 0.0
        self._listen(Detection2D, "detection", self._on_detection)
        self._listen(Vector3Stamped, "bearing", self._on_bearing)
        self._listen(Vector3Stamped, "scale", lambda m: self._pass("scale", m, _xyz(m.vector)[:2]))
        if settings.mode == ARM:
            self._listen(Vector3Stamped, "roll", lambda m: self._pass("roll", m, m.vector.z))
            self._listen(Odometry, "odometry", self._on_odometry)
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
        settings.check_unchanged(self._follower.settings, _FIXED)
        self._is_enabled = settings.enabled
        self._follower.configure(settings)

    def _note_enabling(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        if any(each.name == "enabled" for each in parameters):
            self._follower.trust_the_picture()
        return SetParametersResult(successful=True)

    def _note_disabling(self) -> None:
        if self._is_enabled and not self._follower.settings.enabled:
            self.set_parameters([Parameter("enabled", value=False)])

    def _listen(self, kind: type, name: str, handle: Callable[[Any], None], qos: Any = 1) -> None:
        def callback(message: Any) -> None:
            handle(message)
            self._note_disabling()

        self.create_subscription(kind, f"{TRACKER_NAME}/{name}", callback, qos)

    def _pass(self, part: str, message: Any, value: object) -> None:
        self._follower.receive(part, Received(value, stamp_of(message), self._now().seconds))

    def _on_bearing(self, message: Vector3Stamped) -> None:
        self._drive.note_optical_frame(message.header.frame_id)
        self._pass("bearing", message, _xyz(message.vector))

    def _on_odometry(self, message: Odometry) -> None:
        self._pass("deviation", message, math.sqrt(abs(message.pose.covariance[_Z_VARIANCE])))

    def _on_detection(self, message: Detection2D) -> None:
        """A new tracker's boxes can come before its `~/targets`, but never before its discovery."""
        earlier, self._detected_at = self._detected_at, time.monotonic()
        if self._detected_at - earlier > _SHORTEST_RESTART_SECONDS or not self._trackers:
            publishers = self.get_publishers_info_by_topic(self._detection_topic)
            trackers = {bytes(each.endpoint_gid) for each in publishers}
            if self._trackers and trackers - self._trackers:
                self._follower.note_restart()
            self._trackers = trackers or self._trackers
        self._pass("id", message, message.id)

    def _steer(self) -> None:
        fault = self._drive.fault
        if self.count_publishers(self._detection_topic) > 1:
            fault = (
                f"several trackers publish {self._detection_topic}; give each a name or a "
                "namespace of its own. DDS lists one that was killed for up to 20 s more"
            )
        self._drive.publish(self._follower.command(self._now(), fault))
        self._note_disabling()

    def _now(self) -> Now:
        clock_ns = self.get_clock().now().nanoseconds
        return self._timebase.now(time.monotonic(), clock_ns, self.is_simulated_time)


def _xyz(vector: Any) -> Vector:
    return Vector(vector.x, vector.y, vector.z)


def main() -> int:
    return run_node(FollowerNode)
