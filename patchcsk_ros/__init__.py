"""A fast CPU object tracker with x and y scale that says when it has lost its target."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
# Every program runs this file, so a name's module is loaded only when the name is imported.
_MODULES = {
    "Box": "tracking.box",
    "Detection": "pipeline.detections",
    "Frame": "tracking.frame",
    "MultiTracker": "multi_tracker",
    "Patch": "tracking.result",
    "Reason": "tracking.result",
    "Target": "pipeline.frame_result",
    "TrackResult": "tracking.result",
    "TrackState": "tracking.result",
    "Tracker": "tracking.tracker",
    "TrackerConfig": "tracking.config",
}

if not TYPE_CHECKING:  # a type checker would otherwise accept any name

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
