"""ROS messages into the pipeline. It reads only their fields, so rclpy's and a bag's both fit."""

from __future__ import annotations

import re
from typing import Any

from patchcsk_ros.pipeline.answer import Answer
from patchcsk_ros.pipeline.handoff import Detection
from patchcsk_ros.pipeline.images.compressed import decode_compressed
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.images.raw import decode_raw
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.box import Box


def stamp_of(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


def feed_image(pipeline: Pipeline, message: Any) -> Answer | None:
    """An `Image` or a `CompressedImage`."""
    decode = decode_raw if hasattr(message, "encoding") else decode_compressed
    try:
        image = decode(message)
    except FrameError as error:
        refuse_frame(pipeline, error)
        return None
    return pipeline.process(image, stamp_of(message))


def refuse_frame(pipeline: Pipeline, error: FrameError) -> None:
    # Each cause is throttled apart from the others, whatever figures and names it quotes.
    pipeline.refuse_frame(re.sub(r"\d|'.*", "", str(error)), str(error))


def feed_roi(pipeline: Pipeline, message: Any) -> None:
    """A `RegionOfInterest`, or a `Detection2D`, which names its frame."""
    if hasattr(message, "bbox"):
        box, class_id, _ = read_detection(message)
        pipeline.start(box, stamp_of(message), class_id)
    else:
        sides = message.x_offset, message.y_offset, message.width, message.height
        pipeline.start(Box(*map(float, sides)))


def feed_detections(pipeline: Pipeline, message: Any) -> None:
    """A `Detection2DArray`. Its own stamp counts where its detections have none."""
    stamp_ns = next(filter(None, map(stamp_of, [*message.detections, message])), 0)
    pipeline.consider([read_detection(detection) for detection in message.detections], stamp_ns)


def read_detection(message: Any) -> Detection:
    bbox = message.bbox
    # Before vision_msgs 4, as in ROS 1 bags, the centre and the hypothesis were not nested.
    centre = getattr(bbox.center, "position", bbox.center)
    box = Box.around(centre.x, centre.y, bbox.size_x, bbox.size_y)
    hypotheses = [getattr(result, "hypothesis", result) for result in message.results]
    if not hypotheses:
        return Detection(box, "", 0.0)
    best = max(hypotheses, key=lambda hypothesis: hypothesis.score)
    return Detection(box, str(best.class_id if hasattr(best, "class_id") else best.id), best.score)
