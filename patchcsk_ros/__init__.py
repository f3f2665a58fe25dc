"""A fast CPU object tracker with x and y scale that says when it has lost its target."""

from patchcsk_ros.multi_tracker import MultiTracker
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.result import Patch, Reason, TrackResult, TrackState
from patchcsk_ros.tracking.tracker import Tracker

__all__ = [
    "Box",
    "Detection",
    "Frame",
    "MultiTracker",
    "Patch",
    "Reason",
    "Target",
    "TrackResult",
    "TrackState",
    "Tracker",
    "TrackerConfig",
]
