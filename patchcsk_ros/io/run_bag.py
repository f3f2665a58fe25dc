"""A run as a ROS 2 bag of its detections."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from patchcsk_ros.io.message_types import DETECTION, DETECTION_ARRAY, typestore
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.io.replay import Step
from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.pipeline.timeline import SECOND

_SCALE = "geometry_msgs/msg/Vector3Stamped"
_TOPICS = {DETECTION: "detection", DETECTION_ARRAY: "detections", _SCALE: "scale"}


class DetectionBag:
    """The topics `detection`, `detections` and `scale`, as the node would publish them."""

    def __init__(self, folder: Path) -> None:
        # Version 8 in SQLite is the newest form that every distribution from Humble on can play.
        self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin.SQLITE3)
        self._writer.open()
        self._connections = {
            kind: self._writer.add_connection(
                f"/{TRACKER_NAME}/{name}", kind, typestore=typestore()
            )
            for kind, name in _TOPICS.items()
        }

    def close(self) -> None:
        self._writer.close()

    def write(self, step: Step) -> None:
        if step.result is None:
            return
        stamp = _new("builtin_interfaces/msg/Time", *divmod(step.stamp_ns, SECOND))
        header = _new("std_msgs/msg/Header", stamp, step.frame_id)
        found = {target.id: _detection(header, target) for target in step.result.in_sight}
        messages = {DETECTION_ARRAY: _new(DETECTION_ARRAY, header, list(found.values()))}
        if sighting := step.result.sighting:
            messages[DETECTION] = found[sighting.id]
            vector = _new("geometry_msgs/msg/Vector3", *sighting.scale, sighting.mean_scale)
            messages[_SCALE] = _new(_SCALE, header, vector)
        for kind, message in messages.items():
            data = typestore().serialize_cdr(message, kind)
            self._writer.write(self._connections[kind], step.received_ns, data)


def _new(kind: str, *fields: Any) -> Any:
    return typestore().types[kind](*fields)


def _detection(header: Any, target: Target) -> Any:
    box = target.box
    no_pose = _new(
        "geometry_msgs/msg/Pose",
        _new("geometry_msgs/msg/Point", 0.0, 0.0, 0.0),
        _new("geometry_msgs/msg/Quaternion", 0.0, 0.0, 0.0, 1.0),
    )
    result = _new(
        "vision_msgs/msg/ObjectHypothesisWithPose",
        _new("vision_msgs/msg/ObjectHypothesis", target.class_id, target.score),
        _new("geometry_msgs/msg/PoseWithCovariance", no_pose, np.zeros(36)),
    )
    centre = _new("vision_msgs/msg/Pose2D", _new("vision_msgs/msg/Point2D", *box.centre), 0.0)
    bbox = _new("vision_msgs/msg/BoundingBox2D", centre, box.width, box.height)
    return _new(DETECTION, header, [result], bbox, target.id)
