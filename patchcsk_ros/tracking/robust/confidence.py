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

    follow: float = -0.5  # below it over the last few frames, the box has left the target
    floor: float = 0.0  # however bad the past was, it counts for no less
    report: float = 0.85
    resume: float = 1.6  # while there is doubt
    ceiling: float = 8.0  # one frame counts for no more
    slack: float = 1.2  # the belief is never further above the present frame's odds
    seconds: float = 0.2  # over which the belief averages
    recent_share: float = 0.35  # of the present frame, among the last few
    jump: float = 0.9  # taken off for a jump
    found: float = 1.7  # added for a find, which has had to prove itself
    takeover: float = 0.5  # by which a find must beat a box that is followed elsewhere
    silent_seconds: float = 3.0  # for which a box is followed without being reported
    onward: float = 1.0
    score_width: float = 1.5  # the log odds that make one of the score's
    custody_share: float = 0.6  # of the score's log odds, for the lowest belief of the past
    healing: float = 0.15  # log odds a second by which that rises again


class Belief:
    """The log odds that the followed box is the target. It falls at once, and rises slowly."""

    def __init__(self, log_odds: float, parameters: ConfidenceParameters) -> None:
        self._parameters = parameters
        self._mean = self._recent = self.log_odds = min(log_odds, parameters.ceiling)

    def update(self, log_odds: float, seconds: float, is_sudden: bool) -> None:
        """The past does not speak for a box whose place or response has jumped."""
        parameters = self._parameters
        log_odds = min(log_odds, parameters.ceiling)
        rate = 1 - math.exp(-seconds / parameters.seconds)
        mean = self._mean + rate * (log_odds - self._mean)
        mean = min(mean, log_odds - parameters.jump) if is_sudden else mean
        self._mean = max(mean, parameters.floor)
        self._recent += parameters.recent_share * (log_odds - self._recent)
        self.log_odds = min(self._mean, log_odds + parameters.slack)

    @property
    def is_hopeless(self) -> bool:
        return self._recent < self._parameters.follow

    @property
    def score(self) -> float:
        """0.5 at the level from which a box is reported."""
        return _score(self.log_odds - self._parameters.report, self._parameters)


class Custody:
    """The lowest belief since the target was given, which heals slowly.

    A box that has settled on something else soon looks as sure as the target did. What still tells
    them apart is the moment of doubt in which it got there.
    """

    def __init__(self, parameters: ConfidenceParameters) -> None:
        self._parameters, self._lowest = parameters, parameters.ceiling

    def note(self, log_odds: float, seconds: float) -> None:
        self._lowest = max(min(self._lowest + self._parameters.healing * seconds, log_odds), 0.0)

    def score(self, belief: Belief) -> float:
        """At least 0.5 wherever the belief's own is."""
        parameters = self._parameters
        if (margin := belief.log_odds - parameters.report) < 0:
            return belief.score
        past = min(self._lowest, belief.log_odds)
        return _score(margin + parameters.custody_share * (past - margin), parameters)


def _score(margin: float, parameters: ConfidenceParameters) -> float:
    return (1 + math.tanh(margin / parameters.score_width / 2)) / 2
