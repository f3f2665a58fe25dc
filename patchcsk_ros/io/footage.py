"""Frames from a video file or a folder of images."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2

from patchcsk_ros.io.image_folder import image_files
from patchcsk_ros.pipeline.images.compressed import decode_file
from patchcsk_ros.pipeline.images.layouts import Image, PackedImage
from patchcsk_ros.pipeline.images.limits import FrameError, check_frame_size
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

_COUNT_SLACK = 2


class Shot(NamedTuple):
    """A frame, or why it cannot be read."""

    stamp_ns: int
    image: Image | FrameError


class Footage(NamedTuple):
    """`length` is that of the whole recording, and for a video only an estimate."""

    shots: Iterator[Shot]
    length: int
    rate: float


def open_footage(path: Path, start: int = 0, series: str | None = None) -> Footage:
    """Raises ValueError where there are no frames; `shots` does so where a video is cut short.

    `shots` begins at frame `start`, and `series` is as for `image_files`.
    """
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_dir():
        files = image_files(path, series)
        shots = (
            Shot(round(index * SECOND / NOMINAL_RATE), _read(file))
            for index, file in enumerate(files[start:], start)
        )
        return Footage(shots, len(files), NOMINAL_RATE)
    capture = cv2.VideoCapture(str(path.resolve()))
    if not capture.isOpened():
        raise ValueError(f"{path} has no frames: it is cut short, or is not a video or a bag")
    rate, length = rate_of(capture), max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
    return Footage(islice(_video_shots(path, capture, length, rate), start, None), length, rate)


def rate_of(capture: cv2.VideoCapture) -> float:
    rate: float = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate < 10000 else NOMINAL_RATE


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
    # OpenCV's count may be an estimate from the duration, or include frames that are trimmed off.
    if count < length - _COUNT_SLACK:
        from patchcsk_ros.io.container import check_whole

        check_whole(path, (stamp_ns + period) / SECOND, slack=(_COUNT_SLACK + 0.5) / rate)
