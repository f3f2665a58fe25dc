"""What each frame's stamp says about the order of frames."""

from __future__ import annotations

import enum
from typing import Any

from patchcsk_ros.tracking.tracker import NOMINAL_RATE

SECOND = 10**9
NOMINAL_FRAME_NS = round(SECOND / NOMINAL_RATE)
_MAX_DISORDER_NS = SECOND // 2
_MAX_LATE_IN_A_ROW = 4


def stamp_of(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


class Order(enum.Enum):
    NEXT = enum.auto()
    LATE = enum.auto()
    JUMPED_BACK = enum.auto()
    # A jump that showed only as a run of late frames, so its first frames have been skipped.
    SLID_BACK = enum.auto()


class Timeline:
    def __init__(self) -> None:
        self.newest_ns: int | None = None
        # Follows the stamps, and runs at a nominal frame rate where they stand still.
        self.elapsed_ns = 0
        self._first_ns: int | None = None
        self._guessed_ns = 0
        self._late_in_a_row = 0

    def place(self, stamp_ns: int) -> Order:
        step = 0 if self.newest_ns is None else stamp_ns - self.newest_ns
        if self._first_ns is None:
            self._first_ns = stamp_ns
        # The first stamp again is a bag that loops, however short it is.
        is_late = -_MAX_DISORDER_NS <= step < 0 and stamp_ns != self._first_ns
        if is_late and self._late_in_a_row < _MAX_LATE_IN_A_ROW:
            self._late_in_a_row += 1
            return Order.LATE
        if step > 0:
            self.elapsed_ns += max(step - self._guessed_ns, 0)
            self._guessed_ns = 0
        else:
            self.elapsed_ns += NOMINAL_FRAME_NS
            self._guessed_ns += NOMINAL_FRAME_NS * (step == 0 and self.newest_ns is not None)
        self.newest_ns, self._late_in_a_row = stamp_ns, 0
        return Order.NEXT if step >= 0 else Order.SLID_BACK if is_late else Order.JUMPED_BACK
