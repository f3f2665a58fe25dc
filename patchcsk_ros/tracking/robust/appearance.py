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
from patchcsk_ros.tracking.robust.localizer import Candidate, Localizer, LocalizerParameters, View
from patchcsk_ros.tracking.robust.thumbnails import thumbnail

# The frame that a model was made from matches it better than later frames will.
_FIRST_HEIGHT = 0.7
_FIRST_COLOUR_MATCH = 0.85
_FIRST_FRAME_COUNTS = 3
_NOISE_LEVELS = 3.0


@dataclass(frozen=True)
class CalmParameters:
    """When the patches alone will do, for up to `frames` frames in a row."""

    frames: int = 2
    after_frames: int = 8
    continuity: float = 0.5
    height_share: float = 0.7
    sides: float = 0.12


@dataclass(frozen=True)
class AppearanceParameters:
    localizer: LocalizerParameters = field(default_factory=LocalizerParameters)
    patches: PatchParameters = PatchParameters(0.035, 0.4, tolerance=0.03)
    fit: FitParameters = field(default_factory=FitParameters)
    covered_height: float = 0.4  # of its usual one: a patch that responds less has no say
    patch_shift_share: float = 0.5  # the localizer has the rest of the say on the centre
    calm: CalmParameters = field(default_factory=CalmParameters)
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
    usual_colour_match: float
    usual_log_spread: float  # of the thumbnail's levels

    def __init__(
        self, frame: Frame, region: Region, config: TrackerConfig, parameters: AppearanceParameters
    ) -> None:
        self._parameters = parameters
        self.localizer = Localizer(frame, region, parameters.localizer)
        self.glances = 0  # since the last frame that was learned
        self._start_at(frame, self.localizer.view(frame, region), region, config)

    def copy(self) -> Appearance:
        twin = copy.copy(self)
        twin.localizer, twin._patches = self.localizer.copy(), self._patches.copy()
        return twin

    def regrid(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        self._patches = PatchGrid(frame, region, config.U, config.V, self._parameters.patches)
        self._last = self._patches.match(frame, region, config.Q)
        self._usual_heights = _FIRST_HEIGHT * self._last.heights

    def measure(self, frame: Frame, candidate: Candidate, config: TrackerConfig) -> Measurement:
        """The patches, on the grid that the localizer has placed."""
        parts = self._match(frame, candidate.region, self._parameters.patch_shift_share, config)
        picture = thumbnail(frame, parts.region)
        return Measurement(parts, candidate, picture, _log_spread(picture))

    def glance(self, frame: Frame, expected: Region, config: TrackerConfig) -> Parts | None:
        """The patches alone, at a fifth of the cost; None unless they find all as it was."""
        calm, last = self._parameters.calm, self._last
        if self.glances >= calm.frames or self._frames < calm.after_frames:
            return None
        parts = self._match(frame, expected, 1.0, config)
        is_calm = (
            parts.continuity >= calm.continuity
            and parts.matches.heights.sum() >= calm.height_share * last.heights.sum()
            and expected.sides_to(parts.region) <= calm.sides
        )
        self.glances += is_calm
        return parts if is_calm else None

    def learn(self, frame: Frame, seen: Measurement, seconds: float) -> None:
        """`seconds` have passed since the last time. It also stands for the glances since then."""
        frames, self.glances = self.glances + 1, 0
        view, matches = seen.candidate.view, seen.parts.matches
        match = self.localizer.colour_match(view, seen.region)
        self.localizer.learn(view, seen.region, seconds, frames)
        # At the smoothed size they would learn its lag, and lose that much scale for good.
        self._patches.train(frame, seen.parts.fitted, matches.trusted, frames)
        self._frames += frames
        rate = frames * max(self._parameters.usual_rate, 1 / self._frames)
        self.usual_colour_match += rate * (match - self.usual_colour_match)
        self.usual_log_spread += rate * (seen.log_spread - self.usual_log_spread)
        self._usual_heights = self._usual_heights + rate * (matches.heights - self._usual_heights)
        self._last = matches

    def insist(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        """Learns a place that is known to be the target, so firmly that it is followed next."""
        view = self.localizer.view(frame, region)
        self.localizer.insist(view, region, self._parameters.insisted_share)
        self._start_at(frame, view, region, config)

    def _match(self, frame: Frame, placed: Region, share: float, config: TrackerConfig) -> Parts:
        """The paper's steps. The centre moves by this `share` of the patches' shift."""
        matches = self._patches.match(frame, placed, config.Q)  # steps 1 to 3
        is_clear = matches.heights >= self._parameters.covered_height * self._usual_heights
        trusted, aspect = matches.trusted, placed.width / placed.height
        offsets, weights = self._patches.offsets[trusted], (matches.confidences * is_clear)[trusted]
        fit = robust_fit(offsets, matches.shifts[trusted], weights, aspect, self._parameters.fit)
        moved = placed.shifted(share * fit.shift[0], share * fit.shift[1]).turned(fit.roll)
        region = moved.scaled(*smoothed(fit.growth, config.rho)).kept_in(frame.width, frame.height)
        fitted = moved.scaled(*fit.growth) if config.rho else region
        now, last = matches.windows.ravel(), self._last.windows.ravel()
        continuity = float(now @ last) / math.sqrt(float(now @ now) * float(last @ last) + 1e-9)
        return Parts(
            region, fitted, matches, 1 - sum(is_clear.tolist()) / len(is_clear), continuity
        )

    def _start_at(self, frame: Frame, view: View, region: Region, config: TrackerConfig) -> None:
        self.usual_colour_match = _FIRST_COLOUR_MATCH * self.localizer.colour_match(view, region)
        self.usual_log_spread = _log_spread(thumbnail(frame, region))
        self._frames = _FIRST_FRAME_COUNTS
        self.regrid(frame, region, config)


def _log_spread(picture: Pixels) -> float:
    spread = cv2.meanStdDev(picture.reshape(len(picture), -1))[1].item()
    return math.log(spread + _NOISE_LEVELS)
