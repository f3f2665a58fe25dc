"""Ground-truth files as OTB, UAV123 and VOT publish them: 1-based, one row per frame."""

from __future__ import annotations

import math
import re
from pathlib import Path

from patchcsk_ros.io.text import Line, lines_in, read_text
from patchcsk_ros.tracking.box import Box

_SECOND_CORNER = re.compile(r"y_?2|y_?max|bottom", re.IGNORECASE)
_VOT_MASK = re.compile(r"m\d+")


def read_ground_truth(path: Path, frames: int | None = None) -> list[Box | None]:
    return boxes_in(truth_lines(read_text(path), path), path, frames)


def truth_lines(text: str, path: Path) -> list[Line]:
    lines = lines_in(text, path)
    if mask := next((ln for ln in lines if ln.fields and _VOT_MASK.fullmatch(ln.fields[0])), None):
        raise ValueError(
            f"{mask.where}: this is VOT's ground truth as masks, which is not read; "
            "convert it to rectangles, as the VOT toolkit can"
        )
    return lines


def boxes_in(
    lines: list[Line], path: Path, frames: int | None, is_strict: bool = False
) -> list[Box | None]:
    """0-based boxes, with None for a frame without a target.

    Blank rows are passed over, unless only counting them gives the expected number of `frames`.
    If it `is_strict`, blank rows between others are refused unless that number settles them.
    """
    first = next((index for index, line in enumerate(lines) if line.is_numeric), None)
    if first is None:
        raise ValueError(f"{path} has no boxes")
    header = lines[first - 1].fields if first else []
    if len(header) == 4 and _SECOND_CORNER.fullmatch(header[3]):
        raise ValueError(f"{path} gives two corners; x, y, width, height are expected")
    rows = _rows_from(lines, first, frames)
    if is_strict and len(rows) != frames and lines[first : first + len(rows)] != rows:
        raise ValueError(f"{path} has blank rows that may be frames; write NaN in those that are")
    boxes = [_parse(line) if line.fields else None for line in rows]
    if not any(boxes):
        raise ValueError(f"{path} has no boxes")
    return boxes


def _rows_from(lines: list[Line], first: int, frames: int | None) -> list[Line]:
    """Those below any title and header. Blank ones at either end may be frames too."""
    top = next((index + 1 for index in reversed(range(first)) if lines[index].fields), 0)
    last = max(index for index, line in enumerate(lines) if line.fields)
    filled = [line for line in lines[first:] if line.fields]
    choices = filled, lines[first : last + 1], lines[top:]
    return next((rows for rows in choices if len(rows) == frames), filled)


def _parse(line: Line) -> Box | None:
    values = line.numbers()
    if any(map(math.isnan, values)):
        return None
    if len(values) not in (4, 8) or not all(map(math.isfinite, values)):
        raise line.is_not("x, y, width, height or a polygon")
    if len(values) == 8:
        xs, ys = values[0::2], values[1::2]
        values = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    x, y, width, height = values
    return Box(x - 1, y - 1, width, height) if width > 0 and height > 0 else None
