"""A result drawn on its frame."""

from __future__ import annotations

import math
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
_FRACTION_BITS, _FONT = 4, cv2.FONT_HERSHEY_SIMPLEX
_SMALL_SIDE = 40  # pens
_LARGEST_SCREEN, _STRIP_PIXELS = (2160, 3840), 2**21


class Painter:
    """With `fits_a_screen`, a frame that is larger than 4K is thinned by a whole factor."""

    def __init__(self, fits_a_screen: bool = False, shows_patches: bool = True) -> None:
        self._exposure, self._fits_a_screen = Exposure(), fits_a_screen
        self._shows_patches = shows_patches

    def thinning(self, image: Image) -> int:
        """The frame's pixels to one of the drawing's."""
        sides = sorted((image.width, image.height))
        return math.ceil(max(np.divide(sides, _LARGEST_SCREEN))) if self._fits_a_screen else 1

    def plain(self, image: Image) -> Pixels:
        """A BGR copy of the whole frame."""
        exposed, step = self._exposure.apply(image), self.thinning(image)
        canvas = np.empty((-(-image.height // step), -(-image.width // step), 3), np.uint8)
        # In strips, since deep samples take many times their size on their way to bytes.
        rows = max(_STRIP_PIXELS // canvas.shape[1], 1)
        for top in range(0, len(canvas), rows):
            strip = slice(top * step, min((top + rows) * step, image.height), step)
            canvas[top : top + rows] = to_bgr(exposed.window(strip, slice(0, image.width, step)))
        return canvas

    def draw(
        self, result: FrameResult, corner: tuple[float, float] | None = None, title: str = ""
    ) -> Pixels:
        """A BGR image. At the frame's own size, a click on it is a point of the frame."""
        image, canvas = result.image, self.plain(result.image)
        pen, zoom = max(round(min(canvas.shape[:2]) / 480), 1), 1 / self.thinning(image)
        colour, caption = _STATE_COLOURS[result.state], f"{title}  {result.state}".lstrip()
        for found in result.detections:
            _rectangle(canvas, _clear_of(_zoomed(found.box, zoom), pen), _DETECTED, pen)
        for target in sorted(result.targets, key=lambda target: target.is_selected):
            _draw_target(canvas, target, zoom, pen, self._shows_patches)
        if selected := result.selected:
            caption += f" ({selected.reason})" if selected.reason not in ("", result.state) else ""
            caption += " #{}  score {:.2f}  scale {:.2f} x {:.2f}".format(
                selected.id, selected.score, *selected.scale
            )
        elif result.targets and not title:
            caption += ": double-click a target to select it"
        if corner and 0 <= corner[0] < image.width and 0 <= corner[1] < image.height:
            point = (int(corner[0]), int(corner[1]))
            cv2.drawMarker(canvas, point, (255, 0, 255), cv2.MARKER_CROSS, 20 * pen, 2 * pen)
        watched = _zoomed(selected.box, zoom) if selected else None
        _draw_caption(canvas, caption, colour, pen, watched)
        return canvas


def _draw_target(canvas: Pixels, target: Target, zoom: float, pen: int, with_patches: bool) -> None:
    """The selected one has its patches, and its id in brackets. Nothing hides a small one."""
    is_other = target.is_tracking and not target.is_selected
    colour = _OTHER_TARGET if is_other else _STATE_COLOURS[target.state.value]
    box = _zoomed(target.box, zoom)
    if with_patches and target.is_selected and target.is_tracking and not _is_small(box, pen):
        _draw_patches(canvas, target.patches, zoom, pen)
    box = _clear_of(box, pen)
    _rectangle(canvas, box, colour, 2 * pen if target.is_tracking else pen)
    label = f"[{target.id:.24}]" if target.is_selected else target.id[:24]
    label += f" {target.reason}" if target.reason else ""
    above, below = round(box.y) - 7 * pen, round(box.y + box.height) + 16 * pen
    has_room_above = above >= 12 * pen or below > len(canvas)
    place = max(round(box.x), 0), max(above, 12 * pen) if has_room_above else below
    for ink, width in (((0, 0, 0), 3 * pen), (colour, pen)):
        cv2.putText(canvas, label, place, _FONT, 0.5 * pen, ink, width, cv2.LINE_AA)


def _draw_patches(canvas: Pixels, patches: Sequence[Patch], zoom: float, pen: int) -> None:
    """Red to green by confidence, with a dot in each trusted patch."""
    for box, confidence, trusted in patches:
        colour = (0, round(255 * min(2 * confidence, 1)), round(255 * min(2 - 2 * confidence, 1)))
        _rectangle(canvas, _zoomed(box, zoom).grown(0.88), colour, pen)
        if trusted:
            centre = tuple(map(int, _zoomed(box, zoom).centre))
            cv2.circle(canvas, centre, 4 * pen, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
            cv2.circle(canvas, centre, 3 * pen, colour, cv2.FILLED, cv2.LINE_AA)


def _zoomed(box: Box, zoom: float) -> Box:
    return Box(*(zoom * value for value in box))


def _is_small(box: Box, pen: int) -> bool:
    return min(box.width, box.height) < _SMALL_SIDE * pen


def _clear_of(box: Box, pen: int) -> Box:
    """Where its outline goes: around a small one, and not on it."""
    margin = 6 * pen * _is_small(box, pen)
    return Box.around(*box.centre, box.width + margin, box.height + margin)


def _rectangle(canvas: Pixels, box: Box, colour: tuple[int, ...], thickness: int) -> None:
    edges = (box.x, box.y, box.x + box.width, box.y + box.height)
    left, top, right, bottom = (round((edge - 0.5) * 2**_FRACTION_BITS) for edge in edges)
    cv2.rectangle(
        canvas, (left, top), (right, bottom), colour, thickness, cv2.LINE_AA, _FRACTION_BITS
    )


def _draw_caption(
    canvas: Pixels, caption: str, colour: tuple[int, ...], pen: int, target: Box | None
) -> None:
    """At the top, unless the target is there."""
    (full_width, _), _ = cv2.getTextSize(caption, _FONT, 1, pen)
    size = min(0.55 * pen, canvas.shape[1] / max(full_width + 40, 800))
    (width, height), below = cv2.getTextSize(caption, _FONT, size, pen)
    banner = Box(0, 0, width + 10 * pen, height + below + 8 * pen)
    is_in_the_way = target and _is_small(target, pen) and banner.intersection(target).area
    top = max(len(canvas) - int(banner.height), 0) if is_in_the_way else 0
    canvas[top : top + int(banner.height), : int(banner.width)] //= 4
    place = 5 * pen, top + height + 5 * pen
    cv2.putText(canvas, caption, place, _FONT, size, colour, pen, cv2.LINE_AA)
