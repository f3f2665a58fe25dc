"""A run as a video file."""

from __future__ import annotations

from pathlib import Path

import cv2

from patchcsk_ros.tracking.arrays import Pixels

_CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}


class VideoFile:
    """Created with the first frame, whose size all later ones are given."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in _CODECS:
            raise ValueError(f"the video {path} must end in one of {', '.join(_CODECS)}")
        self._path, self._rate = path, rate
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)

    def write(self, frame: Pixels) -> None:
        if self._writer is None:
            self._size = frame.shape[1], frame.shape[0]
            codec = cv2.VideoWriter_fourcc(*_CODECS[self._path.suffix.lower()])
            self._writer = cv2.VideoWriter(str(self._path), codec, round(self._rate, 2), self._size)
            if not self._writer.isOpened():
                raise ValueError(f"cannot write the video {self._path}")
        self._writer.write(cv2.resize(frame, self._size))

    def close(self) -> None:
        if self._writer:
            self._writer.release()
