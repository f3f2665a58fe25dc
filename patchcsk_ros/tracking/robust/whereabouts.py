"""Where a missing target can be by now."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.motion import Velocities
from patchcsk_ros.tracking.robust.now import Now

_MOVING_SIDES_A_SECOND = 0.3
_NEAR_THE_EDGE, _INSIDE = 1.6, 0.9


@dataclass(frozen=True)
class WhereaboutsParameters:
    # In sides: at once, in a second, and in a second squared, besides its own last speed.
    reach: tuple[float, float, float] = (1.5, 3.0, 3.0)
    # Likewise for a rigid target that was seen to go behind something, and so did not dart off.
    covered_reach: tuple[float, float, float] = (1.0, 0.5, 0.25)
    entering_seconds: float = 1.0
    coast_seconds: float = 0.7
    distance_seconds: float = 1.0  # after which a distance counts half


class Loss(NamedTuple):
    last: Witness  # of the last box that was judged and reported
    shown_at: float  # later than that, if glances followed it
    velocities: Velocities
    is_covered: bool


class Whereabouts:
    """For a target that has the size and roll of `shape`.

    `home` is its last spot of the background, and `expected` is on its course from there. `steady`
    is on its course through the picture, for when the camera follows it or has been misread.
    """

    def __init__(self, shape: Region, loss: Loss, parameters: WhereaboutsParameters) -> None:
        self._last, self._shown_at, self._velocities, self.is_covered = loss
        self.shape, self.frame = shape, loss.last.frame
        self.home = self.expected = self.steady = loss.last.region
        self.time, self.unseen = loss.last.time, 0.0  # seconds
        self._parameters, self._blind_sides = parameters, 0

    @property
    def reach(self) -> float:
        """How many sides the target can have gone over the background."""
        return self._sides_by(*self._parameters.reach) + self._blind_sides

    @property
    def was_moving(self) -> bool:
        return self._speed > _MOVING_SIDES_A_SECOND

    def advance(self, now: Now, camera: CameraMotion) -> None:
        frame, last = now.frame, self._last
        self.frame, self.time, self.unseen = frame, now.time, now.time - last.time
        self._blind_sides += not camera.is_known
        self.home = self.shape.at(last.region.centre + camera.total - last.camera)
        coasted = min(self.unseen, self._parameters.coast_seconds)
        self.expected, self.steady = (
            self.shape.at(start.centre + velocity * coasted).kept_in(frame.width, frame.height)
            for start, velocity in zip((self.home, last.region), self._velocities, strict=True)
        )

    def distance(self, region: Region) -> float:
        """How far off a candidate turns up, in sides, for the time that has passed."""
        return self._sides_to(region) / (1 + self.unseen / self._parameters.distance_seconds)

    def can_reach(self, region: Region, is_rigid: bool) -> bool:
        return not (
            self.home.sides_to(region) > self.reach
            or self.is_far_from_its_cover(region)
            or (is_rigid and self._has_come_from_outside(region))
        )

    def is_far_from_its_cover(self, region: Region) -> bool:
        reach = self._sides_by(*self._parameters.covered_reach)
        return self.is_covered and self._sides_to(region) > reach

    def is_on_course(self, region: Region) -> bool:
        way = self._velocities.over_background * self.unseen
        return is_same_place(self.home.at(self.home.centre + way), region)

    def _has_come_from_outside(self, region: Region) -> bool:
        """Whether it is at the frame's edge, soon after the target vanished well inside."""
        size = self.frame.width, self.frame.height
        is_at_the_edge = region.scaled(_NEAR_THE_EDGE, _NEAR_THE_EDGE).share_in(*size) < 1
        was_inside = all(
            p.scaled(3, 3).share_in(*size) > _INSIDE for p in (self.home, self.expected)
        )
        is_soon = self.unseen < self._parameters.entering_seconds
        return is_at_the_edge and was_inside and is_soon and self._sides_to(region) > 1

    def _sides_to(self, region: Region) -> float:
        places = self.expected, self.steady, self.home, self._last.region
        return min(place.sides_to(region) for place in places)

    def _sides_by(self, at_once: float, steady: float, gathering: float) -> float:
        missing = max(self.time - self._shown_at, 0)  # it cannot have set off during a glance
        return at_once + self._speed * self.unseen + (steady + gathering * missing) * missing

    @property
    def _speed(self) -> float:
        return abs(self._velocities.over_background) / self.shape.side
