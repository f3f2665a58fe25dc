"""A result drawn on its frame."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from patchcsk_ros.pipeline.frame_result import FrameResult, Target
from patchcsk_ros.pipeline.images.exposure import Exposure
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.sampling import to_bgr
from patchcsk_ros.tracking.result import Patch

_STATE_COLOURS = {
    "idle": (230, 230, 230),
    "tracking": (80, 255, 80),
    "occluded": (0, 200, 255),
    "lost": (80, 80, 255),
}
_OTHER_TARGET, _DETECTED = (255, 230, 60), (200, 200, 200)
_FRACTION_BITS = 4


class Painter:
    def __init__(self) -> None:
        self._exposure = Exposure()

    def plain(self, image: Image) -> Pixels:
        """A BGR copy of the whole frame."""
        whole = self._exposure.apply(image).window(
            slice(0, image.height, 1), slice(0, image.width, 1)
        )
        return np.array(to_bgr(whole), order="C")

    def draw(self, result: FrameResult, corner: tuple[float, float] | None = None) -> Pixels:
        """A BGR image of the frame's own size, so that a click on it is a point of the frame."""
        image, canvas = result.image, self.plain(result.image)
        pen = max(round(min(image.width, image.height) / 480), 1)
        colour, caption = _STATE_COLOURS[result.state], result.state
        for found in result.detections:
            _rectangle(canvas, found.box, _DETECTED, pen)
        for target in sorted(result.targets, key=lambda target: target.is_selected):
            _draw_target(canvas, target, pen)
        if selected := result.selected:
            caption += " #{}  score {:.2f}  scale {:.2f} x {:.2f}".format(
                selected.id, selected.score, *selected.scale
            )
        elif result.targets:
            caption += ": double-click a target to select it"
        if corner and 0 <= corner[0] < image.width and 0 <= corner[1] < image.height:
            point = (int(corner[0]), int(corner[1]))
            cv2.drawMarker(canvas, point, (255, 0, 255), cv2.MARKER_CROSS, 20 * pen, 2 * pen)
        _draw_caption(canvas, caption, colour, pen)
        return canvas


def _draw_target(canvas: Pixels, target: Target, pen: int) -> None:
    """The selected one has its patches, and its id in brackets."""
    is_other = target.is_tracking and not target.is_selected
    colour = _OTHER_TARGET if is_other else _STATE_COLOURS[target.state.value]
    if target.is_selected and target.is_tracking:
        _draw_patches(canvas, target.patches, pen)
    _rectangle(canvas, target.box, colour, 2 * pen if target.is_tracking else pen)
    label = f"[{target.id:.24}]" if target.is_selected else target.id[:24]
    place = max(round(target.box.x), 0), max(round(target.box.y) - 5 * pen, 12 * pen)
    for ink, width in (((0, 0, 0), 3 * pen), (colour, pen)):
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(canvas, label, place, font, 0.5 * pen, ink, width, cv2.LINE_AA)


def _draw_patches(canvas: Pixels, patches: Sequence[Patch], pen: int) -> None:
    """Red to green by confidence, with a dot in each trusted patch."""
    for box, confidence, trusted in patches:
        colour = (0, round(255 * min(2 * confidence, 1)), round(255 * min(2 - 2 * confidence, 1)))
        _rectangle(canvas, box.grown(0.88), colour, pen)
        if trusted:
            centre = tuple(map(int, box.centre))
            cv2.circle(canvas, centre, 4 * pen, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
            cv2.circle(canvas, centre, 3 * pen, colour, cv2.FILLED, cv2.LINE_AA)


def _rectangle(canvas: Pixels, box: Box, colour: tuple[int, ...], thickness: int) -> None:
    edges = (box.x, box.y, box.x + box.width, box.y + box.height)
    left, top, right, bottom = (round((edge - 0.5) * 2**_FRACTION_BITS) for edge in edges)
    cv2.rectangle(
        canvas, (left, top), (right, bottom), colour, thickness, cv2.LINE_AA, _FRACTION_BITS
    )


def _draw_caption(canvas: Pixels, caption: str, colour: tuple[int, ...], pen: int) -> None:
    font, size = cv2.FONT_HERSHEY_SIMPLEX, min(0.55 * pen, canvas.shape[1] / 800)
    (width, height), below = cv2.getTextSize(caption, font, size, pen)
    canvas[: height + below + 8 * pen, : width + 10 * pen] //= 4
    cv2.putText(canvas, caption, (5 * pen, height + 5 * pen), font, size, colour, pen, cv2.LINE_AA)
