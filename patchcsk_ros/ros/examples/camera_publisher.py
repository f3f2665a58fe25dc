"""Publishing pictures as a camera would."""

from __future__ import annotations

import time

import numpy as np
from builtin_interfaces.msg import Time
from numpy.typing import NDArray
from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from patchcsk_ros.ros import image_messages
from patchcsk_ros.tracking.arrays import Pixels

_FRAME_ID = "camera_optical_frame"
_DEPTH = 10
# The publisher learns of a match a little before the subscriber does.
_SETTLING_SECONDS = 0.5


class CameraPublisher:
    def __init__(
        self, node: Node, focal_length: float, has_depth: bool = False, history: int = _DEPTH
    ) -> None:
        """A focal length of 0 means uncalibrated. The last `history` images can be sent again."""
        self._node, self._focal_length = node, float(focal_length)
        self._images = node.create_publisher(Image, "image", history)
        self._infos = node.create_publisher(CameraInfo, "camera_info", _DEPTH)
        self._depths = node.create_publisher(Image, "depth", _DEPTH) if has_depth else None
        self._first_watched_at: float | None = None

    def has_had_subscriber(self) -> bool:
        """Waiting for this makes sure that a tracker's `initial_roi` meets the first frame."""
        now = time.monotonic()
        if self._first_watched_at is None and self._images.get_subscription_count():
            self._first_watched_at = now
        return now - (self._first_watched_at or now) > _SETTLING_SECONDS

    def wait_for_delivery(self, seconds: float) -> None:
        self._images.wait_for_all_acked(Duration(seconds=seconds))

    def publish(
        self,
        pixels: Pixels,
        millimetres: NDArray[np.uint16] | None = None,
        stamp: Time | None = None,
    ) -> Header:
        header = Header(stamp=stamp or self._node.get_clock().now().to_msg(), frame_id=_FRAME_ID)
        height, width = pixels.shape[:2]
        info = CameraInfo(header=header, width=width, height=height, distortion_model="plumb_bob")
        if f := self._focal_length:
            cx, cy = (width - 1) / 2, (height - 1) / 2
            info.d = [0.0] * 5
            info.k = [f, 0.0, cx, 0.0, f, cy, 0.0, 0.0, 1.0]
            info.r = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
            info.p = [f, 0.0, cx, 0.0, 0.0, f, cy, 0.0, 0.0, 0.0, 1.0, 0.0]
        self._infos.publish(info)
        self._images.publish(image_messages.raw(header, pixels))
        if self._depths and millimetres is not None:
            self._depths.publish(image_messages.depth(header, millimetres))
        return header
