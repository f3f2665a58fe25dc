"""Where the target will be next."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.tracking.region import Region

_SMOOTHING = 0.5
_MEMORY = 0.9
_MAX_STEPS_AHEAD = 8
_STEADY_SECONDS = 0.2


class Velocities(NamedTuple):
    """In pixels a second."""

    over_background: complex
    in_picture: complex


class _Velocity:
    """Constant velocity, trusted only as far as it has lately come true.

    On a shaking camera the last step says little about the next, and prediction would do harm.
    """

    def __init__(self) -> None:
        self._velocity = 0j
        self._step_seconds = 0.0
        self._agreement = self._activity = 0.0

    @property
    def trusted(self) -> complex:
        return self._velocity * self._agreement / self._activity if self._agreement > 0 else 0j

    def ahead(self, seconds: float) -> complex:
        return self.trusted * min(seconds, _MAX_STEPS_AHEAD * self._step_seconds)

    def observe(self, moved: complex, seconds: float) -> None:
        # In distances, so that two frames with almost one stamp cannot outweigh the rest.
        expected = self._velocity * seconds
        self._agreement = _MEMORY * self._agreement + (moved * expected.conjugate()).real
        self._activity = _MEMORY * self._activity + max(abs(moved), abs(expected)) ** 2
        usual = self._step_seconds or seconds
        self._step_seconds = usual + _SMOOTHING * (seconds - usual)
        self._velocity += _SMOOTHING * (moved - expected) / self._step_seconds


class MotionModel:
    """The target moves steadily either through the picture or over the background.

    `velocity` is over the background, in pixels a second. `camera` is how far the background has
    moved since the last `observe`.
    """

    velocity: complex
    _watched: float
    _lead: float  # how much better the picture has lately predicted, in sides
    _glimpsed: tuple[complex, float]  # the way and the seconds since the last `observe`

    def __init__(self) -> None:
        self._forget()

    @property
    def velocities(self) -> Velocities:
        return Velocities(self.velocity, self._in_picture.trusted)

    def in_picture(self, last: Region, seconds: float) -> Region:
        return last.at(last.centre + self._in_picture.ahead(seconds))

    def predict(self, last: Region, seconds: float, camera: complex) -> tuple[Region, Region]:
        """Both places, the likelier first."""
        fixed, carried = self._places(last, seconds, camera)
        return (fixed, carried) if self._lead >= 0 else (carried, fixed)

    def glimpse(self, last: Region, now: Region, seconds: float) -> None:
        """A step on a frame whose background was not measured."""
        moved = now.centre - last.centre
        self._in_picture.observe(moved, seconds)
        self._glimpsed = self._glimpsed[0] + moved, self._glimpsed[1] + seconds

    def observe(self, last: Region, now: Region, seconds: float, camera: complex) -> None:
        fixed, carried = (min(now.sides_to(p), 1) for p in self._places(last, seconds, camera))
        self._lead = _MEMORY * self._lead + carried - fixed
        self.glimpse(last, now, seconds)
        (moved, seconds), self._glimpsed = self._glimpsed, (0j, 0.0)
        self._over_background.observe(moved - camera, seconds)
        self._watched = min(self._watched + seconds, _STEADY_SECONDS)
        self.velocity += (moved - camera - self.velocity * seconds) / max(self._watched, seconds)

    def resume(self, last: Region, found: Region, seconds: float, camera: complex) -> None:
        """After a gap. A target that turns up off its course may not have travelled there."""
        self._glimpsed = 0j, 0.0
        if found.sides_to(last.at(last.centre + camera + self.velocity * seconds)) > 1:
            self._forget()

    def _forget(self) -> None:
        self._in_picture, self._over_background = _Velocity(), _Velocity()
        self._lead, self._glimpsed = 0.0, (0j, 0.0)
        self.velocity, self._watched = 0j, 0.0

    def _places(self, last: Region, seconds: float, camera: complex) -> tuple[Region, Region]:
        moved, earlier = self._glimpsed
        carried = last.centre - moved + camera + self._over_background.ahead(earlier + seconds)
        return self.in_picture(last, seconds), last.at(carried)
