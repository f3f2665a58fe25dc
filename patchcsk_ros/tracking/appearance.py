"""All that the default method knows of the target's looks, and how it examines a place."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.evidence import Cues, Evidence
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.patches import Matches, PatchGrid, PatchStyle
from patchcsk_ros.tracking.pose import Pose
from patchcsk_ros.tracking.scale_fit import RobustFit, smoothed
from patchcsk_ros.tracking.whole_target import Candidate, WholeTarget

STYLE = PatchStyle(rate=0.035, untrusted_share=0.4, tolerance=0.03)
LEARN_EVERY = 4
CALM_SCORE = 0.6
CALM_SIDES = 0.12
CALM_PARTS = 0.7
_YOUNG_FRAMES = 6


class Sighting(NamedTuple):
    """`pose` has its size smoothed by ρ, and `fitted` has it as measured."""

    pose: Pose
    fitted: Pose
    score: float
    cues: Cues
    candidate: Candidate
    matches: Matches


class Appearance:
    def __init__(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self.whole = WholeTarget(frame, pose)
        self._frames_learned = 0
        self.regrid(frame, pose, config)

    def regrid(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self._last: Sighting | None = None
        self.patches = PatchGrid(frame, pose, config.U, config.V, STYLE)
        self._fit = RobustFit(self.patches.offsets)
        self._evidence = Evidence(self.whole.find(frame, pose), self.patches.match(frame, pose, 1))

    def examine(self, frame: Frame, candidate: Candidate, config: TrackerConfig) -> Sighting:
        """The paper's steps, on the grid that the whole target has placed."""
        matches = self.patches.match(frame, candidate.pose, config.Q)  # steps 1 to 3
        weights = matches.confidences * ~self._evidence.covered(matches)
        shift, growth = self._fit(matches.shifts, weights, matches.trusted)  # steps 4 and 5
        moved = candidate.pose.shifted(*shift)
        pose = moved.scaled(*smoothed(growth, config.rho)).kept_in(frame.width, frame.height)
        fitted = moved.scaled(*growth) if config.rho else pose
        cues = self._evidence.cues(candidate, matches)
        return Sighting(pose, fitted, self._evidence.score(cues), cues, candidate, matches)

    def glance(self, frame: Frame, expected: Pose, config: TrackerConfig) -> Sighting | None:
        """On every second frame, while all is calm, the patches alone will do, at half the cost."""
        last = self._last
        if last is None or last.score < CALM_SCORE or self._frames_learned % 2:
            return None
        if last.pose.sides_to(last.candidate.view.region) > CALM_SIDES:
            return None
        sighting = self.examine(frame, last.candidate._replace(pose=expected), config)
        is_calm = (
            sighting.cues.parts >= CALM_PARTS * last.cues.parts and sighting.score >= CALM_SCORE
        )
        return sighting if is_calm and expected.sides_to(sighting.pose) < CALM_SIDES else None

    def learn(self, frame: Frame, sighting: Sighting) -> None:
        """The costly steps take turns, so that no frame pays for more than one of them."""
        is_young, self._last = self._frames_learned < _YOUNG_FRAMES, None
        if not (self._evidence.learn(sighting.cues, sighting.matches) or is_young):
            return
        self._frames_learned += 1
        self._last = None if is_young else sighting
        turn, every = self._frames_learned, 1 if is_young else LEARN_EVERY
        if turn % every == 0:
            self.whole.learn(sighting.candidate.view, sighting.pose, every)
        if (turn - 1) % every == 0:
            self.whole.solve()
        if (turn - 3) % every == 0:
            # At the smoothed size they would learn its lag, and lose that much scale for good.
            self.patches.train(frame, sighting.fitted, sighting.matches.trusted, every)
