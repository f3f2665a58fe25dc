"""Where a run would steer a robot otherwise than its baseline, although their boxes agree."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.evaluation.pairing import Pair
from patchcsk_ros.io.run_csv import Row, RunFile
from patchcsk_ros.tracking.box import Box

_ROUNDING = 1e-9
_SLACK = 0.25  # of a limit, around a change that the boxes explain


@dataclass(frozen=True)
class SteeringLimits:
    """Scale and position are shares, the latter of the range. Roll and bearing are degrees.

    Boxes may differ by `pixels` at each edge, and so scale and range by as much as that explains.
    """

    scale: float = 0.04
    roll: float = 3.0
    bearing: float = 1.5
    position: float = 0.04
    pixels: float = 1.0


EXACT = SteeringLimits(0, 0, 0, 0, 0)


class Deviation(NamedTuple):
    """`kind` is a key of `STEERING`, and `name` is the baseline's id."""

    frame: int
    name: str
    kind: str
    ours: Row
    theirs: Row

    def __str__(self) -> str:
        return " against ".join(_described(row, self.kind) for row in (self.ours, self.theirs))


def shared_kinds(run: RunFile, baseline: RunFile) -> list[str]:
    return [kind for kind in run.steering if kind in baseline.steering]


def deviations(
    run: RunFile, baseline: RunFile, pairs: Sequence[Pair], limits: SteeringLimits
) -> Iterator[Deviation]:
    """In the order of the frames. A box that only one side has is judged as a box, not here."""
    kinds, first = shared_kinds(run, baseline), min(run.rows)
    # Scale and roll count from a target's first box, and a run with --start has a later one.
    older, origins = baseline.rows.get(first - 1, {}), dict[str, Row]()
    pairs_by_frame = {n: list(each) for n, each in groupby(pairs, lambda pair: pair.frame)}
    partners: dict[str, str] = {}  # they last while a target is hidden, as its selection does
    for frame, our_rows in run.rows.items():
        their_rows = baseline.rows[frame]
        partners = {t: o for t, o in partners.items() if t in their_rows and o in our_rows}
        for pair in pairs_by_frame.get(frame, ()):
            if pair.iou >= WRONG_IOU and partners.get(pair.name) != pair.run_name:
                partners = {t: o for t, o in partners.items() if o != pair.run_name}
                partners[pair.name] = pair.run_name
        for name, run_name in partners.items():
            ours, theirs = our_rows[run_name], their_rows[name]
            if name in older:
                theirs = _counted_from(origins.setdefault(run_name, theirs), theirs)
            for kind in kinds:
                if _differs(kind, ours, theirs, limits):
                    yield Deviation(frame, name, kind, ours, theirs)


def _counted_from(origin: Row, row: Row) -> Row:
    if origin.scale and row.scale and all(origin.scale):
        row = row._replace(scale=(row.scale[0] / origin.scale[0], row.scale[1] / origin.scale[1]))
    return row._replace(roll=(row.roll[0] - origin.roll[0],)) if origin.roll and row.roll else row


def _differs(kind: str, ours: Row, theirs: Row, limits: SteeringLimits) -> bool:
    if kind == "selection":
        return ours.is_selected != theirs.is_selected
    a, b = getattr(ours, kind), getattr(theirs, kind)
    if a == b or not (ours.box and theirs.box):
        return False
    if not (a and b):
        return True
    if kind == "roll":
        return abs(math.degrees(a[0] - b[0])) > limits.roll + _ROUNDING
    if kind == "bearing":
        return math.degrees(_angle(a, b)) > limits.bearing or not limits.bearing
    growths = _growths(ours.box, theirs.box, limits.pixels)
    if kind == "scale":
        return any(_is_beyond(*each, growths, limits.scale) for each in zip(a, b, strict=True))
    if math.dist(a, b) <= limits.position * math.hypot(*b) + _ROUNDING:
        return False
    # A range that comes from the box's size falls as the box grows.
    ranges = math.hypot(*b), math.hypot(*a)
    return _angle(a, b) > limits.position or not _is_explained(*ranges, growths, limits.position)


def _growths(ours: Box, theirs: Box, pixels: float) -> list[float]:
    """Each side over the baseline's, as far as `pixels` at each of its two edges allow."""
    sides = (ours.width, theirs.width), (ours.height, theirs.height)
    return [1 + min(max(a - b, -2 * pixels), 2 * pixels) / b for a, b in sides if b > 0]


def _is_beyond(value: float, other: float, growths: list[float], limit: float) -> bool:
    is_within = abs(value - other) <= limit * other + _ROUNDING
    return not (is_within or _is_explained(value, other, growths, limit))


def _is_explained(value: float, other: float, growths: list[float], limit: float) -> bool:
    """Whether `value` lies between `other` and `other` grown as a side of the box is."""
    low, high = min([1.0, *growths]), max([1.0, *growths])
    return (low - _SLACK * limit) * other <= value <= (high + _SLACK * limit) * other


def _angle(a: Sequence[float], b: Sequence[float]) -> float:
    """In radians. A vector of no length is as far as can be from any other."""
    lengths = math.hypot(*a), math.hypot(*b)
    if not all(lengths):
        return math.pi
    chord = math.dist([value / lengths[0] for value in a], [value / lengths[1] for value in b])
    return 2 * math.asin(min(chord / 2, 1))


def _described(row: Row, kind: str) -> str:
    if kind == "selection":
        return "selected" if row.is_selected else "not selected"
    values = ", ".join(f"{value:g}" for value in getattr(row, kind))
    return f"{kind} ({values})" if values else f"no {kind}"
