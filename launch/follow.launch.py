"""The tracker and the follower on a real robot, which stands still until `enabled` is true."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.following.settings import PAN_TILT, FollowerSettings
from patchcsk_ros.ros import launching

TOPICS = {
    "cmd_vel": "The topic that moves the base",
    "joint_velocities": "The topic that moves a pan-tilt head, in its place",
}


def nodes(context: LaunchContext) -> list[Node]:
    namespace = launching.given(context, "namespace")
    topics = {name: topic for name in TOPICS if (topic := launching.given(context, name))}
    presets = {}
    if "cmd_vel" not in topics:  # then no base may be driven, whatever a parameter file says
        presets["mode"] = launching.given(context, "mode") or (PAN_TILT if topics else "base")
        if presets["mode"] != PAN_TILT:
            raise ValueError("name the topic that moves the robot: cmd_vel:= or joint_velocities:=")
    return [
        launching.tracker_node(context, namespace, {"require_loss_detection": True}),
        launching.follower_node(context, namespace, topics, presets),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *(launching.optional(name, meaning) for name, meaning in TOPICS.items()),
            *launching.tracker_arguments(),
            *launching.option_arguments(FollowerSettings),
            OpaqueFunction(function=nodes),
        ]
    )
