"""Choosing a bag's topics: those that are named, or else those that leave no doubt."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

from patchcsk_ros.io import message_types as types
from patchcsk_ros.io.bag import Bag
from patchcsk_ros.io.parameter_file import TRACKER_NAME, tracker_in
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.pipeline import Pipeline

Feeder = Callable[[Pipeline, Any], None]

_COMMANDS = (
    ("add", types.DETECTION, feed.feed_add),
    ("select", types.STRING, feed.feed_select),
    ("remove", types.STRING, feed.feed_remove),
)
_MOST_LISTED = 8
_DEPTH_ENCODINGS = ("16UC1", "32FC1", "mono16")
_PACKED_DEPTH = "compressedDepth"
_REPUBLISH = "is not read; record the raw image, or make it with image_transport's republish"


def image_topic(bag: Bag, name: str | None) -> str:
    found = bag.topics(types.IMAGE, types.COMPRESSED_IMAGE)
    if name:
        topic = _named(bag, "image", found, name, f"{name}/compressed")
    elif not found:
        raise ValueError(
            f"{bag.path} has no frames that are read, which are sensor_msgs' Image and "
            f"CompressedImage; its types: {', '.join(bag.types[:_MOST_LISTED]) or 'none'}"
        )
    else:
        pictures = [t for t in found if bag.count(t) and not _is_depth(bag, t)]
        (topic,) = _only(bag, "image", pictures or found, "--topic")
    if not bag.count(topic):
        raise ValueError(f"{bag.path} has no frames on {topic}")
    if _is_packed_depth(bag, topic):
        raise ValueError(f"{topic} is {_PACKED_DEPTH}, which {_REPUBLISH}")
    return topic


def calibration_topics(
    bag: Bag, name: str | None, image: str, warn: Callable[[str], None]
) -> list[str]:
    """As the launch file has it, `camera_info` beside the image topic."""
    found = bag.topics(types.CAMERA_INFO)
    if name:
        return [_named(bag, "calibration", found, name)]
    beside = "/".join([*image.removesuffix("/compressed").split("/")[:-1], "camera_info"])
    if beside in found:
        return [beside]
    return _of_this_camera(bag, found, image, "--camera-info-topic", warn)


def depth_topics(bag: Bag, name: str | None, image: str, warn: Callable[[str], None]) -> list[str]:
    found = bag.topics(types.IMAGE, types.COMPRESSED_IMAGE)
    if name:
        if (topic := _named(bag, "image", found, name)) not in bag.topics(types.IMAGE):
            raise ValueError(f"{topic} is compressed depth, which {_REPUBLISH}")
        return [topic]
    depths = [topic for topic in found if _is_depth(bag, topic)]
    raw = [topic for topic in depths if topic in bag.topics(types.IMAGE)]
    if depths and not raw:
        warn(f"no depth is used: {depths[0]} is compressed depth, which {_REPUBLISH}")
    return _of_this_camera(bag, raw, image, "--depth-topic", warn)


def other_trackers_topics(bag: Bag, namespace: str | None, roi_topic: str | None) -> set[str]:
    """The recorded requests that are not for the tracker in `namespace`, or that of `roi_topic`."""
    kinds = types.REGION_OF_INTEREST, types.DETECTION, types.STRING
    requests = ("roi", "roi_stamped", *(name for name, _, _ in _COMMANDS))
    owners = {
        topic: owner
        for topic in bag.topics(*kinds)
        for owner, _, name in [f"/{topic.lstrip('/')}".rpartition("/")]
        if owner.endswith(f"/{TRACKER_NAME}") and name in requests and bag.count(topic)
    }
    if len(trackers := sorted(set(owners.values()))) < 2:
        return set()
    of_roi_topic = f"/{(roi_topic or '').lstrip('/')}".rpartition("/")[0]
    if (own := of_roi_topic if namespace is None else tracker_in(namespace)) not in trackers:
        raise ValueError(
            f"{bag.path} has the requests to several trackers; choose one with --namespace: "
            + ", ".join(tracker.rpartition("/")[0] or "/" for tracker in trackers)
        )
    return {topic for topic, owner in owners.items() if owner != own}


def roi_topics(bag: Bag, name: str | None, may_guess: bool, others: Collection[str]) -> list[str]:
    plain, stamped = bag.topics(types.REGION_OF_INTEREST), bag.topics(types.DETECTION)
    if name:
        return [_named(bag, "ROI", plain + stamped, name)]
    if not may_guess:
        return []
    # Any other Detection2D topic may be a tracker's output.
    stamped = [topic for topic in stamped if topic.endswith("/roi_stamped") and topic not in others]
    plain = [topic for topic in plain if topic not in others]
    return _only(bag, "ROI", plain, "--roi-topic") + _only(bag, "ROI", stamped, "--roi-topic")


def detection_topics(bag: Bag, name: str | None, may_guess: bool) -> list[str]:
    found = bag.topics(*feed.DETECTOR_TYPES)
    if name:
        return [_named(bag, "detector", found, name)]
    others = [topic for topic in found if not topic.endswith(f"/{TRACKER_NAME}/detections")]
    return _only(bag, "detector", others, "--detections-topic") if may_guess else []


def command_topics(bag: Bag, others: Collection[str]) -> dict[str, Feeder]:
    return {
        topic: feeder
        for name, kind, feeder in _COMMANDS
        for topic in bag.topics(kind)
        if f"/{topic}".endswith(f"/{TRACKER_NAME}/{name}") and topic not in others
    }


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


def _of_this_camera(
    bag: Bag, found: list[str], image: str, flag: str, warn: Callable[[str], None]
) -> list[str]:
    """The one whose frame is the images'. Another camera's would give wrong positions."""
    frame = bag.first(image).header.frame_id
    own = [t for t in found if bag.count(t) and bag.first(t).header.frame_id in ("", frame)]
    if found and len(own) != 1:
        warn(f"it is not clear which goes with {image}; name it with {flag}: {', '.join(found)}")
    return own if len(own) == 1 else []


def _is_depth(bag: Bag, topic: str) -> bool:
    """By its name too, since a thermal camera has the same encodings."""
    if _is_packed_depth(bag, topic):
        return True
    if "depth" not in topic.lower() or not (first := bag.first(topic)):
        return False
    return str(getattr(first, "encoding", None) or first.format).startswith(_DEPTH_ENCODINGS)


def _is_packed_depth(bag: Bag, topic: str) -> bool:
    if topic not in bag.topics(types.COMPRESSED_IMAGE):
        return False
    return _PACKED_DEPTH in topic + getattr(bag.first(topic), "format", "")
