"""The trackers that `patchcsk bench` can run, behind one calling convention."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from patchcsk_ros.evaluation.baselines import Csk, Stc
from patchcsk_ros.evaluation.datasets import Still
from patchcsk_ros.evaluation.nanotrack import NanoTrack, Networks
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.result import TrackState
from patchcsk_ros.tracking.tracker import Tracker


class Report(NamedTuple):
    """`box` is None where the tracker's own flag says that it has no target."""

    box: Box | None
    score: float = math.nan


Update = Callable[[Still], Report]
Start = Callable[[Still, Box], Update]

NAMES = ("default", "paper", "csk", "stc", "csrt", "kcf", "mosse", "nanotrack")


def ours(create: Callable[[], Tracker]) -> Start:
    def start(first: Still, box: Box) -> Update:
        tracker = create()
        tracker.init(first.pixels, box, first.stamp)

        def update(still: Still) -> Report:
            result = tracker.update(*still)
            return Report(result.box if result.state is TrackState.TRACKING else None, result.score)

        return update

    return start


def available(nanotrack_weights: Sequence[Path] | None = None) -> dict[str, Start]:
    """Ours, the paper's baselines, and those of OpenCV's that the installed build has."""
    trackers: dict[str, Start] = {
        "default": ours(Tracker),
        "paper": ours(lambda: Tracker(TrackerConfig.paper())),
        "csk": _baseline(Csk),
        "stc": _baseline(Stc),
    }
    for name in ("csrt", "kcf", "mosse"):
        for module in (getattr(cv2, "legacy", None), cv2):  # the newer interface wins
            if create := getattr(module, f"Tracker{name.upper()}_create", None):
                trackers[name] = _opencv(create)
    if nanotrack_weights:
        trackers["nanotrack"] = _nanotrack(*nanotrack_weights)
    return trackers


def chosen(names: Sequence[str], nanotrack: Sequence[Path] | None = None) -> dict[str, Start]:
    trackers = available(nanotrack)
    return {name: trackers[name] for name in names}


def _baseline(create: type[Csk | Stc]) -> Start:
    def start(first: Still, box: Box) -> Update:
        tracker = create(first.pixels, box)
        return lambda still: Report(tracker.update(still.pixels))

    return start


def _opencv(create: Callable[[], Any]) -> Start:
    def start(first: Still, box: Box) -> Update:
        tracker = create()
        try:
            tracker.init(first.pixels, tuple(map(round, box)))
        except cv2.error:  # some cannot start on a small box at the frame's edge
            return lambda _: Report(None)

        def update(still: Still) -> Report:
            try:
                found, rectangle = tracker.update(still.pixels)
            except cv2.error:  # some raise once their box has left the frame
                return Report(None)
            return Report(Box(*rectangle) if found else None)

        return update

    return start


@cache
def _nanotrack(backbone: Path, head: Path) -> Start:
    networks = Networks(backbone, head)

    def start(first: Still, box: Box) -> Update:
        tracker = NanoTrack(networks, first.pixels, box)
        return lambda still: Report(*tracker.update(still.pixels))

    return start
