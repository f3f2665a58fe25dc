"""Which box of a run is which box of a reference, frame by frame. Their names need not agree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.evaluation.reference import Reference
from patchcsk_ros.io.run_csv import Run
from patchcsk_ros.pipeline.affinity import best_pairs, overlaps
from patchcsk_ros.tracking.box import Box

SAME_IOU = 0.5

Named = dict[str, Box]


class Pair(NamedTuple):
    """On one frame. A box that only one side has is paired with none.

    `name` is the reference's, where it has the box. `run_name` is that of `box`.
    """

    frame: int
    name: str
    box: Box | None
    reference: Box | None
    run_name: str = ""
    has_changed_id: bool = False

    @property
    def iou(self) -> float:
        return self.box.iou(self.reference) if self.box and self.reference else 0.0


def pairs_of(run: Run, reference: Reference) -> list[Pair]:
    if reference.is_of_one_target and any(len(boxes) > 1 for boxes in run.values()):
        first = next(name for boxes in run.values() for name in boxes)
        run = {n: {first: boxes[first]} if first in boxes else {} for n, boxes in run.items()}
    partners, pairs = _partners(run, reference.boxes), []
    partnered = set(partners.values())
    last_of_theirs: dict[str, str] = {}
    last_of_ours: dict[str, str] = {}
    for frame, expected in sorted(reference.boxes.items()):
        boxes = run[frame]
        matched = _matched(boxes, expected, partners)
        for theirs, true in expected.items():
            ours = matched.get(theirs)
            pair = Pair(frame, theirs, None if ours is None else boxes[ours], true, ours or "")
            if reference.has_ids and ours is not None and pair.iou >= WRONG_IOU:
                before = last_of_theirs.get(theirs, ours), last_of_ours.get(ours, theirs)
                pair = pair._replace(has_changed_id=before != (ours, theirs))
                last_of_theirs[theirs], last_of_ours[ours] = ours, theirs
            pairs.append(pair)
        ignored, others = reference.ignored.get(frame, []), reference.others.get(frame, [])
        for name in sorted(boxes.keys() - matched.values()):
            excuses = ignored if name in partnered else ignored + others
            if all(boxes[name].iou(excuse) < SAME_IOU for excuse in excuses):
                pairs.append(Pair(frame, name, boxes[name], None, name))
    return pairs


def _partners(run: Run, reference: Run) -> dict[str, str]:
    """For each of the reference's ids, the run's that overlaps it most over all frames."""
    totals = defaultdict[tuple[str, str], float](float)
    for frame, expected in reference.items():
        for theirs, ours, iou in _overlapping(run[frame], expected):
            totals[theirs, ours] += iou
    partners: dict[str, str] = {}
    taken = set()
    for theirs, ours in sorted(totals, key=totals.__getitem__, reverse=True):
        if theirs not in partners and ours not in taken:
            partners[theirs] = ours
            taken.add(ours)
    return partners


def _overlapping(boxes: Named, expected: Named) -> Iterator[tuple[str, str, float]]:
    ious, ours, theirs = overlaps([*expected.values()], [*boxes.values()]), [*boxes], [*expected]
    for row, column in np.argwhere(ious > 0).tolist():
        yield theirs[row], ours[column], float(ious[row, column])


def _matched(boxes: Named, expected: Named, partners: dict[str, str]) -> dict[str, str]:
    """Partners that agree go first, so that two targets that cross keep their own."""
    present = {theirs: ours for theirs in expected if (ours := partners.get(theirs)) in boxes}
    matched = {t: o for t, o in present.items() if expected[t].iou(boxes[o]) >= SAME_IOU}

    def left() -> tuple[list[str], list[str]]:
        taken = set(matched.values())
        return [t for t in expected if t not in matched], [o for o in boxes if o not in taken]

    theirs_left, ours_left = left()
    if not (theirs_left and ours_left):
        return matched
    ious = overlaps([expected[t] for t in theirs_left], [boxes[o] for o in ours_left])
    for row, column in best_pairs(ious * (ious >= WRONG_IOU)).items():
        matched[theirs_left[row]] = ours_left[column]
    theirs_left, ours_left = left()
    if len(expected) == len(boxes) == len(theirs_left) == 1:
        return {theirs_left[0]: ours_left[0]}
    return matched | {t: present[t] for t in theirs_left if present.get(t) in ours_left}
