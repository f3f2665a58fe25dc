"""An object that a detector has shown: a Kalman filter and an appearance, with no tracker."""

from __future__ import annotations

from patchcsk_ros.pipeline.appearance import Appearance, Distractors, View
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.camera_motion import CameraStep
from patchcsk_ros.tracking.exact import rate_over
from patchcsk_ros.tracking.motion import Motion
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region

_MOTION = Parameters(agility=TUNING.agility)


class KnownObject:
    """`last` is its latest view. `misses` counts the messages since its last hit.

    A target's object also has `distractors`, which were seen beside it and so cannot be it, and
    `candidates`: while it is missed, the mean log odds that a newer object is this one.
    """

    def __init__(self, first: View) -> None:
        self.first, self.last, self.appearance = first, first, Appearance(first)
        self.motion, self.seconds = Motion(Region.of(first.box), _MOTION), first.seconds
        self.hits, self.misses = 0, 0
        self.usual_score = 0.0  # of its tracker, while that is reported
        self.distractors = Distractors()
        self.candidates: dict[Appearance, float] = {}

    @property
    def unseen_for(self) -> float:
        """Seconds, up to the latest message."""
        return self.seconds - self.last.seconds

    @property
    def is_missed(self) -> bool:
        return self.misses >= TUNING.misses and self.unseen_for >= TUNING.missed_seconds

    def expected(self, seconds: float) -> Box:
        place = self.motion.place + self.motion.velocity * (seconds - self.seconds)
        return Box.around(place.real, place.imag, *self.last.box[2:])

    def predict(self, seconds: float) -> None:
        if seconds > self.seconds:
            self.motion.predict(seconds - self.seconds, CameraStep())
            self.seconds = seconds

    def note_score(self, score: float, seconds: float) -> None:
        """It is so many seconds after the last one."""
        rate = rate_over(seconds, TUNING.usual_seconds) if self.usual_score else 1
        self.usual_score += rate * (score - self.usual_score)

    def update(self, view: View, is_detected: bool = True) -> None:
        if view.seconds >= self.seconds:  # or else a later message has overtaken this one
            self.motion.update(Region.of(view.box))
            self.appearance.learn(view, view.seconds - self.last.seconds)
            self.last = view
        if is_detected:
            self.hits, self.misses, self.candidates = self.hits + 1, 0, {}
