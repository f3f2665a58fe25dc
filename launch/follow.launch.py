"""The tracker and the follower on a real robot, which stands still until `enabled` is true."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.following.settings import ARM, BASE, PAN_TILT, FollowerSettings
from patchcsk_ros.ros import launching

# For each mode, the topic that it moves the robot by, and what that is.
TOPICS = {
    BASE: ("cmd_vel", "The topic that moves the base"),
    PAN_TILT: ("joint_velocities", "The topic that moves a pan-tilt head, in its place"),
    ARM: ("twist_cmds", "The topic that moves an arm, in its place"),
}


def nodes(context: LaunchContext) -> list[Node]:
    namespace = launching.given(context, "namespace")
    topics = {
        name: topic for name, _ in TOPICS.values() if (topic := launching.given(context, name))
    }
    modes = [mode for mode, (name, _) in TOPICS.items() if name in topics]
    mode = launching.given_values(context, FollowerSettings).get("mode")
    if not modes or mode not in (None, *modes):
        names = ", ".join(f"{name}:=" for each, (name, _) in TOPICS.items() if mode in (None, each))
        raise ValueError(f"name the topic that moves the robot: {names}")
    # Without cmd_vel no base may be driven, whatever a parameter file says.
    presets = {} if BASE in modes else {"mode": modes[0]}
    return [
        launching.tracker_node(context, namespace, {"require_loss_detection": True}),
        launching.follower_node(context, namespace, topics, presets),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *(launching.optional(name, meaning) for name, meaning in TOPICS.values()),
            *launching.tracker_arguments(),
            *launching.option_arguments(FollowerSettings),
            OpaqueFunction(function=nodes),
        ]
    )
