"""Targets on `/tf`."""

from __future__ import annotations

from collections.abc import Sequence

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.publisher import Publisher
from tf2_msgs.msg import TFMessage

from patchcsk_ros.pipeline.frame_result import Position
from patchcsk_ros.pipeline.pipeline import Pipeline

_DEPTH = 100  # as tf2's own broadcaster has it


def frame_name(name: str, identity: str) -> str:
    return f"{name or 'target'}_{identity}"


class Transforms:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._publisher: Publisher | None = None
        self.publish([])  # so that listeners are connected before the first position

    def publish(self, positions: Sequence[Position]) -> None:
        if not (name := self._pipeline.settings.target_tf_name):
            return
        self._publisher = self._publisher or self._node.create_publisher(TFMessage, "/tf", _DEPTH)
        transforms = []
        for position in positions:
            names = [frame_name(name, position.id)]
            # Whatever follows the bare name cannot see that it has become another object.
            if position.is_selected and not self._pipeline.table.is_succession:
                names.append(name)
            if position.header.frame_id in ("", *names):
                advice = "the images need a frame_id, other than target_tf_name"
                self._pipeline.log.throttled("tf", f"no TF: {advice}")
            else:
                transforms += [_transform(position, child) for child in names]
        if transforms:
            self._publisher.publish(TFMessage(transforms=transforms))


def _transform(position: Position, child: str) -> TransformStamped:
    message = TransformStamped(header=position.header, child_frame_id=child)
    shift = message.transform.translation
    shift.x, shift.y, shift.z = map(float, position.point)
    return message
