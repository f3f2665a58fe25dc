"""Frames from a video file or a folder of images."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from patchcsk_ros.pipeline.images.compressed import decode_file
from patchcsk_ros.pipeline.images.layouts import Image, PackedImage
from patchcsk_ros.pipeline.images.limits import FrameError, check_frame_size
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

_IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
# Some containers state only a duration, from which OpenCV estimates the count.
_COUNT_SLACK = 2


class Shot(NamedTuple):
    """A frame, or why it cannot be read."""

    stamp_ns: int
    image: Image | FrameError


class Footage(NamedTuple):
    shots: Iterator[Shot]
    length: int
    rate: float


def open_footage(path: Path) -> Footage:
    """Raises ValueError where there are no frames; `shots` does so where a video is cut short."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_dir():
        files = image_files(path)
        shots = (
            Shot(round(i * SECOND / NOMINAL_RATE), _read(file)) for i, file in enumerate(files)
        )
        return Footage(shots, len(files), NOMINAL_RATE)
    capture = cv2.VideoCapture(str(path.resolve()))
    if not capture.isOpened():
        raise ValueError(f"{path} has no frames: it is cut short, or is not a video or a bag")
    rate = capture.get(cv2.CAP_PROP_FPS)
    rate = rate if 0 < rate < 10000 else NOMINAL_RATE
    length = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
    return Footage(_video_shots(path, capture, length, rate), length, rate)


def image_files(folder: Path) -> list[Path]:
    """The images in a folder, or in OTB's `img` or MOT's `img1` there, in numeric order."""
    inner = next(filter(Path.is_dir, (folder / "img", folder / "img1")), folder)
    files = [
        file
        for file in inner.iterdir()
        if file.suffix.lower() in _IMAGE_SUFFIXES and not file.name.startswith(".")
    ]
    if not files:
        raise ValueError(f"{folder} has no frames: it holds no images and is not a bag")
    return sorted(files, key=_numeric_order)


def _numeric_order(file: Path) -> tuple[list[float | str], str]:
    parts = re.split(r"(\d+)", file.stem.lower())
    # A name that is a time, such as 12.5, comes after 12.25.
    if re.fullmatch(r"\d+\.\d+", file.stem):
        return ["", float(file.stem), ""], file.name
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], file.name


def _read(file: Path) -> Image | FrameError:
    try:
        return decode_file(file.read_bytes())
    except FrameError as error:
        return FrameError(f"{error}, in '{file.name}'")


def _video_shots(path: Path, capture: cv2.VideoCapture, length: int, rate: float) -> Iterator[Shot]:
    period = round(SECOND / rate)
    count, stamp_ns = 0, -period
    while (pixels := capture.read()[1]) is not None:
        check_frame_size(pixels.shape[1], pixels.shape[0])
        shown_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
        stamp_ns = shown_ns if shown_ns > max(stamp_ns, -1) else stamp_ns + period
        count += 1
        yield Shot(stamp_ns, PackedImage(pixels, pixels.nbytes))
    if count == 0:
        raise ValueError(f"{path} has no frames")
    if max(count, stamp_ns / period + 1) < length - _COUNT_SLACK:
        raise ValueError(f"{path} is cut short: it has {count} of its {length} frames")
