"""What the tracker says about a frame."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.patch_grid import Matches, grid_offsets
from patchcsk_ros.tracking.region import Region

SILENT_SCORE = 0.49  # the highest with no box


class TrackState(enum.Enum):
    TRACKING = "tracking"
    OCCLUDED = "occluded"
    LOST = "lost"


class Reason(str, enum.Enum):
    """Why a target has no box. Each is equal to its text, and prints as that."""

    NONE = ""
    OCCLUDED = "occluded"
    LOW_SCORE = "low_score"
    OUT_OF_FRAME = "out_of_frame"
    AMBIGUOUS = "ambiguous"
    NO_FRAME = "no_frame"  # the tracker has not been run on the present

    def __str__(self) -> str:
        return self.value


class Patch(NamedTuple):
    box: Box
    confidence: float
    trusted: bool


@dataclass(frozen=True)
class TrackResult:
    """`box` is the latest estimate, and a measurement only while `state` is TRACKING.

    It is upright, around the turned target. `scale` is (sx, sy) along the target's own axes,
    relative to the first box. `score` runs from 0 to 1. `reason` is empty while tracking.
    """

    state: TrackState
    box: Box
    score: float
    region: Region = field(repr=False)
    _grid: tuple[int, int] = field(repr=False)
    _confidences: list[float] = field(repr=False)
    _trusted: list[int] = field(repr=False)
    scale: tuple[float, float] = (1.0, 1.0)
    reason: Reason = Reason.NONE

    @classmethod
    def of(
        cls,
        state: TrackState,
        region: Region,
        score: float,
        config: TrackerConfig,
        matches: Matches | None = None,
        *,
        box: Box | None = None,
        reason: Reason = Reason.NONE,
    ) -> TrackResult:
        """There are `matches` only while tracking."""
        confidences = matches.confidences.tolist() if matches else [0.0] * (config.U * config.V)
        trusted = matches.trusted.tolist() if matches else []
        box = box or region.box()
        grid = config.U, config.V
        return cls(state, box, score, region, grid, confidences, trusted, reason=reason)

    def rescaled(self, scale: tuple[float, float]) -> TrackResult:
        """As `dataclasses.replace`, at a tenth of the cost."""
        twin = object.__new__(TrackResult)
        vars(twin).update(vars(self), scale=scale)
        return twin

    @property
    def roll(self) -> float:
        """Radians that the target has turned since its first box: clockwise, and unwrapped."""
        return self.region.roll

    @property
    def mean_scale(self) -> float:
        return math.sqrt(self.scale[0] * self.scale[1])

    @cached_property
    def patches(self) -> tuple[Patch, ...]:
        """Row by row. None is confident or trusted while the target is out of sight."""
        columns, rows = self._grid
        return tuple(
            Patch(
                self.region.shifted(*offset).scaled(1 / columns, 1 / rows).box(),
                min(self._confidences[index], 1.0),
                index in self._trusted,
            )
            for index, offset in enumerate(grid_offsets(columns, rows).tolist())
        )
