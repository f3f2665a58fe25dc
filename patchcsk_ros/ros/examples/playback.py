"""What the camera node plays. OpenCV decodes its videos, since rosdep does not install PyAV."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2

from patchcsk_ros.drawing import Painter
from patchcsk_ros.io.image_folder import image_files
from patchcsk_ros.pipeline.images.compressed import decode_file
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

_HIGHEST_RATE = 10000  # some containers give their clock's rate as that of the frames


class Source(NamedTuple):
    """Each frame is BGR, or the cause for which it cannot be read."""

    frames: Iterator[Pixels | FrameError]
    rate: float = NOMINAL_RATE


def generated(frame: Callable[[int], Pixels]) -> Source:
    return Source(map(frame, itertools.count()))


def recorded(path: Path) -> Source:
    """A video or a folder of images. Raises ValueError where there are no frames."""
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    if path.is_dir():
        return Source(_decoded(image_files(path)))
    capture = cv2.VideoCapture(str(path.resolve()))
    if (first := capture.read()[1]) is None:
        raise ValueError(f"{path} has no frames: it is cut short, or is not a video")
    rate = capture.get(cv2.CAP_PROP_FPS)
    return Source(_played(first, capture), rate if 0 < rate < _HIGHEST_RATE else NOMINAL_RATE)


def _played(frame: Pixels | None, capture: cv2.VideoCapture) -> Iterator[Pixels]:
    while frame is not None:
        yield frame
        frame = capture.read()[1]


def _decoded(files: list[Path]) -> Iterator[Pixels | FrameError]:
    painter = Painter()
    for file in files:
        try:
            yield painter.plain(decode_file(file.read_bytes()))
        except FrameError as error:
            yield FrameError(f"{error}, in '{file.name}'")
