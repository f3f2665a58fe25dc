"""Passes over a target: forward or reversed, from its first frame or a later one."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.evaluation.datasets import Still, Target
from patchcsk_ros.evaluation.metrics import Boxes
from patchcsk_ros.tracking.box import MIN_SIDE

FORWARD = "forward"


@dataclass(frozen=True)
class Pass:
    """`rows` are the rows of the target's truth that it plays, in that order."""

    target: Target
    label: str
    rows: range

    @property
    def truth(self) -> Boxes:
        return [self.target.truth[row] for row in self.rows]

    def stills(self) -> Iterator[Still]:
        if self.rows.step > 0:
            return itertools.islice(self.target.stills(), self.rows.start, None)
        return _reversed(itertools.islice(self.target.stills(), self.rows.start + 1))


def passes_over(target: Target, starts: int = 1, also_reversed: bool = False) -> list[Pass]:
    """`starts` passes each way, from evenly spaced frames to the end."""
    if len(target.truth) < 2:
        raise ValueError(f"{target.name} has no frame after its first box")
    forward = range(len(target.truth))
    passes = {forward: Pass(target, FORWARD, forward)}
    for way, rows in [(FORWARD, forward), ("reversed", forward[::-1])][: 1 + also_reversed]:
        for start in range(starts):
            part = rows[len(rows) * start // starts :]
            while part and not _can_start_on(target, part[0]):
                part = part[1:]
            if len(part) > 1:
                label = f"{way} from {target.numbers[part[0]]}" if start else way
                passes.setdefault(part, Pass(target, label, part))
    return list(passes.values())


def _can_start_on(target: Target, row: int) -> bool:
    box = target.truth[row]
    return bool(box and min(box.width + min(box.x, 0), box.height + min(box.y, 0)) >= MIN_SIDE)


def _reversed(stills: Iterator[Still]) -> Iterator[Still]:
    """Through a temporary file, since a video can neither be read backward nor held in memory."""
    with tempfile.TemporaryFile() as spool:
        places = []
        for pixels, stamp in stills:
            places.append((spool.tell(), stamp))
            np.save(spool, pixels)
        for offset, stamp in reversed(places):
            spool.seek(offset)
            yield Still(np.load(spool), places[-1][1] - stamp)
