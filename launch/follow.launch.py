"""The tracker and the follower on a real robot, which stands still until `enabled` is true."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.following import FollowerSettings
from patchcsk_ros.ros import launching


def nodes(context: LaunchContext) -> list[Node]:
    namespace = launching.given(context, "namespace")
    return [
        launching.tracker_node(context, namespace, {"require_loss_detection": True}),
        launching.follower_node(context, namespace, launching.given(context, "cmd_vel")),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("cmd_vel", description="The topic that moves the robot"),
            *launching.tracker_arguments(),
            *launching.option_arguments(FollowerSettings),
            OpaqueFunction(function=nodes),
        ]
    )
