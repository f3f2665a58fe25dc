"""A node's process, from start-up to a clean exit."""

from __future__ import annotations

import gc
import os
import re
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import LoggingSeverity, get_logger_effective_level, set_logger_level
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from patchcsk_ros.ros.environment import LAUNCHER_VARIABLE


class ProcessNode(Node):  # type: ignore[misc]
    """A node that owns its process. It needs a steady timer: signals are seen between callbacks."""

    is_finished = False
    ends_with_parent = False

    def __init__(self, name: str) -> None:
        # Only so does rclpy show every parameter that it was given, misspelt ones too.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)

    def declare_parameters(
        self, namespace: str, parameters: Sequence[Any], ignore_override: bool = False
    ) -> Any:
        """An empty list in a file has no type, and rclpy would refuse to declare it as static."""
        typeless = [each for each in parameters if len(each) == 3 and each[1] is None]
        for _, _, descriptor in typeless:
            descriptor.dynamic_typing = True
        return super().declare_parameters(namespace, parameters, ignore_override)

    def every(self, seconds: float, callback: Callable[[], None]) -> rclpy.timer.Timer:
        """A timer that also runs while simulated time stands still."""
        return self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    @property
    def is_simulated_time(self) -> bool:
        return bool(self.get_clock().ros_time_is_active)

    def before_exit(self) -> None:
        """The last moment at which the node can publish."""


def run_node(create: Callable[[], ProcessNode]) -> int:
    # rclpy's own handlers close the context first, and a stop command could not go out.
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda received, _: signals.append(received))
    parent, launcher = os.getppid(), os.environ.get(LAUNCHER_VARIABLE)
    try:
        _initialise_ros()
        node = create()
    except (ValueError, RuntimeError) as error:
        print(f"{Path(sys.argv[0]).name}: {cause_of(error)}", file=sys.stderr)
        return 2
    # SIGTERM or SIGKILL to `ros2 launch` leaves its nodes running unless they look for themselves.
    node.is_finished = bool(launcher) and not _is_alive(int(launcher or 0))
    watches_parent = bool(launcher) or node.ends_with_parent
    gc.freeze()  # a full collection would otherwise stall a frame to go through every module
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        while not (signals or node.is_finished or (watches_parent and os.getppid() != parent)):
            executor.spin_once()
    finally:
        node.before_exit()
        # Python restores the default handlers as it exits, and launch sends a second signal.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)
        executor.shutdown()
        node.destroy_node()
        rclpy.shutdown()
        # A lifecycle node keeps DDS's files in /dev/shm until the collector frees it.
        gc.unfreeze()
    return 0


def cause_of(error: Exception) -> str:
    """On one line, and without the places in rcl's source that its errors end with."""
    cause = " ".join(str(error).split())
    return cause if isinstance(error, ValueError) else re.split(r", at \S*/", cause)[0]


def _is_alive(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def _initialise_ros() -> None:
    set_logger_level("rcl", LoggingSeverity.FATAL)  # its line would only precede our fuller one
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        reason = cause_of(error)
        if "same type" in reason:
            reason += ". ROS refuses mixed lists: write every number with a point, as in 32.0"
        raise ValueError(reason) from None
    if get_logger_effective_level("rcl") == LoggingSeverity.FATAL:  # else --log-level has set it
        set_logger_level("rcl", LoggingSeverity.UNSET)
