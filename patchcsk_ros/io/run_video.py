"""A run as a video file."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from patchcsk_ros.io.video_file import comment_of
from patchcsk_ros.tracking.arrays import Pixels

_TAG = "Written by patchcsk"
# Browsers play H.264 in 4:2:0. With no look-ahead, the encoder holds few frames.
_H264 = "libx264", "yuv420p", {"crf": "18", "preset": "veryfast", "tune": "zerolatency"}
_MJPEG = "mjpeg", "yuvj420p", {"qmin": "3", "qmax": "3"}
_CODECS = {".mp4": _H264, ".mov": _H264, ".mkv": _H264, ".avi": _MJPEG}


def holds_our_video(path: Path) -> bool:
    return comment_of(path) == _TAG


def check_video_name(path: Path) -> None:
    if path.suffix.lower() not in _CODECS:
        raise ValueError(f"the video {path} must end in one of {', '.join(_CODECS)}")


class VideoFile:
    """Created with the first frame, whose size all later ones are given."""

    def __init__(self, path: Path, rate: float, pixel_aspect: Fraction = Fraction(1)) -> None:
        check_video_name(path)
        self._pixel_aspect = pixel_aspect
        self._path, self._rate = path, Fraction(rate).limit_denominator(1001)
        self._container: Any = None
        self._size, self._count = (0, 0), 0

    def write(self, frame: Pixels) -> None:
        with self._writing():
            if not self._container:
                self._open(frame.shape[1], frame.shape[0])
            if frame.shape[1::-1] != self._size:
                frame = cv2.resize(frame, self._size)
            even = cv2.copyMakeBorder(
                frame, 0, self._size[1] % 2, 0, self._size[0] % 2, cv2.BORDER_REPLICATE
            )
            picture = av.VideoFrame.from_ndarray(even, format="bgr24")
            picture.pts, picture.time_base, self._count = (
                self._count,
                1 / self._rate,
                self._count + 1,
            )
            self._container.mux(self._stream.encode(picture))

    def close(self) -> None:
        if self._container:
            with self._writing():
                self._container.mux(self._stream.encode())
                self._container.close()
                self._container = None

    def _open(self, width: int, height: int) -> None:
        suffix, self._size = self._path.suffix.lower(), (width, height)
        codec, layout, options = _CODECS[suffix]
        # With its index at the front, it plays before it has been fetched whole.
        flags = {"movflags": "+faststart"} if suffix in (".mp4", ".mov") else {}
        self._container = av.open(str(self._path.absolute()), "w", container_options=flags)
        self._container.metadata["comment"] = _TAG
        self._stream = self._container.add_stream(codec, self._rate, options=options)
        encoder = self._stream.codec_context
        encoder.width, encoder.height = width + width % 2, height + height % 2
        encoder.pix_fmt, encoder.thread_count = layout, 1
        encoder.sample_aspect_ratio = self._pixel_aspect

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            container, self._container = self._container, None
            with suppress(av.FFmpegError, AttributeError):
                container.close()
            if self._count and self._path.is_file():  # without its index it would not play
                self._path.unlink()
            raise OSError(error.errno, error.strerror, str(self._path)) from None
