"""Outgoing messages. Humble checks field types, so every number is made a Python float."""

from __future__ import annotations

import array
from collections.abc import Iterable

import cv2
from cv_bridge import CvBridge
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box

_JPEG_QUALITY = 80
_BRIDGE = CvBridge()


def detection(header: Header, box: Box, score: float, class_id: str, identity: str) -> Detection2D:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = class_id, float(score)
    message = Detection2D(header=header, results=[result], id=identity)
    bbox = message.bbox
    bbox.center.position.x, bbox.center.position.y = map(float, box.centre)
    bbox.size_x, bbox.size_y = float(box.width), float(box.height)
    return message


def target(header: Header, seen: Target) -> Detection2D:
    message = detection(header, seen.box, seen.score, seen.class_id, seen.id)
    if seen.position:
        position = message.results[0].pose.pose.position
        position.x, position.y, position.z = map(float, seen.position)
    return message


def vector(header: Header, values: Iterable[float]) -> Vector3Stamped:
    message = Vector3Stamped(header=header)
    message.vector.x, message.vector.y, message.vector.z = map(float, values)
    return message


def pose(header: Header, point: Iterable[float]) -> PoseStamped:
    message = PoseStamped(header=header)
    position = message.pose.position
    position.x, position.y, position.z = map(float, point)
    return message


def image(header: Header, pixels: Pixels) -> Image:
    # Asking cv_bridge for bgr8 by name raises KeyError with OpenCV 5.
    message = _BRIDGE.cv2_to_imgmsg(pixels, "passthrough")
    message.header, message.encoding = header, "bgr8"
    return message


def compressed_image(header: Header, pixels: Pixels) -> CompressedImage:
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    data = array.array("B", jpeg.tobytes())
    return CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)
