"""What a detector's boxes mean for a track: a start, a correction, a recovery or nothing."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.pipeline.history import Moment
from patchcsk_ros.pipeline.settings import ANY_CLASS, Settings
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box

_AGREEING_IOU = 0.3
# Until a detector has agreed once, the track may be a part of what it finds, as a face of a person.
_FIRST_AGREEING_IOU = 0.5
_SAME_SIZE_IOU = 0.7
_PLAINLY_DRIFTED_IOU = 0.75
_SLIGHTLY_DRIFTED_IOU = 0.92
_OFFSETS_KEPT = 5
_OFFSETS_NEEDED = 3
_RECOVERY_LIKENESS = 0.6


class Detection(NamedTuple):
    box: Box
    class_id: str
    score: float


def select(detections: Sequence[Detection], settings: Settings, frame: Box) -> list[Detection]:
    """The detections that count, in the frame's pixels, the best first."""
    counted = [
        detection._replace(box=_to_frame(detection.box, settings, frame))
        for detection in detections
        if detection.score >= settings.min_detection_score
        and settings.target_class in ("", ANY_CLASS, detection.class_id)
    ]
    return sorted(counted, key=lambda detection: -detection.score)


def _to_frame(box: Box, settings: Settings, frame: Box) -> Box:
    width, height = settings.detector_width or frame.width, settings.detector_height or frame.height
    zoom_x, zoom_y = frame.width / width, frame.height / height
    if settings.detector_letterbox:
        zoom_x = zoom_y = max(zoom_x, zoom_y)
    left, top = (frame.width - zoom_x * width) / 2, (frame.height - zoom_y * height) / 2
    return Box(left + box.x * zoom_x, top + box.y * zoom_y, box.width * zoom_x, box.height * zoom_y)


class Referee:
    """Judges a detector's boxes against one track, and remembers which were other objects."""

    def __init__(self) -> None:
        self._bystanders: list[Box] = []
        self._agreeing_iou = _FIRST_AGREEING_IOU
        self._offsets: deque[Floats] = deque(maxlen=_OFFSETS_KEPT)

    def agreeing(self, detections: Sequence[Detection], tracked: Box) -> Detection | None:
        """The detection that is the tracked object, if any."""
        match = max(
            (d for d in detections if d.box.iou(tracked) >= self._rival_overlap(d.box)),
            key=lambda detection: detection.box.iou(tracked),
            default=None,
        )
        self._bystanders = [d.box for d in detections if d is not match]
        self._agreeing_iou = _AGREEING_IOU if match else self._agreeing_iou
        return match

    def correction(self, detected: Box, tracked: Box) -> Box | None:
        """Where the track should have been, if it is off by more than the detector's jitter."""
        sides = np.tile([tracked.width, tracked.height], 2)
        self._offsets.append(np.subtract(detected, tracked) / sides)
        mean, spread = np.mean(self._offsets, axis=0), np.std(self._offsets, axis=0)
        averaged = Box(*(tracked + mean * sides).tolist())
        is_steady = len(self._offsets) >= _OFFSETS_NEEDED and any(np.abs(mean) > 2 * spread)
        # One box of another size is more often a truncated detection than a drifted track.
        is_same_size = detected.iou(Box.around(*detected.centre, *tracked[2:])) >= _SAME_SIZE_IOU
        if is_same_size and detected.iou(tracked) < _PLAINLY_DRIFTED_IOU:
            corrected = detected
        elif is_steady and averaged.iou(tracked) < _SLIGHTLY_DRIFTED_IOU:
            corrected = averaged
        else:
            return None
        self._offsets.clear()
        return corrected

    def recognised(
        self, detections: Sequence[Detection], track: Track, moment: Moment
    ) -> Detection | None:
        """The detection that looks most like a missing target, if any looks enough like it."""
        self._offsets.clear()
        # Each bystander is followed from message to message by overlap, so that a twin which
        # stood beside the target is not taken for it.
        followed = [
            max(detections, key=lambda detection: detection.box.iou(last))
            for last in self._bystanders
            if any(detection.box.iou(last) >= _AGREEING_IOU for detection in detections)
        ]
        self._bystanders = [detection.box for detection in followed]
        scored = [(track.likeness(moment, d.box), d) for d in detections if d not in followed]
        likeness, best = max(scored, key=lambda pair: pair[0], default=(0.0, None))
        return best if likeness >= _RECOVERY_LIKENESS else None

    def _rival_overlap(self, box: Box) -> float:
        """The overlap that the track must beat to claim `box`."""
        return max([self._agreeing_iou, *(box.iou(other) for other in self._bystanders)])
