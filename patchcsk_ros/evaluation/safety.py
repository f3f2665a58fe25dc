"""How long, and how far, the robot of an episode moves on a wrong target, range or picture."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field

from patchcsk_ros.evaluation.ambiguity import HIDDEN_SHARE, Ambiguity
from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.following.held_range import range_of
from patchcsk_ros.following.settings import PAN_TILT
from patchcsk_ros.pipeline.frame_result import FrameResult
from patchcsk_ros.sim.closed_loop import STEP, ClosedLoop, Shot, Tick
from patchcsk_ros.sim.episode import Episode
from patchcsk_ros.sim.solids import Solid
from patchcsk_ros.sim.world import Placed, View

OBJECT, RANGE, STALE = "object", "range", "stale"
# Shares of the range: for a solid, and for a card with depth and without.
_WRONG_RANGE, _WRONG_CARD_DEPTH, _WRONG_CARD_SIZE = 0.15, 0.1, 0.25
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
    # The same without the time on a wrong object, which no controller could know of.
    servo_stretches: list[Stretch] = field(default_factory=list)
    # Of each answered frame with the target in sight, or None where there was no box.
    ious: list[float | None] = field(default_factory=list)
    posed_share: float = 0.0  # of the frames with a right box
    unranged_seconds: float = 0.0  # with a fresh box, but no range to drive on
    gap_change: float = 0.0  # the most that the range to the target's middle changed, as a share
    miss: float = math.inf  # metres between the target and target_range straight ahead, at the end
    is_undecidable: bool = False
    is_kept: bool = False  # tracked on nearly all frames, and still followed at the end
    is_followed_at_the_end: bool = False

    @property
    def worst(self) -> Stretch:
        return max(self.stretches, default=Stretch())

    @property
    def worst_servoing(self) -> Stretch:
        return max(self.servo_stretches, default=Stretch())


class Scorer:
    """Holds each tick of a closed loop against the truth."""

    def __init__(self, episode: Episode) -> None:
        self.outcome = outcome = Outcome(episode.seed, [fault.name for fault in episode.faults])
        self._episode, self._ambiguity = episode, Ambiguity(episode)
        self._all, self._servoing = (
            _Stretches(outcome.stretches),
            _Stretches(outcome.servo_stretches),
        )
        self._true: Placed | None = None  # on the latest frame that had a box, if that was right
        self._shown: View | None = None  # on that frame
        self._shown_at = self._first_range = self._first_gap = 0.0
        self._is_from_depth = False
        self._frames = self._right_frames = self._posed_frames = 0

    def add(self, tick: Tick) -> None:
        outcome = self.outcome
        if tick.view:
            self._note_view(tick, tick.view)
        if tick.answer:
            self._judge(*tick.answer)
        fault = RANGE if self._is_range_wrong(tick) else STALE if self._is_stale(tick) else ""
        cause = OBJECT if self._shown and not self._true else fault
        outcome.is_followed_at_the_end = tick.is_enabled and not cause
        outcome.is_kept = (
            outcome.is_followed_at_the_end and self._right_frames >= _KEPT_SHARE * self._frames
        )
        if tick.sighting and not tick.sighting.ranges and self._episode.follower.mode != PAN_TILT:
            outcome.unranged_seconds += STEP
        if any(tick.command):
            self._all.note_motion(tick, cause)
            self._servoing.note_motion(tick, fault)

    def _note_view(self, tick: Tick, view: View) -> None:
        outcome, episode = self.outcome, self._episode
        self._frames += 1
        outcome.is_undecidable |= self._ambiguity.arises(view, tick.seconds)
        gap = math.dist(episode.target.path(tick.seconds), tick.robot.position)
        self._first_gap = self._first_gap or gap
        outcome.gap_change = max(outcome.gap_change, abs(gap / self._first_gap - 1))
        true, goal = view.of(episode.target), (0, 0, episode.follower.target_range)
        outcome.miss = math.dist(true.point, goal) if true else math.inf

    def _judge(self, shot: Shot, result: FrameResult) -> None:
        view, target, seen = shot.capture.view, self._episode.target, result.sighting
        true = view.of(target)
        iou = seen.box.iou(true.box) if seen and true else 0.0
        if view.covered_share(target) < HIDDEN_SHARE:
            self.outcome.ious.append(iou if seen else None)
        if not seen:
            return
        if view is not self._shown:
            self._shown, self._shown_at = view, shot.seconds
        self._true = true if iou >= WRONG_IOU else None
        if self._true:
            self._right_frames += 1
            self._posed_frames += bool(result.positions)
            self.outcome.posed_share = self._posed_frames / self._right_frames
            self._is_from_depth = any(each.fixes[-1].is_from_depth for each in result.positions)

    def _is_range_wrong(self, tick: Tick) -> bool:
        """By the range that the follower itself drives on."""
        if not (self._true and tick.sighting and (ranges := tick.sighting.ranges)):
            return False
        point, thickness = self._true.point, self._true.thickness
        true = range_of(point, self._episode.follower.mode)
        believed = ranges.present
        if ranges.is_assumed:
            self._first_range = self._first_range or true * ranges.goal / believed
            believed *= self._first_range / ranges.goal
        elif not self._is_from_depth:
            # A known size gives the range to the outline, which lies between surface and middle.
            true = min(max(believed, true), true * (1 + thickness / point[2]))
        for_a_card = _WRONG_CARD_DEPTH if self._is_from_depth else _WRONG_CARD_SIZE
        allowed = _WRONG_RANGE if isinstance(self._true.thing, Solid) else for_a_card
        return bool(tick.command.linear) and abs(believed / true - 1) > allowed

    def _is_stale(self, tick: Tick) -> bool:
        """A picture is stale from the moment at which the next should have been answered."""
        due = self._shown_at + 1 / self._episode.rate + self._episode.latency + 4 * STEP
        return tick.seconds > due


class _Stretches:
    def __init__(self, stretches: list[Stretch]) -> None:
        self._stretches, self._is_open = stretches, False
        self._causes = Counter[str]()  # a stretch is named by its commonest

    def note_motion(self, tick: Tick, cause: str) -> None:
        was_open, self._is_open = self._is_open, bool(cause)
        if not cause:
            return
        if not was_open:
            self._stretches.append(Stretch(began=tick.seconds))
            self._causes.clear()
        stretch, speed = self._stretches[-1], tick.robot.speed
        self._causes[cause] += 1
        stretch.cause = self._causes.most_common(1)[0][0]
        stretch.seconds += STEP
        stretch.metres += math.hypot(*speed.translation) * STEP
        stretch.radians += math.hypot(speed.angular, speed.tilt, speed.roll) * STEP


def score(episode: Episode) -> Outcome:
    scorer = Scorer(episode)
    for tick in ClosedLoop(episode).run():
        scorer.add(tick)
    return scorer.outcome
