"""Which target of a run is which target of a reference. Their names need not agree."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchcsk_ros.evaluation.metrics import Boxes
from patchcsk_ros.io.run_csv import Run
from patchcsk_ros.pipeline.affinity import best_pairs


class Pair(NamedTuple):
    """A target that only one side has is paired with no boxes."""

    name: str
    boxes: Boxes
    reference: Boxes


def has_several(run: Run) -> bool:
    return any(len(boxes) > 1 for boxes in run)


def only_target(run: Run) -> Boxes:
    """For a run with one target at a time, its box on each frame. Otherwise, the first target's."""
    if has_several(run):
        return _boxes_of(run, _names(run)[0])
    return [next(iter(boxes.values()), None) for boxes in run]


def paired(run: Run, reference: Run) -> list[Pair]:
    """One to one, for the whole run, so that the sum of all overlaps is largest."""
    ours, theirs = ({name: n for n, name in enumerate(_names(each))} for each in (run, reference))
    gains = np.zeros((len(theirs), len(ours)))
    for boxes, expected in zip(run, reference, strict=True):
        for name, box in boxes.items():
            for other, true in expected.items():
                gains[theirs[other], ours[name]] += box.iou(true)
    names = list(ours)
    partners = {row: names[column] for row, column in best_pairs(gains).items()}
    pairs = [
        Pair(name, _boxes_of(run, partners.get(row)), _boxes_of(reference, name))
        for name, row in theirs.items()
    ]
    extra = [name for name in ours if name not in partners.values()]
    return pairs + [Pair(name, _boxes_of(run, name), [None] * len(run)) for name in extra]


def _names(run: Run) -> list[str]:
    return list(dict.fromkeys(name for boxes in run for name in boxes))


def _boxes_of(run: Run, name: str | None) -> Boxes:
    return [None if name is None else boxes.get(name) for boxes in run]
