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
from patchcsk_ros.tracking.robust.motion import Velocities
from patchcsk_ros.tracking.robust.proposals import colour_spots, sweep

_WITNESS_SECONDS = (0.2, 0.35, 0.5, 0.7, 1.0, 1.4)
_MOVING_SIDES_A_SECOND = 0.3
_APART_SIDES = 0.8
_GOLDEN_RATIO = (1 + 5**0.5) / 2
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
    probation_seconds: float = 0.7
    least_peak: float = 0.1  # a place with no higher one is not examined
    # In sides: at once, in a second, and in a second squared, besides its own last speed.
    reach: tuple[float, float, float] = (1.5, 3.0, 3.0)
    coast_seconds: float = 0.7
    distance_seconds: float = 1.0  # after which a distance counts half
    watch_seconds: float = 2.0  # for which the expected place is searched on every frame
    eager_seconds: float = 5.0  # after which only every second frame is searched
    far_handicap: float = 0.1
    spots: int = 4
    sizes: tuple[float, ...] = (1, 0.72, 1.38)
    size_step: float = 1.3
    size_margin: float = 0.5  # log odds by which another size must be better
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
        velocities: Velocities,
        parameters: RedetectionParameters,
        likeness: DistractorParameters,
    ) -> None:
        self.recall(memory)
        self.open_until = -math.inf
        self._size = memory.trusted.witness.region
        self._frame, self._last = last.frame, last
        self._velocity, self._picture_velocity = velocities
        self._parameters, self._likeness = parameters, likeness
        self._distractors = Distractors(likeness)
        self._witnesses = [memory.trusted.witness]
        self._unseen = self._blind_sides = 0.0
        self._expected = self._home = self._steady = last.region
        self._guesses = self._guess_order()
        self._evidence, self._turn = 0.0, 0
        self._floor = parameters.floors[1]

    def recall(self, memory: Memory) -> None:
        self._trusted, self._earliest = memory.trusted, memory.earliest
        self._suspect: Guess | None = None

    def stay_open(self, log_odds: float, time: float) -> None:
        """After a weak find, so that the search goes on from where it was if that proves false."""
        if log_odds < self._parameters.plain_find:
            self.open_until = time + self._parameters.probation_seconds

    def step(self, frame: Frame, time: float, camera: CameraMotion, judge: Judge) -> Found | None:
        """The target, once a candidate has proved to be it. `judge` also takes its distance."""
        self._advance(frame, time, camera)
        self._turn += 1
        if not (best := self._best_candidate()):
            return None
        appearance, candidate = best
        verdict = judge(appearance, candidate, self._distance(candidate.region))
        region, surplus = verdict.seen.region, self._surplus(verdict.log_odds)
        is_same = self._suspect and is_same_place(self._suspect.region, region)
        evidence = surplus + (self._evidence if is_same else 0.0)
        is_suspect = evidence > -self._parameters.patience
        self._suspect = Guess(candidate.region, appearance) if is_suspect else None
        self._evidence = evidence
        if surplus <= 0 or evidence < self._parameters.proof:
            return None
        verdict = self._at_best_size(verdict, appearance, judge)
        if self._is_another(verdict.seen, camera):
            self._distractors.add(verdict.seen)
            self._suspect = None
            return None
        self._suspect = None
        return Found(verdict, appearance)

    def _surplus(self, log_odds: float) -> float:
        """Over the floor, which then moves toward where these odds would put it as clutter."""
        parameters, floor = self._parameters, self._floor
        lowest, highest = parameters.floors
        wanted = min(max(log_odds + parameters.above_clutter, lowest), highest)
        self._floor += parameters.clutter_rate * (wanted - floor)
        return log_odds - floor

    def _advance(self, frame: Frame, time: float, camera: CameraMotion) -> None:
        self._frame, self._unseen = frame, time - self._last.time
        self._blind_sides += not camera.is_known
        home = self._last.region.centre + camera.total - self._last.camera
        coasted = min(self._unseen, self._parameters.coast_seconds)
        self._home = self._size.at(home)
        # The second is for when the camera follows the target, or its motion has been misread.
        self._expected, self._steady = (
            self._size.at(start + velocity * coasted).kept_in(frame.width, frame.height)
            for start, velocity in (
                (home, self._velocity),
                (self._last.region.centre, self._picture_velocity),
            )
        )
        self._distractors.follow(frame, camera.step)
        taken = len(self._witnesses) - 1
        if taken < len(_WITNESS_SECONDS) and self._unseen >= _WITNESS_SECONDS[taken]:
            self._witnesses.append(Witness(frame, self._home, time, camera.total, self._reach()))

    def _best_candidate(self) -> tuple[Appearance, Candidate] | None:
        """The better of the best place near at hand, and the next tile's."""
        frame, avoid, parameters = self._frame, self._distractors.regions, self._parameters
        near = self._near_candidate()
        if self._turn % 2 and (near or self._unseen > parameters.eager_seconds):
            return near
        guess = next(self._guesses)
        far = guess.appearance.localizer.scan(frame, guess.region, avoid)
        if far.peak < parameters.least_peak:
            return near
        handicap = 1 + parameters.far_handicap * math.log(1 + self._distance(far.region))
        if near and far.merit <= handicap * near[1].merit:
            return near
        # Cues are taken in a window of the usual size.
        return guess.appearance, guess.appearance.localizer.find(frame, far.region, avoid)

    def _near_candidate(self) -> tuple[Appearance, Candidate] | None:
        """At the last suspect, or for a while at the expected place."""
        if not self._suspect and self._unseen > self._parameters.watch_seconds:
            return None
        region, appearance = self._suspect or Guess(self._expected, self._trusted.appearance)
        is_apart = not self._suspect and region.sides_to(self._steady) > _APART_SIDES
        places = [region, self._steady] if is_apart else [region]
        avoid = self._distractors.regions
        found = (appearance.localizer.find(self._frame, place, avoid) for place in places)
        best = max(found, key=lambda candidate: candidate.merit)
        return (appearance, best) if best.peak >= self._parameters.least_peak else None

    def _at_best_size(self, verdict: Verdict, appearance: Appearance, judge: Judge) -> Verdict:
        """A part of the target can pass for the whole, and the patches would keep that size."""
        step, margin = self._parameters.size_step, self._parameters.size_margin

        def judged(region: Region) -> Verdict:
            candidate = appearance.localizer.find(self._frame, region)
            return judge(appearance, candidate, self._distance(candidate.region))

        def is_better(other: Verdict, than: Verdict) -> bool:
            # Colours alone would speak for a box that is too small.
            has_peak = other.seen.candidate.peak > than.seen.candidate.peak
            return has_peak and other.log_odds > than.log_odds + margin

        if verdict.seen.candidate.region[2:] != self._size[2:]:
            as_it_was = judged(self._size.at(verdict.seen.region.centre))
            verdict = verdict if is_better(verdict, as_it_was) else as_it_was
        for factor in (step, 1 / step) if self._unseen > _RESIZING_SECONDS else ():
            for _ in range(_RESIZING_STEPS):
                other = judged(verdict.seen.region.scaled(factor, factor))
                if not is_better(other, verdict):
                    break
                verdict = other
        return verdict

    def _distance(self, region: Region) -> float:
        """How far off a candidate turns up, in sides, for the time that has passed."""
        places = self._expected, self._steady, self._home, self._last.region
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
        """The sizes follow no period, so each meets every place in time."""
        parameters, first = self._parameters, self._earliest.witness.region
        for count, centre in enumerate(self._places()):
            size = parameters.sizes[int(count * _GOLDEN_RATIO % 1 * len(parameters.sizes))]
            shape, appearance = self._size, self._trusted.appearance
            if count % parameters.earliest_every == parameters.earliest_every - 1:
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
