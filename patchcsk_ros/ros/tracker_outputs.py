"""The tracker node's per-frame topics."""

from __future__ import annotations

from collections.abc import Iterable

from geometry_msgs.msg import PoseStamped, Vector3Stamped
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros.drawing import Painter
from patchcsk_ros.pipeline.frame_result import FrameResult, Position
from patchcsk_ros.ros import messages

_MIN_DEPTH = 10


class TrackerOutputs:
    def __init__(self, node: Node, queue_depth: int) -> None:
        depth = max(queue_depth, _MIN_DEPTH)
        self._detection = node.create_publisher(Detection2D, "~/detection", depth)
        self._detections = node.create_publisher(Detection2DArray, "~/detections", depth)
        self._scale = node.create_publisher(Vector3Stamped, "~/scale", depth)
        self._roll = node.create_publisher(Vector3Stamped, "~/roll", depth)
        self._bearing = node.create_publisher(Vector3Stamped, "~/bearing", depth)
        self._pose = node.create_publisher(PoseStamped, "~/pose", depth)
        image_depth = min(queue_depth, _MIN_DEPTH)
        self._debug = node.create_publisher(Image, "~/debug_image", image_depth)
        self._debug_compressed = node.create_publisher(
            CompressedImage, f"{self._debug.topic_name}/compressed", image_depth
        )
        self._painter = Painter()

    def publish_result(self, result: FrameResult, header: Header) -> None:
        found = {target.id: messages.target(header, target) for target in result.in_sight}
        if seen := result.sighting:
            self._detection.publish(found[seen.id])
        self._detections.publish(Detection2DArray(header=header, detections=list(found.values())))
        if seen:
            self._scale.publish(messages.vector(header, (*seen.scale, seen.mean_scale)))
            self._roll.publish(messages.vector(header, (0, 0, seen.roll)))
            if seen.bearing:
                self._bearing.publish(messages.vector(header, seen.bearing))
        self.publish_poses(result.positions)

    def publish_poses(self, positions: Iterable[Position]) -> None:
        for position in positions:
            if position.is_selected:
                self._pose.publish(messages.pose(position.header, position.point))

    def publish_debug(
        self, result: FrameResult, header: Header, corner: tuple[float, float] | None
    ) -> None:
        wants_raw = self._debug.get_subscription_count() > 0
        wants_compressed = self._debug_compressed.get_subscription_count() > 0
        if wants_raw or wants_compressed:
            drawing = self._painter.draw(result, corner)
            if wants_raw:
                self._debug.publish(messages.image(header, drawing))
            if wants_compressed:
                self._debug_compressed.publish(messages.compressed_image(header, drawing))
