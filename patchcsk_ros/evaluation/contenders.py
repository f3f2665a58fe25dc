"""The trackers that `patchcsk bench` can run, behind one calling convention."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2

from patchcsk_ros.evaluation.baselines import Csk, Stc
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.result import TrackState
from patchcsk_ros.tracking.tracker import Tracker

# The box on the next frame, or None where the tracker's own flag says that it has no target.
Update = Callable[[Pixels], Box | None]
Start = Callable[[Pixels, Box], Update]

NAMES = ("default", "paper", "csk", "stc", "csrt", "kcf", "mosse", "nanotrack")


def ours(config: TrackerConfig) -> Start:
    def start(frame: Pixels, box: Box) -> Update:
        tracker = Tracker(config)
        tracker.init(frame, box)

        def update(frame: Pixels) -> Box | None:
            result = tracker.update(frame)
            return result.box if result.state is TrackState.TRACKING else None

        return update

    return start


def available(nanotrack_weights: Sequence[Path] | None = None) -> dict[str, Start]:
    """Ours, the paper's baselines, and those of OpenCV's that the installed build has."""
    contenders: dict[str, Start] = {
        "default": ours(TrackerConfig()),
        "paper": ours(TrackerConfig.paper()),
        "csk": lambda frame, box: Csk(frame, box).update,
        "stc": lambda frame, box: Stc(frame, box).update,
    }
    for name in ("csrt", "kcf", "mosse"):
        for module in (getattr(cv2, "legacy", None), cv2):  # the newer interface wins
            if create := getattr(module, f"Tracker{name.upper()}_create", None):
                contenders[name] = _opencv(create)
    if nanotrack_weights:
        contenders["nanotrack"] = _nanotrack(*nanotrack_weights)
    return contenders


def _opencv(create: Callable[[], Any]) -> Start:
    def start(frame: Pixels, box: Box) -> Update:
        tracker = create()
        tracker.init(frame, tuple(map(round, box)))

        def update(frame: Pixels) -> Box | None:
            try:
                found, rectangle = tracker.update(frame)
            except cv2.error:  # some raise once their box has left the frame
                return None
            return Box(*rectangle) if found else None

        return update

    return start


def _nanotrack(backbone: Path, head: Path) -> Start:
    if not hasattr(cv2, "TrackerNano_create"):
        raise ValueError(f"NanoTrack needs OpenCV 4.7 or later, and this is {cv2.__version__}")
    parameters = cv2.TrackerNano_Params()
    parameters.backbone, parameters.neckhead = str(backbone), str(head)
    try:
        cv2.TrackerNano_create(parameters)
    except cv2.error:
        raise ValueError(f"cannot load NanoTrack's weights from {backbone} and {head}") from None
    return _opencv(lambda: cv2.TrackerNano_create(parameters))
