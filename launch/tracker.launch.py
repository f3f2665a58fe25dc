"""The tracker node."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.ros.launching import given, tracker_arguments, tracker_node


def nodes(context: LaunchContext) -> list[Node]:
    return [tracker_node(context, given(context, "namespace"))]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*tracker_arguments(), OpaqueFunction(function=nodes)])
