"""A simulated camera that moves as commanded, for closing the loop without a robot."""

from __future__ import annotations

import math
import time

from geometry_msgs.msg import Twist
from std_msgs.msg import Float64MultiArray

from patchcsk_ros.following.law import Command
from patchcsk_ros.ros.examples.camera_publisher import CameraPublisher
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.shared_memory import make_room_for_frames
from patchcsk_ros.sim.simulation import LENS, Simulation, SimulatorSettings
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

COMMAND_TOPIC, JOINT_TOPIC = "simulated_cmd_vel", "simulated_joint_velocities"
_WATCHDOG_SECONDS, _LONGEST_STEP = 0.5, 0.2


class SimulatorNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__("patchcsk_simulator")
        self._settings = declare_options(self, SimulatorSettings(), self._configure)
        self._simulation = Simulation()
        self._camera = CameraPublisher(self, LENS.focal_length, has_depth=True)
        self._command, self._commanded_at = Command(), 0.0
        self._stepped_at = time.monotonic()
        self.create_subscription(Twist, COMMAND_TOPIC, self._on_twist, 1)
        self.create_subscription(Float64MultiArray, JOINT_TOPIC, self._on_joints, 1)
        self.every(1 / NOMINAL_RATE, self._step)

    def _configure(self, settings: SimulatorSettings) -> None:
        self._settings = settings

    def _on_twist(self, twist: Twist) -> None:
        self._obey(Command(twist.linear.x, twist.angular.z))

    def _on_joints(self, speeds: Float64MultiArray) -> None:
        self._obey(Command(0.0, *speeds.data[:2]))

    def _obey(self, command: Command) -> None:
        if math.isfinite(sum(command)):
            self._command, self._commanded_at = command, time.monotonic()

    def _step(self) -> None:
        last, self._stepped_at = self._stepped_at, time.monotonic()
        if not self._camera.has_had_subscriber():
            return
        if self._stepped_at - self._commanded_at > _WATCHDOG_SECONDS:
            self._command = Command()
        if capture := self._simulation.capture(self._settings):
            self._camera.publish(capture.pixels, capture.millimetres)
        # By the clock, so that on a busy machine the robot still moves as it was told to.
        self._simulation.advance(self._command, min(self._stepped_at - last, _LONGEST_STEP))


def main() -> int:
    make_room_for_frames()
    return run_node(SimulatorNode)
