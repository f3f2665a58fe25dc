"""MOTChallenge rows: frame from 1, id, x and y from 1, width, height and score."""

from __future__ import annotations

import itertools
import math
from pathlib import Path
from typing import NamedTuple

from patchcsk_ros.io.text import Line, lines_in, read_text
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.tracking.box import Box

_FIELDS = 6  # at least
_NOT_GIVEN = -1


class Row(NamedTuple):
    """`frame` and `box` count from 0. `rest` is whatever follows the score."""

    frame: int
    id: int
    box: Box
    score: float
    rest: list[float]


def read_rows(path: Path) -> list[Row]:
    return rows_in(lines_in(read_text(path), path), path)


def rows_in(lines: list[Line], path: Path) -> list[Row]:
    below_the_heading = itertools.dropwhile(lambda line: not line.is_numeric, lines)
    if not (filled := [line for line in below_the_heading if line.fields]):
        raise ValueError(f"{path} has no MOTChallenge rows")
    margin = min(line.empty_cells for line in filled)
    if shifted := next((line for line in filled if line.empty_cells > margin), None):
        raise ValueError(f"{shifted.where}: its first cell is empty")
    return list(map(_parse, filled))


def detections_by_frame(rows: list[Row], score_divisor: float) -> dict[int, list[Detection]]:
    found: dict[int, list[Detection]] = {}
    has_scores = any(row.score != _NOT_GIVEN for row in rows)
    for row in rows:
        score = min(max(row.score / score_divisor, 0.0), 1.0) if has_scores else 1.0
        found.setdefault(row.frame, []).append(Detection(row.box, "", score))
    return found


def format_row(frame: int, number: int, box: Box, score: float) -> str:
    sides = ",".join(f"{value:.3f}" for value in (box.x + 1, box.y + 1, box.width, box.height))
    return f"{frame + 1},{number},{sides},{score:.3f},-1,-1,-1\n"


def _parse(line: Line) -> Row:
    values, where = line.numbers(), line.where
    if len(values) < _FIELDS or not all(map(math.isfinite, values)):
        raise line.is_not("frame, id, x, y, width, height, score")
    frame, identity, x, y, width, height, *more = values
    if frame < 1 or frame % 1:
        raise ValueError(f"{where}: frames are whole numbers from 1, not {frame:g}")
    score, *rest = more or [1.0]
    return Row(int(frame) - 1, int(identity), Box(x - 1, y - 1, width, height), score, rest)
