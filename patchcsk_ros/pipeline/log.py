"""Messages for the user that do not repeat on every frame."""

from __future__ import annotations

from collections.abc import Callable

QUIET_FRAMES = 300


class Log:
    """Frames are the clock here, so that throttling also works where stamps do not advance."""

    def __init__(self, info: Callable[[str], object], warning: Callable[[str], object]) -> None:
        self.info = info
        self.warning = warning
        self._frames = 0
        self._quiet_until: dict[str, int] = {}

    def tick(self) -> None:
        self._frames += 1

    def throttled(self, kind: str, message: str) -> None:
        """Warns, unless a message of this kind went out within the last QUIET_FRAMES frames."""
        if self._frames >= self._quiet_until.get(kind, 0):
            self._quiet_until = {k: v for k, v in self._quiet_until.items() if v > self._frames}
            self._quiet_until[kind] = self._frames + QUIET_FRAMES
            self.warning(message)

    def start_afresh(self, kind: str, message: str) -> None:
        """Says why, and forgets what else was said. Doing so is itself throttled."""
        if self._frames >= self._quiet_until.get(kind, 0):
            self._quiet_until.clear()
        self.throttled(kind, message)
