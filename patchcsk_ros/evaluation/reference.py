"""What a run is held against: an earlier run, a row for each frame, or MOTChallenge rows."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from patchcsk_ros.evaluation.datasets import scored_part
from patchcsk_ros.evaluation.ground_truth import boxes_in, truth_lines
from patchcsk_ros.io.mot import rows_in
from patchcsk_ros.io.run_csv import Run, RunFile, is_run, run_in
from patchcsk_ros.io.run_notes import WHOLE
from patchcsk_ros.io.text import Line, read_text
from patchcsk_ros.tracking.box import Box

_POLYGON_FIELDS, _LEAST_MOT_FIELDS = 8, 6


@dataclass(frozen=True)
class Reference:
    """`boxes` has only the frames that are scored, of all those that it is about: `frames`.

    A run's box on something in `ignored` is neither right nor wrong. Nor is one on `others`, which
    are not asked about, unless it has left an object that is.
    """

    frames: range
    boxes: Run
    baseline: RunFile | None = None  # where it is an earlier run
    has_ids: bool = True
    is_of_one_target: bool = False  # the run's first, if it has several at once
    ignored: dict[int, list[Box]] = field(default_factory=dict)
    others: dict[int, list[Box]] = field(default_factory=dict)


def read_reference(
    path: Path, frames: range, asked: range, is_absent: bool, ids: Collection[int]
) -> Reference:
    """For a run of these `frames`, which must be all that the file has of those `asked` for.

    `is_absent` says that what ground truth leaves out is not in sight.
    `ids` chooses among its objects.
    """
    is_baseline = is_run(text := read_text(path))
    lines = [] if is_baseline else truth_lines(text, path)
    if ids and not _are_mot_rows(lines):
        raise ValueError(f"--id is for MOTChallenge rows, which {path} does not hold")
    if is_baseline:
        reference = _baseline(run_in(text, path), path, frames, asked)
    elif _are_mot_rows(lines):
        reference = _mot_rows(lines, path, frames, asked, ids)
    else:
        reference = _row_per_frame(lines, path, frames, asked)
    if not any(reference.boxes.values()):
        raise ValueError(f"{path} has no boxes on {_named(frames)}")
    for frame in reference.frames if is_absent else ():
        reference.boxes.setdefault(frame, {})
    return reference


def _baseline(baseline: RunFile, path: Path, frames: range, asked: range) -> Reference:
    earlier = baseline.boxes()
    if [frame for frame in earlier if frame in asked] != list(frames):
        own = range(min(earlier), max(earlier) + 1)
        raise ValueError(f"{path} has {_named(own)}, but the run has {_named(frames)}")
    return Reference(frames, {frame: earlier[frame] for frame in frames}, baseline)


def _row_per_frame(lines: list[Line], path: Path, frames: range, asked: range) -> Reference:
    truth = boxes_in(lines, path, len(frames), is_strict=asked != WHOLE)
    if len(truth) > frames[-1]:  # it is that of the whole recording
        truth = truth[asked.start : asked.stop]
    elif len(truth) != len(frames) and frames[0]:
        raise ValueError(f"{path} has {len(truth)} rows, but the run has {_named(frames)}")
    scored = scored_part(frames, path, len(truth))
    boxes = {frame: {"": box} for frame, box in zip(scored, truth, strict=True) if box}
    return Reference(range(scored[0], scored[-1] + 1), boxes, has_ids=False, is_of_one_target=True)


def _mot_rows(
    lines: list[Line], path: Path, frames: range, asked: range, ids: Collection[int]
) -> Reference:
    rows = rows_in(lines, path)
    if unknown := set(ids) - {row.id for row in rows}:
        raise ValueError(f"{path} has no id {min(unknown)}")
    rows = [row for row in rows if row.frame in asked]
    if stray := next((row for row in rows if row.frame not in frames), None):
        where = f"its frame {stray.frame + 1}, counted from 1"
        raise ValueError(f"{path} has a row for {where}, but the run has {_named(frames)}")
    has_ids = all(row.id >= 0 for row in rows)
    reference = Reference(frames, {}, has_ids=has_ids)
    for number, row in enumerate(rows):
        if ids and row.id not in ids:
            reference.others.setdefault(row.frame, []).append(row.box)
        elif row.score == 0:  # the mark of a row that is not to be scored
            reference.ignored.setdefault(row.frame, []).append(row.box)
        elif row.box.width > 0 and row.box.height > 0:
            boxes = reference.boxes.setdefault(row.frame, {})
            if (name := str(row.id) if has_ids else f"row {number + 1}") in boxes:
                raise ValueError(f"{path} has id {name} twice on its frame {row.frame + 1}")
            boxes[name] = row.box
    return reference


def _are_mot_rows(lines: list[Line]) -> bool:
    rows = [line for line in lines if line.is_numeric and len(line.fields) > 1]
    if not rows or len(rows[0].fields) != _POLYGON_FIELDS:
        return bool(rows) and len(rows[0].fields) >= _LEAST_MOT_FIELDS
    # Where those have a score, a polygon has a corner.
    eights = [numbers for row in rows if len(numbers := row.numbers()) == _POLYGON_FIELDS]
    return all(numbers[0] >= 1 >= numbers[6] for numbers in eights)


def _named(frames: range) -> str:
    return f"frames {frames[0]} to {frames[-1]}"
