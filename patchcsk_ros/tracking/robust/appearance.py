"""All that the default method knows of the target's looks, and how it examines a place."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.fit import RobustFit, smoothed
from patchcsk_ros.tracking.dcf.patch_grid import Matches, PatchGrid, PatchStyle
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.confidence import Confidence, Cues
from patchcsk_ros.tracking.robust.localizer import Candidate, Localizer

STYLE = PatchStyle(rate=0.035, untrusted_share=0.4, tolerance=0.03)
LEARN_EVERY = 4
CALM_SCORE = 0.6
CALM_SIDES = 0.12
CALM_PARTS = 0.7
_YOUNG_FRAMES = 6


class Measurement(NamedTuple):
    """`region` has its size smoothed by ρ, and `fitted` has it as measured."""

    region: Region
    fitted: Region
    score: float
    cues: Cues
    candidate: Candidate
    matches: Matches


class Appearance:
    def __init__(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        self.localizer = Localizer(frame, region)
        self._frames_learned = 0
        self.regrid(frame, region, config)

    def regrid(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        self._last: Measurement | None = None
        self.patches = PatchGrid(frame, region, config.U, config.V, STYLE)
        self._fit = RobustFit(self.patches.offsets)
        self._confidence = Confidence(
            self.localizer.find(frame, region), self.patches.match(frame, region, 1)
        )

    def examine(self, frame: Frame, candidate: Candidate, config: TrackerConfig) -> Measurement:
        """The paper's steps, on the grid that the whole target has placed."""
        matches = self.patches.match(frame, candidate.region, config.Q)  # steps 1 to 3
        weights = matches.confidences * ~self._confidence.covered(matches)
        shift, growth = self._fit(matches.shifts, weights, matches.trusted)  # steps 4 and 5
        moved = candidate.region.shifted(*shift)
        region = moved.scaled(*smoothed(growth, config.rho)).kept_in(frame.width, frame.height)
        fitted = moved.scaled(*growth) if config.rho else region
        cues = self._confidence.cues(candidate, matches)
        return Measurement(region, fitted, self._confidence.score(cues), cues, candidate, matches)

    def glance(self, frame: Frame, expected: Region, config: TrackerConfig) -> Measurement | None:
        """On every second frame, while all is calm, the patches alone will do, at half the cost."""
        last = self._last
        if last is None or last.score < CALM_SCORE or self._frames_learned % 2:
            return None
        if last.region.sides_to(last.candidate.view.window) > CALM_SIDES:
            return None
        measurement = self.examine(frame, last.candidate._replace(region=expected), config)
        is_calm = (
            measurement.cues.parts >= CALM_PARTS * last.cues.parts
            and measurement.score >= CALM_SCORE
        )
        return (
            measurement if is_calm and expected.sides_to(measurement.region) < CALM_SIDES else None
        )

    def learn(self, frame: Frame, measurement: Measurement) -> None:
        """The costly steps take turns, so that no frame pays for more than one of them."""
        is_young, self._last = self._frames_learned < _YOUNG_FRAMES, None
        if not (self._confidence.learn(measurement.cues, measurement.matches) or is_young):
            return
        self._frames_learned += 1
        self._last = None if is_young else measurement
        turn, every = self._frames_learned, 1 if is_young else LEARN_EVERY
        if turn % every == 0:
            self.localizer.learn(measurement.candidate.view, measurement.region, every)
        if (turn - 1) % every == 0:
            self.localizer.solve()
        if (turn - 3) % every == 0:
            # At the smoothed size they would learn its lag, and lose that much scale for good.
            self.patches.train(frame, measurement.fitted, measurement.matches.trusted, every)
