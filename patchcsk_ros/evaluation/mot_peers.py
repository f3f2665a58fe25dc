"""Trackers of several targets, called alike: ours, and those that see only boxes."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from patchcsk_ros.evaluation.datasets import Still
from patchcsk_ros.multi_tracker import MultiTracker
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.settings import ANY_CLASS, MAX_TARGETS
from patchcsk_ros.tracking.box import Box

Boxes = dict[int, Box]
Associate = Callable[[Sequence[Detection]], Boxes]

NAMES = ("default", "bytetrack", "ocsort", "norfair")
_NORFAIR_SCORE, _NORFAIR_DISTANCE = 0.5, 0.7


class Peer(Protocol):
    def add_detections(self, found: Sequence[Detection], stamp: float) -> None: ...

    def update(self, still: Still) -> Boxes: ...


class _Ours:
    def __init__(self, rate: float) -> None:
        self._tracker = MultiTracker(MAX_TARGETS, target_class=ANY_CLASS)
        self.add_detections = self._tracker.add_detections

    def update(self, still: Still) -> Boxes:
        return {int(target.id): target.box for target in self._tracker.update(*still)}


class _Extrapolated:
    """Each box is carried on to the present at the speed between its last two."""

    def __init__(self, create: Callable[[float], Associate], rate: float) -> None:
        self._associate, self._stamp = create(rate), 0.0
        self._boxes: Boxes = {}
        self._velocities: dict[int, complex] = {}

    def add_detections(self, found: Sequence[Detection], stamp: float) -> None:
        earlier, self._boxes = self._boxes, self._associate(found)
        self._velocities = {
            name: (complex(*box.centre) - complex(*earlier[name].centre)) / (stamp - self._stamp)
            for name, box in self._boxes.items()
            if name in earlier
        }
        self._stamp = stamp

    def update(self, still: Still) -> Boxes:
        ways = {n: self._velocities.get(n, 0) * (still.stamp - self._stamp) for n in self._boxes}
        return {
            name: box._replace(x=box.x + ways[name].real, y=box.y + ways[name].imag)
            for name, box in self._boxes.items()
        }


def available() -> dict[str, Callable[[float], Peer]]:
    """Each is made with the detector's rate."""
    peers: dict[str, Callable[[float], Any]] = {"default": _Ours}
    if importlib.util.find_spec("trackers"):
        import trackers

        for name, kind in (("bytetrack", "ByteTrackTracker"), ("ocsort", "OCSORTTracker")):
            if hasattr(trackers, kind):
                peers[name] = partial(_Extrapolated, partial(_roboflow, getattr(trackers, kind)))
    if importlib.util.find_spec("norfair"):
        peers["norfair"] = partial(_Extrapolated, _norfair)
    return peers


def _corners(box: Box) -> list[float]:
    return [box.x, box.y, box.x + box.width, box.y + box.height]


def _box(left: float, top: float, right: float, bottom: float) -> Box:
    return Box(left, top, right - left, bottom - top)


def _roboflow(kind: Any, rate: float) -> Associate:
    import supervision

    tracker = kind(frame_rate=rate)

    def associate(found: Sequence[Detection]) -> Boxes:
        corners = np.reshape([_corners(each.box) for each in found], (-1, 4))
        scores = np.array([each.score for each in found])
        tracked = tracker.update(supervision.Detections(xyxy=corners, confidence=scores))
        pairs = zip(tracked.tracker_id, tracked.xyxy.tolist(), strict=True) if len(tracked) else ()
        return {int(name): _box(*each) for name, each in pairs if name >= 0}

    return associate


def _norfair(rate: float) -> Associate:
    import norfair

    # Its counters are in messages: half a second to give up, and a tenth to start.
    counters = {
        "hit_counter_max": max(round(rate / 2), 2),
        "initialization_delay": round(rate / 10),
    }
    tracker = norfair.Tracker("iou", _NORFAIR_DISTANCE, **counters)

    def associate(found: Sequence[Detection]) -> Boxes:
        boxes = [np.reshape(_corners(d.box), (2, 2)) for d in found if d.score >= _NORFAIR_SCORE]
        tracked = tracker.update([norfair.Detection(points) for points in boxes])
        return {each.id: _box(*each.estimate.ravel().tolist()) for each in tracked}

    return associate
