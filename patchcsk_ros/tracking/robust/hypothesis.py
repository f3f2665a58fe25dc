"""The box that continues the track. It is followed in doubt too, but then not reported."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.confidence import Belief, ConfidenceParameters, Verdict
from patchcsk_ros.tracking.robust.distractors import is_same_place
from patchcsk_ros.tracking.robust.judge import JUMP_SIDES, Past
from patchcsk_ros.tracking.robust.motion import MotionModel
from patchcsk_ros.tracking.robust.scar import Scar

_SUDDEN_DROP = 0.6
_STEP_SHARE = 0.4  # of its width or height; more is a jump


class Step(NamedTuple):
    """From `last`, over `seconds` in which the background has moved by `camera`."""

    last: Region
    expected: Region
    verdict: Verdict
    seconds: float
    camera: complex


class Hypothesis:
    belief: Belief
    scar: Scar

    def __init__(self, levels: ConfidenceParameters) -> None:
        self.region: Region | None = None  # None once it has left the target
        self.motion, self._levels = MotionModel(), levels

    @property
    def past(self) -> Past:
        return Past(abs(self.motion.velocity), self.scar)

    def put(self, region: Region, log_odds: float) -> None:
        self.region, self.belief = region, Belief(log_odds, self._levels)

    def next_step(
        self, seconds: float, camera: complex, examine: Callable[[Region], Verdict]
    ) -> Step | None:
        """To the best place around where it is expected, or failing that, where else it may be."""
        if not (last := self.region):
            return None
        likely, other = self.motion.predict(last, seconds, camera)
        verdict = examine(likely)
        if verdict.log_odds < self._levels.resume and likely.sides_to(other) > JUMP_SIDES:
            verdict = max(verdict, examine(other), key=lambda each: each.log_odds)
        return Step(last, likely, verdict, seconds, camera)

    def weigh(self, step: Step, time: float, unjudged_seconds: float) -> None:
        seen, log_odds = step.verdict
        scar = self.scar.after(seen.candidate.peak, time)
        places = step.last, step.expected
        has_jumped = not any(is_same_place(place, seen.region, _STEP_SHARE) for place in places)
        is_sudden, self.scar = has_jumped or scar.depth > self.scar.depth + _SUDDEN_DROP, scar
        self.belief.update(log_odds, unjudged_seconds, is_sudden)

    def take(self, step: Step) -> None:
        self.region = step.verdict.seen.region
        self.motion.observe(step.last, self.region, step.seconds, step.camera)
