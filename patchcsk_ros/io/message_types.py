"""The ROS 2 message types for `rosbags`, which lacks those of `vision_msgs` and the detectors."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
REGION_OF_INTEREST = "sensor_msgs/msg/RegionOfInterest"
STRING = "std_msgs/msg/String"
DETECTION = "vision_msgs/msg/Detection2D"
DETECTION_ARRAY = "vision_msgs/msg/Detection2DArray"


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    types = {}
    for file in sorted((Path(__file__).parent / "interfaces").glob("*/*.msg")):
        types.update(get_types_from_msg(file.read_text(), f"{file.parent.name}/msg/{file.stem}"))
    store.register(types)
    return store
