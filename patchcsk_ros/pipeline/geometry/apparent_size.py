"""How much nearer a target has come, from the two sides of its box.

A target that comes nearer changes both sides, and one that turns changes only one. So the size
follows the side that has lately changed less. Scales are logarithms here, and so their differences
are shares of the range.
"""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.tracking.exact import exp, hypot, length, log, rate_over, sigmoid, square

# Which side the turn leaves alone, as log odds for the height: most things turn about the vertical.
_PRIOR, _LEAST_ODDS, _MOST_ODDS = 0.7, -2.0, 5.0
_SMOOTHING_SECONDS = 0.15
_USUAL_RATE = 0.05  # a second, of a side that does not turn
_EVIDENCE_SECONDS = 0.07
# The deviation for each unit by which the sides differ, and more of it for each unit of approach.
TURN_ERROR, _ZOOM_ERROR = 0.18, 0.45
_UNDECIDED_ERROR = 1.5  # for each unit by which the size lies between the sides
_TALLER_ERROR = 0.6  # for each unit by which the height lies above the size
_LARGEST_STEP, _FASTEST_RATE = 0.09, 0.4  # beyond these, a change is the box's and not the range's
_SAME = 1e-3  # a smaller step of the scales is taken for a repeated picture
_FORGETTING_SECONDS = 30.0
_MOST_DEVIATION = 0.1


class Size(NamedTuple):
    """`level` is 0 where both scales are 1. `deviation` is its error since the last anchor."""

    level: float
    deviation: float

    @property
    def gives_a_range(self) -> bool:
        return self.deviation <= _MOST_DEVIATION


class ApparentSize:
    def __init__(self) -> None:
        self._seconds: float | None = None
        self._scales = self._smoothed = self._anchor = 0j  # x + iy
        self._level = self._anchor_level = self._jumps = self._unseen = 0.0
        self._log_odds = _PRIOR

    def update(self, seconds: float, x: float, y: float) -> Size:
        """The next frame's logarithms of the x and y scale."""
        scales = complex(x, y)
        if self._seconds is None:
            self._seconds, self._scales, self._smoothed, self._level = seconds, scales, scales, y
        elapsed, step = max(seconds - self._seconds, 0), scales - self._scales
        self._seconds, self._scales = seconds, scales
        share = self._share_of_height(elapsed)
        sides = self._anchor_level * (1 + 1j) + scales - self._anchor
        low, high = sorted((sides.real, sides.imag))
        level = min(max(self._level + share * step.imag + (1 - share) * step.real, low), high)
        # A frozen picture shows the same box, while the range goes on changing.
        unseen, self._unseen = (
            self._unseen + elapsed,
            (self._unseen + elapsed) * (length(step) < _SAME),
        )
        jump = max(abs(level - self._level) - _LARGEST_STEP - _FASTEST_RATE * unseen, 0)
        self._level, self._jumps = (
            level,
            self._jumps * exp(-elapsed / _FORGETTING_SECONDS) + jump,
        )
        turn = (high - low) * (TURN_ERROR + _ZOOM_ERROR * abs(level - self._anchor_level))
        undecided = _UNDECIDED_ERROR * min(level - low, high - level)
        # A height that grows alone may be an approach that a turn hides in the width.
        taller = _TALLER_ERROR * max(sides.imag - level, 0)
        return Size(level, hypot(hypot(turn, undecided), hypot(taller, self._jumps)))

    def anchor(self) -> None:
        """The range is known on this frame, so only what the sides do from now on is in doubt."""
        self._anchor, self._anchor_level, self._jumps = self._scales, self._level, 0.0

    def _share_of_height(self, elapsed: float) -> float:
        if elapsed:
            step = (self._scales - self._smoothed) * rate_over(elapsed, _SMOOTHING_SECONDS)
            self._smoothed += step
            # A side's rate has heavy tails, since the range does change at times.
            x, y = (log(1 + square(s / elapsed / _USUAL_RATE)) for s in (step.real, step.imag))
            log_odds = self._log_odds + (x - y) * elapsed / _EVIDENCE_SECONDS
            self._log_odds = min(max(log_odds, _LEAST_ODDS), _MOST_ODDS)
        return sigmoid(self._log_odds)
