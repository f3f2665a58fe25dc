"""Every parameter of the tracker node, which `patchcsk track` shares."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from patchcsk_ros.options import (
    UNSET,
    ExplainedError,
    choice,
    flag,
    number,
    option,
    optional_flag,
    text,
)
from patchcsk_ros.pipeline.images.limits import MAX_FRAME_SIDE
from patchcsk_ros.tracking.box import Box, check_box
from patchcsk_ros.tracking.config import TrackerConfig

ANY_CLASS = "*"
MAX_TARGETS = 64
_SCORE = number(0.0, "", 0, 1).metadata["rule"]
_WEAK_SHARE = 0.5


def to_box(value: Any) -> Box | None:
    """A box from four numbers or from text such as "10,20,30,40"; None from nothing."""
    if isinstance(value, str):
        value = re.findall(r"[^\s,\[\]()]+", value)
    if value is None or len(value) == 0:
        return None
    box = Box(*map(float, value))
    try:
        check_box(box)
    except ValueError as error:
        raise ExplainedError(error) from None
    return box


def box_option(meaning: str) -> Any:
    return option(None, meaning, '[x, y, width, height] or "x,y,width,height"', to_box)


@dataclass(frozen=True)
class Settings(TrackerConfig):
    initial_roi: Box | None = box_option("A box to start on the first frame")
    max_targets: int = number(1, "How many targets are tracked at once", 1, MAX_TARGETS)
    lost_timeout: float = number(
        30.0, "Seconds of searching, by the stamps, before the target is given up", 0, 86400
    )
    stale_timeout: float = number(
        1.0, "Seconds without a frame before the state is stale", 0.01, 86400
    )
    reliability: str = choice(
        "QoS of image and depth; auto follows the publisher", "auto", "reliable", "best_effort"
    )
    queue_depth: int = number(1, "Frames that may wait; 1 keeps only the newest", 1, 10000)
    image_transport: str = choice("How frames arrive", "raw", "compressed")
    history_seconds: float = number(2.0, "Seconds of frames kept for late boxes", 0, 60)
    history_megabytes: int = number(512, "Memory that those frames may take", 1, 16384)
    target_class: str = text(
        "", "Names or numbers, with commas, that a detector may start on; * is any, empty is none"
    )
    min_detection_score: float = number(0.5, "A detector's box may start a track from this", 0, 1)
    min_continue_score: float | None = option(
        None,
        "A detector's box may continue a track from this",
        'a number from 0 to 1, or "" for unset',
        lambda value: None if value in UNSET else _SCORE.convert(value),
    )
    detector_width: int = number(
        0, "Width of the image that the detector saw; 0 is the frame's", 0, MAX_FRAME_SIDE
    )
    detector_height: int = number(
        0, "Height of the image that the detector saw; 0 is the frame's", 0, MAX_FRAME_SIDE
    )
    detector_letterbox: bool = flag(
        False, "The detector's image is the frame scaled evenly and padded, not stretched"
    )
    detector_centred: bool = flag(True, "That padding is on both sides, not right and below")
    detector_crop: bool = flag(
        False, "The detector's image is the middle of the frame, scaled evenly and cropped"
    )
    rectified: bool | None = optional_flag(
        "Whether the frames are rectified; a camera with distortion needs this for a bearing"
    )
    depth_tolerance: float = number(0.05, "Seconds by which depth may differ from its image", 0, 10)
    target_width: float = number(
        0.0, "The target's width in metres, for range without depth; 0 is unknown", 0, 1000
    )
    target_height: float = number(
        0.0, "The target's height in metres, for range without depth; 0 is unknown", 0, 1000
    )
    target_tf_name: str = text("", "Publishes targets on /tf under this name; empty is off")
    autostart: bool = flag(True, "Become active at start-up, without a lifecycle manager")
    require_loss_detection: bool = flag(False, "Refuse method paper; follow.launch.py sets this")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.require_loss_detection and self.method == "paper":
            raise ValueError("method paper never reports a loss, so it may not steer a robot")
        if re.search(r"^/|\s", self.target_tf_name):
            raise ValueError("target_tf_name must have no space and, for tf2, no leading slash")
        if self.detector_crop and self.detector_letterbox:
            raise ValueError("detector_crop and detector_letterbox exclude each other")

    @property
    def classes(self) -> set[str]:
        """The whole text counts too, for a class that has a comma in its name."""
        names = [self.target_class, *self.target_class.split(",")]
        return {name.strip() for name in names} - {""}

    @property
    def has_target_size(self) -> bool:
        return bool(self.target_width or self.target_height)

    @property
    def continue_score(self) -> float:
        if self.min_continue_score is not None:
            return min(self.min_continue_score, self.min_detection_score)
        return self.min_detection_score * (_WEAK_SHARE if self.max_targets > 1 else 1)
