"""The follower's commands as the messages that a base or a pan-tilt head takes."""

from __future__ import annotations

from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Float64MultiArray

from patchcsk_ros.following.law import Command
from patchcsk_ros.ros.running import ProcessNode

LAST_STOPS = 5  # a best-effort base may miss one
_BASE_FRAME = "base_link"
_LOOKING_SECONDS = 0.25


class Head:
    def __init__(self, node: ProcessNode) -> None:
        self._publisher = node.create_publisher(Float64MultiArray, "joint_velocities", 1)

    def publish(self, command: Command) -> None:
        self._publisher.publish(Float64MultiArray(data=[command.angular, command.tilt]))


class Base:
    """A publisher of the wrong type connects to nothing, in silence, so it looks who listens."""

    def __init__(self, node: ProcessNode, stamped: bool | None) -> None:
        self._node, self._stamped = node, stamped
        self._is_stamped = self._wants_stamped = bool(stamped)
        self._publisher = node.create_publisher(TwistStamped if stamped else Twist, "cmd_vel", 1)
        self._stops, self._has_warned = 0, False
        node.every(_LOOKING_SECONDS, self._look_at_subscribers)

    def publish(self, command: Command) -> None:
        if self._wants_stamped == self._is_stamped:
            self._stops = 0
        elif self._stops < LAST_STOPS:
            command, self._stops = Command(), self._stops + 1
        else:
            self._switch()
        message = twist = Twist()
        twist.linear.x, twist.angular.z = command.linear, command.angular
        if self._is_stamped:
            message = TwistStamped(twist=twist)
            message.header.stamp = self._node.get_clock().now().to_msg()
            message.header.frame_id = _BASE_FRAME
        self._publisher.publish(message)

    def _look_at_subscribers(self) -> None:
        topic = self._publisher.topic_name
        listeners = self._node.get_subscriptions_info_by_topic(topic)
        are_stamped = {each.topic_type == "geometry_msgs/msg/TwistStamped" for each in listeners}
        if self._stamped is None:
            self._wants_stamped = True in are_stamped
        elif are_stamped == {not self._stamped} and not self._has_warned:
            self._has_warned = True
            advice = f"no subscriber of {topic} takes the type that stamped asks for; unset it"
            self._node.get_logger().warning(advice)

    def _switch(self) -> None:
        # DDS lets one process have a topic with only one type at a time.
        self._node.destroy_publisher(self._publisher)
        self._is_stamped, self._stops = self._wants_stamped, 0
        kind = TwistStamped if self._is_stamped else Twist
        self._publisher = self._node.create_publisher(kind, "cmd_vel", 1)
        self._node.get_logger().info(f"{self._publisher.topic_name} now carries {kind.__name__}")
