"""`detections_in`, which takes on the type of whichever detector publishes there."""

from __future__ import annotations

import importlib
import math
import time
from typing import Any

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.pipeline.detections import MAX_BOXES
from patchcsk_ros.pipeline.feed import DETECTOR_TYPES, array_in
from patchcsk_ros.ros.subscriptions import Callback, SerializedInput

_REST = 3  # times as long as an oversized message took; messages meanwhile are not even unpacked


class DetectorInput(SerializedInput):
    _oversized: tuple[Any, float]  # and the seconds that it took to unpack

    def __init__(self, node: Node, callback: Callback, depth: int) -> None:
        super().__init__(node, Detection2DArray, "detections_in", self._receive, depth)
        self._take, self._resting_until = callback, 0.0
        self._later = node.create_guard_condition(self._take_oversized)
        self._offered: set[str] = set()

    def close(self) -> None:
        super().close()
        self._node.destroy_guard_condition(self._later)

    def _receive(self, data: bytes) -> None:
        if (began := time.monotonic()) < self._resting_until:
            return
        message = deserialize_message(data, self._kind)
        if len(array_in(message).detections) <= MAX_BOXES:
            self._take(message)
            return
        # Unpacking it has taken long already, so a frame that waits goes first.
        self._oversized, self._resting_until = (message, time.monotonic() - began), math.inf
        self._later.trigger()

    def _take_oversized(self) -> None:
        (message, seconds), began = self._oversized, time.monotonic()
        self._take(message)
        now = time.monotonic()
        self._resting_until = now + _REST * (seconds + now - began)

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
