"""The models that learn as they go: the localizer, the patches and the network's template."""

from __future__ import annotations

import copy
import math
from typing import NamedTuple

from patchcsk_ros.tracking.appearance import templates
from patchcsk_ros.tracking.appearance.colours import ColourModel
from patchcsk_ros.tracking.appearance.keyframe import Keyframe
from patchcsk_ros.tracking.appearance.localizer import Localizer, LocalizerParameters, View
from patchcsk_ros.tracking.appearance.templates import NetworkView
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import NO_OFFSET, Box, Offset
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.fit import FitParameters, robust_fit, smoothed
from patchcsk_ros.tracking.dcf.patch_grid import TARGET_PIXELS, Matches, PatchGrid, PatchParameters
from patchcsk_ros.tracking.dcf.sampling import sample_grey
from patchcsk_ros.tracking.exact import exp, square
from patchcsk_ros.tracking.frame import ArrayFrame, Frame
from patchcsk_ros.tracking.network.inference import Estimate
from patchcsk_ros.tracking.region import Region

_LOCALIZER, _FIT = LocalizerParameters(), FitParameters()
_PATCHES = PatchParameters(0.035, 0.4, tolerance=0.03)
# The frame that a model was made from matches it better than later frames will.
_FIRST_HEIGHT, _FIRST_FRAMES = 0.7, 3
_OCCLUDED_HEIGHT = 0.4  # of its usual one: a patch that responds less has no say
_USUAL_RATE = 0.02
_EXACT_MISFIT, _NON_RIGID_MISFIT = 0.004, 0.02
_UPRIGHT_PULL, _SLIGHT_ROLL = 0.25, 0.6


class Parts(NamedTuple):
    """What the patches found. `region` has its size smoothed by ρ, and `fitted` as measured."""

    region: Region
    fitted: Region
    matches: Matches
    occluded_share: float
    continuity: float  # their correlation with those last learned
    misfit: float = 0.0

    @property
    def height(self) -> float:
        """The sum of their responses."""
        return math.fsum(self.matches.heights.tolist())


class Appearance:
    localizer: Localizer
    _patches: PatchGrid
    first: NetworkView
    recent: NetworkView
    first_colours: ColourModel
    last: Parts  # those last learned
    keyframe: Keyframe
    _frames: int  # that the patches have learned
    _usual_heights: list[float]
    _sample: Pixels  # of twice the target at the keyframe, from which another grid can be built

    def __init__(self, frame: Frame, region: Region, time: float, config: TrackerConfig) -> None:
        self.localizer = Localizer(frame, region, _LOCALIZER)
        self.first = self.recent = self._next = NetworkView(frame, region.box())
        self.first_colours = copy.copy(self.localizer.colours)
        self._restart(frame, region, time, config)

    def copy(self) -> Appearance:
        twin = copy.copy(self)
        twin.localizer, twin._patches = self.localizer.copy(), self._patches.copy()
        return twin

    def match(self, frame: Frame, placed: Region, share: float, config: TrackerConfig) -> Parts:
        """The paper's steps. The centre moves by this `share`, or by all if the patches agree."""
        if (self._patches.columns, self._patches.rows) != (config.U, config.V):
            self._regrid(ArrayFrame(self._sample), Region(*[float(TARGET_PIXELS)] * 4), config)
        matches = self._patches.match(frame, placed, config.Q)  # steps 1 to 3
        heights, usual = matches.heights.tolist(), self._usual_heights
        is_clear = [heights[i] >= _OCCLUDED_HEIGHT * usual[i] for i in range(len(usual))]
        confidences, trusted = matches.confidences.tolist(), matches.trusted
        weights = [confidences[i] * is_clear[i] for i in trusted.tolist()]
        offsets, shifts = self._patches.offsets.take(trusted, 0), matches.shifts.take(trusted, 0)
        fit = robust_fit(offsets, shifts, weights, placed.width / placed.height, _FIT)
        # The limbs of a body that is not rigid can pass for a roll.
        pull = _UPRIGHT_PULL * placed.roll * exp(-square(placed.roll / _SLIGHT_ROLL))
        turn = fit.roll - square(min(fit.misfit / _NON_RIGID_MISFIT, 1)) * pull
        share = 1.0 if fit.misfit < _EXACT_MISFIT else share
        moved = placed.shifted(share * fit.shift[0], share * fit.shift[1]).turned(turn)
        region = moved.scaled(*smoothed(fit.growth, config.rho)).kept_in(frame.width, frame.height)
        fitted = moved.scaled(*fit.growth) if config.rho else region
        continuity = matches.correlation(self.last.matches)
        occluded_share = 1 - sum(is_clear) / len(is_clear)
        return Parts(region, fitted, matches, occluded_share, continuity, fit.misfit)

    def learn(self, frame: Frame, view: View, parts: Parts, seconds: float, frames: int) -> None:
        """Learns as much as so many `frames` in so many `seconds` would."""
        self.localizer.learn(view, parts.region, seconds, frames)
        # At the smoothed size they would learn its lag, and lose that much scale for good.
        self._patches.train(frame, parts.fitted, parts.matches.trusted, frames)
        self.last, self._frames = parts, self._frames + frames
        rate = frames * max(_USUAL_RATE, 1 / self._frames)
        pairs = zip(self._usual_heights, parts.matches.heights.tolist(), strict=True)
        self._usual_heights = [usual + rate * (height - usual) for usual, height in pairs]

    def force(
        self, frame: Frame, region: Region, share: float, time: float, config: TrackerConfig
    ) -> None:
        """Learns a place that is known to be the target, so firmly that it is followed next."""
        self.localizer.force(frame, region, share)
        self._restart(frame, region, time, config)

    def renew(self, frame: Frame, box: Box, is_known: bool = False) -> None:
        """A view waits until the next call, so that an occluder is not in it as it comes."""
        view = NetworkView(frame, box)
        self.recent, self._next = view if is_known else self._next, view

    def estimate(self, frame: Frame, box: Box) -> Estimate:
        return templates.estimate(frame, box, self.first, self.recent)

    def start_over(self) -> None:
        """The target looks nothing like its first view any more, so the latest takes its place."""
        self.first, self.first_colours = self.recent, copy.copy(self.localizer.colours)

    def take_keyframe(self, frame: Frame, region: Region, offset: Offset, time: float) -> None:
        self.keyframe = Keyframe(frame, region, offset, time)
        self._sample = sample_grey(frame, region.scaled(2, 2), 2 * TARGET_PIXELS, 2 * TARGET_PIXELS)

    def _restart(self, frame: Frame, region: Region, time: float, config: TrackerConfig) -> None:
        self._regrid(frame, region, config)
        self.take_keyframe(frame, region, NO_OFFSET, time)

    def _regrid(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        self._patches = PatchGrid(frame, region, config.U, config.V, _PATCHES)
        matches = self._patches.match(frame, region, config.Q)
        self.last, self._frames = Parts(region, region, matches, 0, 1), _FIRST_FRAMES
        self._usual_heights = [_FIRST_HEIGHT * each for each in matches.heights.tolist()]
