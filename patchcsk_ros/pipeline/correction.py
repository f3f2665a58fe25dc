"""How a detector's boxes differ from a tracker's, apart from the detector's jitter."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from patchcsk_ros.tracking.arrays import Floats

_NEEDED = 3  # boxes, for the habit and for a steady offset
_STEADY_ERRORS = 3.5
_JITTER_COUNT, _OUTLIER = 20, 9
_LEAST_JITTER = 0.01
_FIRST_JITTER = 0.05
_TRUNCATED = 0.35
_SCALE_RATE = 0.15  # as a logarithm, a second


class Correction:
    """`offset` leads from the tracker's box to the reported one.

    What the first boxes show is the detector's `habit`. Whatever comes on top is the tracker's
    drift, and only that moves the scale: by `growth`, which never steps.
    """

    def __init__(self) -> None:
        self.offset, self.habit, self._drift = np.zeros((3, 4))
        self.growth = np.zeros(2)
        self._recent: deque[Floats] = deque(maxlen=_NEEDED)
        self._count, self._jitter, self._doubt = 0, _FIRST_JITTER**2, 0.0
        self._wandered = self._habit_weight = 0.0

    @property
    def taken_in(self) -> Floats:
        """The part of the offset that the tracker could take over without a step in the scale."""
        return np.array([*self._drift[:2], *self.growth])

    def observe(self, measured: Floats, wander: float) -> None:
        """`wander` is the variance by which the tracker may have drifted since the last time."""
        self._note_jitter(measured)
        goal, gains = self._pull(measured, wander)
        self.offset = self.offset + gains * (goal - self.offset)
        if self._count > _NEEDED:
            self._drift = self._drift + gains * (goal - self.habit - self._drift)
            return
        # For the habit, a box counts for less the further the tracker may have drifted by then.
        self._wandered += wander
        weight = 1 / (_FIRST_JITTER**2 + self._wandered) ** 2
        self._habit_weight += weight
        self.habit = self.habit + weight / self._habit_weight * (measured - self.habit)

    def advance(self, seconds: float) -> None:
        if self._count > _NEEDED:
            most = _SCALE_RATE * seconds
            self.growth = self.growth + np.clip(self._drift[2:] - self.growth, -most, most)

    def rebase(self, taken: Floats) -> None:
        """The tracker has moved its box by so much."""
        self.offset, self._drift = self.offset - taken, self._drift - taken
        self.growth = self.growth - taken[2:]
        self._recent = deque((each - taken for each in self._recent), maxlen=_NEEDED)

    def restart(self) -> None:
        """The tracker has been put at the detector's box, less its habit."""
        self.offset, self._drift, self.growth = self.habit, np.zeros(4), np.zeros(2)
        self._recent.clear()
        self._count = self._count and max(self._count, _NEEDED)

    def _note_jitter(self, measured: Floats) -> None:
        if self._recent:
            change = float(np.mean((measured - self._recent[-1]) ** 2)) / 2
            change = min(change, _OUTLIER * (self._jitter + _LEAST_JITTER**2))
            self._jitter += (change - self._jitter) / min(self._count, _JITTER_COUNT)
        self._recent.append(measured)
        self._count += 1

    def _pull(self, measured: Floats, wander: float) -> tuple[Floats, Floats]:
        """Where to, and by what share: a Kalman filter's, or all the way for a steady offset."""
        self._doubt += wander
        gain = self._doubt / (self._doubt + self._jitter + _LEAST_JITTER**2)
        # One box of another size is more often cut short by a cover than right.
        if np.abs(measured - self.offset)[2:].max() > _TRUNCATED:
            gain = 0.0
        self._doubt *= 1 - gain
        if len(self._recent) < _NEEDED:
            return measured, np.full(4, gain)
        mean, variance = np.mean(self._recent, axis=0), np.var(self._recent, axis=0, ddof=1).mean()
        error = math.sqrt(max(variance, self._jitter) / _NEEDED)
        is_steady = np.abs(mean - self.offset) > _STEADY_ERRORS * error
        return np.where(is_steady, mean, measured), np.where(is_steady, 1, gain)
