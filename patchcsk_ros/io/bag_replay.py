"""Choosing a bag's topics, and playing them through the pipeline."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from patchcsk_ros.io import message_types as types
from patchcsk_ros.io.bag import Bag
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.io.replay import Step
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.timeline import SECOND, stamp_of

_COMMANDS = {
    "add": (types.DETECTION, feed.feed_add),
    "select": (types.STRING, feed.feed_select),
    "remove": (types.STRING, feed.feed_remove),
}


class Topics(NamedTuple):
    image: str
    rois: list[str]
    detections: list[str]
    commands: list[str]


def image_topic(bag: Bag, name: str | None) -> str:
    found = bag.topics(types.IMAGE, types.COMPRESSED_IMAGE)
    if name:
        topic = _named(bag, "image", found, name, f"{name}/compressed")
    elif not found:
        raise ValueError(f"{bag.path} has no frames: none of its topics is an image topic")
    else:
        (topic,) = _only(bag, "image", found, "--topic")
    if not bag.count(topic):
        raise ValueError(f"{bag.path} has no frames on {topic}")
    return topic


def roi_topics(bag: Bag, name: str | None, may_guess: bool) -> list[str]:
    plain, stamped = bag.topics(types.REGION_OF_INTEREST), bag.topics(types.DETECTION)
    if name:
        return [_named(bag, "ROI", plain + stamped, name)]
    if not may_guess:
        return []
    # Any other Detection2D topic may be a tracker's output.
    stamped = [topic for topic in stamped if topic.endswith("/roi_stamped")]
    return _only(bag, "ROI", plain, "--roi-topic") + _only(bag, "ROI", stamped, "--roi-topic")


def detection_topics(bag: Bag, name: str | None, may_guess: bool) -> list[str]:
    found = bag.topics(*feed.DETECTOR_TYPES)
    if name:
        return [_named(bag, "detector", found, name)]
    others = [topic for topic in found if not topic.endswith(f"/{TRACKER_NAME}/detections")]
    return _only(bag, "detector", others, "--detections-topic") if may_guess else []


def command_topics(bag: Bag) -> list[str]:
    return [
        topic
        for name, (kind, _) in _COMMANDS.items()
        for topic in bag.topics(kind)
        if f"/{topic}".endswith(f"/{TRACKER_NAME}/{name}")
    ]


def _named(bag: Bag, kind: str, found: list[str], *spellings: str) -> str:
    for spelling in spellings:
        for topic in found:
            if topic.lstrip("/") == spelling.lstrip("/"):
                return topic
    listed = ", ".join(found) or "none"
    raise ValueError(f"{bag.path} has no {kind} topic {spellings[0]}; its {kind} topics: {listed}")


def _only(bag: Bag, kind: str, found: list[str], flag: str) -> list[str]:
    if len(found) > 1:
        raise ValueError(
            f"{bag.path} has several {kind} topics; choose one with {flag}: {', '.join(found)}"
        )
    return found


def replay_bag(
    bag: Bag, topics: Topics, pipeline: Pipeline, detector: LateDetector | None
) -> Iterator[Step]:
    stale_at_ns = None
    for topic, received_ns, message in bag.records(
        [topics.image, *topics.rois, *topics.detections, *topics.commands]
    ):
        # The recorder's times stand in for the node's steady clock.
        if stale_at_ns is not None and received_ns > stale_at_ns:
            pipeline.mark_stale()
        if topic == topics.image:
            for found, found_ns in detector.answers_before(stamp_of(message)) if detector else ():
                pipeline.consider(found, found_ns)
            if result := feed.feed_image(pipeline, message):
                stale_at_ns = received_ns + pipeline.settings.stale_timeout * SECOND
            yield Step(stamp_of(message), received_ns, message.header.frame_id, result)
        elif topic in topics.rois:
            feed.feed_roi(pipeline, message)
        elif topic in topics.commands:
            _COMMANDS[topic.rpartition("/")[2]][1](pipeline, message)
        else:
            feed.feed_detections(pipeline, message)
