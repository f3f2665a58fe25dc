"""The two messages between a frame and its answer, as bytes.

Turning them into Python objects and back takes a third as long as tracking the frame.
"""

from __future__ import annotations

import struct
from functools import lru_cache
from typing import Any, NamedTuple

from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.ros import messages
from patchcsk_ros.tracking.box import Box

_LITTLE_ENDIAN_CDR = b"\0\1"
_BODY = 4  # bytes before the first field
_STAMP, _DOUBLE = struct.Struct("=iI"), struct.Struct("=d")
# Each ends with the length of what follows it.
_STAMP_AND_NAME, _SIZE_AND_NAME, _STEP_AND_DATA = map(struct.Struct, ("<iII", "<III", "<II"))


class PlainStamp(NamedTuple):
    sec: int
    nanosec: int


class PlainHeader(NamedTuple):
    stamp: PlainStamp
    frame_id: str


class PlainImage(NamedTuple):
    header: PlainHeader
    height: int
    width: int
    encoding: str
    is_bigendian: int
    step: int
    data: memoryview


def read_image(data: bytes) -> Any:
    """The fields of a `sensor_msgs/Image`, with its pixels left where they are."""
    if not data.startswith(_LITTLE_ENDIAN_CDR):
        return deserialize_message(data, Image)
    try:
        return _plain_image(data)
    except (struct.error, IndexError):
        raise FrameError("the message is cut short, or is no sensor_msgs/Image") from None


def _plain_image(data: bytes) -> PlainImage:
    sec, nanosec, length = _STAMP_AND_NAME.unpack_from(data, _BODY)
    frame_id, at = _text(data, _BODY + _STAMP_AND_NAME.size, length)
    height, width, length = _SIZE_AND_NAME.unpack_from(data, at := _aligned(at))
    encoding, at = _text(data, at + _SIZE_AND_NAME.size, length)
    is_bigendian, at = data[at], _aligned(at + 1)
    step, length = _STEP_AND_DATA.unpack_from(data, at)
    pixels = memoryview(data)[(at := at + _STEP_AND_DATA.size) : at + length]
    header = PlainHeader(PlainStamp(sec, nanosec), frame_id)
    return PlainImage(header, height, width, encoding, is_bigendian, step, pixels)


def detection(header: Any, seen: Target) -> bytes:
    """What `messages.target` would be sent as."""
    data, places = _blank_detection(header.frame_id, seen.class_id, seen.id)
    _STAMP.pack_into(data, _BODY, header.stamp.sec, header.stamp.nanosec)
    box = seen.box
    values = *box.centre, box.width, box.height, seen.score, *(seen.position or (0, 0, 0))
    for place, value in zip(places, values, strict=True):
        _DOUBLE.pack_into(data, place, value)
    return bytes(data)


@lru_cache(maxsize=1)
def _blank_detection(frame_id: str, class_id: str, identity: str) -> tuple[bytearray, list[int]]:
    """ROS lays it out, and marks show where each number goes."""
    # No text holds 0xFF, and padding, which may hold anything, is shorter than a mark.
    marks = [_DOUBLE.unpack(b"\xff" * 6 + bytes([number, 0x41]))[0] for number in range(8)]
    message = messages.detection(
        Header(frame_id=frame_id), Box(0, 0, 1, 1), marks[4], class_id, identity
    )
    bbox, position = message.bbox, message.results[0].pose.pose.position
    bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y = marks[:4]
    position.x, position.y, position.z = marks[5:]
    data = bytearray(serialize_message(message))
    return data, [data.index(_DOUBLE.pack(mark)) for mark in marks]


def _text(data: bytes, at: int, length: int) -> tuple[str, int]:
    """And where it ends. `length` counts a final zero."""
    return data[at : at + length - 1].decode(errors="replace"), at + length


def _aligned(at: int) -> int:
    return at + -at % 4
