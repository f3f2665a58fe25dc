"""Looking for a missing target: where, and what a candidate must show to be taken for it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.confidence import Verdict
from patchcsk_ros.tracking.robust.distractors import (
    DistractorParameters,
    Distractors,
    Witness,
    is_same_place,
)
from patchcsk_ros.tracking.robust.localizer import Candidate
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.proposals import colour_spots, sweep

_WITNESS_SECONDS = (0.2, 0.35, 0.5, 0.7, 1.0, 1.4)
_MOVING_SIDES_A_SECOND = 0.3
_RESIZING_SECONDS, _RESIZING_STEPS = 0.3, 3


@dataclass(frozen=True)
class RedetectionParameters:
    # A candidate's log odds above `floor` add up from frame to frame, until they reach `proof`.
    floor: float = -1.0
    proof: float = 3.0
    least_peak: float = 0.1  # a place with no higher one is not examined
    # In sides: at once, in a second, and in a second squared, besides its own last speed.
    reach: tuple[float, float, float] = (1.5, 3.0, 3.0)
    coast_seconds: float = 0.5
    distance_seconds: float = 1.0  # after which a distance counts half
    watch_seconds: float = 1.2  # for which the expected place is searched on every frame
    far_handicap: float = 0.1
    spots: int = 6
    sizes: tuple[float, ...] = (1, 0.72, 1.38)
    size_step: float = 1.3
    earliest_every: int = 5  # of so many tiles, one is searched for the target's earliest looks


class Guess(NamedTuple):
    """A place, size and roll at which to look, and the looks to look for."""

    region: Region
    appearance: Appearance


class Found(NamedTuple):
    verdict: Verdict
    appearance: Appearance


Judge = Callable[[Appearance, Candidate, float], Verdict]


class Redetection:
    """One spell of looking for the target, which was last reported as `last` has it."""

    def __init__(
        self,
        memory: Memory,
        last: Witness,
        velocity: complex,
        parameters: RedetectionParameters,
        likeness: DistractorParameters,
    ) -> None:
        self._trusted, self._earliest = memory.trusted, memory.earliest
        self._size = memory.trusted.witness.region
        self._frame, self._last, self._velocity = last.frame, last, velocity
        self._parameters, self._likeness = parameters, likeness
        self._distractors = Distractors(likeness)
        self._witnesses = [memory.trusted.witness]
        self._unseen = self._blind_sides = 0.0
        self._expected = self._home = last.region
        self._guesses = self._guess_order()
        self._suspect: Guess | None = None
        self._evidence = 0.0

    def step(
        self, frame: Frame, time: float, camera: CameraMotion, is_following: bool, judge: Judge
    ) -> Found | None:
        """The target, once a candidate has proved to be it. `judge` also takes its distance."""
        self._advance(frame, time, camera)
        if not (best := self._best_candidate(is_following)):
            return None
        appearance, candidate = best
        verdict = judge(appearance, candidate, self._distance(candidate.region))
        region, surplus = verdict.seen.region, verdict.log_odds - self._parameters.floor
        is_same = self._suspect and is_same_place(self._suspect.region, region)
        self._evidence = surplus + (self._evidence if is_same else 0.0)
        self._suspect = Guess(region, appearance) if surplus > 0 else None
        if surplus <= 0 or self._evidence < self._parameters.proof:
            return None
        verdict = self._at_best_size(verdict, appearance, judge)
        if self._is_another(verdict.seen, camera):
            self._distractors.add(verdict.seen)
            self._suspect = None
            return None
        return Found(verdict, appearance)

    def _advance(self, frame: Frame, time: float, camera: CameraMotion) -> None:
        self._frame, self._unseen = frame, time - self._last.time
        self._blind_sides += not camera.is_known
        home = self._last.region.centre + camera.total - self._last.camera
        coasted = self._velocity * min(self._unseen, self._parameters.coast_seconds)
        self._home = self._size.at(home)
        self._expected = self._size.at(home + coasted).kept_in(frame.width, frame.height)
        self._distractors.follow(frame, camera.step)
        taken = len(self._witnesses) - 1
        if taken < len(_WITNESS_SECONDS) and self._unseen >= _WITNESS_SECONDS[taken]:
            self._witnesses.append(Witness(frame, self._home, time, camera.total, self._reach()))

    def _best_candidate(self, is_following: bool) -> tuple[Appearance, Candidate] | None:
        """The better of the next tile's best, and the last suspect or the expected place."""
        frame, avoid, parameters = self._frame, self._distractors.regions, self._parameters
        guess = next(self._guesses)
        far = guess.appearance.localizer.scan(frame, guess.region, avoid)
        if self._suspect or not (is_following or self._unseen > parameters.watch_seconds):
            region, appearance = self._suspect or Guess(self._expected, self._trusted.appearance)
            near = appearance.localizer.find(frame, region, avoid)
            handicap = 1 + parameters.far_handicap * math.log(1 + self._distance(far.region))
            is_rival = far.peak >= parameters.least_peak and far.merit > handicap * near.merit
            if near.peak >= parameters.least_peak and not is_rival:
                return appearance, near
        if far.peak < parameters.least_peak:
            return None
        # Cues are taken in a window of the usual size.
        return guess.appearance, guess.appearance.localizer.find(frame, far.region, avoid)

    def _at_best_size(self, verdict: Verdict, appearance: Appearance, judge: Judge) -> Verdict:
        """A part of the target can pass for the whole, and the patches would keep that size."""
        step = self._parameters.size_step
        for factor in (step, 1 / step) if self._unseen > _RESIZING_SECONDS else ():
            for _ in range(_RESIZING_STEPS):
                region = verdict.seen.region.scaled(factor, factor)
                candidate = appearance.localizer.find(self._frame, region)
                other = judge(appearance, candidate, self._distance(candidate.region))
                if other.log_odds <= verdict.log_odds:
                    break
                verdict = other
        return verdict

    def _distance(self, region: Region) -> float:
        """How far off a candidate turns up, in sides, for the time that has passed."""
        places = self._expected, self._home, self._last.region
        return min(place.sides_to(region) for place in places) / (
            1 + self._unseen / self._parameters.distance_seconds
        )

    def _reach(self) -> float:
        """How many sides the target can have gone over the background."""
        at_once, steady, gathering = self._parameters.reach
        speed = steady + abs(self._velocity) / self._size.side + gathering * self._unseen
        return at_once + speed * self._unseen + self._blind_sides

    def _is_another(self, seen: Measurement, camera: CameraMotion) -> bool:
        if self._distractors.has(seen.region) or self._home.sides_to(seen.region) > self._reach():
            return True
        on_course = self._home.at(self._home.centre + self._velocity * self._unseen)
        if not is_same_place(on_course, seen.region) and self._moved_among_twins:
            return True
        return any(
            witness.gives_alibi(self._frame, seen, camera.total, self._likeness)
            for witness in self._witnesses
        )

    @cached_property
    def _moved_among_twins(self) -> bool:
        """As on a conveyor, where more keep coming: only its course tells which is the target."""
        is_moving = abs(self._velocity) > _MOVING_SIDES_A_SECOND * self._size.side
        return is_moving and self._witnesses[0].shows_a_twin(self._likeness)

    def _guess_order(self) -> Iterator[Guess]:
        """The lists of places, sizes and looks differ in length, so all meet in time."""
        parameters, first = self._parameters, self._earliest.witness.region
        sizes = itertools.cycle(parameters.sizes)
        for count, (centre, size) in enumerate(zip(self._places(), sizes, strict=False), 1):
            shape, appearance = self._size, self._trusted.appearance
            if count % parameters.earliest_every == 0:
                # Its last size may have drifted, or the target may truly have changed in size.
                size *= (
                    self._size.side / first.side if count // parameters.earliest_every % 2 else 1
                )
                whole_turns = round((shape.roll - first.roll) / math.tau)
                shape, appearance = first.turned(whole_turns * math.tau), self._earliest.appearance
            yield Guess(shape.at(centre).scaled(size, size), appearance)

    def _places(self) -> Iterator[complex]:
        localizer, frame = self._trusted.appearance.localizer, self._frame
        step = localizer.tile_reach(self._size)
        ranks = itertools.cycle(range(1, self._parameters.spots))
        while True:
            for tile in sweep(self._expected.centre, step, frame.width, frame.height):
                yield self._expected.centre
                # The best spot each time, and the others in turn.
                if count := next(ranks, -1) + 1:
                    spots = colour_spots(self._frame, self._expected, localizer.colours, count)
                    yield from (spots[0], spots[-1])
                yield tile
                # Beyond its reach too, so that a twin is known before the target could be there.
                if (
                    abs(tile - self._expected.centre)
                    > max(step) + 2 * self._reach() * self._size.side
                ):
                    break
