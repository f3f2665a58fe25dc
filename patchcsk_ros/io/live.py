"""Frames from a camera: each stamped as it arrives, and only the newest kept."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2

from patchcsk_ros.io.footage import Shot, captured_images, rate_of

_SILENT_SECONDS, _LOOK_SECONDS = 5.0, 0.05


class LiveCamera:
    """`device` is a number, a path or a URL. A video file plays once, at its own rate."""

    def __init__(self, device: str) -> None:
        self._device, self._is_file = device, not device.isdecimal() and Path(device).is_file()
        if self._is_file:
            from patchcsk_ros.io.video_file import read_video  # a camera works without PyAV

            shots, _, self.rate, self.pixel_aspect = read_video(Path(device))
            self._images = (shot.image for shot in shots)
        else:
            capture = cv2.VideoCapture(int(device) if device.isdecimal() else device)
            self._images, self.rate = captured_images(capture), rate_of(capture)
            self.pixel_aspect = Fraction(1)
        # The time of day, but one that cannot jump.
        self._epoch_ns = time.time_ns() - time.monotonic_ns()
        if not (first := self._read()):
            cause = "it does not exist, is in use, or may not be read by this user"
            raise ValueError(f"the camera {device} gives no frame: {cause}")
        self._first = first
        self._failure: Exception | None = None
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
                    if self._failure:
                        raise self._failure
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
            try:
                shot = self._read()
            except (ValueError, ImportError) as error:
                shot, self._failure = None, error
            if not shot:
                break
            with self._arrival:
                self._newest = shot
                self._arrival.notify()
        self._images.close()

    def _read(self) -> Shot | None:
        image = next(self._images, None)
        return None if image is None else Shot(self._epoch_ns + time.monotonic_ns(), image)
