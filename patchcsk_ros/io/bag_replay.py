"""Playing a bag's topics through the pipeline."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from types import SimpleNamespace
from typing import Any, NamedTuple

from patchcsk_ros.io.bag import Bag
from patchcsk_ros.io.bag_topics import Feeder
from patchcsk_ros.io.footage import Footage, Shot
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.replay import Step
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.frame_result import Position
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.timeline import SECOND, stamp_of

# Given the positions that a depth image completes after their frame, and when it was received.
LatePositions = Callable[[Sequence[Position], int], object]


class Topics(NamedTuple):
    image: str
    rois: list[str]
    detections: list[str]
    commands: dict[str, Feeder]
    calibrations: list[str]
    depths: list[str]


def bag_footage(bag: Bag, topic: str, start: int = 0) -> Footage:
    """Its frames alone."""
    shots = (_shot(record.message) for record in islice(bag.records([topic]), start, None))
    return Footage(shots, bag.count(topic), bag.rate(topic))


def replay_bag(
    bag: Bag,
    topics: Topics,
    pipeline: Pipeline,
    detector: LateDetector | None,
    start: int,
    count: int | None,
    on_late_positions: LatePositions,
) -> Iterator[Step]:
    """`count` frames from frame `start`, or all from there.

    A box that was recorded before the frame before `start` is left out.
    """
    stale_at_ns, frames_to_skip, played = None, start, 0
    wanted = [topics.image, *(topic for several in topics[1:] for topic in several)]
    for topic, received_ns, message in bag.records(wanted):
        # The recorder's times stand in for the node's steady clock.
        if stale_at_ns is not None and received_ns > stale_at_ns:
            pipeline.mark_stale()
        if played == count:  # only the last frames' depth is still of use
            if topic in topics.depths:
                on_late_positions(pipeline.add_depth(message), received_ns)
        elif topic in topics.calibrations:
            pipeline.locator.set_camera_info(_with_ros2_names(message))
        elif frames_to_skip:
            frames_to_skip -= topic == topics.image
        elif topic == topics.image:
            for found, found_ns in detector.answers_before(stamp_of(message)) if detector else ():
                pipeline.requests.consider(found, found_ns)
            if result := feed.feed_image(pipeline, message):
                stale_at_ns = received_ns + pipeline.settings.stale_timeout * SECOND
            yield Step(stamp_of(message), received_ns, message.header.frame_id, result)
            played += 1
        elif topic in topics.depths:
            on_late_positions(pipeline.add_depth(message), received_ns)
        elif topic in topics.rois:
            feed.feed_roi(pipeline, message)
        elif topic in topics.commands:
            topics.commands[topic](pipeline, message)
        else:
            feed.feed_detections(pipeline, message)
        if played == count and not (topics.depths and pipeline.locator.is_waiting):
            return


def _shot(message: Any) -> Shot:
    try:
        return Shot(stamp_of(message), feed.decode_image(message))
    except FrameError as error:
        return Shot(stamp_of(message), error)


def _with_ros2_names(info: Any) -> Any:
    """ROS 1 has the matrices in capitals."""
    return SimpleNamespace(**{name.lower(): value for name, value in vars(info).items()})
