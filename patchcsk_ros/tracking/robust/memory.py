"""What the target was, at the last time when that was certain."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.robust.appearance import Appearance
from patchcsk_ros.tracking.robust.distractors import Witness
from patchcsk_ros.tracking.robust.thumbnails import Trace, thumbnail, trace

_SURROUNDING_SIDES = 3.5


@dataclass(frozen=True)
class MemoryParameters:
    probation_seconds: float = 0.33
    earliest_seconds: float = 0.8  # the checkpoint of about this time is kept for good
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


class Memory:
    """A checkpoint is trusted only once the track has stayed sure for a while after it."""

    def __init__(
        self, appearance: Appearance, first: Witness, parameters: MemoryParameters
    ) -> None:
        self._parameters = parameters
        self.trusted = self.earliest = Checkpoint.of(appearance, first, None)
        self._started = first.time
        self._on_probation: Checkpoint | None = None
        kept = first.time, self.trusted.surroundings
        self._older = [deque([kept], maxlen=2) for _ in parameters.older_seconds]
        self._turn = 0

    def confirm(self, appearance: Appearance, witness: Witness, velocity: complex) -> None:
        """The target is surely where `witness` has it, and `appearance` has learned it there."""
        newest = self._on_probation or self.trusted
        if witness.time - newest.witness.time < self._parameters.probation_seconds:
            return
        self.trusted, self._on_probation = newest, Checkpoint.of(appearance, witness, velocity)
        if newest.witness.time - self._started < self._parameters.earliest_seconds:
            self.earliest = newest
        for kept, seconds in zip(self._older, self._parameters.older_seconds, strict=True):
            if newest.witness.time - kept[-1][0] >= seconds:
                kept.append((newest.witness.time, newest.surroundings))

    def inherit(self, older: Memory) -> None:
        """Keeps the target's earliest looks through a correction."""
        self.earliest, self._started = older.earliest, older._started

    def doubt(self) -> None:
        self._on_probation = None

    def fall_back_on(self, appearance: Appearance) -> None:
        """The target has been found again by these looks, which are one checkpoint's."""
        self.trusted = self.trusted._replace(appearance=appearance)

    def trace_back(self, picture: Pixels) -> Trace:
        """Where a thumbnail fits in the target's past surroundings. Their ages take turns."""
        self._turn += 1
        area, region = self.trusted.surroundings, self.trusted.witness.region
        if self._turn % 2 and self._older:
            area = self._older[self._turn // 2 % len(self._older)][0][1]
        return trace(picture, area, region, region)
