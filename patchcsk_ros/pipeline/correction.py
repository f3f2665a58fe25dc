"""The offset from a tracker's box to a detector's, apart from the detector's jitter."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.exact import square


class Correction:
    """A Kalman filter on `offset`, which leads from the tracker's box to the reported one.

    What the first boxes show is the detector's `bias`. Whatever comes on top is the tracker's
    drift, and only that moves the scale: by `growth`, which never steps.
    """

    def __init__(self) -> None:
        self.offset, self.bias, self._drift = np.zeros((3, 4))
        self.growth = [0.0, 0.0]
        self._recent: deque[Floats] = deque(maxlen=TUNING.steady_boxes)
        self._count, self._jitter, self._variance = 0, square(TUNING.first_jitter), 0.0

    @property
    def drift(self) -> Floats:
        """The part of the offset that the tracker could take over without a step in the scale."""
        return np.array([*self._drift[:2], *self.growth])

    def observe(self, measured: Floats, score: float, seconds: float) -> None:
        """The tracker has run for so many seconds since the last box, and has this score."""
        self._variance += square(TUNING.drift * max(TUNING.exact_score - score, 0)) * seconds
        self._note_jitter(measured)
        goal, gains = self._pull(measured)
        self.offset = self.offset + gains * (goal - self.offset)
        if self._count > TUNING.steady_boxes:
            self._drift = self._drift + gains * (goal - self.bias - self._drift)
        else:
            self.bias = self.bias + (measured - self.bias) / self._count

    def advance(self, seconds: float) -> None:
        most, goals = TUNING.fastest_growth * seconds, self._drift.tolist()[2:]
        self.growth = [min(max(goals[n], g - most), g + most) for n, g in enumerate(self.growth)]

    def rebase(self) -> None:
        """The tracker has moved its box by `drift`."""
        taken, self.growth = self.drift, [0.0, 0.0]
        self.offset, self._drift = self.offset - taken, self._drift - taken
        self._recent = deque((each - taken for each in self._recent), self._recent.maxlen)

    def restart(self) -> None:
        """The tracker has been put at the detector's box, less the bias."""
        self.offset, self._drift, self.growth = self.bias, np.zeros(4), [0.0, 0.0]
        self._recent.clear()
        self._count = self._count and max(self._count, TUNING.steady_boxes)
        self._variance = self._jitter

    def _note_jitter(self, measured: Floats) -> None:
        if self._recent:
            most = square(TUNING.outlier_deviations) * (self._jitter + square(TUNING.least_jitter))
            change = min(_mean_square(measured - self._recent[-1]) / 2, most)
            self._jitter += (change - self._jitter) / min(self._count, TUNING.jitter_boxes)
        self._recent.append(measured)
        self._count += 1

    def _pull(self, measured: Floats) -> tuple[Floats, Floats]:
        """Where to, and by what share: the filter's gain, or all the way for a steady offset."""
        gain = self._variance / (self._variance + self._jitter + square(TUNING.least_jitter))
        gain *= float(np.abs(measured - self.offset)[2:].max()) <= TUNING.truncation
        self._variance *= 1 - gain
        if (count := len(self._recent)) < TUNING.steady_boxes:
            return measured, np.full(4, gain)
        recent = np.array(self._recent)
        mean = np.array([math.fsum(each) for each in recent.T.tolist()]) / count
        error = math.sqrt(max(_mean_square(recent - mean) / (count - 1), self._jitter / count))
        is_steady = np.abs(mean - self.offset) > TUNING.outlier_deviations * error
        return np.where(is_steady, mean, measured), np.where(is_steady, 1, gain)


def _mean_square(values: Floats) -> float:
    return math.fsum((values * values).ravel().tolist()) / values.size
