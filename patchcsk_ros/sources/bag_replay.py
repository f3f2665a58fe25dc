"""Choosing a bag's topics, and playing them through the pipeline."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.sources import message_types as types
from patchcsk_ros.sources.bag import Bag
from patchcsk_ros.sources.parameter_file import TRACKER_NAME
from patchcsk_ros.sources.replay import Step


class Topics(NamedTuple):
    image: str
    rois: list[str]
    detections: list[str]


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
    found = bag.topics(types.DETECTION_ARRAY)
    if name:
        return [_named(bag, "detector", found, name)]
    others = [topic for topic in found if not topic.endswith(f"/{TRACKER_NAME}/detections")]
    return _only(bag, "detector", others, "--detections-topic") if may_guess else []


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


def replay_bag(bag: Bag, topics: Topics, pipeline: Pipeline) -> Iterator[Step]:
    stale_at_ns = None
    for topic, received_ns, message in bag.records(
        [topics.image, *topics.rois, *topics.detections]
    ):
        # The recorder's times stand in for the node's steady clock.
        if stale_at_ns is not None and received_ns > stale_at_ns:
            pipeline.mark_stale()
        if topic == topics.image:
            answer = feed.feed_image(pipeline, message)
            if answer:
                stale_at_ns = received_ns + pipeline.settings.stale_timeout * SECOND
            yield Step(feed.stamp_of(message), received_ns, message.header.frame_id, answer)
        elif topic in topics.rois:
            feed.feed_roi(pipeline, message)
        else:
            feed.feed_detections(pipeline, message)
