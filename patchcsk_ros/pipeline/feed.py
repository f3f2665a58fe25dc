"""ROS messages into the pipeline. It reads only their fields, so rclpy's and a bag's both fit."""

from __future__ import annotations

import math
import re
from typing import Any

from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.frame_result import FrameResult
from patchcsk_ros.pipeline.images.compressed import decode_compressed
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.images.raw import decode_raw
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.timeline import stamp_of
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.exact import cos_and_sin

DETECTOR_TYPES = (
    "vision_msgs/msg/Detection2DArray",
    "yolo_msgs/msg/DetectionArray",
    "ultralytics_ros/msg/YoloResult",
)


def decode_image(message: Any) -> Image:
    """An `Image` or a `CompressedImage`."""
    return decode_raw(message) if hasattr(message, "encoding") else decode_compressed(message)


def feed_image(pipeline: Pipeline, message: Any) -> FrameResult | None:
    try:
        image = decode_image(message)
    except FrameError as error:
        refuse_frame(pipeline, error)
        return None
    return pipeline.process(image, stamp_of(message), message.header)


def refuse_frame(pipeline: Pipeline, error: FrameError) -> None:
    # Each cause is throttled apart from the others, whatever figures and names it quotes.
    pipeline.refuse_frame(re.sub(r"\d|'.*", "", str(error)), str(error))


def feed_roi(pipeline: Pipeline, message: Any) -> None:
    """A `RegionOfInterest`, or a `Detection2D`, which names its frame."""
    if hasattr(message, "bbox"):
        found = read_detection(message)
        pipeline.requests.start(found.box, stamp_of(message) or None, found.class_id)
    else:
        sides = message.x_offset, message.y_offset, message.width, message.height
        pipeline.requests.start(Box(*map(float, sides)))


def feed_add(pipeline: Pipeline, message: Any) -> None:
    found = read_detection(message)
    pipeline.requests.add(
        found.box, stamp_of(message) or None, found.class_id, getattr(message, "id", "")
    )


def feed_select(pipeline: Pipeline, message: Any) -> None:
    pipeline.requests.select(message.data)


def feed_remove(pipeline: Pipeline, message: Any) -> None:
    pipeline.requests.remove(message.data)


def feed_detections(pipeline: Pipeline, message: Any) -> None:
    """A message of any of `DETECTOR_TYPES`. The innermost stamp that is not zero counts."""
    array = array_in(message)
    stamped = [each for each in [*array.detections, array, message] if hasattr(each, "header")]
    stamp_ns = next(filter(None, map(stamp_of, stamped)), None)
    pipeline.requests.consider([read_detection(each) for each in array.detections], stamp_ns)


def array_in(message: Any) -> Any:
    """A `YoloResult` wraps its array of detections; the other types are one."""
    return message.detections if hasattr(message.detections, "header") else message


def read_detection(message: Any) -> Detection:
    """A `vision_msgs/Detection2D` or a `yolo_msgs/Detection`."""
    bbox = message.bbox
    if hasattr(message, "class_name"):
        box, number = _upright(bbox.center, bbox.size.x, bbox.size.y), str(message.class_id)
        return Detection(box, message.class_name or number, message.score, number)
    box = _upright(bbox.center, bbox.size_x, bbox.size_y)
    # Before vision_msgs 4, as in ROS 1 bags, the centre and the hypothesis were not nested.
    hypotheses = [getattr(result, "hypothesis", result) for result in message.results]
    if not hypotheses:
        return Detection(box, "", 0.0)
    best = max(hypotheses, key=lambda hypothesis: hypothesis.score)
    return Detection(box, str(best.class_id if hasattr(best, "class_id") else best.id), best.score)


def _upright(pose: Any, width: float, height: float) -> Box:
    centre = getattr(pose, "position", pose)
    theta = pose.theta if math.isfinite(pose.theta) else math.nan  # such a box is refused later
    cos, sin = map(abs, cos_and_sin(theta))
    return Box.around(centre.x, centre.y, width * cos + height * sin, width * sin + height * cos)
