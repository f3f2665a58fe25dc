"""The follower's commands as the messages that a base, a pan-tilt head or an arm takes."""

from __future__ import annotations

from abc import ABC, abstractmethod

from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Float64MultiArray

from patchcsk_ros.following.law import Command
from patchcsk_ros.following.settings import ARM, LAST_STOPS, PAN_TILT, FollowerSettings
from patchcsk_ros.ros.running import ProcessNode

_BASE_FRAME = "base_link"
_LOOKING_SECONDS = 0.25
_DISCOVERY_LOOKS = 14  # 3.5 s, since a busy machine can take seconds to find a subscriber
_STAMPED_TYPE = "geometry_msgs/msg/TwistStamped"


class Drive(ABC):
    fault = ""  # why the robot may not be moved
    _optical_frame = ""

    def note_optical_frame(self, frame: str) -> None:
        self._optical_frame = frame

    @abstractmethod
    def publish(self, command: Command) -> None: ...


def drive_for(node: ProcessNode, settings: FollowerSettings) -> Drive:
    if settings.mode == ARM:
        return Arm(node)
    return Head(node) if settings.mode == PAN_TILT else Base(node, settings.stamped)


class Head(Drive):
    def __init__(self, node: ProcessNode) -> None:
        self._publisher = node.create_publisher(Float64MultiArray, "joint_velocities", 1)

    def publish(self, command: Command) -> None:
        self._publisher.publish(Float64MultiArray(data=[command.angular, command.tilt]))


class Arm(Drive):
    def __init__(self, node: ProcessNode) -> None:
        self._node, self._publisher = node, node.create_publisher(TwistStamped, "twist_cmds", 1)

    def note_optical_frame(self, frame: str) -> None:
        super().note_optical_frame(frame)
        self.fault = "" if frame else "the images have no frame_id, which an arm's twist needs"

    def publish(self, command: Command) -> None:
        """MoveIt Servo would refuse a twist with no frame, or take it in a frame of its own."""
        if self._optical_frame:
            twist = Twist()
            twist.linear.x, twist.linear.y, twist.linear.z = command.translation
            twist.angular.z = command.roll
            self._publisher.publish(_stamped(twist, self._node, self._optical_frame))


class Base(Drive):
    """A publisher of the wrong type connects to nothing, in silence, so it looks who listens."""

    def __init__(self, node: ProcessNode, stamped: bool | None) -> None:
        self._node, self._is_fixed = node, stamped is not None
        self._is_stamped = self._wants_stamped = bool(stamped)
        self._publisher = node.create_publisher(TwistStamped if stamped else Twist, "cmd_vel", 1)
        self._wanted: set[bool] = set()  # for each type that is subscribed, whether it is stamped
        self._is_settled, self._stops, self._has_warned = False, 0, False
        self._looks = 0
        node.every(_LOOKING_SECONDS, self._look_at_subscribers)

    def publish(self, command: Command) -> None:
        if self._wants_stamped == self._is_stamped:
            self._stops = 0
        elif self._stops < LAST_STOPS:
            command, self._stops = Command(), self._stops + 1
        else:
            self._switch()
        twist = Twist()
        twist.linear.x, twist.angular.z = command.linear, command.angular
        self._publisher.publish(
            _stamped(twist, self._node, _BASE_FRAME) if self._is_stamped else twist
        )

    def _look_at_subscribers(self) -> None:
        topic = self._publisher.topic_name
        listeners = self._node.get_subscriptions_info_by_topic(topic)
        earlier, self._wanted = (
            self._wanted,
            {each.topic_type == _STAMPED_TYPE for each in listeners},
        )
        if not self._is_fixed:
            self._settle(has_lasted=earlier == self._wanted)
        elif self._wanted == {not self._is_stamped} and not self._has_warned:
            self._has_warned = True
            advice = f"no subscriber of {topic} takes the type that stamped asks for; unset it"
            self._node.get_logger().warning(advice)
        if self._is_settled and len(earlier) < len(self._wanted) == 2:
            kind = "Twist" if self._wants_stamped else "TwistStamped"
            cause = f"a subscriber of {topic} takes {kind} and gets nothing"
            self._node.get_logger().warning(f"{cause}; if it is the base, set stamped")

    def _settle(self, has_lasted: bool) -> None:
        """Subscribers are discovered one by one, so none settles the type just after start-up."""
        self._is_settled &= self._wants_stamped in self._wanted
        self._looks += 1
        if not self._is_settled and len(self._wanted) == 1 and has_lasted:
            self._wants_stamped = True in self._wanted
            self._is_settled = self._looks >= _DISCOVERY_LOOKS
        self.fault = ""
        if not self._is_settled and len(self._wanted) == 2:
            both = f"{self._publisher.topic_name} has subscribers for Twist and for TwistStamped"
            self.fault = f"{both}; set stamped to true or false, as the base takes it"

    def _switch(self) -> None:
        # DDS lets one process have a topic with only one type at a time.
        self._node.destroy_publisher(self._publisher)
        self._is_stamped, self._stops = self._wants_stamped, 0
        kind = TwistStamped if self._is_stamped else Twist
        self._publisher = self._node.create_publisher(kind, "cmd_vel", 1)
        self._node.get_logger().info(f"{self._publisher.topic_name} now carries {kind.__name__}")


def _stamped(twist: Twist, node: ProcessNode, frame: str) -> TwistStamped:
    message = TwistStamped(twist=twist)
    message.header.stamp, message.header.frame_id = node.get_clock().now().to_msg(), frame
    return message
