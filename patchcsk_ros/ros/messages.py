"""Outgoing messages. Humble checks field types, so every number is made a Python float."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import PoseStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from patchcsk_ros.pipeline.frame_result import Position, Target
from patchcsk_ros.pipeline.geometry.kinematics import kinematics_of
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box

_UNKNOWN_VARIANCE = 1e6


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
    message = Odometry(header=position.header, child_frame_id=child_frame_id)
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
