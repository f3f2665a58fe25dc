"""What each frame's stamp says about the order of frames."""

from __future__ import annotations

import enum
from collections import deque
from typing import Any

from patchcsk_ros.tracking.tracker import NOMINAL_RATE

SECOND = 10**9
ROUNDING_NS = SECOND // 1000  # within which two stamps are the same
NOMINAL_FRAME_NS = round(SECOND / NOMINAL_RATE)
_MAX_DISORDER_NS = SECOND // 2
_MAX_LATE_IN_A_ROW = 4
_LEAP_PERIODS = 2.2  # two neighbours that have swapped places are nearer than this
# However short `lost_timeout` is, neither a slow camera nor a dropped frame is an outage.
_OUTAGE_PERIODS, _SHORTEST_OUTAGE_NS = 3, SECOND // 4
_SLOW_PERIOD_NS = SECOND // 3


def stamp_of(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * SECOND + int(stamp.nanosec)


class Order(enum.Enum):
    NEXT = enum.auto()
    LATE = enum.auto()
    # The next frame, which shows that the one before it was stamped too far ahead.
    AFTER_LEAP = enum.auto()
    AFTER_UNSET = enum.auto()  # far from a stamp of 0, or from a stray one at the very start
    AFTER_OUTAGE = enum.auto()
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
        self._is_resumed = False
        self._steps: deque[int] = deque(maxlen=3)
        self._leap_ns = 0  # the last step, which the next frame may yet prove wrong

    def order_of(self, stamp_ns: int, outage_seconds: float) -> Order:
        if self.newest_ns is None or self._is_resumed:
            return Order.NEXT
        step = stamp_ns - self.newest_ns
        if step >= 0:
            usual = _OUTAGE_PERIODS * min(self._steps, default=_SLOW_PERIOD_NS)
            if step <= max(outage_seconds * SECOND, usual, _SHORTEST_OUTAGE_NS):
                return Order.NEXT
            is_sound = self.newest_ns and (self._steps or self.newest_ns == self._first_ns)
            return Order.AFTER_OUTAGE if is_sound else Order.AFTER_UNSET
        # The first stamp again is a bag that loops, however short it is.
        if stamp_ns == self._first_ns:
            return Order.JUMPED_BACK
        if self._undoes_a_leap(step):
            return Order.AFTER_LEAP
        if -step > _MAX_DISORDER_NS:
            return Order.JUMPED_BACK
        return Order.LATE if self._late_in_a_row < _MAX_LATE_IN_A_ROW else Order.SLID_BACK

    def may_be_a_bad_stamp(self, stamp_ns: int, order: Order, after_silence: bool) -> bool:
        """Whether only the next frame can tell this break in time from one frame's mistake."""
        if order is Order.AFTER_OUTAGE:
            return not after_silence
        return order is Order.JUMPED_BACK and not stamp_ns == self._first_ns != 0

    def place(self, stamp_ns: int, order: Order) -> None:
        if order is Order.LATE:
            self._late_in_a_row += 1
            return
        if self.newest_ns is None or self._is_resumed or order is Order.AFTER_UNSET:
            self._first_ns, self._leap_ns, self._is_resumed = stamp_ns, 0, False
            self.elapsed_ns += NOMINAL_FRAME_NS
        elif (step := stamp_ns - self.newest_ns) > 0:
            self.elapsed_ns += max(step - self._guessed_ns, 0)
            self._guessed_ns, self._leap_ns = 0, step * (order is Order.NEXT)
            self._steps.append(step)
        else:
            self.elapsed_ns += self._period_ns if order is Order.AFTER_LEAP else NOMINAL_FRAME_NS
            self._guessed_ns += NOMINAL_FRAME_NS * (step == 0)
            self._leap_ns = 0
        self.newest_ns, self._late_in_a_row = stamp_ns, 0

    def resume(self) -> None:
        """The next frame follows whatever its stamp is: frames went by unread meanwhile."""
        self._is_resumed = True

    @property
    def _period_ns(self) -> int:
        earlier = list(self._steps)[:-1]  # the last may be the leap
        return min(earlier, default=NOMINAL_FRAME_NS)

    def _undoes_a_leap(self, step: int) -> bool:
        if not self._steps:  # a lone first stamp has no better claim than this one
            return -step > _LEAP_PERIODS * NOMINAL_FRAME_NS
        # A frame that is merely late has the place right after the last before the leap.
        has_left_a_place = self._leap_ns + step > 1.5 * self._period_ns
        return has_left_a_place and self._leap_ns > _LEAP_PERIODS * self._period_ns
