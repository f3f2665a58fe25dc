"""The CSV that `patchcsk track` writes, one row per frame, and the mark of a run that failed."""

from __future__ import annotations

import csv
import math
import re
from pathlib import Path
from typing import TextIO

from patchcsk_ros.pipeline.answer import IDLE, Answer
from patchcsk_ros.sources.text import read_text
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.result import TrackState

HEADER = "frame,stamp_ns,id,state,x,y,width,height,score,scale_x,scale_y"
SKIPPED = "skipped"
_STATES = (IDLE, SKIPPED, *(state.value for state in TrackState))
_NEEDED = ("frame", "state", *Box._fields)
_HEADER_LINE = re.compile(r"(?=.*\bframe\b)(?=.*\bstate\b)", re.IGNORECASE)


def failure_mark(path: Path) -> Path:
    """Exists from the start of a run until it succeeds, so it also outlives a kill."""
    return path.with_name(path.name + ".failed")


class RunWriter:
    def __init__(self, file: TextIO) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(HEADER.split(","))

    def write(self, frame: int, stamp_ns: int, answer: Answer | None) -> None:
        box, score, scale = [""] * 4, "", [""] * 2
        if answer and answer.result:
            score = f"{answer.result.score:.3f}"
        if answer and (sighting := answer.sighting):
            box = [f"{value:.3f}" for value in sighting.box]
            scale = [f"{value:.4f}" for value in sighting.scale]
        identity, state = (answer.id, answer.state) if answer else ("", SKIPPED)
        self._writer.writerow([frame, stamp_ns, identity, state, *box, score, *scale])


def holds_a_run(path: Path) -> bool:
    """Whether `path` is a file as `RunWriter` writes it. Any other file may be binary, and huge."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(HEADER)) == HEADER.encode()


def is_run(path: Path) -> bool:
    return any(map(_HEADER_LINE.match, read_text(path).splitlines()[:20]))


def read_run(path: Path) -> list[Box | None]:
    """The box of each frame, or None where the state is not `tracking`."""
    if failure_mark(path).exists():
        raise ValueError(
            f"the last run that was to write {path} did not finish; run it again, "
            f"or delete {failure_mark(path)} if you trust the file"
        )
    lines = read_text(path).splitlines()
    start = next((i for i, line in enumerate(lines) if _HEADER_LINE.match(line)), None)
    if start is None:
        raise ValueError(f"{path} is not a run: it lacks the header {HEADER}")
    delimiter = max(",;\t|", key=lines[start].count)
    # No field of a run holds a line end, so a stray quote spoils only its own line.
    names, *rows = (
        [field.strip().lower() for field in next(csv.reader([line], delimiter=delimiter), [])]
        for line in lines[start:]
    )
    if missing := [name for name in _NEEDED if name not in names]:
        raise ValueError(f"{path} lacks the column {missing[0]}")
    boxes: dict[float, Box | None] = {}
    for number, fields in enumerate(rows, start + 2):
        if any(fields) and fields != names and not fields[0].startswith("#"):
            try:
                frame, box = _parse(dict(zip(names, fields, strict=False)))
                if frame in boxes:
                    raise ValueError(f"frame {frame:g} appears twice")
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
            boxes[frame] = box
    if not boxes:
        raise ValueError(f"{path} has no frames")
    if gaps := [frame for frame in range(len(boxes)) if frame not in boxes]:
        raise ValueError(f"{path} lacks frame {gaps[0]}")
    return [boxes[frame] for frame in range(len(boxes))]


def _parse(row: dict[str, str]) -> tuple[float, Box | None]:
    def number(name: str) -> float:
        try:
            value = float(row.get(name, "").replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"{name} is {row.get(name, '')!r:.40}, not a number")
        return value

    if (state := row.get("state", "")) not in _STATES:
        raise ValueError(f"the state {state!r:.40} is none of {', '.join(_STATES)}")
    is_tracking = state == TrackState.TRACKING.value
    return number("frame"), Box(*map(number, Box._fields)) if is_tracking else None
