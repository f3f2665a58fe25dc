"""The default method: the whole target gives the centre, and the paper's patches do the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from patchcsk_ros.tracking import search
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.evidence import Cues, Evidence
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.look_alikes import LookAlikes
from patchcsk_ros.tracking.motion import MotionModel
from patchcsk_ros.tracking.patches import Matches, PatchGrid, PatchStyle
from patchcsk_ros.tracking.pose import Pose
from patchcsk_ros.tracking.result import Estimate, TrackState
from patchcsk_ros.tracking.scale_fit import RobustFit, smoothed
from patchcsk_ros.tracking.whole_target import Candidate, WholeTarget

STYLE = PatchStyle(target_pixels=30, normalised=True, rate=0.035, untrusted_share=0.4)
KEEP_SCORE = 0.24
RETURN_SCORE = 0.42
FAR_RETURN_SCORE = 0.48
PLAIN_SCORE = 0.6
FAR_SIDES = 3.0
OCCLUDED_SECONDS = 0.5
LEARN_EVERY = 4
_YOUNG_FRAMES = 6
_MIN_SHARE_IN_FRAME = 0.3
_LEAVING_SHARE = 0.8


class _Sighting(NamedTuple):
    pose: Pose
    score: float
    cues: Cues
    candidate: Candidate
    matches: Matches


class RobustMethod:
    def __init__(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self._frame, self._pose = frame, pose
        self._whole = WholeTarget(frame, pose)
        self._motion = MotionModel()
        self._look_alikes = LookAlikes(frame, pose)
        self._min_share = min(_MIN_SHARE_IN_FRAME, pose.share_in(frame.width, frame.height) / 2)
        self._frames_learned = 0
        self._unseen_seconds = 0.0
        self._tiles: Iterator[Pose] | None = None
        self._lead: Pose | None = None
        self._evidence: Evidence | None = None
        self.regrid(config)

    def regrid(self, config: TrackerConfig) -> None:
        frame, pose = self._frame, self._pose
        self.patches = PatchGrid(frame, pose, config.U, config.V, STYLE)
        self._fit = RobustFit(self.patches.offsets)
        self._evidence = Evidence(self._whole.find(frame, pose), self.patches.match(frame, pose, 1))

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> Estimate:
        self._unseen_seconds += seconds
        expected = self._motion.predict(self._pose, self._unseen_seconds)
        if self._tiles is None:
            sighting = self._examine(frame, self._whole.find(frame, expected), config)
            if self._holds(frame, sighting, KEEP_SCORE, expected):
                self._motion.observe(self._pose, sighting.pose, seconds)
                return self._accept(frame, sighting)
            size = frame.width, frame.height
            self._tiles = search.tiles(expected, self._whole.tile_reach, size, config.rho > 0)
            candidates = [self._whole.scan(frame, next(self._tiles), self._look_alikes.poses)]
        else:
            self._look_alikes.follow(frame)
            avoid = self._look_alikes.poses
            candidates = [
                self._whole.find(frame, self._lead or expected, avoid),
                self._whole.scan(frame, next(self._tiles), avoid),
            ]
        best = max(candidates, key=lambda c: c.peak * c.colour_match / self._needed(c.pose))
        if best.view.lattice.rows != WINDOW_CELLS:
            best = self._whole.find(frame, best.pose, self._look_alikes.poses)
        sighting = self._examine(frame, best, config)
        if self._holds(frame, sighting, self._needed(sighting.pose), self._pose):
            self._motion = MotionModel()
            return self._accept(frame, sighting)
        self._lead = sighting.pose if LEAD <= sighting.score < self._needed(sighting.pose) else None
        is_leaving = self._pose.share_in(frame.width, frame.height) < _LEAVING_SHARE
        is_lost = is_leaving or self._unseen_seconds > OCCLUDED_SECONDS
        state = TrackState.LOST if is_lost else TrackState.OCCLUDED
        return Estimate(state, self._pose, min(sighting.score, KEEP_SCORE))

    def learn(self, estimate: Estimate) -> None:
        """The costly steps take turns, so that no frame pays for all of them."""
        sighting = self._sighting
        self._evidence.learn(sighting.cues, sighting.matches)
        if sighting.score >= PLAIN_SCORE:
            self._look_alikes.witness(self._frame, sighting.pose)
        self._frames_learned += 1
        every = 1 if self._frames_learned <= _YOUNG_FRAMES else LEARN_EVERY
        if self._frames_learned % every == 0:
            self._whole.learn(sighting.candidate.view, sighting.pose, every)
        if every == 1 or self._frames_learned % (SOLVE * every) == 1:
            self._whole.solve()
        if (self._frames_learned + 2) % every == 0:
            self.patches.train(self._frame, sighting.pose, sighting.matches.trusted, every)

    def likeness(self, frame: Frame, pose: Pose, config: TrackerConfig) -> float:
        sighting = self._examine(frame, self._whole.find(frame, pose), config)
        return sighting.score if pose.sides_to(sighting.pose) < 0.5 else 0.0

    def _examine(self, frame: Frame, candidate: Candidate, config: TrackerConfig) -> _Sighting:
        """The paper's steps, on the grid that the whole target has placed."""
        matches = self.patches.match(frame, candidate.pose, config.Q)  # steps 1 to 3
        shift, growth = self._fit(matches.shifts, matches.confidences, matches.trusted)  # 4 and 5
        pose = candidate.pose.shifted(*shift).scaled(*smoothed(growth, config.rho))
        cues = self._evidence.cues(candidate, matches)
        pose = pose.kept_in(frame.width, frame.height)
        return _Sighting(pose, self._evidence.score(cues), cues, candidate, matches)

    def _holds(self, frame: Frame, sighting: _Sighting, needed: float, expected: Pose) -> bool:
        return (
            sighting.score >= needed
            and sighting.pose.share_in(frame.width, frame.height) >= self._min_share
            and (
                expected.sides_to(sighting.pose) < JUMP
                or not self._look_alikes.exposes(frame, sighting.pose)
            )
        )

    def _needed(self, pose: Pose) -> float:
        """The score that takes a missing target back: more, the farther off it turns up."""
        farness = min(self._pose.sides_to(pose) / FAR_SIDES, 1)
        return RETURN_SCORE + farness * (FAR_RETURN_SCORE - RETURN_SCORE)

    def _accept(self, frame: Frame, sighting: _Sighting) -> Estimate:
        self._frame, self._pose, self._sighting = frame, sighting.pose, sighting
        self._unseen_seconds, self._tiles, self._lead = 0.0, None, None
        return Estimate(TrackState.TRACKING, sighting.pose, sighting.score, sighting.matches)

from patchcsk_ros.tracking.whole_target import WINDOW_CELLS
LEAD = 0.2
SOLVE = 2
JUMP = 0.5
