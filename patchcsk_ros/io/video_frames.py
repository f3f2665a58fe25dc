"""A frame from PyAV as an `Image`, the right way up.

FFmpeg's conversion to BGR rounds differently on each processor and in each version. So the decoded
planes are kept, and only the windows that the tracker reads are converted.
"""

from __future__ import annotations

import re
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.pipeline.images.layouts import Image, PackedImage
from patchcsk_ros.pipeline.images.yuv import Coding, YuvImage

_PLANAR = re.compile(r"(?:yuv[aj]?(?P<chroma>\d{3})p|gray)(?:(?P<bits>\d+)(?P<order>[lb])e)?")
# The powers of two by which chroma is thinned, down and across.
_SHIFTS = {"444": (0, 0), "422": (0, 1), "420": (1, 1), "440": (1, 0), "411": (0, 2), "410": (2, 2)}
# FFmpeg only moves bytes to make these planar.
_INTERLEAVED = {"nv12": "yuv420p", "nv21": "yuv420p", "yuyv422": "yuv422p", "uyvy422": "yuv422p"}
# The shares of red and blue in luma, by H.273's numbers for BT.709, SMPTE 240M and BT.2020.
_SHARES = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_FULL_RANGE = 2


class Orientation(NamedTuple):
    """How stored pixels are shown: the axes are swapped first, and then each may be reversed."""

    is_swapped: bool = False
    row_step: int = 1
    column_step: int = 1

    def apply(self, samples: NDArray[Any]) -> NDArray[Any]:
        swapped = samples.swapaxes(0, 1) if self.is_swapped else samples
        return swapped[:: self.row_step, :: self.column_step]


_QUARTER_TURNS = [  # anticlockwise
    Orientation(),
    Orientation(True, -1, 1),
    Orientation(False, -1, -1),
    Orientation(True, 1, -1),
]


def orientation_of(frame: Any, stream: Any) -> Orientation:
    """The header's rotation and mirroring, to the nearest quarter turn."""
    try:
        a, b, _, c, d = struct.unpack_from("5i", bytes(frame.side_data["DISPLAYMATRIX"]))
    except (KeyError, ValueError):  # PyAV lists no side data if one kind is new to it
        # Before FFmpeg 6.1 the angle is the stream's, and before 5 it is a clockwise tag.
        degrees = (
            getattr(frame, "rotation", 0)
            or getattr(stream, "side_data", {}).get("DISPLAYMATRIX")
            or -float(stream.metadata.get("rotate", 0))
        )
        return _QUARTER_TURNS[round(degrees / 90) % 4]
    is_swapped = abs(b) > abs(a)
    down, across = (b, c) if is_swapped else (d, a)
    return Orientation(is_swapped, -1 if down < 0 else 1, -1 if across < 0 else 1)


def image_of(frame: Any, orientation: Orientation) -> Image:
    # apt's PyAV may not give these two.
    shares = _SHARES.get(getattr(frame, "colorspace", 0), Coding()[:2])
    is_full = getattr(frame, "color_range", 0) == _FULL_RANGE or "yuvj" in frame.format.name
    if frame.format.name in _INTERLEAVED:
        frame = frame.reformat(format=_INTERLEAVED[frame.format.name])
    layout = _PLANAR.fullmatch(frame.format.name)
    if not layout or frame.planes[0].line_size < 0:
        # Any conversion turns the bottom-up rows of an uncompressed AVI over; PyAV alone does not.
        order = "rgb24" if frame.format.name == "bgr24" else "bgr24"
        pixels = np.ascontiguousarray(orientation.apply(frame.to_ndarray(format=order)))
        return PackedImage(pixels, pixels.nbytes, red_first=order == "rgb24")
    sample = np.dtype({"l": "<u2", "b": ">u2", None: "u1"}[layout["order"]])
    planes = [orientation.apply(_samples_of(plane, sample)) for plane in frame.planes[:3]]
    if not layout["chroma"]:  # a thermal camera's video keeps its depth
        return PackedImage(np.ascontiguousarray(planes[0]), planes[0].nbytes)
    if layout["bits"]:
        planes = [(plane >> int(layout["bits"]) - 8).astype(np.uint8) for plane in planes]
    (y, u, v), (down, across) = planes, _SHIFTS[layout["chroma"]]
    shifts = (across, down) if orientation.is_swapped else (down, across)
    return YuvImage(y, u, v, shifts, y.nbytes + u.nbytes + v.nbytes, Coding(*shares, is_full))


def _samples_of(plane: Any, sample: np.dtype[Any]) -> NDArray[Any]:
    """A view of the decoder's own buffer."""
    shape, strides = (plane.height, plane.width), (plane.line_size, sample.itemsize)
    return np.ndarray(shape, sample, plane, 0, strides)
