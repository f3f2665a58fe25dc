"""JPEG, PNG and the like. A small file can unpack to gigabytes, so its size is read first."""

from __future__ import annotations

import io
import re
import warnings
from typing import Any

import cv2
import numpy as np
import PIL.Image
from PIL import TiffImagePlugin as tiff

from patchcsk_ros.pipeline.images.layouts import BayerImage, Image, PackedImage
from patchcsk_ros.pipeline.images.limits import (
    OVER_THE_LIMIT,
    FrameError,
    FrameSizeError,
    check_frame_size,
)

_BAYER = re.compile(r"bayer_(rggb|bggr|gbrg|grbg)")
_COLOUR = re.compile(r"(rgb|bgr)a?(8|16);")
_UNREAD = re.compile(r"\b(h\.?26[45]|hevc|av1|vp[89]|compressedDepth)\b", re.IGNORECASE)
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "PPM")
_TIFF = b"II*\0", b"MM\0*"
_ENDINGS = {"JPEG": b"\xff\xd9", "PNG": b"IEND"}
_ANY_PIXELS = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH


def decode_compressed(message: Any) -> Image:
    """A `sensor_msgs/CompressedImage`. The bytes decide the codec, whatever `format` says."""
    # A calibration describes the pixels as stored, so an EXIF rotation is not applied.
    try:
        image = decode_file(bytes(message.data), _ANY_PIXELS | cv2.IMREAD_IGNORE_ORIENTATION)
    except FrameError:
        if codec := _UNREAD.search(message.format):
            raise FrameError(f"{codec[1]} is not read; republish the topic as raw") from None
        raise
    mosaic = _BAYER.match(message.format)
    if mosaic and not image.is_colour and "mono" not in message.format:
        return BayerImage(image.samples, mosaic[1], image.nbytes)
    # image_transport takes colour as RGB unless the part after the semicolon says BGR.
    if image.is_colour and _COLOUR.match(message.format) and "compressed bgr" not in message.format:
        return PackedImage(image.samples, image.nbytes, red_first=True)
    return image


def decode_file(data: bytes, flags: int = _ANY_PIXELS) -> Image:
    _check_header(data)
    try:
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        samples = None
    if samples is None:
        raise FrameError("the compressed image is broken")
    return PackedImage(samples, samples.nbytes)


def _check_header(data: bytes) -> None:
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings():  # of a large size, and of odd metadata
            warnings.simplefilter("ignore")
            kind, size = _header_of(file)
    except PIL.Image.DecompressionBombError:
        raise FrameSizeError(f"the image is far {OVER_THE_LIMIT}") from None
    except Exception:  # each of Pillow's formats has errors of its own
        kinds = "JPEG, PNG, TIFF, WebP, BMP or PNM"
        raise FrameError(f"the compressed image is broken, or not {kinds}") from None
    check_frame_size(*size)
    # Some OpenCV versions fill the missing part with grey and report success.
    if (ending := _ENDINGS.get(kind)) and data.rfind(ending, file.tell()) < 0:
        raise FrameError(f"the {kind} is broken: it is cut short")


def _header_of(file: io.BytesIO) -> tuple[str, tuple[int, int]]:
    """Its format and its size. Pillow opens fewer kinds of TIFF than it reads the tags of."""
    if (start := file.read(8)).startswith(_TIFF):
        tags = tiff.ImageFileDirectory_v2(start)
        file.seek(tags.next)
        tags.load(file)
        return "TIFF", (int(tags[tiff.IMAGEWIDTH]), int(tags[tiff.IMAGELENGTH]))
    header = PIL.Image.open(file, formats=_FORMATS)
    return header.format or "", header.size
