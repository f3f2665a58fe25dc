"""`~/markers` for RViz: each target's position, or else its ray, with its id."""

from __future__ import annotations

from collections.abc import Sequence

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from patchcsk_ros.pipeline.frame_result import FrameResult, Position, Target
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.timeline import SECOND

_LIFETIME_NS = SECOND // 2
_RECENT_NS = SECOND // 4  # depth may come after its frame, and the marker must not flicker
# In metres.
_RAY_LENGTH, _RAY_WIDTH, _BALL, _LETTERS = 2.0, 0.01, 0.1, 0.12
_SELECTED, _OTHER = (0.3, 1.0, 0.3), (0.3, 0.7, 1.0)


class Markers:
    def __init__(self, node: Node, depth: int) -> None:
        self._publisher = node.create_publisher(MarkerArray, "~/markers", depth)
        self._positions: dict[str, Position] = {}

    def note(self, positions: Sequence[Position]) -> None:
        self._positions.update((position.id, position) for position in positions)

    def publish(self, result: FrameResult, header: Header) -> None:
        self._positions = {
            target.id: position
            for target in result.in_sight
            if (position := self._positions.get(target.id))
            and abs(result.stamp_ns - position.stamp_ns) <= _RECENT_NS
        }
        if not self._publisher.get_subscription_count():
            return
        if markers := [m for target in result.in_sight for m in self._markers_of(target, header)]:
            self._publisher.publish(MarkerArray(markers=markers))

    def _markers_of(self, target: Target, header: Header) -> list[Marker]:
        if position := self._positions.get(target.id):
            place = position.point
            shape = _marker(target, header, Marker.SPHERE)
            shape.pose.position = _point(place)
            shape.scale.x = shape.scale.y = shape.scale.z = _BALL
        elif target.bearing:
            place = target.bearing.times(_RAY_LENGTH)
            shape = _marker(target, header, Marker.LINE_STRIP)
            shape.points, shape.scale.x = [Point(), _point(place)], _RAY_WIDTH
        else:
            return []
        label = _marker(target, header, Marker.TEXT_VIEW_FACING)
        label.id, label.text, label.scale.z = 1, target.id, _LETTERS
        label.pose.position = _point(place._replace(y=place.y - _BALL - _LETTERS / 2))
        return [shape, label]


def _marker(target: Target, header: Header, kind: int) -> Marker:
    red, green, blue = _SELECTED if target.is_selected else _OTHER
    return Marker(
        header=header,
        ns=target.id,
        type=kind,
        color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
        lifetime=Duration(nanosec=_LIFETIME_NS),
    )


def _point(place: Vector) -> Point:
    x, y, z = map(float, place)
    return Point(x=x, y=y, z=z)
