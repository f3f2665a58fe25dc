"""The score: how much a place looks like the target, relative to how the target usually does."""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.arrays import Flags
from patchcsk_ros.tracking.dcf.patch_grid import Matches
from patchcsk_ros.tracking.robust.localizer import Candidate

SHAPE_POWER = 0.7
CONTINUITY_POWER = 0.7
PARTS_POWER = 0.5
COLOUR_WAIVER = 2.0
# Clutter peaks at a sharpness of 3 to 4. Of what a target usually has over 7, a part is required.
CLUTTER_SHARPNESS = 4.0
PLAIN_SHARPNESS = 7.0
SURPLUS_REQUIRED = 0.35
COVERED_HEIGHT = 0.4
_RATE = 0.025
# Slow, but not zero: what looks like a cover may be a lasting change in the target.
_COVERED_RATE = 0.004
_COVERED_SHARE = 0.4
# The frame that a model was made from matches it better than later frames will.
_FIRST_FRAME_DISCOUNTS = (0.75, 0.95, 0.9, 0.7)


class Cues(NamedTuple):
    shape: float  # the sharpness of the whole target's response
    colour: float  # the match of its colours
    continuity: float  # the likeness of the patches to those last seen
    parts: float  # the mean height of their responses


class Confidence:
    def __init__(self, candidate: Candidate, matches: Matches) -> None:
        self._remember(matches)
        first = self.cues(candidate, matches)
        self._usual = Cues(*(c * d for c, d in zip(first, _FIRST_FRAME_DISCOUNTS, strict=True)))
        self._usual_heights = matches.heights * _FIRST_FRAME_DISCOUNTS[-1]
        self._frames = 1

    def cues(self, candidate: Candidate, matches: Matches) -> Cues:
        windows = matches.windows.ravel()
        norms = math.sqrt(float(windows @ windows) * self._last_energy) + 1e-9
        correlation = float(windows @ self._last_windows) / norms
        parts = sum(matches.heights.tolist()) / len(matches.heights)
        return Cues(candidate.sharpness, candidate.colour_match, max(1 + correlation, 0) / 2, parts)

    def score(self, cues: Cues) -> float:
        """1 where every cue is as good as usual. Any one of structure can pull it down to 0."""
        usual = self._usual
        excused = (1 - SURPLUS_REQUIRED) * max(usual.shape - PLAIN_SHARPNESS, 0)
        structure: float = (
            min(cues.shape / max(usual.shape - excused, CLUTTER_SHARPNESS), 1) ** SHAPE_POWER
            * min(cues.continuity / usual.continuity, 1) ** CONTINUITY_POWER
            * min(cues.parts / (usual.parts + 1e-6), 1) ** PARTS_POWER
        )
        # A change of light spoils the colours, so plain structure stands in for them.
        colour: float = max(min(cues.colour / (usual.colour + 1e-6), 1), structure**COLOUR_WAIVER)
        return structure * colour

    def covered(self, matches: Matches) -> Flags:
        """The patches that respond far more weakly than they usually do."""
        return matches.heights < COVERED_HEIGHT * self._usual_heights

    def learn(self, cues: Cues, matches: Matches) -> bool:
        """Takes in a measurement, and returns whether it is clear enough to be learned."""
        is_clear = sum(self.covered(matches).tolist()) <= _COVERED_SHARE * len(matches.heights)
        self._frames += 1
        # Until there are enough frames to say what is usual, each counts alike.
        is_young = self._frames * _RATE < 1
        rate = 1 / self._frames if is_young else _RATE if is_clear else _COVERED_RATE
        self._usual = Cues(*(u + rate * (c - u) for u, c in zip(self._usual, cues, strict=True)))
        self._usual_heights += rate * (matches.heights - self._usual_heights)
        self._remember(matches)
        return is_clear

    def _remember(self, matches: Matches) -> None:
        self._last_windows = matches.windows.ravel()
        self._last_energy = float(self._last_windows @ self._last_windows)
