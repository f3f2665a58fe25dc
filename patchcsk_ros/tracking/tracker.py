"""The tracker: frames in, results out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box, check_box_in_frame
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.antialiasing import SmoothedFrame, aliases
from patchcsk_ros.tracking.frame import Frame, as_frame
from patchcsk_ros.tracking.method import Method
from patchcsk_ros.tracking.paper import PaperMethod
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.result import Reason, TrackResult, TrackState
from patchcsk_ros.tracking.robust import RobustMethod
from patchcsk_ros.tracking.scoring import Classifier, shipped

# Frames a second, where stamps do not say.
NOMINAL_RATE = 30.0


class Tracker:
    """Follows one target.

    >>> tracker = Tracker()
    >>> tracker.init(frame, Box(x, y, width, height))
    >>> result = tracker.update(next_frame)

    A frame is a uint8 array, BGR or grey, or any `Frame`. Stamps are in seconds.
    """

    def __init__(
        self,
        config: TrackerConfig | None = None,
        *,
        parameters: Parameters | None = None,
        classifier: Classifier | None = None,
    ) -> None:
        """The last two are the default method's own, for experiments: they may change freely."""
        self._parameters, self._classifier = parameters or Parameters(), classifier
        self.config = config or TrackerConfig()
        self._method: Method | None = None

    def init(
        self,
        frame: Frame | Pixels,
        box: Box | Sequence[float],
        stamp: float | None = None,
    ) -> TrackResult:
        """Starts afresh on `box`.

        Raises ValueError for a box that cannot be tracked, and then changes nothing.
        """
        frame, box = as_frame(frame), Box(*map(float, box))
        check_box_in_frame(box, frame.width, frame.height)
        region = Region.of(box)
        self._is_smoothed = self.config.method != "paper" and aliases(frame, region)
        frame = self._prepared(frame)
        self._method = self._new_method(frame, region)
        self._first_box, self._stamp = box, stamp
        self._last_seen = frame, region
        result = self._scaled(self._method.describe(self.config))
        return replace(result, box=box)  # the way through its centre would round it

    def update(self, frame: Frame | Pixels, stamp: float | None = None) -> TrackResult:
        result = self.measure(frame, stamp)
        self.learn()
        return result

    def measure(
        self, frame: Frame | Pixels, stamp: float | None = None, *, may_search: bool = True
    ) -> TrackResult:
        """The first half of `update`, for callers who send the result off before they `learn`.

        Callers with many targets can share out the cost of searching by `may_search`.
        """
        self.learn()
        method, frame = self._started(), self._prepared(frame)
        if not self._fits(frame):
            region, reason = self._last_seen[1], Reason.NO_FRAME
            return self._scaled(
                TrackResult.of(TrackState.LOST, region, 0.0, self.config, reason=reason)
            )
        result = method.measure(frame, self._seconds_until(stamp), self.config, may_search)
        if result.state is TrackState.TRACKING:
            self._last_seen = frame, result.region
        return self._scaled(result)

    def learn(self) -> None:
        """The second half of `update`. If it is left out, the next `measure` does it."""
        if self._method:
            self._method.learn()

    def forget(self) -> None:
        """In place of `learn`, for a frame on which something is known to cover the target."""
        self._started().forget()

    def disown(self) -> None:
        """In place of `learn`: the last box was on another object, so search for the target."""
        self._started().disown()

    def correct(
        self, frame: Frame | Pixels, box: Box | Sequence[float], stamp: float | None = None
    ) -> TrackResult:
        """Puts the target at `box` in `frame`, and goes on from there with all that it has learned.

        Scale and roll stay relative to the first box. A bad box is refused as by `init`.
        """
        method, frame, box = self._started(), self._prepared(frame), Box(*map(float, box))
        if not self._fits(frame):
            raise ValueError("the frame is not of the size of the first: call init instead")
        check_box_in_frame(box, frame.width, frame.height)
        method.learn()
        method.correct(frame, box, self.config)
        result = method.describe(self.config)
        self._stamp, self._last_seen = stamp, (frame, result.region)
        return self._scaled(result)

    def configure(self, config: TrackerConfig) -> None:
        """Takes effect on the next frame. Another grid or method is built at the current box."""
        self.learn()
        previous, self.config = self.config, config
        if self._method is None:
            return
        if config.method != previous.method:
            self._method = self._new_method(*self._last_seen)
        elif (config.U, config.V) != (previous.U, previous.V):
            self._method.regrid(config)

    def likeness(self, frame: Frame | Pixels, box: Box) -> float | None:
        """The score that the target would get at `box`. The paper's method has none: it gives 0.

        It is None where a known twin has as good a claim to the box.
        """
        self.learn()
        return self._started().likeness(self._prepared(frame), box, self.config)

    def _new_method(self, frame: Frame, region: Region) -> Method:
        if self.config.method == "paper":
            return PaperMethod(frame, region, self.config)
        classifier = self._classifier or shipped()
        return RobustMethod(frame, region, self.config, self._parameters, classifier)

    def _prepared(self, frame: Frame | Pixels) -> Frame:
        return SmoothedFrame(as_frame(frame)) if self._is_smoothed else as_frame(frame)

    def _fits(self, frame: Frame) -> bool:
        earlier = self._last_seen[0]
        return (frame.width, frame.height) == (earlier.width, earlier.height)

    def _started(self) -> Method:
        if self._method is None:
            raise RuntimeError("the tracker has no target: call init first")
        return self._method

    def _seconds_until(self, stamp: float | None) -> float:
        previous, self._stamp = self._stamp, stamp
        seconds = math.nan if stamp is None or previous is None else stamp - previous
        return float(seconds) if 0 < seconds < math.inf else 1 / NOMINAL_RATE

    def _scaled(self, result: TrackResult) -> TrackResult:
        region, first = result.region, self._first_box
        return result.rescaled((region.width / first.width, region.height / first.height))
