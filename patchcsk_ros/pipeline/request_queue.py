"""Boxes that wait for the frame that their stamp names."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from patchcsk_ros.pipeline.history import History, StampedFrame


class Request(NamedTuple):
    """Work that needs the frames from `stamp_ns` on, and how to say that it was refused.

    With no stamp it needs the newest frame. `name` is that of the target that it would start.
    """

    stamp_ns: int | None
    serve: Callable[[list[StampedFrame]], None]
    refuse: Callable[[ValueError], object]
    name: str = ""


class RequestQueue:
    def __init__(self, most: int) -> None:
        self.waiting: list[Request] = []
        self._most = most

    def add(self, request: Request) -> None:
        self.waiting.append(request)
        if len(self.waiting) > self._most:
            self.waiting.pop(0).refuse(ValueError(f"{self._most} later ones wait for a frame"))

    def cancel(self, is_meant: Callable[[Request], bool]) -> list[Request]:
        cancelled = list(filter(is_meant, self.waiting))
        self.waiting = [request for request in self.waiting if not is_meant(request)]
        return cancelled

    def serve(self, history: History, overrules: bool) -> None:
        """Where one `overrules` those before it, they are dropped so that they cannot undo it."""
        queue, self.waiting = self.waiting, []
        for request in queue:
            try:
                if (frames := history.since(request.stamp_ns)) is None:
                    self.waiting.append(request)
                    continue
                request.serve(frames)
            except ValueError as error:
                request.refuse(error)
                continue
            if overrules:
                self.waiting.clear()
