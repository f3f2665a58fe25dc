"""`detections_in`, which takes on the type of whichever detector publishes there."""

from __future__ import annotations

import importlib
import time

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.pipeline.detections import MAX_BOXES
from patchcsk_ros.pipeline.feed import DETECTOR_TYPES, array_in
from patchcsk_ros.ros.subscriptions import Callback, Input

_REST = 3  # times as long as an oversized message took; messages meanwhile are not even unpacked


class DetectorInput(Input):
    is_raw = True

    def __init__(self, node: Node, callback: Callback, depth: int) -> None:
        super().__init__(node, Detection2DArray, "detections_in", self._receive, depth)
        self._take, self._resting_until = callback, 0.0
        self._offered: set[str] = set()

    def _receive(self, data: bytes) -> None:
        if (began := time.monotonic()) < self._resting_until:
            return
        self._take(message := deserialize_message(data, self._kind))
        if len(array_in(message).detections) > MAX_BOXES:
            self._resting_until = began + (1 + _REST) * (time.monotonic() - began)

    def _wanted_kind(self) -> type:
        offered = {publisher.topic_type for publisher in self.publishers}
        is_news, self._offered = offered != self._offered, offered
        if not (offered and is_news):
            return self._kind
        if not (known := [name for name in DETECTOR_TYPES if name in offered]):
            self._warn(min(offered), f"give detections_in a topic of {', '.join(DETECTOR_TYPES)}")
            return self._kind
        package, _, name = known[0].split("/")
        try:
            kind: type = getattr(importlib.import_module(f"{package}.msg"), name)
        except ImportError:
            self._warn(known[0], f"source a workspace that has {package}, and restart the tracker")
            return self._kind
        return kind

    def _warn(self, kind: str, remedy: str) -> None:
        self._node.get_logger().warning(f"{self.topic} carries {kind}; {remedy}")
