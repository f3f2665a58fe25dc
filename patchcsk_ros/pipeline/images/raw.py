"""A `sensor_msgs/Image`, from rclpy or from a bag, as a strided view of its buffer."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.pipeline.images.layouts import BayerImage, Image, PackedImage
from patchcsk_ros.pipeline.images.limits import FrameError, check_frame_size
from patchcsk_ros.pipeline.images.yuv import YuvImage

_NAMED = re.compile(r"(mono|bgra?|rgba?|bayer_(?:rggb|bggr|gbrg|grbg))(8|16)")
_TYPED = re.compile(r"(8u|8s|16u|16s|32s|32f|64f)c([134])")
_KINDS = {"u": "u", "s": "i", "f": "f"}
# Where Y, U and V first appear in each four bytes.
_YUV422 = {"yuv422": (1, 0, 2), "uyvy": (1, 0, 2), "yuv422_yuy2": (0, 1, 3), "yuyv": (0, 1, 3)}
# Where U is in a chroma pair, and the power of two by which chroma is thinned.
_SEMIPLANAR = {"nv12": (0, 1), "nv21": (1, 1), "nv24": (0, 0)}
_MOST_PADDING = 1.3


def decode_raw(message: Any) -> Image:
    """Copies nothing. Raises FrameError for a message that does not hold what it says."""
    check_frame_size(message.width, message.height)
    return _reader(message.encoding)(message)


@lru_cache(maxsize=8)
def _reader(name: str) -> Callable[[Any], Image]:
    encoding = name.lower()
    if named := _NAMED.fullmatch(encoding):
        return partial(_named, layout=named[1], sample=f"u{int(named[2]) // 8}")
    if typed := _TYPED.fullmatch(encoding):
        sample, channels = f"{_KINDS[typed[1][-1]]}{int(typed[1][:-1]) // 8}", int(typed[2])
        return lambda message: PackedImage(_packed(message, sample, channels), len(message.data))
    if encoding in _YUV422:
        return lambda message: _yuv422(message, *_YUV422[encoding])
    if encoding in _SEMIPLANAR:
        return lambda message: _semiplanar(message, *_SEMIPLANAR[encoding])
    raise FrameError(f"the encoding {name!r:.40} is unknown")


def _named(message: Any, layout: str, sample: str) -> Image:
    if layout.startswith("bayer"):
        if min(message.width, message.height) < 4:
            raise FrameError("a Bayer image needs at least 4x4 pixels")
        return BayerImage(_packed(message, sample, 1), layout[-4:], len(message.data))
    channels = 1 if layout == "mono" else len(layout)
    return PackedImage(_packed(message, sample, channels), len(message.data), layout[0] == "r")


def _packed(message: Any, sample: str, channels: int) -> NDArray[Any]:
    dtype = np.dtype((">" if message.is_bigendian else "<") + sample)
    rows = _rows(message, dtype, message.height, message.width * channels, message.step)
    return rows if channels == 1 else rows.reshape(message.height, message.width, channels)


def _yuv422(message: Any, y: int, u: int, v: int) -> Image:
    if message.width % 2:
        raise FrameError(f"{message.encoding} needs an even width, not {message.width}")
    rows = _rows(message, np.dtype("u1"), message.height, 2 * message.width, message.step)
    return YuvImage(rows[:, y::2], rows[:, u::4], rows[:, v::4], (0, 1), len(message.data))


def _semiplanar(message: Any, u: int, shift: int) -> Image:
    width, height, step, byte = message.width, message.height, message.step, np.dtype("u1")
    planes = 1.5 if shift else 3
    # Some drivers count chroma in, so that step * height is the size. A far larger step is
    # a guess at two bytes a pixel, and says nothing of where the rows begin.
    if len(message.data) == step * height and 1 <= step / (planes * width) < _MOST_PADDING:
        step = int(step / planes)
    luma = _rows(message, byte, height, width, step)
    pairs, chroma_rows = (width + shift) >> shift, (height + shift) >> shift
    chroma_step = step + step % 2 if step == width and shift else 2 * step >> shift
    chroma = _rows(message, byte, chroma_rows, 2 * pairs, chroma_step, step * height)
    return YuvImage(luma, chroma[:, u::2], chroma[:, 1 - u :: 2], (shift, shift), len(message.data))


def _describe(message: Any) -> str:
    return f"{message.width}x{message.height} {message.encoding}"


def _rows(
    message: Any, dtype: np.dtype[Any], count: int, samples: int, step: int, offset: int = 0
) -> NDArray[Any]:
    """`count` rows of `samples` values, `step` bytes apart."""
    row_bytes = samples * dtype.itemsize
    if step < row_bytes:
        raise FrameError(
            f"step is {step}, but a row of {_describe(message)} takes {row_bytes} bytes"
        )
    needed = offset + step * (count - 1) + row_bytes
    if len(message.data) < needed:
        raise FrameError(
            f"the buffer is short: {len(message.data)} bytes; "
            f"{_describe(message)} with a step of {message.step} needs {needed}"
        )
    return np.ndarray((count, samples), dtype, message.data, offset, (step, dtype.itemsize))
