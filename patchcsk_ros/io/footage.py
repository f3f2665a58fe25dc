"""A recording's frames with their stamps, and two ways to read them that need only OpenCV."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import cv2

from patchcsk_ros.io.image_folder import image_files
from patchcsk_ros.pipeline.images.compressed import decode_file
from patchcsk_ros.pipeline.images.layouts import Image, PackedImage
from patchcsk_ros.pipeline.images.limits import FrameError, check_frame_size
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.tracker import NOMINAL_RATE


class Shot(NamedTuple):
    """A frame, or why it cannot be read."""

    stamp_ns: int
    image: Image | FrameError


class Footage(NamedTuple):
    """`length` is that of the whole recording, and for a video only an estimate."""

    shots: Iterator[Shot]
    length: int
    rate: float
    pixel_aspect: Fraction = Fraction(1)  # a pixel's width over its height


def read_folder(folder: Path, start: int = 0, series: str | None = None) -> Footage:
    """`shots` begins at frame `start`, and `series` is as for `image_files`."""
    files = image_files(folder, series)
    shots = (
        Shot(round(index * SECOND / NOMINAL_RATE), _read(file))
        for index, file in enumerate(files[start:], start)
    )
    return Footage(shots, len(files), NOMINAL_RATE)


def open_footage(path: Path) -> Footage:
    """A folder or a video for a node to play at a steady rate, since `rosdep` has no PyAV.

    OpenCV's pictures of a video differ between machines. Replay uses `read_video`.
    """
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_dir():
        return read_folder(path)
    capture = cv2.VideoCapture(str(path.resolve()))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4.11 leaves it off
    rate, length = rate_of(capture), max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
    return Footage(_played(path, captured_images(capture), rate), length, rate)


def captured_images(capture: cv2.VideoCapture) -> Generator[Image, None, None]:
    # OpenCV 4.6, which Ubuntu 24.04 has, makes a header's quarter turn the wrong way round.
    is_quarter_turn = capture.get(cv2.CAP_PROP_ORIENTATION_META) in (90, 270)
    is_upside_down = is_quarter_turn and cv2.__version__.startswith("4.6.")
    try:
        while (pixels := capture.read()[1]) is not None:
            check_frame_size(pixels.shape[1], pixels.shape[0])
            pixels = cv2.rotate(pixels, cv2.ROTATE_180) if is_upside_down else pixels
            yield PackedImage(pixels, pixels.nbytes)
    finally:
        capture.release()


def rate_of(capture: cv2.VideoCapture) -> float:
    return plausible_rate(capture.get(cv2.CAP_PROP_FPS))


def plausible_rate(stated: float) -> float:
    return stated if 0 < stated < 10000 else NOMINAL_RATE


def _read(file: Path) -> Image | FrameError:
    try:
        return decode_file(file.read_bytes())
    except FrameError as error:
        return type(error)(f"{error}, in '{file.name}'")


def _played(path: Path, images: Iterator[Image], rate: float) -> Iterator[Shot]:
    """Raises ValueError at once where there is no frame."""
    if not (first := next(images, None)):
        cause = "it is cut short, is not a video, or has a codec that OpenCV lacks, such as AV1"
        raise ValueError(f"{path} has no frames: {cause}")
    return (Shot(round(i * SECOND / rate), each) for i, each in enumerate(chain([first], images)))
