"""`detections_in`, which takes on the type of whichever detector publishes there."""

from __future__ import annotations

import importlib

from rclpy.node import Node
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.pipeline.feed import DETECTOR_TYPES
from patchcsk_ros.ros.subscriptions import Callback, Input


class DetectorInput(Input):
    def __init__(self, node: Node, callback: Callback, depth: int) -> None:
        super().__init__(node, Detection2DArray, "detections_in", callback, depth)
        self._offered: set[str] = set()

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
