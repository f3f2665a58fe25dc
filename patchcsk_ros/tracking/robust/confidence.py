"""From cues to log odds, and from their course over time to the score."""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.tracking.robust.appearance import Measurement
from patchcsk_ros.tracking.robust.cues import Cues

IMPOSSIBLE = -20.0


class Verdict(NamedTuple):
    seen: Measurement
    log_odds: float


@dataclass(frozen=True)
class Logistic:
    bias: float
    weights: Cues

    def verdict(self, seen: Measurement, cues: Cues) -> Verdict:
        return Verdict(seen, self.bias + sum(map(operator.mul, self.weights, cues)))


@dataclass(frozen=True)
class ConfidenceParameters:
    """Levels of log odds, from the lowest up."""

    follow: float = -4.0  # below it on one frame, the box has left the target
    report: float = 1.2
    resume: float = 1.9  # after a silence
    calm: float = 2.3  # from here, calm frames get only a glance
    ceiling: float = 8.0  # one frame counts for no more
    slack: float = 1.5  # the belief is never further above the present frame's odds
    seconds: float = 0.2  # over which the belief averages
    # A box that has slid onto the background stands still on it, so travel speaks for a box.
    travel: float = 0.6
    fast_sides: float = 4.0  # a second; more counts no more
    score_width: float = 1.5  # the log odds that make one of the score's


class Belief:
    """The log odds that the followed box is the target. It falls at once, and rises slowly."""

    def __init__(self, log_odds: float, parameters: ConfidenceParameters) -> None:
        self._parameters = parameters
        self._mean = self.log_odds = min(log_odds, parameters.ceiling)

    def update(self, log_odds: float, speed: float, seconds: float) -> None:
        """`speed` is over the background, in sides a second."""
        parameters = self._parameters
        log_odds += parameters.travel * math.log(1 + min(speed, parameters.fast_sides))
        rate = 1 - math.exp(-seconds / parameters.seconds)
        self._mean += rate * (min(log_odds, parameters.ceiling) - self._mean)
        self.log_odds = min(self._mean, log_odds + parameters.slack)

    @property
    def score(self) -> float:
        """0.5 at the level from which a box is reported."""
        margin = (self.log_odds - self._parameters.report) / self._parameters.score_width
        return (1 + math.tanh(margin / 2)) / 2
