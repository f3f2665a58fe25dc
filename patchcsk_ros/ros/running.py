"""A node's process, from start-up to a clean exit."""

from __future__ import annotations

import ctypes
import gc
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import LoggingSeverity, get_logger_effective_level, set_logger_level
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from patchcsk_ros.ros.direct_wait import serve_subscriptions
from patchcsk_ros.ros.environment import LAUNCHER_VARIABLE

# glibc's variable, its mallopt number, and the value that keeps a frame's memory for the next.
_ALLOCATOR_LIMITS = {"TRIM_THRESHOLD": (-1, 256 * 2**20), "MMAP_THRESHOLD": (-3, 32 * 2**20)}


class ProcessNode(Node):  # type: ignore[misc]
    """A node that owns its process. It needs a steady timer: signals are seen between callbacks."""

    is_finished = False
    ends_with_parent = False
    hurries_until = 0.0  # on the steady clock: until then, messages go before timers and services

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
    keep_freed_memory()
    cv2.setNumThreads(1)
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
            _spin_once(node, executor)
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


def _spin_once(node: ProcessNode, executor: SingleThreadedExecutor) -> None:
    until = node.hurries_until
    while node.hurries_until == until and (left := until - time.monotonic()) > 0:
        serve_subscriptions(node, left)
    # Each new hurry begins with a turn for the rest.
    executor.spin_once(None if node.hurries_until == until else 0)


def keep_freed_memory() -> None:
    """Stops glibc from giving each frame's memory back, only to fault it in again for the next."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    tunables = os.environ.get("GLIBC_TUNABLES", "").upper()
    for name, (parameter, value) in _ALLOCATOR_LIMITS.items():
        if mallopt and f"MALLOC_{name}_" not in os.environ and name not in tunables:
            mallopt(parameter, value)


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
