"""All that the pipeline knows about a frame."""

from __future__ import annotations

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, NamedTuple

from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.geometry.kinematics import Fix
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.tracking.result import TrackResult, TrackState

IDLE = "idle"
STALE = "stale"
_RESULT_FIELDS = attrgetter(*(field.name for field in fields(TrackResult)))


@dataclass(frozen=True)
class Target(TrackResult):
    """A result, and whose it is. `bearing` and `position` are in the optical frame, where known."""

    id: str = ""
    class_id: str = ""
    is_selected: bool = False
    bearing: Vector | None = None
    position: Vector | None = None

    @classmethod
    def of_result(cls, result: TrackResult, name: str, class_id: str, is_selected: bool) -> Target:
        return cls(*_RESULT_FIELDS(result), name, class_id, is_selected)  # type: ignore[call-arg]

    @property
    def is_tracking(self) -> bool:
        """Whether the box is a measurement, and so may be published."""
        return self.state is TrackState.TRACKING


class Position(NamedTuple):
    """Of a target on the frame with this header, which may have been answered before."""

    header: Any
    stamp_ns: int
    id: str
    is_selected: bool
    point: Vector
    fixes: tuple[Fix, ...]  # the latest, up to this one, for `kinematics_of`


@dataclass(frozen=True)
class FrameResult:
    image: Image
    stamp_ns: int
    targets: tuple[Target, ...] = ()
    detections: tuple[Detection, ...] = ()  # the detector's latest, which are of an earlier frame
    positions: tuple[Position, ...] = ()

    @property
    def selected(self) -> Target | None:
        return next((target for target in self.targets if target.is_selected), None)

    @property
    def state(self) -> str:
        return self.selected.state.value if self.selected else IDLE

    @property
    def sighting(self) -> Target | None:
        """The selected target, if it is in sight."""
        return target if (target := self.selected) and target.is_tracking else None

    @property
    def in_sight(self) -> list[Target]:
        return [target for target in self.targets if target.is_tracking]
