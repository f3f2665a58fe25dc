"""A simulated camera that moves as commanded, for closing the loop without a robot."""

from __future__ import annotations

import math
import time

import cv2
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Float64MultiArray

from patchcsk_ros.following.law import Command
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.ros.examples.camera_publisher import CameraPublisher
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.shared_memory import make_room_for_frames
from patchcsk_ros.sim.simulation import LENS, Simulation, SimulatorSettings
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

COMMAND_TOPIC, JOINT_TOPIC = "simulated_cmd_vel", "simulated_joint_velocities"
ARM_TOPIC, CLOCK_TOPIC = "simulated_twist_cmds", "simulated_clock"
_FIXED = ("world", "noisy", "real_time_factor")
_WATCHDOG_SECONDS, _LONGEST_STEP = 0.5, 0.2


class SimulatorNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__("patchcsk_simulator")
        self._settings = settings = declare_options(self, SimulatorSettings(), self._configure)
        if settings.real_time_factor != 1 and not self.is_simulated_time:
            raise ValueError("real_time_factor needs use_sim_time")
        self._simulation = Simulation(settings)
        self._camera = CameraPublisher(self, LENS.focal_length, has_depth=True)
        self._ticks = (
            self.create_publisher(Clock, CLOCK_TOPIC, 1) if self.is_simulated_time else None
        )
        self._command, self._commanded_at = Command(), 0.0
        self._stepped_at, self._has_begun = time.monotonic(), False
        self.create_subscription(Twist, COMMAND_TOPIC, self._on_twist, 1)
        self.create_subscription(Float64MultiArray, JOINT_TOPIC, self._on_joints, 1)
        self.create_subscription(TwistStamped, ARM_TOPIC, self._on_arm_twist, 1)
        self.every(1 / NOMINAL_RATE / settings.real_time_factor, self._step)

    def _configure(self, settings: SimulatorSettings) -> None:
        settings.check_unchanged(self._settings, _FIXED)
        self._settings = settings

    def _on_twist(self, twist: Twist) -> None:
        self._obey(Command(twist.linear.x, twist.angular.z))

    def _on_joints(self, speeds: Float64MultiArray) -> None:
        self._obey(Command(0.0, *speeds.data[:2]))

    def _on_arm_twist(self, message: TwistStamped) -> None:
        linear, roll = message.twist.linear, message.twist.angular.z
        self._obey(Command(linear.z, right=linear.x, down=linear.y, roll=roll))

    def _obey(self, command: Command) -> None:
        if math.isfinite(sum(command)):
            self._command, self._commanded_at = command, self._simulation.seconds

    def _step(self) -> None:
        last, self._stepped_at, simulation = self._stepped_at, time.monotonic(), self._simulation
        if not self._camera.has_had_subscriber():
            return
        if simulation.seconds - self._commanded_at > _WATCHDOG_SECONDS:
            self._command = Command()
        # In real time it goes by the clock, so that a busy machine does not slow the robot.
        seconds = 1 / NOMINAL_RATE if self._ticks else min(self._stepped_at - last, _LONGEST_STEP)
        simulation.advance(self._command, seconds * self._has_begun)  # initial_roi is for time 0
        stamp, self._has_begun = None, True
        if self._ticks:  # from 1 s, since a stamp of 0 stands for none
            stamp = Time(nanoseconds=round((1 + simulation.seconds) * SECOND)).to_msg()
            self._ticks.publish(Clock(clock=stamp))
        if capture := simulation.capture(self._settings):
            self._camera.publish(capture.pixels, capture.millimetres, stamp)


def main() -> int:
    cv2.setNumThreads(1)
    make_room_for_frames()
    return run_node(SimulatorNode)
