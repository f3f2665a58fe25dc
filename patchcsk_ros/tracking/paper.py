"""The method as published (section 2.3). It cannot tell when it has lost the target."""

from __future__ import annotations

from patchcsk_ros.tracking.arrays import Indices
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.fit import fit_growth, smoothed
from patchcsk_ros.tracking.dcf.patch_grid import PatchGrid, PatchParameters
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import TrackResult, TrackState

PATCHES = PatchParameters(rate=0.075, untrusted_share=0.1)


class PaperMethod:
    def __init__(self, frame: Frame, region: Region, config: TrackerConfig) -> None:
        self._frame, self._region = frame, region.turned(-region.roll)
        self._unlearned: Indices | None = None
        self.regrid(config)

    def regrid(self, config: TrackerConfig) -> None:
        self._patches = PatchGrid(self._frame, self._region, config.U, config.V, PATCHES)

    def describe(self, config: TrackerConfig) -> TrackResult:
        matches = self._patches.match(self._frame, self._region, config.Q)
        return TrackResult.of(
            TrackState.TRACKING, self._region, matches.confidence, config, matches
        )

    def measure(
        self, frame: Frame, seconds: float, config: TrackerConfig, may_search: bool
    ) -> TrackResult:
        matches = self._patches.match(frame, self._region, config.Q)  # steps 1 to 3
        trusted = matches.trusted
        fitted = fit_growth(self._patches.offsets[trusted], matches.shifts[trusted])  # step 4
        growth = smoothed(fitted, config.rho)
        shift = self._patches.vote(matches, growth)  # step 5
        region = self._region.shifted(*shift).scaled(*growth).kept_in(frame.width, frame.height)
        self._frame, self._region, self._unlearned = frame, region, trusted
        return TrackResult.of(TrackState.TRACKING, region, matches.confidence, config, matches)

    def learn(self) -> None:
        if self._unlearned is not None:
            self._patches.train(self._frame, self._region, self._unlearned)
            self._unlearned = None

    def forget(self) -> None:
        self._unlearned = None

    disown = forget  # it cannot search

    def correct(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._frame, self._region = frame, Region.of(box)
        self.regrid(config)

    def likeness(self, frame: Frame, box: Box, config: TrackerConfig) -> float:
        """It has no notion of what the target is not, so it vouches for nothing."""
        return 0.0
