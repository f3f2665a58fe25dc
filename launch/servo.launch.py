"""The closed loop on a simulated camera, on topics that no real robot listens to."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.following.settings import FollowerSettings
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.ros import launching
from patchcsk_ros.ros.examples.simulator_node import COMMAND_TOPIC, JOINT_TOPIC
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation, SimulatorSettings

NAMESPACE = "patchcsk_sim"


def nodes(context: LaunchContext) -> list[Node]:
    tracker = {"initial_roi": Simulation().true_box(), "target_width": TARGET_WIDTH}
    simulator = launching.given_values(context, SimulatorSettings)
    topics = {"cmd_vel": COMMAND_TOPIC, "joint_velocities": JOINT_TOPIC}
    return [
        launching.node("simulator_node", "patchcsk_simulator", NAMESPACE, simulator),
        launching.tracker_node(context, NAMESPACE, tracker),
        launching.follower_node(context, NAMESPACE, topics, {"enabled": True}),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *launching.option_arguments(Settings),
            *launching.option_arguments(FollowerSettings, left_out=["stamped"]),
            *launching.option_arguments(SimulatorSettings),
            OpaqueFunction(function=nodes),
        ]
    )
