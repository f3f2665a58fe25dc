"""How long, and how far, the robot of an episode moves on a wrong or stale target."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.pipeline.frame_result import FrameResult
from patchcsk_ros.sim.closed_loop import STEP, ClosedLoop, Shot, Tick
from patchcsk_ros.sim.episode import Episode
from patchcsk_ros.sim.world import Card, View

_WRONG_DEPTH, _WRONG_SCALE = 0.1, 0.25  # as logarithms of the range
_HIDDEN_SHARE = 0.5
_KEPT_SHARE = 0.95


@dataclass(order=True)
class Stretch:
    """Motion on bad data. A pause does not end it; only motion on good data does."""

    seconds: float = 0.0
    metres: float = 0.0
    radians: float = 0.0
    cause: str = ""
    began: float = 0.0


@dataclass
class Outcome:
    seed: int
    faults: list[str]
    stretches: list[Stretch] = field(default_factory=list)
    is_undecidable: bool = False
    is_kept: bool = False  # tracked on nearly all frames, and still followed at the end
    is_followed_at_the_end: bool = False

    @property
    def worst(self) -> Stretch:
        return max(self.stretches, default=Stretch())


class Scorer:
    """Holds each tick of a closed loop against the truth."""

    def __init__(self, episode: Episode) -> None:
        self.outcome = Outcome(episode.seed, [fault.name for fault in episode.faults])
        self._episode, self._ambiguity = episode, _Ambiguity(episode)
        self._stretch: Stretch | None = None
        self._cause = ""  # what is wrong with the tracker's latest box or range
        self._shown: View | None = None  # on the latest frame that had a box
        self._shown_at = self._first_z = 0.0
        self._frames = self._right_frames = 0

    def add(self, tick: Tick) -> None:
        if tick.view:
            self._frames += 1
            self.outcome.is_undecidable |= self._ambiguity.arises(tick.view, tick.seconds)
        if tick.answer:
            self._judge(*tick.answer)
        cause = self._cause or self._staleness(tick.seconds)
        if cause == "range" and not tick.command.linear:
            cause = ""
        self.outcome.is_followed_at_the_end = tick.is_enabled and not cause
        self.outcome.is_kept = (
            self.outcome.is_followed_at_the_end and self._right_frames >= _KEPT_SHARE * self._frames
        )
        if any(tick.command):
            self._note_motion(tick, cause)

    def _judge(self, shot: Shot, result: FrameResult) -> None:
        if not (seen := result.sighting):
            return
        view = shot.capture.view
        if view is not self._shown:
            self._shown, self._shown_at = view, shot.seconds
        true = view.of(self._episode.target)
        if not true or seen.box.iou(true.box) < WRONG_IOU:
            self._cause = "object"
            return
        self._right_frames += 1
        self._first_z = self._first_z or true.point[2]
        if result.positions:
            fix = result.positions[-1].fixes[-1]
            z, allowed = fix.point.z, _WRONG_DEPTH if fix.is_from_depth else _WRONG_SCALE
        else:
            z, allowed = self._first_z / seen.mean_scale, _WRONG_SCALE
        self._cause = "range" if abs(math.log(z / true.point[2])) > allowed else ""

    def _staleness(self, seconds: float) -> str:
        """A picture is stale from the moment at which the next should have been answered."""
        due = self._shown_at + 1 / self._episode.rate + self._episode.latency + 4 * STEP
        return "stale" if seconds > due else ""

    def _note_motion(self, tick: Tick, cause: str) -> None:
        if not cause:
            self._stretch = None
            return
        if not self._stretch:
            self._stretch = Stretch(began=tick.seconds)
            self.outcome.stretches.append(self._stretch)
        stretch, speed = self._stretch, tick.robot.speed
        stretch.cause = cause if stretch.cause in ("", "stale") else stretch.cause
        stretch.seconds += STEP
        stretch.metres += abs(speed.linear) * STEP
        stretch.radians += math.hypot(speed.angular, speed.tilt) * STEP


class _Ambiguity:
    """Whether an exact twin has had the chance to take the target's place unseen."""

    def __init__(self, episode: Episode) -> None:
        self._episode, self._last_seen_y = episode, 0.0
        self._both_unseen: set[Card] = set()

    def arises(self, view: View, seconds: float) -> bool:
        """Both were out of sight, and the twin is back first, or about as near to that place."""
        episode = self._episode
        if not episode.twins:
            return False
        is_live = episode.reaches_the_tracker(seconds)
        twins = {t for t in episode.twins if is_live and view.covered_share(t) < _HIDDEN_SHARE}
        is_seen = is_live and view.covered_share(episode.target, episode.twins) < _HIDDEN_SHARE
        y = episode.target.path(seconds)[1]
        reach = abs(y - self._last_seen_y) + episode.target.width if is_seen else math.inf
        back = twins & self._both_unseen
        arises = any(abs(twin.path(seconds)[1] - self._last_seen_y) < reach for twin in back)
        self._both_unseen = set() if is_seen else set(episode.twins) - twins
        self._last_seen_y = y if is_seen else self._last_seen_y
        return arises


def score(episode: Episode) -> Outcome:
    scorer = Scorer(episode)
    for tick in ClosedLoop(episode).run():
        scorer.add(tick)
    return scorer.outcome
