"""Where the target will be next."""

from __future__ import annotations

from patchcsk_ros.tracking.pose import Pose

_SMOOTHING = 0.5
_MEMORY = 0.9
_MAX_STEPS_AHEAD = 8


class MotionModel:
    """Constant velocity, trusted only as far as it has lately come true.

    On a shaking camera the last step says little about the next, and prediction would do harm.
    """

    def __init__(self) -> None:
        self._velocity = 0j
        self._step_seconds = 0.0
        self._agreement = self._activity = 0.0

    def predict(self, pose: Pose, seconds: float) -> Pose:
        if self._agreement <= 0:
            return pose
        horizon = min(seconds, _MAX_STEPS_AHEAD * self._step_seconds)
        ahead = self._velocity * horizon * self._agreement / self._activity
        return pose.at(pose.x + ahead.real, pose.y + ahead.imag)

    def observe(self, before: Pose, after: Pose, seconds: float) -> None:
        # In distances, so that two frames with almost one stamp cannot outweigh the rest.
        moved, expected = complex(after.x - before.x, after.y - before.y), self._velocity * seconds
        self._agreement = _MEMORY * self._agreement + (moved * expected.conjugate()).real
        self._activity = _MEMORY * self._activity + max(abs(moved), abs(expected)) ** 2
        usual = self._step_seconds or seconds
        self._step_seconds = usual + _SMOOTHING * (seconds - usual)
        self._velocity += _SMOOTHING * (moved - expected) / self._step_seconds
