"""Measuring a place, and giving the log odds that it is the target."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.confidence import IMPOSSIBLE, Belief, Logistic, Verdict
from patchcsk_ros.tracking.robust.cues import Circumstances, Course, cues_of, log_speed
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place, slide_objection
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.localizer import Candidate
from patchcsk_ros.tracking.robust.memory import Checkpoint, Memory
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.parameters import Parameters
from patchcsk_ros.tracking.robust.scar import Scar
from patchcsk_ros.tracking.robust.thumbnails import Trace

JUMP_SIDES = 0.5
_MIN_SHARE_IN_FRAME = 0.3
_MIN_PEAK = 0.01
_FRESH_SECONDS = 0.6  # with no doubt, the trusted checkpoint is seldom older
_BEYOND_DOUBT, _REPLACED = 4.5, -3.0
_SLIGHT_DROP = 0.3
_VOUCHED_SIDES = 1.5  # a box that is pointed out counts as no farther off


class Past(NamedTuple):
    """Of the followed box. `speed` is over the background, in pixels a second."""

    speed: float
    scar: Scar


class Judge:
    """Holds boxes against what has been known of the target since it was given at `first`."""

    def __init__(
        self,
        first: Witness,
        camera: CameraMotion,
        memory: Memory,
        keyframe: Keyframe,
        parameters: Parameters,
    ) -> None:
        self._first_share = max(first.region.share_in(first.frame.width, first.frame.height), 1e-6)
        self._camera, self._memory, self._keyframe = camera, memory, keyframe
        self._parameters = parameters

    def followed(
        self, now: Now, working: Appearance, expected: Region, last: Witness, past: Past
    ) -> Verdict:
        """The best place around `expected`, as the continuation of the track."""
        candidate = working.localizer.find(now.frame, expected)
        seen = working.measure(now.frame, candidate, now.config)
        distance, parameters = expected.sides_to(seen.region), self._parameters
        has_jumped = distance > JUMP_SIDES or not is_same_place(expected, seen.region, JUMP_SIDES)
        if has_jumped and last.gives_alibi(
            now.frame, seen, self._camera.total, parameters.distractors
        ):
            return Verdict(seen, IMPOSSIBLE)
        trace, trusted = self._memory.trace_back(seen.picture), self._memory.trusted
        depth = past.scar.after(candidate.peak, now.time).depth
        course = Course(distance, past.speed, depth, self._memory.found_at)
        log_odds = self._log_odds(now, parameters.following, seen, trusted, course, trace)
        if depth < past.scar.depth + _SLIGHT_DROP:  # else its speed was that of something else
            log_odds += self._onward(now.time - trusted.witness.time, past.speed / seen.region.side)
        return Verdict(seen, log_odds - slide_objection(trace, parameters.distractors))

    def found(self, now: Now, looks: Appearance, candidate: Candidate, distance: float) -> Verdict:
        """A candidate that the search has found by these looks, `distance` sides off course."""
        trusted = self._memory.trusted._replace(appearance=looks)
        seen = looks.measure(now.frame, candidate, now.config)
        trace = trusted.witness.trace(seen, self._camera.total)
        model = self._parameters.finding
        return Verdict(seen, self._log_odds(now, model, seen, trusted, Course(distance), trace))

    def pointed_out(self, now: Now, region: Region, distance: float) -> float:
        """The score of a place that someone else has found, `distance` sides from the last box."""
        looks = self._memory.trusted.appearance
        candidate = looks.localizer.find(now.frame, region)
        seen, log_odds = self.found(now, looks, candidate, min(distance, _VOUCHED_SIDES))
        is_there = region.sides_to(seen.region) < JUMP_SIDES
        return Belief(log_odds, self._parameters.confidence).score if is_there else 0.0

    def _onward(self, age: float, sides_a_second: float) -> float:
        """Log odds for a box that still travels after long doubt: it is not on the background."""
        share = min(max(age / _FRESH_SECONDS - 1, 0), 1)
        return self._parameters.confidence.onward * share * log_speed(sides_a_second)

    def _log_odds(
        self,
        now: Now,
        model: Logistic,
        seen: Measurement,
        trusted: Checkpoint,
        course: Course,
        trace: Trace,
    ) -> float:
        share = seen.region.share_in(now.frame.width, now.frame.height) / self._first_share
        if share < _MIN_SHARE_IN_FRAME or seen.candidate.peak < _MIN_PEAK:
            return IMPOSSIBLE
        facts = Circumstances(now.time, self._camera.total, share, course, trace)
        log_odds = model.verdict(seen, cues_of(seen, trusted, self._memory.known, facts)).log_odds
        if self._keyframe.has_been_replaced(now.frame, seen.region, now.time):
            return min(log_odds, _REPLACED)
        if log_odds < _BEYOND_DOUBT:
            log_odds -= self._keyframe.objection(now.frame, seen.region, now.time)
        return log_odds
