"""Reading `patchcsk track`'s CSV, a row per frame and target, and the mark of a run that failed."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import NamedTuple

from patchcsk_ros.io.text import begins_with, fields_of, number_in, read_text
from patchcsk_ros.pipeline.frame_result import IDLE
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.result import TrackState

# For each frame in order, by its number, the box of each target that has one.
Run = dict[int, dict[str, Box]]

_EVERY_RELEASES_HEADER = "frame,stamp_ns,id,state,x,y,width,height,score,scale_x,scale_y"
HEADER = (
    f"{_EVERY_RELEASES_HEADER},"
    "selected,roll,bearing_x,bearing_y,bearing_z,position_x,position_y,position_z"
)
COLUMNS = HEADER.split(",")
# What steers a robot besides the box, and the columns of each.
STEERING = {
    "selection": ("selected",),
    "scale": ("scale_x", "scale_y"),
    "roll": ("roll",),
    "bearing": ("bearing_x", "bearing_y", "bearing_z"),
    "position": ("position_x", "position_y", "position_z"),
}
SKIPPED = "skipped"
_STATES = (IDLE, SKIPPED, *(state.value for state in TrackState))
_NEEDED = ("frame", "state", *Box._fields)
_HEADER_LINE = re.compile(r"(?=.*\bframe\b)(?=.*\bstate\b)|.*\bstamp_ns\b", re.IGNORECASE)
_FLAGS = {"": 0.0, "false": 0.0, "true": 1.0}


class Row(NamedTuple):
    """Only a target that is tracked has more than `is_selected`. Empty cells give `()`."""

    is_selected: bool
    box: Box | None = None
    scale: tuple[float, ...] = ()
    roll: tuple[float, ...] = ()
    bearing: tuple[float, ...] = ()
    position: tuple[float, ...] = ()


class RunFile(NamedTuple):
    """`rows` are by frame, in order, and by id. `steering` names what the file has columns for."""

    rows: dict[int, dict[str, Row]]
    steering: tuple[str, ...]

    def boxes(self) -> Run:
        return {
            frame: {name: row.box for name, row in rows.items() if row.box}
            for frame, rows in self.rows.items()
        }


def failure_mark(path: Path) -> Path:
    """Exists from the start of a run until it succeeds, so it also outlives a kill."""
    return path.with_name(path.name + ".failed")


def holds_a_run(path: Path) -> bool:
    """Whether `path` is a file as `patchcsk track` writes it."""
    return begins_with(path, _EVERY_RELEASES_HEADER)


def is_run(text: str) -> bool:
    return any(map(_HEADER_LINE.match, text.splitlines()[:20]))


def read_run(path: Path) -> Run:
    return run_in(read_text(path), path).boxes()


def run_in(text: str, path: Path) -> RunFile:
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
    records = (fields_of(line, delimiter) for line in lines[start:])
    header = next(records)
    names = [re.sub(r"[\s-]+", "_", name.lower()) for name in header]
    steering = tuple(kind for kind, columns in STEERING.items() if set(columns) & set(names))
    # Half of a vector is a slip, and must not turn its comparison off.
    needed = [*_NEEDED, *(column for kind in steering for column in STEERING[kind])]
    if missing := [name for name in needed if name not in names]:
        raise ValueError(f"{path} lacks the column {missing[0]}")
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise ValueError(f"{path} has the column {twice[0]} twice")
    rows: dict[int, dict[str, Row]] = {}
    for number, fields in enumerate(records, start + 2):
        if any(fields) and fields != header and not fields[0].startswith("#"):
            try:
                if any(fields[len(names) :]):
                    raise ValueError(f"it has {len(fields)} cells, and the header {len(names)}")
                cells = dict(zip(names, fields, strict=False))
                (frame, row), identity = _parse(cells), cells.get("id", "")
                if identity in rows.setdefault(frame, {}):
                    raise ValueError(f"frame {frame} appears twice")
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
            rows[frame][identity] = row
    if not rows:
        raise ValueError(f"{path} has no frames")
    frames = range(min(rows), min(rows) + len(rows))
    if gaps := [frame for frame in frames if frame not in rows]:
        raise ValueError(f"{path} lacks frame {gaps[0]}")
    return RunFile({frame: rows[frame] for frame in frames}, steering)


def _parse(cells: dict[str, str]) -> tuple[int, Row]:
    def number(name: str) -> float:
        try:
            value = number_in(cells.get(name, ""))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise ValueError(f"{name} is {cells.get(name, '')!r:.40}, not a number")
        return value

    def numbers(kind: str) -> tuple[float, ...]:
        columns = STEERING[kind]
        return tuple(map(number, columns)) if any(map(cells.get, columns)) else ()

    if (state := cells.get("state", "").lower()) not in _STATES:
        raise ValueError(f"the state {state!r:.40} is none of {', '.join(_STATES)}")
    if (frame := number("frame")) < 0 or frame % 1:
        raise ValueError(f"frames are whole numbers from 0, not {frame:g}")
    flag = cells.get("selected", "").lower()
    if (selected := _FLAGS[flag] if flag in _FLAGS else number("selected")) not in (0, 1):
        raise ValueError(f"selected is {flag!r:.40}, not 0 or 1")
    if state != TrackState.TRACKING.value:
        return int(frame), Row(bool(selected))
    box = Box(*map(number, Box._fields))
    row = Row(bool(selected), box, *map(numbers, Row._fields[2:]))
    if min(row.scale, default=1) < 0:
        raise ValueError(f"the scale {min(row.scale):g} is negative")
    return int(frame), row
