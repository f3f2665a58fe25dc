"""A simulated camera that moves as commanded, for closing the loop without a robot."""

from __future__ import annotations

import time
from dataclasses import dataclass

from geometry_msgs.msg import Twist

from patchcsk_ros.ros.examples.camera_publisher import CameraPublisher
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.sim.scene import FOCAL_LENGTH
from patchcsk_ros.sim.simulation import Simulation
from patchcsk_ros.tracking.options import Options, flag
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

COMMAND_TOPIC = "simulated_cmd_vel"
_WATCHDOG_SECONDS = 0.5


@dataclass(frozen=True)
class SimulatorSettings(Options):
    covered: bool = flag(False, "Hide the target")
    paused: bool = flag(False, "Stop the camera, while the world goes on")


class SimulatorNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__("patchcsk_simulator")
        self._settings = declare_options(self, SimulatorSettings(), self._configure)
        self._simulation = Simulation()
        self._camera = CameraPublisher(self, FOCAL_LENGTH)
        self._command, self._commanded_at = Twist(), 0.0
        self.create_subscription(Twist, COMMAND_TOPIC, self._on_command, 1)
        self.every(1 / NOMINAL_RATE, self._step)

    def _configure(self, settings: SimulatorSettings) -> None:
        self._settings = settings

    def _on_command(self, command: Twist) -> None:
        self._command, self._commanded_at = command, time.monotonic()

    def _step(self) -> None:
        if not self._camera.has_had_subscriber():
            return
        if time.monotonic() - self._commanded_at > _WATCHDOG_SECONDS:
            self._command = Twist()
        if not self._settings.paused:
            self._camera.publish(self._simulation.frame(self._settings.covered))
        self._simulation.advance(self._command.linear.x, self._command.angular.z, 1 / NOMINAL_RATE)


def main() -> int:
    return run_node(SimulatorNode)
