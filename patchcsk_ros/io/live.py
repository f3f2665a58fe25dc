"""Frames from a camera: each stamped as it arrives, and only the newest kept."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from pathlib import Path

import cv2

from patchcsk_ros.io.footage import Shot, rate_of
from patchcsk_ros.pipeline.images.layouts import PackedImage

_SILENT_SECONDS, _LOOK_SECONDS = 5.0, 0.05


class LiveCamera:
    """`device` is a number, a path or a URL. A video file plays once, at its own rate."""

    def __init__(self, device: str) -> None:
        self._device, self._is_file = device, not device.isdecimal() and Path(device).is_file()
        self._capture = cv2.VideoCapture(int(device) if device.isdecimal() else device)
        # The time of day, but one that cannot jump.
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        if not (first := self._read()):
            cause = "it does not exist, is in use, or may not be read by this user"
            raise ValueError(f"the camera {device} gives no frame: {cause}")
        self.rate, self._first = rate_of(self._capture), first
        self._newest: Shot | None = None
        self._arrival, self._is_stopped = threading.Condition(), False
        self._reader = threading.Thread(target=self._keep_reading, daemon=True)

    def shots(self) -> Iterator[Shot]:
        """Until `stop`. Raises ValueError if the camera fails."""
        self._reader.start()
        yield self._first
        while shot := self._next():
            yield shot

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._is_stopped = True

    def close(self) -> None:
        self.stop()
        if self._reader.is_alive():
            self._reader.join(1)

    def _next(self) -> Shot | None:
        deadline = time.monotonic() + _SILENT_SECONDS
        with self._arrival:
            while not (self._newest or self._is_stopped):
                if self._is_file and not self._reader.is_alive():
                    return None
                if not self._reader.is_alive() or time.monotonic() > deadline:
                    raise ValueError(f"the camera {self._device} has stopped sending frames")
                self._arrival.wait(_LOOK_SECONDS)
            shot, self._newest = self._newest, None
        return None if self._is_stopped else shot

    def _keep_reading(self) -> None:
        due = time.monotonic()
        while not self._is_stopped:
            if self._is_file:
                time.sleep(max((due := due + 1 / self.rate) - time.monotonic(), 0))
            if not (shot := self._read()):
                break
            with self._arrival:
                self._newest = shot
                self._arrival.notify()
        self._capture.release()

    def _read(self) -> Shot | None:
        pixels = self._capture.read()[1]
        stamp_ns = self._epoch_ns + time.monotonic_ns()
        return None if pixels is None else Shot(stamp_ns, PackedImage(pixels, pixels.nbytes))
