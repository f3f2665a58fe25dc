"""What a candidate must show to be taken for the missing target."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.confidence import Verdict
from patchcsk_ros.tracking.robust.copies import has_copy_at, looks_of
from patchcsk_ros.tracking.robust.distractors import (
    DistractorParameters,
    Distractors,
    Witness,
    is_same_place,
)
from patchcsk_ros.tracking.robust.localizer import Candidate
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.proposals import Guess, ProposalParameters, guesses
from patchcsk_ros.tracking.robust.twins import Twin
from patchcsk_ros.tracking.robust.whereabouts import Whereabouts

_WITNESS_SECONDS = (0.2, 0.35, 0.5, 0.7, 1.0, 1.4)
_APART_SIDES = 0.8
_BLINK_SECONDS, _STAYED = 0.25, 0.1
_STANDING_SECONDS, _ON_THE_SPOT = 0.5, 0.3
_RESIZING_SECONDS, _RESIZING_STEPS = 0.3, 4


@dataclass(frozen=True)
class RedetectionParameters:
    # A candidate's log odds above a floor add up from frame to frame, until they reach `proof`.
    # The floor is this far above the usual odds of the clutter, within these limits.
    above_clutter: float = 2.25
    floors: tuple[float, float] = (-2.5, 0.25)
    clutter_rate: float = 0.15
    proof: float = 1.25
    patience: float = 1.0  # a candidate is watched until they fall this far below zero
    plain_find: float = 2.0
    weak_find: float = 0.7
    scenery_share: float = 0.6  # of its peak, with which its spot has responded before
    returned_correlation: float = 0.7  # for a find that is back on the checkpoint's spot
    probation_seconds: float = 0.7
    least_peak: float = 0.1  # a place with no higher one is not examined
    watch_seconds: float = 2.0  # for which the expected place is searched on every frame
    eager_seconds: float = 5.0  # after which only every third frame is searched
    far_handicap: float = 0.1
    size_step: float = 1.3
    size_margin: float = 0.5  # log odds by which another size must be better
    proposals: ProposalParameters = field(default_factory=ProposalParameters)


class Found(NamedTuple):
    verdict: Verdict
    appearance: Appearance


# Of a candidate, by these looks, at this distance from the target's course.
Examination = Callable[[Appearance, Candidate, float], Verdict]


class Redetection:
    """One spell of looking for the target."""

    def __init__(
        self,
        memory: Memory,
        where: Whereabouts,
        twin: Twin,
        parameters: RedetectionParameters,
        likeness: DistractorParameters,
    ) -> None:
        self.open_until = -math.inf
        self.suspect: Guess | None = None
        self._memory, self._where, self._twin = memory, where, twin
        self._parameters, self._likeness = parameters, likeness
        self._distractors = Distractors(likeness)
        self._witnesses = [memory.trusted.witness]
        self._guesses = guesses(where, memory, parameters.proposals)
        self._was_passed = twin.is_passing  # from now on, a turn of the camera would look so too
        self._evidence, self._turn = 0.0, 0
        self._floor = parameters.floors[1]

    def stay_open(self, log_odds: float, time: float) -> None:
        """After a weak find, so that the search goes on from where it was if that proves false."""
        if log_odds < self._parameters.plain_find:
            self.open_until = time + self._parameters.probation_seconds

    def step(
        self, now: Now, camera: CameraMotion, examine: Examination, is_awaited: bool
    ) -> Found | None:
        """The target, once a candidate has proved to be it. `is_awaited` says that it is rigid."""
        self._advance(now, camera)
        if not (best := self._best_candidate()):
            return None
        appearance, candidate = best
        verdict = examine(appearance, candidate, self._where.distance(candidate.region))
        region, surplus = verdict.seen.region, self._surplus(verdict.log_odds)
        is_same = self.suspect and is_same_place(self.suspect.region, region)
        self._evidence = surplus + (self._evidence if is_same else 0.0)
        is_suspect = self._evidence > -self._parameters.patience
        self.suspect = Guess(candidate.region, appearance) if is_suspect else None
        if surplus <= 0 or self._evidence < self._parameters.proof:
            return None
        self.suspect, verdict = None, self._at_best_size(verdict, appearance, examine)
        if self._is_twin(verdict.seen.region) or self._is_scenery(verdict, appearance, camera):
            return None
        if self._is_its_old_place(verdict.seen, camera):
            return None
        if self._is_another(verdict.seen, camera, is_awaited):
            self._distractors.add(verdict.seen)
            return None
        if is_awaited and self._twin.has_better_claim(now.frame, verdict.seen.region):
            return None
        return Found(verdict, appearance)

    def has_turned_down(self, region: Region) -> bool:
        """As another object, away from where the target should be."""
        return self._distractors.has(region) and not self._where.is_on_course(region)

    def is_out_of_reach(self, region: Region) -> bool:
        """For a covered target: too far from that cover, or on something that has been."""
        where = self._where
        return where.is_far_from_its_cover(region) or (
            where.is_covered and self._distractors.has(region)
        )

    @property
    def _avoided(self) -> list[Region]:
        return self._distractors.regions + self._twin.regions

    def _surplus(self, log_odds: float) -> float:
        """Over the floor, which then moves toward where these odds would put it as clutter."""
        parameters, floor = self._parameters, self._floor
        lowest, highest = parameters.floors
        wanted = min(max(log_odds + parameters.above_clutter, lowest), highest)
        self._floor += parameters.clutter_rate * (wanted - floor)
        return log_odds - floor

    def _advance(self, now: Now, camera: CameraMotion) -> None:
        where, taken = self._where, len(self._witnesses) - 1
        self._turn += 1
        self._twin.note_missing(now.time)
        where.advance(now, camera)
        self._distractors.follow(now.frame, camera.step)
        if taken < len(_WITNESS_SECONDS) and where.unseen >= _WITNESS_SECONDS[taken]:
            witness = Witness(now.frame, where.home, now.time, camera.total, where.reach)
            self._witnesses.append(witness)

    def _best_candidate(self) -> tuple[Appearance, Candidate] | None:
        """The better of the best place near at hand, and the next tile's."""
        where, avoid, parameters = self._where, self._avoided, self._parameters
        near = self._near_candidate()
        if self._turn % (3 if where.unseen > parameters.eager_seconds else 2 if near else 1):
            return near
        guess = next(self._guesses)
        far = guess.appearance.localizer.scan(where.frame, guess.region, avoid)
        if far.peak < parameters.least_peak:
            return near
        handicap = 1 + parameters.far_handicap * math.log(1 + where.distance(far.region))
        if near and far.merit <= handicap * near[1].merit:
            return near
        # Cues are taken in a window of the usual size.
        return guess.appearance, guess.appearance.localizer.find(where.frame, far.region, avoid)

    def _near_candidate(self) -> tuple[Appearance, Candidate] | None:
        """At the last suspect, or for a while at the expected place."""
        where, avoid = self._where, self._avoided
        if not self.suspect and where.unseen > self._parameters.watch_seconds:
            return None
        region, appearance = self.suspect or Guess(where.expected, self._memory.trusted.appearance)
        is_apart = not self.suspect and region.sides_to(where.steady) > _APART_SIDES
        places = [region, where.steady] if is_apart else [region]
        found = (appearance.localizer.find(where.frame, place, avoid) for place in places)
        best = max(found, key=lambda candidate: candidate.merit)
        return (appearance, best) if best.peak >= self._parameters.least_peak else None

    def _at_best_size(self, verdict: Verdict, looks: Appearance, examine: Examination) -> Verdict:
        """A part of the target can pass for the whole, and the patches would keep that size."""
        where, step, margin = self._where, self._parameters.size_step, self._parameters.size_margin

        def find(region: Region) -> Candidate:
            return looks.localizer.find(where.frame, region)

        def judged(candidate: Candidate) -> Verdict:
            return examine(looks, candidate, where.distance(candidate.region))

        # The peak must rise too: colours alone would speak for a box that is too small.
        if verdict.seen.candidate.region[2:] != where.shape[2:]:
            as_it_was = judged(find(where.shape.at(verdict.seen.region.centre)))
            has_peak = verdict.seen.candidate.peak > as_it_was.seen.candidate.peak
            if not (has_peak and verdict.log_odds > as_it_was.log_odds + margin):
                verdict = as_it_was
        for factor in (step, 1 / step) if where.unseen > _RESIZING_SECONDS else ():
            for _ in range(_RESIZING_STEPS):
                other = find(verdict.seen.region.scaled(factor, factor))
                if other.peak <= verdict.seen.candidate.peak:
                    break
                if (resized := judged(other)).log_odds <= verdict.log_odds + margin:
                    break
                verdict = resized
        return verdict

    def _is_twin(self, region: Region) -> bool:
        """No twin can have taken the target's very place in a blink."""
        where, twin = self._where, self._twin
        has_stayed = where.unseen < _BLINK_SECONDS and is_same_place(where.steady, region, _STAYED)
        return (twin.may_have_taken if has_stayed else twin.may_be_at)(region, where.time)

    def _is_scenery(self, verdict: Verdict, looks: Appearance, camera: CameraMotion) -> bool:
        """Whether a weak find has stood on the background for long, while the target travelled."""
        seen, parameters, where = verdict.seen, self._parameters, self._where
        earlier = [w for w in self._witnesses[1:] if where.time - w.time > _STANDING_SECONDS]
        if verdict.log_odds >= parameters.weak_find or not (where.was_moving and earlier):
            return False
        witness = earlier[-1]
        spot = witness.spot_then(seen.region, camera.total)
        then = looks.localizer.find(witness.frame, spot)
        has_peak = then.peak >= parameters.scenery_share * seen.candidate.peak
        return has_peak and is_same_place(spot, then.region) and witness.is_intact

    def _is_its_old_place(self, seen: Measurement, camera: CameraMotion) -> bool:
        """The checkpoint also knows the background that was around the target, which has left."""
        where, then = self._where, self._witnesses[0]
        spot = then.spot_now(then.region, camera.total)
        return (
            where.unseen < _STANDING_SECONDS
            and is_same_place(spot, seen.region, _ON_THE_SPOT)
            and not is_same_place(where.expected, seen.region)
            and then.is_intact
            and then.trace(seen, camera.total).own < self._parameters.returned_correlation
        )

    def _is_another(self, seen: Measurement, camera: CameraMotion, is_awaited: bool) -> bool:
        where = self._where
        if self._distractors.has(seen.region) or not where.can_reach(seen.region, is_awaited):
            return True
        if is_awaited and self._twin.shows_beside_the_target(where.frame, seen.region):
            return True
        if not where.is_on_course(seen.region) and self._moved_among_twins:
            return True
        if self._twin.regions and self._was_passed and where.distance(seen.region) < _APART_SIDES:
            return False  # the look-alike that the witnesses show is accounted for
        if self._twin.regions and is_awaited and not where.is_on_course(seen.region):
            whole = self._witnesses[0]
            place = whole.spot_then(seen.region, camera.total)
            if whole.is_intact and has_copy_at(looks_of(whole.frame, whole.region), whole, place):
                return True
        return any(
            witness.gives_alibi(where.frame, seen, camera.total, self._likeness)
            for witness in self._witnesses
        )

    @cached_property
    def _moved_among_twins(self) -> bool:
        """As on a conveyor, where more keep coming: only its course tells which is the target."""
        return self._where.was_moving and self._witnesses[0].shows_a_twin(self._likeness)
