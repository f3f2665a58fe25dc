"""What the target was, at the last time when that was certain."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.robust.appearance import Appearance
from patchcsk_ros.tracking.robust.distractors import Witness
from patchcsk_ros.tracking.robust.thumbnails import Trace, thumbnail, trace

_SURROUNDING_SIDES = 3.5


@dataclass(frozen=True)
class MemoryParameters:
    probation_seconds: float = 0.33
    known_seconds: float = 0.8  # for so long after a given box, what is followed is known
    # Later, only so long a time at such odds renews what is known.
    renewal_seconds: float = 3.0
    renewal_log_odds: float = 3.5
    # The target's surroundings are also kept from one to two times each of these ages.
    older_seconds: tuple[float, ...] = (1.0, 4.0)


class Checkpoint(NamedTuple):
    """`velocity` is over the background, in pixels a second, and None on the first frame."""

    appearance: Appearance
    witness: Witness
    velocity: complex | None
    surroundings: Pixels

    @classmethod
    def of(cls, appearance: Appearance, witness: Witness, velocity: complex | None) -> Checkpoint:
        surroundings = thumbnail(witness.frame, witness.region, _SURROUNDING_SIDES)
        return cls(appearance.copy(), witness, velocity, surroundings)

    def regridded(self, config: TrackerConfig) -> Checkpoint:
        appearance = self.appearance.copy()
        appearance.regrid(self.witness.frame, self.witness.region, config)
        return self._replace(appearance=appearance)


class Memory:
    """`trusted` is the latest checkpoint after which the track has stayed sure for a while.

    `earliest` is from just after the first box, and is kept for good. `known` are the colours from
    just after the last given box, or from a long time beyond doubt.
    """

    def __init__(
        self, appearance: Appearance, first: Witness, parameters: MemoryParameters
    ) -> None:
        self._parameters = parameters
        self.trusted = self.earliest = Checkpoint.of(appearance, first, None)
        self.known, self._has_inherited = self.trusted.appearance.localizer.colours, False
        self.found_at = self._started = self._unsettled_at = first.time
        self._on_probation: Checkpoint | None = None
        kept = first.time, self.trusted.surroundings
        self._older = [deque([kept], maxlen=2) for _ in parameters.older_seconds]
        self._turn = 0

    def confirm(
        self, appearance: Appearance, witness: Witness, velocity: complex, log_odds: float
    ) -> None:
        """The target is surely where `witness` has it, and `appearance` has learned it there."""
        parameters, newest = self._parameters, self._on_probation or self.trusted
        if log_odds < parameters.renewal_log_odds:
            self._unsettled_at = witness.time
        if witness.time - newest.witness.time < parameters.probation_seconds:
            return
        self.trusted, self._on_probation = newest, Checkpoint.of(appearance, witness, velocity)
        if newest.witness.time - self._started < parameters.known_seconds:
            self.earliest = self.earliest if self._has_inherited else newest
            self.known = newest.appearance.localizer.colours
        elif witness.time - self._unsettled_at > parameters.renewal_seconds:
            self.known, self._unsettled_at = newest.appearance.localizer.colours, witness.time
        for kept, seconds in zip(self._older, parameters.older_seconds, strict=True):
            if newest.witness.time - kept[-1][0] >= seconds:
                kept.append((newest.witness.time, newest.surroundings))

    def inherit(self, older: Memory) -> None:
        """Keeps the target's earliest looks through a correction."""
        self.earliest, self._has_inherited = older.earliest, True

    def regrid(self, config: TrackerConfig) -> None:
        """Gives new patches to the checkpoints that are searched by."""
        self.trusted, self.earliest = (
            self.trusted.regridded(config),
            self.earliest.regridded(config),
        )
        self._on_probation = None

    def doubt(self, time: float) -> None:
        self._on_probation, self._unsettled_at = None, time

    def fall_back_on(self, appearance: Appearance, time: float) -> None:
        """The target has been found again by these looks, which are one checkpoint's."""
        self.trusted, self.found_at = self.trusted._replace(appearance=appearance), time

    def trace_back(self, picture: Pixels) -> Trace:
        """Where a thumbnail fits in the target's past surroundings. Their ages take turns."""
        self._turn += 1
        area, region = self.trusted.surroundings, self.trusted.witness.region
        if self._turn % 2 and self._older:
            area = self._older[self._turn // 2 % len(self._older)][0][1]
        return trace(picture, area, region, region)
