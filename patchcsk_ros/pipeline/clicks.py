"""Two clicks on the debug image as the corners of a box."""

from __future__ import annotations

from patchcsk_ros.tracking.box import MIN_SIDE, Box

CLICK_TIMEOUT = 10.0


class Clicks:
    """A first corner expires, so that a stray click cannot pair with one made much later."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._clicked_at = 0.0

    def corner(self, now: float) -> tuple[float, float] | None:
        return self._first if now - self._clicked_at <= CLICK_TIMEOUT else None

    def add(self, x: float, y: float, now: float) -> Box | None:
        """The box, if this click completes one."""
        if first := self.corner(now):
            self._first = None
            return Box(min(x, first[0]), min(y, first[1]), abs(x - first[0]), abs(y - first[1]))
        self._first, self._clicked_at = (x, y), now
        return None


def is_double_click(box: Box) -> bool:
    return max(box.width, box.height) < MIN_SIDE
