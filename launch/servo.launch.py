"""The closed loop on a simulated camera, on topics that no real robot listens to."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchContext, LaunchDescription
from patchcsk_ros.following.settings import FollowerSettings
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.ros import launching
from patchcsk_ros.ros.examples.simulator_node import (
    ARM_TOPIC,
    CLOCK_TOPIC,
    COMMAND_TOPIC,
    JOINT_TOPIC,
)
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation, SimulatorSettings

NAMESPACE = "patchcsk_sim"


def nodes(context: LaunchContext) -> list[Node]:
    simulator = launching.given_values(context, SimulatorSettings)
    is_simulated_time = simulator.pop("use_sim_time", False)
    settings = SimulatorSettings(**simulator)
    # Simulated time runs on a clock of its own, which no other node on the network follows.
    shared = {
        "use_sim_time": is_simulated_time or settings.real_time_factor != 1 or not settings.noisy
    }
    clock = {"/clock": CLOCK_TOPIC}
    tracker = {"initial_roi": Simulation(settings).true_box(), "target_width": TARGET_WIDTH}
    topics = {"cmd_vel": COMMAND_TOPIC, "joint_velocities": JOINT_TOPIC, "twist_cmds": ARM_TOPIC}
    return [
        launching.node(
            "simulator_node", "patchcsk_simulator", NAMESPACE, simulator | shared, clock
        ),
        launching.tracker_node(context, NAMESPACE, tracker | shared, clock),
        launching.follower_node(context, NAMESPACE, topics | clock, {"enabled": True} | shared),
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
