"""Ground-truth files as OTB, UAV123 and VOT publish them: 1-based, one row per frame."""

from __future__ import annotations

import math
import re
from pathlib import Path

from patchcsk_ros.io.text import read_text
from patchcsk_ros.tracking.box import Box

_PADDING = " \t,;\"'"
_TWO_CORNERS = re.compile(r"\b(y_?2|y_?max|bottom)$", re.IGNORECASE)
_DIGIT_FIRST = re.compile(r"[-+.]?\d|nan", re.IGNORECASE)


def read_ground_truth(path: Path, frames: int | None = None) -> list[Box | None]:
    """0-based boxes, with None for a frame without a target.

    Blank rows are passed over, unless only counting them gives the expected number of `frames`.
    """
    lines = [
        (number, line.strip(_PADDING))
        for number, line in enumerate(read_text(path).splitlines(), 1)
        if not line.lstrip().startswith("#")
    ]
    numeric = [index for index, (_, line) in enumerate(lines) if _DIGIT_FIRST.match(line)]
    if not numeric:
        raise ValueError(f"{path} has no boxes")
    if numeric[0] and _TWO_CORNERS.search(lines[numeric[0] - 1][1]):
        raise ValueError(f"{path} gives two corners; x, y, width, height are expected")
    rows = lines[numeric[0] :]  # below any title and header
    while not rows[-1][1]:
        rows.pop()
    if len(rows) != frames:
        rows = [(number, line) for number, line in rows if line]
    boxes = [_parse(line, f"{path}, line {number}") if line else None for number, line in rows]
    if not any(boxes):
        raise ValueError(f"{path} has no boxes")
    return boxes


def _parse(line: str, where: str) -> Box | None:
    line = line.replace('"', "")
    fields = re.split(r"[;\s]+", line)
    # Where something else separates the fields, a comma between digits is a decimal point.
    if len(fields) in (4, 8) and not any(field.endswith(",") for field in fields):
        fields = [field.replace(",", ".") for field in fields]
    else:
        fields = re.split(r"\s*[,;]\s*|\s+", line)
    try:
        values = [float(field) for field in fields]
    except ValueError:
        values = []
    if any(map(math.isnan, values)):
        return None
    if len(values) not in (4, 8) or not all(map(math.isfinite, values)):
        raise ValueError(f"{where}: expected x, y, width, height or a polygon, not {line!r:.60}")
    if len(values) == 8:
        xs, ys = values[0::2], values[1::2]
        values = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    x, y, width, height = values
    return Box(x - 1, y - 1, width, height) if width > 0 and height > 0 else None
