"""Passes joint speeds on, and zeros when they stop: a velocity controller holds the last ones."""

from __future__ import annotations

import time
from dataclasses import dataclass

from std_msgs.msg import Float64MultiArray

from patchcsk_ros.following.settings import LAST_STOPS, PERIOD
from patchcsk_ros.options import Options, number
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.running import ProcessNode, run_node


@dataclass(frozen=True)
class WatchdogSettings(Options):
    timeout: float = number(0.2, "Seconds without a command before the joints stop", 0.02, 5)


class JointWatchdogNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__("patchcsk_joint_watchdog")
        self._settings = declare_options(self, WatchdogSettings(), self._configure)
        self._joints, self._heard_at = 0, 0.0
        self._commands = self.create_publisher(Float64MultiArray, "commands", 1)
        self.create_subscription(Float64MultiArray, "joint_velocities", self._pass_on, 1)
        self.every(PERIOD, self._stop_if_silent)

    def before_exit(self) -> None:
        for _ in range(LAST_STOPS):
            self._stop()
            time.sleep(PERIOD)

    def _configure(self, settings: WatchdogSettings) -> None:
        self._settings = settings

    def _pass_on(self, message: Float64MultiArray) -> None:
        self._joints, self._heard_at = len(message.data), time.monotonic()
        self._commands.publish(message)

    def _stop_if_silent(self) -> None:
        if time.monotonic() - self._heard_at > self._settings.timeout:
            self._stop()

    def _stop(self) -> None:
        if self._joints:
            self._commands.publish(Float64MultiArray(data=[0.0] * self._joints))


def main() -> int:
    return run_node(JointWatchdogNode)
