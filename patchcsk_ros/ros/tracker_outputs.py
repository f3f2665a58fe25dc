"""The tracker node's per-frame topics. What nobody reads is not built."""

from __future__ import annotations

from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros.drawing import Painter
from patchcsk_ros.pipeline.frame_result import FrameResult, Position
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.ros import image_messages, messages
from patchcsk_ros.ros.markers import Markers
from patchcsk_ros.ros.transforms import Transforms, frame_name

_MIN_DEPTH = 10


class TrackerOutputs:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._pipeline, queue_depth = pipeline, pipeline.settings.queue_depth
        depth = max(queue_depth, _MIN_DEPTH)
        self._detection = node.create_publisher(Detection2D, "~/detection", depth)
        self._detections = node.create_publisher(Detection2DArray, "~/detections", depth)
        self._scale = node.create_publisher(Vector3Stamped, "~/scale", depth)
        self._roll = node.create_publisher(Vector3Stamped, "~/roll", depth)
        self._bearing = node.create_publisher(Vector3Stamped, "~/bearing", depth)
        self._pose = node.create_publisher(PoseStamped, "~/pose", depth)
        self._odometry = node.create_publisher(Odometry, "~/odometry", depth)
        self._transforms, self._markers = Transforms(node, pipeline), Markers(node, depth)
        image_depth = min(queue_depth, _MIN_DEPTH)
        self._debug = node.create_publisher(Image, "~/debug_image", image_depth)
        self._debug_compressed = node.create_publisher(
            CompressedImage, f"{self._debug.topic_name}/compressed", image_depth
        )
        self._painter = Painter()

    def publish_detection(self, result: FrameResult, header: Header) -> None:
        """Goes first, since a controller waits for it."""
        if seen := result.sighting:
            self._detection.publish(messages.target(header, seen))

    def publish_rest(self, result: FrameResult, header: Header) -> None:
        if self._detections.get_subscription_count():
            found = [messages.target(header, target) for target in result.in_sight]
            self._detections.publish(Detection2DArray(header=header, detections=found))
        if seen := result.sighting:
            for publisher, values in (
                (self._scale, (*seen.scale, seen.mean_scale)),
                (self._roll, (0, 0, seen.roll)),
                (self._bearing, seen.bearing),
            ):
                if values and publisher.get_subscription_count():
                    publisher.publish(messages.vector(header, values))
        self.publish_positions(result.positions)

    def publish_positions(self, positions: Sequence[Position]) -> None:
        for position in positions:
            if position.is_selected:
                self._pose.publish(messages.pose(position.header, position.point))
                if self._odometry.get_subscription_count():
                    child = frame_name(self._pipeline.settings.target_tf_name, position.id)
                    self._odometry.publish(messages.odometry(position, child))
        self._transforms.publish(positions)
        self._markers.note(positions)

    def publish_views(
        self, result: FrameResult, header: Header, corner: tuple[float, float] | None
    ) -> None:
        """What only people look at."""
        self._markers.publish(result, header)
        wants_raw = self._debug.get_subscription_count() > 0
        wants_compressed = self._debug_compressed.get_subscription_count() > 0
        if wants_raw or wants_compressed:
            drawing = self._painter.draw(result, corner)
            if wants_raw:
                self._debug.publish(image_messages.raw(header, drawing))
            if wants_compressed:
                self._debug_compressed.publish(image_messages.jpeg(header, drawing))
