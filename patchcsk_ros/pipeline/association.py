"""Which box of a detector's message is whose, on the message's own frame."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from patchcsk_ros.pipeline.affinity import best_pairs
from patchcsk_ros.pipeline.appearance import View, view_of
from patchcsk_ros.pipeline.cues import Cues, Layout, Tracked
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.pipeline.scoring import PairClassifier
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.exact import rate_over
from patchcsk_ros.tracking.frame import Frame

Targets = Mapping[KnownObject, Track]

_LAST = 1e-6


def tracked_on(track: Track, frame: StampedFrame, view: View) -> Tracked:
    """`view` is of the tracker's box on that frame."""
    known, score = track.known, track.trail.on(frame)[1]
    lowest = track.trail.lowest_score(known.last.seconds, frame.seconds)
    return Tracked(view.box, score, lowest, known.appearance.similarity(view))


def score_pairs(
    classifier: PairClassifier,
    layout: Layout,
    found: Sequence[Detection],
    targets: Targets,
    frame: StampedFrame,
    image: Frame,
) -> Floats:
    """The log odds (objects, boxes). They are minus infinity outside the gate."""
    views, log_odds = layout.views, np.full((len(layout.objects), len(found)), -math.inf)
    colours = np.array([view.colours for view in views])
    places = np.array([view.box.centre for view in views])
    doubtful = list[tuple[int, int, Track, Cues]]()
    for row, known in enumerate(layout.objects):
        track, tracked = targets.get(known), None
        nearest = _nearest(places, layout.expected[row].centre, TUNING.nearest_boxes)
        columns = {n for n in nearest if known.motion.is_in_gate(complex(*places[n]))}
        if track:
            if box := track.box_on(frame):
                tracked = tracked_on(track, frame, view_of(image, box, frame.seconds))
                columns.update(_nearest(places, box.centre, 1))
            alike = np.array(kernels.matrix_product(colours, known.appearance.recent))
            columns.update(np.argsort(-alike, kind="stable")[: TUNING.likest_boxes].tolist())
            columns = {n for n in columns if _is_allowed(track, tracked, found[n])}
        for column in sorted(columns):
            cues = layout.cues(row, column, tracked)
            log_odds[row, column] = classifier.log_odds(cues, known, views[column])
            if track and track.is_chosen and cues.tracked_overlap < TUNING.agreeing_iou:
                doubtful.append((row, column, track, cues))
    # A tracker knows its target best but is slow to ask, so it gets only the likeliest boxes.
    doubtful.sort(key=lambda pair: -log_odds[pair[:2]])
    for row, column, track, cues in doubtful[: TUNING.examined_boxes]:
        if log_odds[row, column] > TUNING.examine_level and not track.is_behind:
            # No cue tells a twin from the target. Only the tracker's filters have kept them apart.
            if (likeness := track.likeness(frame, found[column].box)) is None:
                log_odds[row, column] = -math.inf
            else:
                cues = cues._replace(is_examined=1.0, likeness=likeness)
                log_odds[row, column] = classifier.log_odds(cues, track.known, views[column])
    return log_odds


def assign(layout: Layout, log_odds: Floats, targets: Targets) -> list[KnownObject]:
    """The owner of each box. One that no object gets starts a new one."""
    gains = log_odds - TUNING.assign_level
    for row, column in np.argwhere(gains > 0).tolist():
        track = targets.get(layout.objects[row])
        if track and track.is_chosen:
            gains[row, column] *= log_odds[row, column] > _level(track, layout.views[column])
            # A new one comes last. It may have been drawn on an object, and must take that over.
            gains[row, column] *= 1 if track.known.hits else _LAST
    rows = {column: row for row, column in best_pairs(gains).items()}
    return [
        layout.objects[rows[column]] if column in rows else KnownObject(view)
        for column, view in enumerate(layout.views)
    ]


def reidentify(
    layout: Layout,
    log_odds: Floats,
    targets: Targets,
    owners: Sequence[KnownObject],
    seconds: float,
) -> dict[int, KnownObject]:
    """The boxes whose owners have turned out to be targets that were missing, and those targets.

    One box seldom proves who has come back, so the log odds are averaged over an object's boxes.
    It has been so many `seconds` since the last message.
    """
    rate, gains = rate_over(seconds, TUNING.merge_seconds), np.zeros(log_odds.shape)
    for row, known in enumerate(layout.objects):
        if not (track := targets.get(known)) or known in owners:
            continue
        earlier, known.candidates = known.candidates, {}
        level = TUNING.merge_level if track.is_chosen else TUNING.renaming_level
        is_new = track.has_box and not known.hits  # a user has just drawn it there
        for column in np.flatnonzero(log_odds[row] > -math.inf).tolist():
            if _may_take_over(track, owner := owners[column], targets.get(owner)):
                mean = earlier.get(owner.appearance, level - TUNING.merge_doubt)
                mean += max(rate, is_new) * (float(log_odds[row, column]) - mean)
                known.candidates[owner.appearance], gains[row, column] = mean, mean - level
    return {column: layout.objects[row] for row, column in best_pairs(gains).items()}


def _may_take_over(track: Track, other: KnownObject, its_track: Track | None) -> bool:
    if other.appearance in track.known.distractors or (its_track and its_track.is_chosen):
        return False
    since = max(track.known.last.seconds, other.seconds - TUNING.renaming_seconds)
    return not its_track or track.is_chosen or other.first.seconds > since


def _level(track: Track, view: View) -> float:
    """The log odds from which a user's target takes a box."""
    known = track.known
    if track.is_tracking:
        return TUNING.assign_level
    if known.is_missed:
        return TUNING.return_level
    is_on_course = known.hits and known.motion.is_in_gate(complex(*view.box.centre))
    return TUNING.assign_level if is_on_course else TUNING.merge_level


def _nearest(places: Floats, place: tuple[float, float], count: int) -> list[int]:
    x, y = (places - place).T
    nearest: list[int] = np.argsort(x * x + y * y, kind="stable")[:count].tolist()
    return nearest


def _is_allowed(track: Track, tracked: Tracked | None, found: Detection) -> bool:
    iou = tracked.box.iou(found.box) if tracked else 0.0
    if tracked and not track.known.hits and iou < TUNING.first_iou:
        return False
    return track.may_be(found) or iou >= TUNING.relabelled_iou
