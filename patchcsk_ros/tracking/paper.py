"""The method as published (section 2.3). It cannot tell when it has lost the target."""

from __future__ import annotations

from patchcsk_ros.tracking.arrays import Indices
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.patches import PatchGrid, PatchStyle
from patchcsk_ros.tracking.pose import Pose
from patchcsk_ros.tracking.result import Estimate, TrackState
from patchcsk_ros.tracking.scale_fit import fit_growth, smoothed

STYLE = PatchStyle(rate=0.075, untrusted_share=0.1)


class PaperMethod:
    def __init__(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self._frame, self._pose = frame, pose
        self._unlearned: Indices | None = None
        self.regrid(config)

    def regrid(self, config: TrackerConfig) -> None:
        self.patches = PatchGrid(self._frame, self._pose, config.U, config.V, STYLE)

    def measure(self, frame: Frame, seconds: float, config: TrackerConfig) -> Estimate:
        matches = self.patches.match(frame, self._pose, config.Q)  # steps 1 to 3
        trusted = matches.trusted
        fitted = fit_growth(self.patches.offsets[trusted], matches.shifts[trusted])  # step 4
        growth = smoothed(fitted, config.rho)
        shift = self.patches.vote(matches, growth)  # step 5
        pose = self._pose.shifted(*shift).scaled(*growth).kept_in(frame.width, frame.height)
        self._frame, self._pose, self._unlearned = frame, pose, trusted
        return Estimate(TrackState.TRACKING, pose, matches.confidence, matches)

    def learn(self) -> None:
        if self._unlearned is not None:
            self.patches.train(self._frame, self._pose, self._unlearned)
            self._unlearned = None
