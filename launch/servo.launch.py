"""The closed loop on a simulated camera, on topics that no real robot listens to."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.following import FollowerSettings
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.ros import launching
from patchcsk_ros.ros.examples.simulator_node import COMMAND_TOPIC
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation

NAMESPACE = "patchcsk_sim"


def nodes(context: LaunchContext) -> list[Node]:
    tracker = {"initial_roi": Simulation().true_box(), "target_width": TARGET_WIDTH}
    return [
        launching.node("simulator_node", "patchcsk_simulator", NAMESPACE, {}),
        launching.tracker_node(context, NAMESPACE, tracker),
        launching.follower_node(context, NAMESPACE, COMMAND_TOPIC, {"enabled": True}),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.option_arguments(Settings),
            *launching.option_arguments(FollowerSettings, left_out=["stamped"]),
            OpaqueFunction(function=nodes),
        ]
    )
