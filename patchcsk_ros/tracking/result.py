"""What the tracker says about a frame."""

from __future__ import annotations

import enum
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.patches import Matches, grid_offsets
from patchcsk_ros.tracking.pose import Pose


class TrackState(enum.Enum):
    TRACKING = "tracking"
    OCCLUDED = "occluded"
    LOST = "lost"


class Patch(NamedTuple):
    box: Box
    confidence: float
    trusted: bool


class Estimate(NamedTuple):
    """A method's verdict on a frame. It has `matches` only while tracking."""

    state: TrackState
    pose: Pose
    score: float
    matches: Matches | None = None


@dataclass(frozen=True)
class TrackResult:
    """`box` is the latest estimate, and a measurement only while `state` is TRACKING.

    `scale` is (sx, sy), relative to the first box. `score` runs from 0 to 1.
    """

    state: TrackState
    box: Box
    scale: tuple[float, float]
    score: float
    _grid: tuple[int, int] = field(repr=False)
    _confidences: list[float] = field(repr=False)
    _trusted: list[int] = field(repr=False)

    @classmethod
    def of(cls, estimate: Estimate, first_box: Box, columns: int, rows: int) -> TrackResult:
        state, pose, score, matches = estimate
        box = pose.box()
        scale = box.width / first_box.width, box.height / first_box.height
        confidences = matches.confidences.tolist() if matches else [0.0] * (columns * rows)
        trusted = matches.trusted.tolist() if matches else []
        return cls(state, box, scale, score, (columns, rows), confidences, trusted)

    @property
    def mean_scale(self) -> float:
        return math.sqrt(self.scale[0] * self.scale[1])

    @cached_property
    def patches(self) -> tuple[Patch, ...]:
        """Row by row. None is confident or trusted while the target is out of sight."""
        columns, rows = self._grid
        return tuple(
            Patch(
                Pose.of(self.box).shifted(*offset).scaled(1 / columns, 1 / rows).box(),
                min(self._confidences[index], 1.0),
                index in self._trusted,
            )
            for index, offset in enumerate(grid_offsets(columns, rows).tolist())
        )
