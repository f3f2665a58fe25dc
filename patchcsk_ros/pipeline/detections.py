"""Which of a detector's boxes count, and where they lie in the frame."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.settings import ANY_CLASS, Settings
from patchcsk_ros.tracking.box import Box, check_box_in_frame

MAX_BOXES = 128


class Detection(NamedTuple):
    """`class_number` is for a detector that gives a number beside the name."""

    box: Box
    class_id: str = ""
    score: float = 1.0
    class_number: str = ""

    def is_of(self, classes: Collection[str]) -> bool:
        return self.class_id in classes or self.class_number in classes


def usable(
    detections: Sequence[Detection], settings: Settings, size: tuple[int, int], log: Log
) -> list[Detection]:
    """Those that count, in the pixels of a frame of this size, the best first."""
    classes, least = settings.classes, settings.continue_score
    wanted = list(detections)
    if classes and ANY_CLASS not in classes:
        wanted = [each for each in detections if each.is_of(classes)]
        _explain_other_kind(detections, classes, log)
    wanted = sorted((each for each in wanted if each.score >= least), key=lambda d: -d.score)
    if len(wanted) > MAX_BOXES:
        log.throttled("boxes", f"a message has {len(wanted)} boxes; the best {MAX_BOXES} are kept")
    counted = []
    for each in wanted[:MAX_BOXES]:
        box = _to_frame(each.box, settings, *size)
        try:
            check_box_in_frame(box, *size)
            counted.append(each._replace(box=box))
        except ValueError as error:
            log.throttled("detection", f"detection refused: {error}")
    return counted


def _explain_other_kind(detections: Sequence[Detection], classes: set[str], log: Log) -> None:
    """Names never match numbers, and that would otherwise pass in silence."""
    given = {label for each in detections for label in (each.class_id, each.class_number)} - {""}
    kinds = {label.isdigit() for label in given}
    if given and not kinds & {label.isdigit() for label in classes}:
        kind = "number" if True in kinds else "name"
        log.throttled(
            "classes",
            f"the detector gives classes as {kind}s, such as {min(given)!r:.40}; "
            f"set target_class to the {kind} of the class",
        )


def _to_frame(box: Box, settings: Settings, frame_width: int, frame_height: int) -> Box:
    width, height = settings.detector_width or frame_width, settings.detector_height or frame_height
    zoom_x, zoom_y = frame_width / width, frame_height / height
    if settings.detector_letterbox or settings.detector_crop:
        zoom_x = zoom_y = (min if settings.detector_crop else max)(zoom_x, zoom_y)
    left, top = (frame_width - zoom_x * width) / 2, (frame_height - zoom_y * height) / 2
    if settings.detector_letterbox and not settings.detector_centred:
        left = top = 0
    return Box(left + box.x * zoom_x, top + box.y * zoom_y, box.width * zoom_x, box.height * zoom_y)
