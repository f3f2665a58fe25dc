"""The score: how much a place looks like the target, relative to how the target usually does."""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.patches import Matches
from patchcsk_ros.tracking.whole_target import Candidate

SHAPE_POWER = 0.7
CONTINUITY_POWER = 0.9
PARTS_POWER = 0.3
# Clutter peaks at a sharpness of 3 to 4, so no target need beat 7, and none may settle for under 4.
USUAL_SHARPNESS = (4.0, 7.0)
COLOUR_WAIVER = 1.5
RATE = 0.025
# The frame that a model was made from matches it better than later frames will.
_FIRST_FRAME_DISCOUNTS = (0.75, 0.95, 0.9, 0.7)


class Cues(NamedTuple):
    """The whole target's sharpness and colours; the patches' likeness to the last frame's, and
    the height of their responses."""

    shape: float
    colour: float
    continuity: float
    parts: float


class Evidence:
    def __init__(self, candidate: Candidate, matches: Matches) -> None:
        self._remember(matches)
        first = self.cues(candidate, matches)
        self._usual = Cues(*(c * d for c, d in zip(first, _FIRST_FRAME_DISCOUNTS, strict=True)))
        self._frames = 1

    def cues(self, candidate: Candidate, matches: Matches) -> Cues:
        windows = matches.windows.ravel()
        norms = math.sqrt(float(windows @ windows) * self._last_energy) + 1e-9
        correlation = float(windows @ self._last_windows) / norms
        parts = sum(matches.heights.tolist()) / len(matches.heights)
        return Cues(candidate.sharpness, candidate.colour_match, max(1 + correlation, 0) / 2, parts)

    def score(self, cues: Cues) -> float:
        """1 where every cue is as good as usual. Any one cue can pull it down to 0."""
        usual, (least, most) = self._usual, USUAL_SHARPNESS
        structure: float = (
            min(cues.shape / min(max(usual.shape, least), most), 1) ** SHAPE_POWER
            * min(cues.continuity / usual.continuity, 1) ** CONTINUITY_POWER
            * min(cues.parts / (usual.parts + 1e-6), 1) ** PARTS_POWER
        )
        # A change of light spoils the colours, so plain structure stands in for them.
        colour: float = max(min(cues.colour / usual.colour, 1), structure**COLOUR_WAIVER)
        return structure * colour

    def learn(self, cues: Cues, matches: Matches) -> None:
        self._frames += 1
        rate = max(RATE, 1 / self._frames)
        self._usual = Cues(*(u + rate * (c - u) for u, c in zip(self._usual, cues, strict=True)))
        self._remember(matches)

    def _remember(self, matches: Matches) -> None:
        self._last_windows = matches.windows.ravel()
        self._last_energy = float(self._last_windows @ self._last_windows)
