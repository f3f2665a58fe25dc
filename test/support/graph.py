"""Our nodes as real processes, and a real rclpy node that talks to them over DDS."""

import array
import itertools
import math
import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import rclpy
from builtin_interfaces.msg import Time
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.pipeline.feed import read_detection
from patchcsk_ros.ros.processes import node_command
from patchcsk_ros.ros.shared_memory import PROFILE_VARIABLE
from support.encodings import encode
from support.rig import stamp

TRACKER, FOLLOWER, SIMULATOR = "patchcsk_tracker", "patchcsk_follower", "patchcsk_simulator"
RELIABLE = QoSProfile(depth=200)
BEST_EFFORT = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_ASKING_SECONDS = 0.5
# A busy machine needs more room for frames than the nodes take by themselves.
_ROOM = {PROFILE_VARIABLE: str(Path(__file__).parents[2] / "config/fastdds_large_images.xml")}
_HAS_MESSAGE_INFO = hasattr(Subscription, "CallbackType")  # Humble gives a callback none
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
    graph.connect(publisher, subscriptions=2)
    graph.deliver(publisher, CameraInfo(width=320, height=240, k=k, distortion_model="plumb_bob"))


class Inbox(list):
    """A topic's messages. They may arrive late, so `since` goes by when they were published."""

    def __init__(self):
        super().__init__()
        self._published_ns = []

    def add(self, message, info):
        self.append(message)
        self._published_ns.append(info["source_timestamp"])

    def add_now(self, message):
        self.add(message, {"source_timestamp": time.time_ns()})

    def clear(self):
        super().clear()
        self._published_ns.clear()

    def since(self, time_ns):
        return [each for each, at in zip(self, self._published_ns, strict=True) if at >= time_ns]


class Process:
    def __init__(self, command, **environment):
        handle, self._log = tempfile.mkstemp()
        self.child = subprocess.Popen(
            command, stdout=handle, stderr=handle, env={**os.environ, **environment}
        )
        os.close(handle)
        self._orphans = []

    @property
    def log(self):
        return Path(self._log).read_text()

    def shared_memory(self):
        """The files of its own DDS segments. It holds a lock file open beside each."""
        files = []
        for descriptor in Path(f"/proc/{self.child.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                name = os.readlink(descriptor)
                if re.fullmatch(r"/dev/shm/fast(dds|rtps)_[0-9a-f]+_el", name):
                    files += [Path(name), Path(name.removesuffix("_el"))]
        return files

    def stop(self, number=signal.SIGINT):
        if number == signal.SIGKILL:  # it gets no chance to remove them
            self._orphans = self.shared_memory()
        self.child.send_signal(number)
        return self.child.wait(30)

    def close(self):
        try:
            self.stop()
        finally:
            self.child.kill()
            print(self.log)
            for file in (Path(self._log), *self._orphans):
                file.unlink(missing_ok=True)


class Graph:
    """Everything happens in a namespace of its own.

    A busy machine can delay anything by seconds. So a test waits for a condition or for `sync`,
    and uses `pause` only to set a pace or to show that something does not happen.
    """

    def __init__(self):
        self.namespace = f"/t{os.getpid()}_{next(_namespaces)}"
        self.node = rclpy.create_node("probe", namespace=self.namespace)
        self.processes = []
        self._inboxes, self._sync_clients = {}, {}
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
        return self.spawn(self.command(executable, *arguments, **parameters), **_ROOM)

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
        """The inbox of a topic. Its publishers know of the subscription by then."""
        inbox, name = Inbox(), self.node.resolve_topic_name(topic)
        receive = inbox.add if _HAS_MESSAGE_INFO else inbox.add_now
        self._inboxes[self.node.create_subscription(kind, topic, receive, qos)] = inbox
        for node in self._nodes_on(name, self.node.get_publishers_info_by_topic):
            self._introduce(node)
        return inbox

    def publisher(self, kind, topic, qos=RELIABLE):
        publisher = self.node.create_publisher(kind, topic, qos)
        self.connect(publisher)
        return publisher

    def connect(self, publisher, subscriptions=1):
        """Waits until the publisher and its subscribers know of each other."""
        self.wait(lambda: publisher.get_subscription_count() >= subscriptions)
        for node in self._subscribers_of(publisher):
            self._introduce(node)

    def deliver(self, publisher, message):
        """Publishes, and waits until the subscribers have handled the message."""
        publisher.publish(message)
        for node in self._subscribers_of(publisher):
            self.sync(node)

    def sync(self, node=TRACKER):
        """Waits until a node has handled what it was sent, and its answers are in the inboxes.

        Our nodes have one thread and serve messages before requests, so a round trip shows that.
        """
        name = self.node.resolve_service_name(f"{node}/get_parameters")
        if name not in self._sync_clients:
            self._sync_clients[name] = self.node.create_client(GetParameters, name)
        client, replies, asked_at = self._sync_clients[name], [], -math.inf

        def has_replied():
            nonlocal asked_at
            # A node drops its reply to a client that it has not discovered yet.
            if time.monotonic() - asked_at > _ASKING_SECONDS and client.service_is_ready():
                replies.append(client.call_async(GetParameters.Request()))
                asked_at = time.monotonic()
            return any(reply.done() for reply in replies)

        self.wait(has_replied)
        self.drain()

    def drain(self):
        """Moves all that has arrived into the inboxes. The executor takes one message at a time."""
        for subscription, inbox in self._inboxes.items():
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, False):
                    inbox.add(*taken)

    def call(self, kind, name, request):
        client = self.node.create_client(kind, name)
        self.wait(client.service_is_ready)
        self._introduce(name.rpartition("/")[0])
        future = client.call_async(request)
        self.wait(future.done)
        self.node.destroy_client(client)
        self.drain()
        return future.result()

    def set(self, node, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.call(SetParameters, f"{node}/set_parameters", request).results[0]

    def _introduce(self, node):
        """Discovery keeps its order: a node that answers a new client knows all our older ends."""
        name = self.node.resolve_service_name(f"{node}/get_parameters")
        if client := self._sync_clients.pop(name, None):
            self.node.destroy_client(client)
        self.sync(node)

    def _subscribers_of(self, publisher):
        return self._nodes_on(publisher.topic_name, self.node.get_subscriptions_info_by_topic)

    def _nodes_on(self, topic, ends_of):
        """Once there is one. On a global topic, DDS may still list those of an earlier test."""

        def names():
            return {
                f"{end.node_namespace}/{end.node_name}"
                for end in ends_of(topic)
                if end.node_name != self.node.get_name()
                and (
                    end.node_namespace == self.namespace
                    or topic.startswith(f"{end.node_namespace}/")
                )
            }

        return self.wait(names)


class Session:
    """A tracker node that is sent each frame once it has answered the last."""

    def __init__(self, graph, process, kind=Image, topic="image", qos=RELIABLE):
        self.graph, self.process, self.frames = graph, process, 0
        self.answers = graph.listen(Detection2DArray, f"{TRACKER}/detections")
        self._states = graph.listen(String, f"{TRACKER}/state", LATCHED)
        self.camera = graph.publisher(kind, topic, qos)
        graph.wait(lambda: self._states)  # the topic keeps only its latest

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
