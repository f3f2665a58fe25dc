"""All that the default method knows of the target's looks, and how it measures a place."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.fit import FitParameters, robust_fit, smoothed
from patchcsk_ros.tracking.dcf.patch_grid import Matches, PatchGrid, PatchParameters
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.localizer import Candidate, Localizer, LocalizerParameters
from patchcsk_ros.tracking.robust.thumbnails import thumbnail

# The frame that a model was made from matches it better than later frames will.
_FIRST_HEIGHT = 0.7
_FIRST_FRAME_COUNTS = 3
_NOISE_LEVELS = 3.0
_SLIGHT_ROLL = 0.6


@dataclass(frozen=True)
class AppearanceParameters:
    localizer: LocalizerParameters = field(default_factory=LocalizerParameters)
    patches: PatchParameters = PatchParameters(0.035, 0.4, tolerance=0.03)
    fit: FitParameters = field(default_factory=FitParameters)
    covered_height: float = 0.4  # of its usual one: a patch that responds less has no say
    patch_shift_share: float = 0.5  # the localizer has the rest of the say on the centre
    righting: float = 0.25  # the share of a slight roll that a supple body loses on each frame
    supple_misfit: float = 0.02
    exact_misfit: float = 0.004  # patches that agree so well have all the say on the centre
    usual_rate: float = 0.02
    insisted_share: float = 0.5  # of the memory, for a view that is known to be the target


class Parts(NamedTuple):
    """What the patches found. `region` has its size smoothed by ρ, and `fitted` as measured."""

    region: Region
    fitted: Region
    matches: Matches
    covered_share: float
    continuity: float  # their correlation with those last learned


class Measurement(NamedTuple):
    parts: Parts
    candidate: Candidate
    picture: Pixels
    log_spread: float

    @property
    def region(self) -> Region:
        return self.parts.region


class Appearance:
    last: Parts  # those last learned
    frames: int  # that it has learned

    def __init__(
        self, frame: Frame, region: Region, config: TrackerConfig, parameters: AppearanceParameters
    ) -> None:
        self._parameters = parameters
        self.localizer = Localizer(frame, region, parameters.localizer)
        self.glances = 0  # since the last frame that was learned
        self.regrid(frame, region, config)

    def copy(self) -> Appearance:
        twin = copy.copy(self)
        twin.localizer, twin._patches = self.localizer.copy(), self._patches.copy()
        return twin

    def regrid(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        self._patches = PatchGrid(frame, region, config.U, config.V, self._parameters.patches)
        matches = self._patches.match(frame, region, config.Q)
        self.last, self.frames = Parts(region, region, matches, 0, 1), _FIRST_FRAME_COUNTS
        self._usual_heights = _FIRST_HEIGHT * matches.heights

    def measure(self, frame: Frame, candidate: Candidate, config: TrackerConfig) -> Measurement:
        parts = self.parts_at(frame, candidate, config)
        picture = thumbnail(frame, parts.region)
        return Measurement(parts, candidate, picture, _log_spread(picture))

    def parts_at(self, frame: Frame, candidate: Candidate, config: TrackerConfig) -> Parts:
        """The patches, on the grid that the localizer has placed."""
        return self.match(frame, candidate.region, self._parameters.patch_shift_share, config)

    def match(self, frame: Frame, placed: Region, share: float, config: TrackerConfig) -> Parts:
        """The paper's steps. The centre moves by this `share` of the patches' shift."""
        matches = self._patches.match(frame, placed, config.Q)  # steps 1 to 3
        is_clear = matches.heights >= self._parameters.covered_height * self._usual_heights
        trusted, aspect = matches.trusted, placed.width / placed.height
        offsets, weights = self._patches.offsets[trusted], (matches.confidences * is_clear)[trusted]
        fit = robust_fit(offsets, matches.shifts[trusted], weights, aspect, self._parameters.fit)
        suppleness = min(fit.misfit / self._parameters.supple_misfit, 1) ** 2
        turn = fit.roll - suppleness * self._righting(placed.roll)
        share = 1.0 if fit.misfit < self._parameters.exact_misfit else share
        moved = placed.shifted(share * fit.shift[0], share * fit.shift[1]).turned(turn)
        region = moved.scaled(*smoothed(fit.growth, config.rho)).kept_in(frame.width, frame.height)
        fitted = moved.scaled(*fit.growth) if config.rho else region
        continuity = matches.correlation(self.last.matches)
        covered_share = 1 - sum(is_clear.tolist()) / len(is_clear)
        return Parts(region, fitted, matches, covered_share, continuity)

    def learn(self, frame: Frame, seen: Measurement, seconds: float) -> None:
        """`seconds` have passed since the last time. It also stands for the glances since then."""
        frames, self.glances = self.glances + 1, 0
        matches = seen.parts.matches
        self.localizer.learn(seen.candidate.view, seen.region, seconds, frames)
        # At the smoothed size they would learn its lag, and lose that much scale for good.
        self._patches.train(frame, seen.parts.fitted, matches.trusted, frames)
        self.last, self.frames = seen.parts, self.frames + frames
        rate = frames * max(self._parameters.usual_rate, 1 / self.frames)
        self._usual_heights = self._usual_heights + rate * (matches.heights - self._usual_heights)

    def insist(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        """Learns a place that is known to be the target, so firmly that it is followed next."""
        self.localizer.insist(frame, region, self._parameters.insisted_share)
        self.regrid(frame, region, config)

    def _righting(self, roll: float) -> float:
        """A pull toward no roll, for a supple body, whose limbs can pass for a turn."""
        return self._parameters.righting * roll * math.exp(-((roll / _SLIGHT_ROLL) ** 2))


def _log_spread(picture: Pixels) -> float:
    spread = cv2.meanStdDev(picture.reshape(len(picture), -1))[1].item()
    return math.log(spread + _NOISE_LEVELS)
