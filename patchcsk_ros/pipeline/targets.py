"""One loop for one target or many, and what users and a detector may ask of it."""

from __future__ import annotations

from collections.abc import Sequence

from patchcsk_ros.pipeline.crossings import Crossings
from patchcsk_ros.pipeline.detections import Detection, usable
from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.pipeline.handoff import Handoff
from patchcsk_ros.pipeline.history import History, StampedFrame
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.scoring import shipped
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.table import Table
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.pipeline.track import HOPS, Track
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.box import Box, check_box_in_frame

# Tracks that are behind share so many steps of catching up, between one frame and the next.
CATCH_UP_STEPS = 24
SEARCHES = 3  # missing targets that search on one frame; they take turns
_MOST_BEHIND = 4 * HOPS  # frames; a longer backlog is thinned
_SHOWN_NS = SECOND


class Targets:
    def __init__(self, settings: Settings, log: Log) -> None:
        self.settings, self.table, self._log = settings, Table(), log
        self.classifier = shipped()  # another takes effect with `forget`
        self.forget()

    def forget(self) -> None:
        """Drops every target, and all that is known of other objects."""
        self.table.shrink_to(0)
        self._handoff, self._crossings = Handoff(self.table, self.classifier), Crossings()
        self._steps_left = CATCH_UP_STEPS

    def measure(self, frame: StampedFrame, history: History) -> None:
        """Each tracker predicts and measures its own target."""
        self._steps_left, is_any_behind, searches = CATCH_UP_STEPS, False, SEARCHES
        selected = self.table.selected
        for track in sorted(self.table, key=lambda each: (each is not selected, each.searched_on)):
            is_any_behind |= (was_behind := track.is_behind)
            track.queue(frame, len(history))
            if was_behind:
                track.thin(HOPS if track.known.hits else _MOST_BEHIND)
                continue
            track.step(may_search=searches > 0)
            if searches and not (track.has_box or track.is_resting):
                searches, track.searched_on = searches - 1, frame.number
        if is_any_behind:
            self._catch_up()

    def conclude(self, frame: StampedFrame) -> tuple[Target, ...]:
        """Holds the boxes against each other, and gives up those long missing."""
        self._handoff.verify(frame, self.settings)
        self._crossings.resolve(self._selected_first(), frame.seconds)
        for track in self.table:
            track.conclude(frame)
            if track.missing_for >= self.settings.lost_timeout:
                self.table.remove(track)
                if track.is_chosen:  # a detector's own come and go all the time
                    self._note_giving_up(track)
        return self.describe()

    def describe(self) -> tuple[Target, ...]:
        return tuple(
            Target.of_result(track.result, track.id, track.class_id, track is self.table.selected)
            for track in self.table
        )

    def learn(self) -> None:
        for track in self.table:
            track.tracker.learn()

    def take(self, detections: Sequence[Detection], frames: Sequence[StampedFrame]) -> None:
        """A detector's boxes on the first of `frames`."""
        image, started = frames[0].image, self.table.started
        found = usable(detections, self.settings, (image.width, image.height), self._log)
        self._handoff.take(found, frames, self.settings)
        if self.table.started > started and self.settings.max_targets == 1:
            self._log.info(f"tracking target {next(iter(self.table)).id}, from the detector")
        self._catch_up()

    def start(self, found: Detection, name: str | None, frames: Sequence[StampedFrame]) -> Track:
        """A user's box on the first of `frames`. Raises ValueError, and then changes nothing.

        It replaces a detector's target on the same object. An ROI, with no `name`, replaces any.
        """
        if name and name in self.table:
            raise ValueError("that id is in use")
        check_box_in_frame(found.box, frames[0].image.width, frames[0].image.height)
        known = self._handoff.new_object(found.box, frames[0])
        track = Track(self.settings, found, known, frames, name or "")
        track.is_chosen = True
        for other in self.table:
            box = None if other.is_chosen and name is not None else other.box_on(frames[0])
            if box and box.iou(found.box) > TUNING.same_iou:
                self.table.remove(other)
        self.table.add(track, self.settings.max_targets)
        self.table.has_user_chosen = True
        while track.is_behind and len(self.table) == 1:  # there is none to keep waiting
            track.step()
        self._catch_up()
        self._log.info(f"tracking target {track.id} from {found.box}")
        return track

    def detections_shown(self, frame: StampedFrame | None) -> list[Detection]:
        """The detector's latest boxes, while they are fresh."""
        is_fresh = frame and frame.stamp_ns - self._handoff.latest_stamp_ns <= _SHOWN_NS
        return [found for found, _ in self._handoff.latest] if is_fresh else []

    def pick(self, x: float, y: float, history: History) -> None:
        """Selects the smallest target or detector's box at a point, and starts it if need be."""
        tracked = {track.known: track for track in self.table}
        choices: list[tuple[Box, Track | int]] = [
            (track.box, track) for track in self.table if track.is_tracking
        ]
        for index, found in enumerate(self.detections_shown(history.newest)):
            choices.append((found.box, tracked.get(self._handoff.latest[index][1], index)))
        hits = [(box, choice) for box, choice in choices if box.holds(x, y)]
        if not hits:
            raise ValueError("there is no target or detector's box there")
        _, choice = min(hits, key=lambda hit: hit[0].area)
        if isinstance(choice, int):
            found, known = self._handoff.latest[choice]
            choice = self.start(found, "", history.since(self._handoff.latest_stamp_ns) or [])
            choice.known = known
        self.table.select(choice)

    def configure(self, settings: Settings) -> None:
        is_narrowed = settings.max_targets == 1 < self.settings.max_targets
        self.settings = settings
        self.table.shrink_to(0 if is_narrowed and not self.table.selected else settings.max_targets)
        for track in self.table:
            if settings.method == "paper" and not (track.has_box or track.is_behind):
                self._log.warning("dropped a missing target: method paper cannot search for it")
                self.table.remove(track)
            else:
                track.tracker.configure(settings)

    def _note_giving_up(self, track: Track) -> None:
        message = f"gave up target {track.id} after lost_timeout"
        if self.settings.classes and not self._handoff.may_start(self.settings):
            message += "; choose the next one, or call ~/reset to let the detector choose"
        self._log.throttled("gave up", message)

    def _selected_first(self) -> list[Track]:
        return sorted(self.table, key=lambda track: track is not self.table.selected)

    def _catch_up(self) -> None:
        for track in self._selected_first():
            while track.is_behind and self._steps_left > 0:
                self._steps_left -= track.step()
