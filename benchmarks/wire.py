"""What the benchmarks over DDS share: a camera that notes when each frame is answered."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import rclpy
from builtin_interfaces.msg import Time
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D

from patchcsk_ros import Box
from patchcsk_ros.pipeline.timeline import stamp_of
from patchcsk_ros.ros import image_messages
from patchcsk_ros.ros.environment import allocator_settings, private_network
from patchcsk_ros.sim.painting import clutter, paste, texture

TARGET = Box(120, 90, 80, 60)
PREFIX = "patchcsk_tracker"


def join_private_network():
    if settings := allocator_settings():  # they act only on a new process
        os.execve(sys.executable, sys.orig_argv, {**os.environ, **settings})
    os.environ.update(private_network())
    rclpy.init(args=[])


def swaying_frames(width, height, count=12):
    background, pattern = clutter(width, height, seed=0), texture(0)
    frames = [background.copy() for _ in range(count)]
    for index, frame in enumerate(frames):
        paste(frame, pattern, TARGET._replace(x=TARGET.x + 2 * min(index, count - index)))
    return frames


def image_message(frame):
    return image_messages.raw(Header(), frame)


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")")[-1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Camera:
    def __init__(self, answer_type=Detection2D, answer_topic="detection", namespace="/"):
        self.node = rclpy.create_node("camera", namespace=namespace)
        self.latencies, self.stamps = {}, []  # the stamps are of the last stream
        self._paused_ns, self._ended_at = 0, None
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.node.create_subscription(answer_type, f"{PREFIX}/{answer_topic}", self._note, 100)
        self._images = None

    def connect(self, reliability="reliable"):
        if self._images:
            self.node.destroy_publisher(self._images)
            self.spin(0.6)
        qos = QoSProfile(depth=5, reliability=ReliabilityPolicy[reliability.upper()])
        self._images = self.node.create_publisher(Image, "image", qos)
        assert self.spin(30, self._images.get_subscription_count), "the node did not subscribe"
        self.spin(0.5)

    def send(self, message):
        """Publishes `message` stamped with the present, and returns that stamp."""
        sec, nanosec = divmod(stamp := time.time_ns() - self._paused_ns, 10**9)
        message.header.stamp = Time(sec=sec, nanosec=nanosec)
        self._images.publish(message)
        return stamp

    def stream(self, messages, count, rate, linger=0.5):
        """The latency of each frame in seconds, or None where it was not answered."""
        began, stamps = time.monotonic(), []
        # The stamps leave out the time between two streams, as the target's motion does.
        self._paused_ns += round(1e9 * (began - (self._ended_at or began)))
        for index in range(count):
            stamps.append(self.send(messages[index % len(messages)]))
            self.spin(max(began + (index + 1) / rate - time.monotonic(), 1e-4))
        self._ended_at, self.stamps = time.monotonic(), stamps
        self.spin(linger)
        return [self.latencies.pop(stamp, None) for stamp in stamps]

    def spin(self, seconds, until=lambda: False):
        end = time.monotonic() + seconds
        while not until() and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=min(left, 0.05))
        return until()

    def _note(self, message):
        self.latencies[stamp_of(message)] = (
            time.time_ns() - self._paused_ns - stamp_of(message)
        ) / 1e9


@contextmanager
def camera(*arguments, **options):
    opened = Camera(*arguments, **options)
    try:
        yield opened
    finally:
        opened.node.destroy_node()
