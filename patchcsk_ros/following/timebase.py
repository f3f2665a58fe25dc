"""The follower's time: the steady clock's on a robot, and the simulator's in a simulator."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.pipeline.timeline import SECOND

_PAUSE_SECONDS, _PAUSE_TICKS = 0.25, 3


class Now(NamedTuple):
    """Seconds that never run back, and the time on the clock that stamps the frames."""

    seconds: float
    clock_ns: int
    is_paused: bool = False


class Timebase:
    def __init__(self) -> None:
        self._last: tuple[float, int] | None = None
        self._seconds = self._ticked_at = 0.0
        self._intervals = 0.0, 0.0  # between the simulator's last three ticks, on the steady clock

    def now(self, steady: float, clock_ns: int, is_simulated: bool) -> Now:
        (last_steady, last_ns), self._last = self._last or (steady, clock_ns), (steady, clock_ns)
        passed = max(clock_ns - last_ns, 0) / SECOND if is_simulated else steady - last_steady
        self._seconds += passed
        if clock_ns != last_ns or not is_simulated:
            self._intervals = self._intervals[1], steady - self._ticked_at
            self._ticked_at = steady
        # A slow simulator ticks seldom. One long interval is a pause, and sets no pace.
        patience = max(_PAUSE_SECONDS, _PAUSE_TICKS * min(self._intervals))
        return Now(self._seconds, clock_ns, steady - self._ticked_at > patience)
