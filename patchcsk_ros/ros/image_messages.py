"""Outgoing images, through cv_bridge."""

from __future__ import annotations

import numpy as np
from cv_bridge import CvBridge
from numpy.typing import NDArray
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from patchcsk_ros.tracking.arrays import Pixels

_BRIDGE = CvBridge()


def raw(header: Header, bgr: Pixels) -> Image:
    message = _BRIDGE.cv2_to_imgmsg(bgr, "bgr8")
    message.header = header
    return message


def depth(header: Header, millimetres: NDArray[np.uint16]) -> Image:
    message = _BRIDGE.cv2_to_imgmsg(millimetres)
    message.header = header
    return message


def jpeg(header: Header, bgr: Pixels) -> CompressedImage:
    message = _BRIDGE.cv2_to_compressed_imgmsg(bgr, "jpg")
    # This is how image_transport names the encoding.
    message.header, message.format = header, "bgr8; jpeg compressed bgr8"
    return message
