"""Outgoing messages. Humble checks field types, so every number is made a Python float."""

from __future__ import annotations

import array
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from patchcsk_ros.pipeline.frame_result import Position, Target
from patchcsk_ros.pipeline.geometry.kinematics import kinematics_of
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box

_JPEG_QUALITY = 80
_UNKNOWN_VARIANCE = 1e6


def header_of(fields: Any) -> Header:
    """From anything with a header's fields."""
    stamp = Time(sec=fields.stamp.sec, nanosec=fields.stamp.nanosec)
    return Header(stamp=stamp, frame_id=fields.frame_id)


def detection(header: Header, box: Box, score: float, class_id: str, identity: str) -> Detection2D:
    message = Detection2D(header=header, id=identity, results=[ObjectHypothesisWithPose()])
    hypothesis, bbox = message.results[0].hypothesis, message.bbox
    hypothesis.class_id, hypothesis.score = class_id, float(score)
    bbox.center.position.x, bbox.center.position.y = map(float, box.centre)
    bbox.size_x, bbox.size_y = float(box.width), float(box.height)
    return message


def target(header: Header, seen: Target) -> Detection2D:
    message = detection(header, seen.box, seen.score, seen.class_id, seen.id)
    position = message.results[0].pose.pose.position
    position.x, position.y, position.z = map(float, seen.position or (0, 0, 0))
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


def odometry(position: Position, child_frame_id: str) -> Odometry:
    message = Odometry(header=header_of(position.header), child_frame_id=child_frame_id)
    known, linear = kinematics_of(position.fixes), message.twist.twist.linear
    message.pose.pose = pose(message.header, position.point).pose
    linear.x, linear.y, linear.z = map(float, known.velocity)
    message.pose.covariance = _with_unknown_rotation(known.position_covariance)
    message.twist.covariance = _with_unknown_rotation(known.velocity_covariance)
    return message


def _with_unknown_rotation(covariance: Floats) -> Floats:
    whole = np.eye(6) * _UNKNOWN_VARIANCE
    whole[:3, :3] = covariance
    return whole.ravel()


def image(header: Header, pixels: NDArray[Any], encoding: str = "bgr8") -> Image:
    (height, width), data = pixels.shape[:2], array.array("B", pixels.tobytes())
    step = len(data) // height
    return Image(header=header, height=height, width=width, encoding=encoding, step=step, data=data)


def compressed_image(header: Header, pixels: Pixels) -> CompressedImage:
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    data = array.array("B", jpeg.tobytes())
    return CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=data)
