"""`patchcsk track`'s CSV, a row per frame and target, and the mark of a run that failed."""

from __future__ import annotations

import csv
import math
import re
from pathlib import Path
from typing import TextIO

from patchcsk_ros.io.text import begins_with, fields_of, number_in, read_text
from patchcsk_ros.pipeline.frame_result import IDLE, FrameResult
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.result import TrackState

# For each frame in order, by its number, the box of each target that has one.
Run = dict[int, dict[str, Box]]

HEADER = "frame,stamp_ns,id,state,x,y,width,height,score,scale_x,scale_y"
SKIPPED = "skipped"
_STATES = (IDLE, SKIPPED, *(state.value for state in TrackState))
_NEEDED = ("frame", "state", *Box._fields)
_HEADER_LINE = re.compile(r"(?=.*\bframe\b)(?=.*\bstate\b)|.*\bstamp_ns\b", re.IGNORECASE)


def failure_mark(path: Path) -> Path:
    """Exists from the start of a run until it succeeds, so it also outlives a kill."""
    return path.with_name(path.name + ".failed")


class RunWriter:
    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(HEADER.split(","))

    def write(self, frame: int, stamp_ns: int, result: FrameResult | None) -> None:
        """The selected target comes first."""
        if not (result and result.targets):
            self._writer.writerow([frame, stamp_ns, "", IDLE if result else SKIPPED, *[""] * 7])
            return
        for target in sorted(result.targets, key=lambda target: not target.is_selected):
            box = [f"{value:.3f}" if target.is_tracking else "" for value in target.box]
            scale = [f"{value:.4f}" if target.is_tracking else "" for value in target.scale]
            named = _as_text(target.id), target.state.value
            self._writer.writerow([frame, stamp_ns, *named, *box, f"{target.score:.3f}", *scale])


def _as_text(name: str) -> str:
    """On one line, and no formula to a spreadsheet. Different names stay different."""
    line = "".join(c if c.isprintable() and c != "\\" else ascii(c)[1:-1] for c in name)
    return f"'{line}" if line.lstrip().startswith(("=", "+", "-", "@", "'")) else line


def holds_a_run(path: Path) -> bool:
    """Whether `path` is a file as `RunWriter` writes it."""
    return begins_with(path, HEADER)


def is_run(text: str) -> bool:
    return any(map(_HEADER_LINE.match, text.splitlines()[:20]))


def read_run(path: Path) -> Run:
    return run_in(read_text(path), path)


def run_in(text: str, path: Path) -> Run:
    """Only rows in the state `tracking` have a box."""
    if failure_mark(path).exists():
        raise ValueError(
            f"the last run that was to write {path} did not finish; run it again, "
            f"or delete {failure_mark(path)} if you trust the file"
        )
    lines = text.splitlines()
    start = next((i for i, line in enumerate(lines) if _HEADER_LINE.match(line)), None)
    if start is None:
        raise ValueError(f"{path} is not a run: it lacks the header {HEADER}")
    delimiter = max(",;\t|", key=lines[start].count)
    rows = (fields_of(line, delimiter) for line in lines[start:])
    header = next(rows)
    names = [name.lower() for name in header]
    if missing := [name for name in _NEEDED if name not in names]:
        raise ValueError(f"{path} lacks the column {missing[0]}")
    boxes: dict[int, dict[str, Box | None]] = {}
    for number, fields in enumerate(rows, start + 2):
        if any(fields) and fields != header and not fields[0].startswith("#"):
            try:
                row = dict(zip(names, fields, strict=False))
                (frame, box), identity = _parse(row), row.get("id", "")
                if identity in boxes.setdefault(frame, {}):
                    raise ValueError(f"frame {frame} appears twice")
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
            boxes[frame][identity] = box
    if not boxes:
        raise ValueError(f"{path} has no frames")
    frames = range(min(boxes), min(boxes) + len(boxes))
    if gaps := [frame for frame in frames if frame not in boxes]:
        raise ValueError(f"{path} lacks frame {gaps[0]}")
    return {n: {name: box for name, box in boxes[n].items() if box} for n in frames}


def _parse(row: dict[str, str]) -> tuple[int, Box | None]:
    def number(name: str) -> float:
        try:
            value = number_in(row.get(name, ""))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"{name} is {row.get(name, '')!r:.40}, not a number")
        return value

    if (state := row.get("state", "").lower()) not in _STATES:
        raise ValueError(f"the state {state!r:.40} is none of {', '.join(_STATES)}")
    is_tracking = state == TrackState.TRACKING.value
    if (frame := number("frame")) < 0 or frame % 1:
        raise ValueError(f"frames are whole numbers from 0, not {frame:g}")
    return int(frame), Box(*map(number, Box._fields)) if is_tracking else None
