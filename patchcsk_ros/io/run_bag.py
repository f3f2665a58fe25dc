"""A run as a ROS 2 bag of the node's outputs."""

from __future__ import annotations

import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from patchcsk_ros.io.message_types import DETECTION, DETECTION_ARRAY, typestore
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.io.replay import Step
from patchcsk_ros.pipeline.frame_result import Position, Target
from patchcsk_ros.pipeline.timeline import SECOND

_VECTOR, _POSE = "geometry_msgs/msg/Vector3Stamped", "geometry_msgs/msg/PoseStamped"
_ALWAYS = {"detection": DETECTION, "detections": DETECTION_ARRAY, "scale": _VECTOR, "roll": _VECTOR}


class ResultBag:
    """It is made elsewhere, and takes the place of a bag in `folder` only if the run succeeds."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._workshop = folder.resolve(), tempfile.TemporaryDirectory()
        # rosbags would read a # or a ? in the path as part of a URL, and write to another file.
        self._draft = Path(self._workshop.name, re.sub(r"[^\w.-]", "_", self._folder.name))
        # Version 8 in SQLite is the newest form that every distribution from Humble on can play.
        self._writer = Writer(self._draft, version=8, storage_plugin=StoragePlugin.SQLITE3)
        self._connections: dict[str, Any] = {}
        self._is_worth_keeping = False
        with self._writing():
            self._writer.open()
            for name, kind in _ALWAYS.items():
                self._connect(name, kind)

    def write(self, step: Step) -> None:
        if step.result is None:
            return
        header, time = _header(step.stamp_ns, step.frame_id), step.received_ns
        found = {target.id: _detection(header, target) for target in step.result.in_sight}
        self._put("detections", _new(DETECTION_ARRAY, header, list(found.values())), time)
        if seen := step.result.sighting:
            self._put("detection", found[seen.id], time)
            for name, values in (
                ("scale", (*seen.scale, seen.mean_scale)),
                ("roll", (0.0, 0.0, seen.roll)),
                ("bearing", seen.bearing),
            ):
                if values:
                    vector = _new("geometry_msgs/msg/Vector3", *values)
                    self._put(name, _new(_VECTOR, header, vector), time)
        self.write_positions(step.result.positions, time)

    def write_positions(self, positions: Sequence[Position], received_ns: int) -> None:
        for position in positions:
            if position.is_selected:
                header = _header(position.stamp_ns, position.header.frame_id)
                self._put("pose", _new(_POSE, header, _pose(position.point)), received_ns)

    def __enter__(self) -> ResultBag:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._workshop, self._writing():
            if not self._is_worth_keeping or (failure and self._folder.exists()):
                self._writer.abort()
                return
            self._writer.close()
            with tempfile.TemporaryDirectory(dir=self._folder.parent, prefix=".") as beside:
                new = Path(beside, "new")
                new.mkdir()
                for file in self._draft.iterdir():
                    shutil.move(file, new)
                if self._folder.exists():
                    self._folder.rename(Path(beside, "old"))
                new.rename(self._folder)

    def _connect(self, name: str, kind: str) -> Any:
        if name not in self._connections:
            topic = f"/{TRACKER_NAME}/{name}"
            self._connections[name] = self._writer.add_connection(
                topic, kind, typestore=typestore()
            )
        return self._connections[name]

    def _put(self, name: str, message: Any, received_ns: int) -> None:
        kind, self._is_worth_keeping = message.__msgtype__, True
        data = typestore().serialize_cdr(message, kind)
        with self._writing():
            self._writer.write(self._connect(name, kind), received_ns, data)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            self._is_worth_keeping = False
            cause = error.strerror if isinstance(error, OSError) else f"{error}, in {self._draft}"
            raise OSError(None, cause, str(self._folder)) from None


def _new(kind: str, *fields: Any) -> Any:
    return typestore().types[kind](*fields)


def _header(stamp_ns: int, frame_id: str) -> Any:
    stamp = _new("builtin_interfaces/msg/Time", *divmod(stamp_ns, SECOND))
    return _new("std_msgs/msg/Header", stamp, frame_id)


def _pose(point: Sequence[float]) -> Any:
    unturned = _new("geometry_msgs/msg/Quaternion", 0.0, 0.0, 0.0, 1.0)
    return _new("geometry_msgs/msg/Pose", _new("geometry_msgs/msg/Point", *point), unturned)


def _detection(header: Any, target: Target) -> Any:
    box, pose = target.box, _pose(target.position or (0.0, 0.0, 0.0))
    result = _new(
        "vision_msgs/msg/ObjectHypothesisWithPose",
        _new("vision_msgs/msg/ObjectHypothesis", target.class_id, target.score),
        _new("geometry_msgs/msg/PoseWithCovariance", pose, np.zeros(36)),
    )
    centre = _new("vision_msgs/msg/Pose2D", _new("vision_msgs/msg/Point2D", *box.centre), 0.0)
    bbox = _new("vision_msgs/msg/BoundingBox2D", centre, box.width, box.height)
    return _new(DETECTION, header, [result], bbox, target.id)
