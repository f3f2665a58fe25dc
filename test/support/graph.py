"""Our nodes as real processes, and a real rclpy node that talks to them over DDS."""

import array
import itertools
import os
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import rclpy
from builtin_interfaces.msg import Time
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.pipeline.feed import read_detection
from patchcsk_ros.ros.examples.demo import node_command
from support.encodings import encode
from support.rig import stamp

TRACKER = "patchcsk_tracker"
RELIABLE = QoSProfile(depth=200)
BEST_EFFORT = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_namespaces = itertools.count()


def header(stamp_ns):
    sec, nanosec = divmod(stamp_ns, 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id="camera")


def image_message(image, stamp_ns):
    fields = image if isinstance(image, dict) else encode(image)
    kind = Image if "encoding" in fields else CompressedImage
    return kind(header=header(stamp_ns), **{**fields, "data": array.array("B", fields["data"])})


def roi_message(box):
    x, y, width, height = map(round, box)
    return RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)


def box_in(detections):
    return read_detection(detections.detections[0]).box if detections.detections else None


def calibrate(graph, focal_length=300.0):
    """For frames of 320x240."""
    k = [focal_length, 0.0, 159.5, 0.0, focal_length, 119.5, 0.0, 0.0, 1.0]
    publisher = graph.node.create_publisher(CameraInfo, "camera_info", LATCHED)
    publisher.publish(CameraInfo(width=320, height=240, k=k, distortion_model="plumb_bob"))
    graph.wait(lambda: publisher.get_subscription_count() == 2)
    graph.pause(0.2)


class Process:
    def __init__(self, command, **environment):
        handle, self._log = tempfile.mkstemp()
        self.child = subprocess.Popen(
            command, stdout=handle, stderr=handle, env={**os.environ, **environment}
        )
        os.close(handle)

    @property
    def log(self):
        return Path(self._log).read_text()

    def stop(self, number=signal.SIGINT):
        self.child.send_signal(number)
        return self.child.wait(30)

    def close(self):
        try:
            self.stop()
        finally:
            self.child.kill()
            print(self.log)
            os.unlink(self._log)


class Graph:
    """Everything happens in a namespace of its own."""

    def __init__(self):
        self.namespace = f"/t{os.getpid()}_{next(_namespaces)}"
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self.received = defaultdict(list)
        self.processes = []
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def close(self):
        for process in self.processes:
            process.close()
        self._executor.shutdown()
        self.node.destroy_node()

    def spawn(self, command, **environment):
        self.processes.append(Process(command, **environment))
        return self.processes[-1]

    def command(self, executable, *arguments, **parameters):
        return [
            *node_command(executable, **parameters),
            "-r",
            f"__ns:={self.namespace}",
            *arguments,
        ]

    def run(self, executable, *arguments, **parameters):
        return self.spawn(self.command(executable, *arguments, **parameters))

    def wait(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not (outcome := condition()):
            assert time.monotonic() < deadline, "timed out"
            self._executor.spin_once(timeout_sec=0.02)
        return outcome

    def pause(self, seconds):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end, seconds + 1)

    def listen(self, kind, topic, qos=RELIABLE):
        """The list into which the topic's messages go."""
        self.node.create_subscription(kind, topic, self.received[topic].append, qos)
        self.wait(lambda: self.node.count_publishers(self.node.resolve_topic_name(topic)))
        self.pause(0.1)
        return self.received[topic]

    def publisher(self, kind, topic, qos=RELIABLE):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count)
        self.pause(0.1)
        return publisher

    def call(self, kind, name, request):
        client = self.node.create_client(kind, name)
        self.wait(client.service_is_ready)
        self.pause(0.1)
        future = client.call_async(request)
        self.wait(future.done)
        self.node.destroy_client(client)
        return future.result()

    def set(self, node, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]


class Session:
    """A tracker node that is sent each frame once it has answered the last."""

    def __init__(self, graph, process, kind=Image, topic="image", qos=RELIABLE):
        self.graph, self.process, self.frames = graph, process, 0
        self.answers = graph.listen(Detection2DArray, f"{TRACKER}/detections")
        self._states = graph.listen(String, f"{TRACKER}/state", LATCHED)
        self.camera = graph.publisher(kind, topic, qos)

    @property
    def states(self):
        return [message.data for message in self._states]

    def await_state(self, state):
        self.graph.wait(lambda: self.states[-1:] == [state])

    def await_log(self, text):
        self.graph.wait(lambda: text in self.process.log)

    def post(self, image, stamp_ns=None):
        self.camera.publish(
            image_message(image, stamp(self.frames) if stamp_ns is None else stamp_ns)
        )
        self.frames += 1

    def send(self, image, stamp_ns=None):
        count = len(self.answers)
        self.post(image, stamp_ns)
        self.graph.wait(lambda: len(self.answers) > count)
        return self.answers[-1]

    def play(self, images):
        return [box_in(self.send(image)) for image in images]
