"""JPEG, PNG and the like. A small file can unpack to gigabytes, so its size is read first."""

from __future__ import annotations

import re
import struct
from typing import Any

import cv2
import numpy as np

from patchcsk_ros.pipeline.images.layouts import BayerImage, Image, PackedImage
from patchcsk_ros.pipeline.images.limits import FrameError, check_frame_size

_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)")
_COLOUR = re.compile(r"(rgb|bgr)a?(8|16);")
_PNM = re.compile(rb"P[1-6](?:\s|#.*\n)+(\d{1,9})(?:\s|#.*\n)+(\d{1,9})\s")
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_ANY_PIXELS = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH


def decode_compressed(message: Any) -> Image:
    """A `sensor_msgs/CompressedImage`. The bytes decide the codec, whatever `format` says."""
    # A calibration describes the pixels as stored, so an EXIF rotation is not applied.
    image = decode_file(bytes(message.data), _ANY_PIXELS | cv2.IMREAD_IGNORE_ORIENTATION)
    mosaic = _BAYER.match(message.format)
    if mosaic and not image.is_colour and "mono" not in message.format:
        return BayerImage(image.samples, mosaic[1], image.nbytes)
    # image_transport takes colour as RGB unless the part after the semicolon says BGR.
    if image.is_colour and _COLOUR.match(message.format) and "compressed bgr" not in message.format:
        return PackedImage(image.samples, image.nbytes, red_first=True)
    return image


def decode_file(data: bytes, flags: int = _ANY_PIXELS) -> Image:
    try:
        check_frame_size(*_declared_size(data))
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except (struct.error, LookupError, cv2.error):
        samples = None
    if samples is None:
        raise FrameError("the compressed image is broken")
    return PackedImage(samples, samples.nbytes)


def _declared_size(data: bytes) -> tuple[int, ...]:
    if data.startswith(b"\xff\xd8"):
        return _jpeg_size(data)
    if data.startswith(b"\x89PNG"):
        if data.rfind(b"IEND") < 0:
            raise FrameError("the PNG is broken: it is cut short")
        return struct.unpack_from(">II", data, 16)
    if data.startswith((b"II*\0", b"MM\0*")):
        return _tiff_size(data)
    if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
        return _webp_size(data)
    if data.startswith(b"BM"):
        return tuple(map(abs, struct.unpack_from("<ii", data, 18)))
    if pnm := _PNM.match(data):
        return int(pnm[1]), int(pnm[2])
    raise FrameError("the compressed image is broken, or not JPEG, PNG, TIFF, WebP, BMP or PNM")


def _jpeg_size(data: bytes) -> tuple[int, ...]:
    position = 2
    while (marker := data[position + 1]) not in _JPEG_FRAME_MARKERS:
        is_padding = marker == 0xFF
        position += 1 if is_padding else 2 + struct.unpack_from(">H", data, position + 2)[0]
    # Some OpenCV versions fill the missing part with grey and report success.
    if data.rfind(b"\xff\xd9", position) < 0:
        raise FrameError("the JPEG is broken: it is cut short")
    return struct.unpack_from(">HH", data, position + 5)[::-1]


def _tiff_size(data: bytes) -> tuple[int, ...]:
    order = "<" if data.startswith(b"II") else ">"
    (directory,) = struct.unpack_from(order + "I", data, 4)
    (entries,) = struct.unpack_from(order + "H", data, directory)
    values = {}
    for entry in range(directory + 2, directory + 2 + 12 * entries, 12):
        tag, kind = struct.unpack_from(order + "HH", data, entry)
        (values[tag],) = struct.unpack_from(order + ("H" if kind == 3 else "I"), data, entry + 8)
    return values[256], values[257]


def _webp_size(data: bytes) -> tuple[int, ...]:
    kind = data[12:16]
    if kind == b"VP8X":
        return tuple(int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
    if kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    return tuple(side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
