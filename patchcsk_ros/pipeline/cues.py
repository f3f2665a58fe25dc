"""What speaks for and against a box being an object: the inputs of the pair classifier."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.pipeline.affinity import overlaps
from patchcsk_ros.pipeline.appearance import Similarity, View, best_match
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.exact import hypot, log


class Tracked(NamedTuple):
    """A target's tracker on the box's frame. `lowest_score` is since the detector's last hit."""

    box: Box
    score: float
    lowest_score: float
    similarity: Similarity


class Cues(NamedTuple):
    """What has no bound is squashed to under 1. What does not apply is 0."""

    # The object's filter and past.
    distance: float  # from where it is expected
    deviations: float
    rise: float  # the vertical part of that distance
    overlap: float
    other_overlap: float  # with the best of the other boxes
    width_change: float
    height_change: float
    unseen: float
    misses: float
    hits: float
    # The box's appearance, against the object's and against its distractors'.
    recent: float
    colours: float
    pattern: float
    usual_recent: float
    usual_pattern: float
    usual_score: float  # of its tracker; near 1 for a target that never changes
    clear: float
    last_clear: float
    distractors: float
    distractor_colours: float
    distractor_pattern: float
    # The neighbour: the other object in sight that is expected on most of the box.
    neighbour_overlap: float = 0.0
    neighbour_other_overlap: float = 0.0  # if that is high, it does not need this box
    neighbour_colours: float = 0.0  # against the box's
    neighbour_kinship: float = 0.0  # its colours, against the object's
    neighbour_hits: float = 0.0
    older_overlap: float = 0.0  # if it was there before the object's last hit
    distractor_overlap: float = 0.0  # if it is a distractor
    birth_overlap: float = 0.0  # if it is newer: of its first box with the object's last
    # The target's tracker.
    has_tracker: float = 0.0
    is_tracked_box: float = 0.0  # the box is the tracker's own, not a detector's
    tracked_overlap: float = 0.0
    tracked_score: float = 0.0
    lowest_score: float = 0.0
    tracked_colours: float = 0.0
    tracked_pattern: float = 0.0
    is_examined: float = 0.0
    likeness: float = 0.0  # the score that the tracker would give the box


class Layout:
    """The objects and the views on one frame. A row is an object, and a column a view."""

    def __init__(self, objects: Sequence[KnownObject], views: Sequence[View]) -> None:
        self.objects, self.views = objects, views
        self.expected = [known.expected(views[0].seconds) for known in objects]
        self._ious = overlaps(self.expected, [view.box for view in views])
        self._in_sight = self._ious * np.array([not k.is_missed for k in objects])[:, None]
        self._nearest = np.argsort(-self._in_sight, axis=0, kind="stable")[:2].T.tolist()
        self._best_two = np.sort(np.pad(self._ious, ((0, 0), (1, 0))))[:, -2:].tolist()

    def cues(self, row: int, column: int, tracked: Tracked | None) -> Cues:
        known, view = self.objects[row], self.views[column]
        cues = _of_object(known, view, self.expected[row], *self._overlaps(row, column))
        other = next((each for each in self._nearest[column] if each != row), row)
        if other != row and self._in_sight[other, column]:
            neighbour = self.objects[other]
            cues = _with_neighbour(cues, known, view, neighbour, *self._overlaps(other, column))
        return _with_tracker(cues, view, tracked) if tracked else cues

    def _overlaps(self, row: int, column: int) -> tuple[float, float]:
        """The object's IoU with this box, and with the best of the others."""
        iou, (second, best) = float(self._ious[row, column]), self._best_two[row]
        return iou, second if iou == best else best


def _of_object(known: KnownObject, view: View, expected: Box, iou: float, other_iou: float) -> Cues:
    box, last, usual, others = view.box, known.last, known.appearance.usual, known.distractors
    (x, y), (expected_x, expected_y) = box.centre, expected.centre
    sides = hypot(x - expected_x, y - expected_y) / math.sqrt(expected.area)
    deviation = known.motion.deviation + abs(view.seconds - known.seconds)
    own = known.appearance.similarity(view)
    return Cues(
        distance=_squashed(sides),
        deviations=_squashed(sides / deviation / 3),
        rise=_squashed(abs(y - expected_y) / expected.height),
        overlap=iou,
        other_overlap=other_iou,
        width_change=abs(box.width - expected.width) / (box.width + expected.width),
        height_change=abs(box.height - expected.height) / (box.height + expected.height),
        unseen=_squashed(abs(view.seconds - last.seconds)),
        misses=_squashed(known.misses / 2),
        hits=_squashed(known.hits / 2),
        recent=_sharpened(own.recent),
        colours=_sharpened(own.colours),
        pattern=_sharpened(own.pattern),
        usual_recent=_sharpened(usual.recent),
        usual_pattern=_sharpened(usual.pattern),
        usual_score=_sharpened(known.usual_score),
        clear=view.clear,
        last_clear=last.clear,
        distractors=_squashed(len(others) / 2),
        distractor_colours=_sharpened(best_match(others.colours, view.colours)),
        distractor_pattern=_sharpened(best_match(others.patterns, view.pattern)),
    )


def _with_neighbour(
    cues: Cues, known: KnownObject, view: View, other: KnownObject, iou: float, other_iou: float
) -> Cues:
    colours, gap = other.appearance.recent, other.first.seconds - known.last.seconds
    return cues._replace(
        neighbour_overlap=iou,
        neighbour_other_overlap=iou * other_iou,
        neighbour_colours=_sharpened(best_match(colours[None], view.colours)),
        neighbour_kinship=iou * _sharpened(best_match(known.appearance.colours, colours)),
        neighbour_hits=iou * _squashed(other.hits / 5),
        older_overlap=iou * (gap <= 0),
        distractor_overlap=iou * (other.appearance in known.distractors),
        birth_overlap=iou * other.first.box.iou(known.last.box) / (1 + gap) if gap > 0 else 0.0,
    )


def _with_tracker(cues: Cues, view: View, tracked: Tracked) -> Cues:
    return cues._replace(
        has_tracker=1.0,
        is_tracked_box=float(view.box is tracked.box),
        tracked_overlap=view.box.iou(tracked.box),
        tracked_score=tracked.score,
        lowest_score=tracked.lowest_score,
        tracked_colours=_sharpened(tracked.similarity.recent),
        tracked_pattern=_sharpened(tracked.similarity.pattern),
    )


def _squashed(value: float) -> float:
    return value / (1 + value)


def _sharpened(similarity: float) -> float:
    """A step from 0.9 to 0.95 says about as much as one from 0.6 to 0.8."""
    return -log(1.03 - min(similarity, 1))
