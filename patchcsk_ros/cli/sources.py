"""Where the steps of `patchcsk track` come from: a bag, a video, a folder or a camera."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from patchcsk_ros.cli.recording import Recording, has_no_topics
from patchcsk_ros.cli.window import Window
from patchcsk_ros.io.footage import Footage, Shot
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.live import LiveCamera
from patchcsk_ros.io.replay import Step, replay_footage
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.box import Box

if TYPE_CHECKING:
    from patchcsk_ros.io.bag_replay import LatePositions

_BAG_OPTIONS = ("topic", "roi_topic", "detections_topic", "camera_info_topic", "depth_topic")


class Replay(NamedTuple):
    """`steps` are from `--start` to `--end`. `length` is the whole recording's, or 0 if unknown."""

    steps: Iterator[Step]
    length: int
    rate: float
    has_recorded_boxes: bool
    pixel_aspect: Fraction = Fraction(1)


def frame_count(options: Namespace) -> int | None:
    """None is up to the recording's end."""
    return None if options.end is None else int(options.end + 1 - options.start)


def check_has_no_topics(options: Namespace) -> None:
    if any(getattr(options, name) for name in _BAG_OPTIONS):
        raise has_no_topics(options.source or "a camera")
    if options.namespace is not None and not options.config:
        raise ValueError("--namespace chooses among the trackers of --config or of a bag")


def live_footage(
    camera: LiveCamera, start: int, window: Window | None
) -> tuple[Footage, Box | None]:
    """With a `window`, also the box that is drawn in it, on the footage's first frame."""
    shots, box = islice(camera.shots(), start, None), None
    if not window:
        return Footage(shots, 0, camera.rate, camera.pixel_aspect), None
    shown: list[Shot] = []

    def preview() -> Iterator[Image]:
        for shot in shots:
            shown[:] = [shot]
            assert isinstance(shot.image, Image)
            yield shot.image

    box = window.pick(preview())
    if following := list(islice(shots, 1)):
        # The time that the drawing took would pass for an outage of the camera.
        just_before = following[0].stamp_ns - round(SECOND / camera.rate)
        shown[0] = shown[0]._replace(stamp_ns=just_before)
    return Footage(chain(shown, following, shots), 0, camera.rate, camera.pixel_aspect), box


def replay_of_footage(
    footage: Footage, options: Namespace, pipeline: Pipeline, detector: LateDetector | None
) -> Replay:
    steps = islice(replay_footage(footage, pipeline, detector), frame_count(options))
    return Replay(steps, footage.length, footage.rate, bool(detector), footage.pixel_aspect)


def replay_of_bag(
    recording: Recording,
    options: Namespace,
    has_rois: bool,
    pipeline: Pipeline,
    detector: LateDetector | None,
    on_late_positions: LatePositions,
    warn: Callable[[str], None],
) -> Replay:
    from patchcsk_ros.io import bag_replay, bag_topics

    bag, image = recording.bag, recording.topic
    assert bag
    wants_detector = bool(pipeline.settings.classes) and not detector
    calibrations = bag_topics.calibration_topics(bag, options.camera_info_topic, image, warn)
    depths = []
    if calibrations or options.depth_topic or options.out_bag:
        depths = bag_topics.depth_topics(bag, options.depth_topic, image, warn)
    if depths and not calibrations:
        warn(f"there is no position, since {depths[0]} comes with no calibration")
    others = set[str]()
    if not has_rois:
        others = bag_topics.other_trackers_topics(bag, options.namespace, options.roi_topic)
    topics = bag_replay.Topics(
        image,
        bag_topics.roi_topics(bag, options.roi_topic, not has_rois, others),
        bag_topics.detection_topics(bag, options.detections_topic, may_guess=wants_detector),
        {} if has_rois else bag_topics.command_topics(bag, others),
        calibrations,
        depths if calibrations else [],
    )
    part = options.start, frame_count(options)
    steps = bag_replay.replay_bag(bag, topics, pipeline, detector, *part, on_late_positions)
    has_boxes = bool(topics.rois or topics.detections or topics.commands or detector)
    return Replay(steps, bag.count(image), bag.rate(image), has_boxes)
