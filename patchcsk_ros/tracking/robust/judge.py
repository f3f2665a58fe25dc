"""Measuring a place, and giving the log odds that it is the target."""

from __future__ import annotations

from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement
from patchcsk_ros.tracking.robust.camera import CameraMotion
from patchcsk_ros.tracking.robust.confidence import IMPOSSIBLE, Logistic, Verdict
from patchcsk_ros.tracking.robust.cues import Circumstances, Course, cues_of, log_speed
from patchcsk_ros.tracking.robust.distractors import Witness, slide_objection
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.localizer import Candidate
from patchcsk_ros.tracking.robust.memory import Checkpoint, Memory
from patchcsk_ros.tracking.robust.parameters import Parameters
from patchcsk_ros.tracking.robust.scar import Scar
from patchcsk_ros.tracking.robust.thumbnails import Trace

JUMP_SIDES = 0.5
_MIN_SHARE_IN_FRAME = 0.3
_MIN_PEAK = 0.01
_FRESH_SECONDS = 0.6  # with no doubt, the trusted checkpoint is seldom older
_BEYOND_DOUBT = 4.5


class Judge:
    """For one frame. `first_share` is how much of the first box was inside its frame."""

    def __init__(
        self,
        frame: Frame,
        time: float,
        camera: CameraMotion,
        memory: Memory,
        keyframe: Keyframe,
        first_share: float,
        config: TrackerConfig,
        parameters: Parameters,
    ) -> None:
        self._frame, self._config = frame, config
        self._time, self._camera, self._memory = time, camera, memory
        self._keyframe, self._first_share, self._parameters = keyframe, first_share, parameters

    def followed(
        self, working: Appearance, expected: Region, last: Witness, speed: float, scar: Scar
    ) -> Verdict:
        """The best place around `expected`, as the continuation of the track."""
        candidate = working.localizer.find(self._frame, expected)
        seen = working.measure(self._frame, candidate, self._config)
        distance, parameters = expected.sides_to(seen.region), self._parameters
        if distance > JUMP_SIDES and last.gives_alibi(
            self._frame, seen, self._camera.total, parameters.distractors
        ):
            return Verdict(seen, IMPOSSIBLE)
        trace = self._memory.trace_back(seen.picture)
        depth = scar.after(candidate.peak, self._time).depth
        course = Course(distance, speed, depth, self._memory.found_at)
        log_odds = self._log_odds(parameters.following, seen, self._memory.trusted, course, trace)
        log_odds += self._onward(speed / seen.region.side)
        return Verdict(seen, log_odds - slide_objection(trace, parameters.distractors))

    def found(self, appearance: Appearance, candidate: Candidate, distance: float) -> Verdict:
        """A candidate that the search has found by these looks, `distance` sides off course."""
        trusted = self._memory.trusted._replace(appearance=appearance)
        seen = appearance.measure(self._frame, candidate, self._config)
        trace = trusted.witness.trace(seen, self._camera.total)
        model = self._parameters.finding
        return Verdict(seen, self._log_odds(model, seen, trusted, Course(distance), trace))

    def _onward(self, sides_a_second: float) -> float:
        """Log odds for a box that still travels after long doubt: it is not on the background."""
        age = self._time - self._memory.trusted.witness.time
        share = min(max(age / _FRESH_SECONDS - 1, 0), 1)
        return self._parameters.confidence.onward * share * log_speed(sides_a_second)

    def _log_odds(
        self, model: Logistic, seen: Measurement, trusted: Checkpoint, course: Course, trace: Trace
    ) -> float:
        share = seen.region.share_in(self._frame.width, self._frame.height) / self._first_share
        if share < _MIN_SHARE_IN_FRAME or seen.candidate.peak < _MIN_PEAK:
            return IMPOSSIBLE
        now = Circumstances(self._time, self._camera.total, share, course, trace)
        log_odds = model.verdict(seen, cues_of(seen, trusted, self._memory.known, now)).log_odds
        if log_odds < _BEYOND_DOUBT:
            log_odds -= self._keyframe.objection(self._frame, seen.region, self._time)
        return log_odds
