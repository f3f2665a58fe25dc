"""Publishing a generated scene's boxes as a slow and late detector would."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rclpy.node import Node
from std_msgs.msg import Header
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.ros import messages

_EVERY, _DELAY = 6, 0.2


class DetectorPublisher:
    def __init__(self, node: Node, detect: Callable[[int], Sequence[Detection]]) -> None:
        self._publisher = node.create_publisher(Detection2DArray, "detections_in", 10)
        self._detector = LateDetector(detect, _EVERY, _DELAY)
        self._headers: dict[int, Header] = {}

    def note_frame(self, header: Header, scene_ns: int) -> None:
        self._headers[scene_ns] = header
        for found, found_ns in self._detector.answers_before(scene_ns):
            then = self._headers[found_ns]
            self._headers = {at: each for at, each in self._headers.items() if at > found_ns}
            boxes = [messages.detection(then, d.box, d.score, d.class_id, "") for d in found]
            self._publisher.publish(Detection2DArray(header=then, detections=boxes))
