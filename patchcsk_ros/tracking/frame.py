"""What the tracker needs of a frame: its size, and a window of it."""

from __future__ import annotations

from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.tracking.arrays import Pixels


class Frame(Protocol):
    """An image that converts only the pixels asked for."""

    @property
    def width(self) -> int: ...

    @property
    def height(self) -> int: ...

    def window(self, rows: slice, columns: slice) -> Pixels:
        """What `image[rows, columns]` would be: uint8, (h, w) grey or (h, w, 3) BGR.

        Both slices have a start, a stop and a step, lie inside the frame and are not empty.
        """
        ...


class ArrayFrame:
    """A grey, BGR or BGRA array of bytes as a `Frame`."""

    def __init__(self, image: Pixels) -> None:
        if image.dtype != np.uint8:
            raise ValueError(f"a frame must be an array of uint8, not of {image.dtype}")
        if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or not image.size:
            raise ValueError(f"a frame must be a grey or BGR image, not of shape {image.shape}")
        self._image = image[..., 0] if image.shape[2:] == (1,) else image
        if self._image.ndim == 3:
            self._image = self._image[..., :3]
        self.height, self.width = image.shape[:2]

    def window(self, rows: slice, columns: slice) -> Pixels:
        window: Pixels = self._image[rows, columns]
        return window


def as_frame(frame: Frame | Pixels) -> Frame:
    if isinstance(frame, np.ndarray):
        return ArrayFrame(frame)
    if not hasattr(frame, "window"):
        raise ValueError(f"a frame must be an array or have a window method, not be {frame!r:.40}")
    return frame


def take_window(image: NDArray[Any], rows: slice, columns: slice) -> NDArray[Any]:
    """`image[rows, columns]`, with the pixels of each row adjacent, as OpenCV needs them."""
    window = image[rows, columns]
    width = window.shape[1]
    packed = image.ndim == 3 and image.strides[1:] == (image.shape[2], 1)
    if columns.step == 1 or width < 2 or not packed:
        return window
    # NumPy gathers a colour pixel byte by byte, five times slower than this. The last column
    # is set apart because a whole number of steps may reach past the edge of the image.
    gathered = np.empty(window.shape, image.dtype)
    span = image[rows, columns.start : columns.start + (width - 1) * columns.step]
    shrink = 1 / columns.step * (1 - 1e-9)  # keeps OpenCV's floor from falling a pixel short
    cv2.resize(span, None, gathered[:, :-1], shrink, 1, cv2.INTER_NEAREST)
    gathered[:, -1] = window[:, -1]
    return gathered
