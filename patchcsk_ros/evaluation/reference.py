"""What a run is held against: an earlier run, a row for each frame, or MOTChallenge rows."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from patchcsk_ros.evaluation.datasets import scored_part
from patchcsk_ros.evaluation.ground_truth import read_ground_truth
from patchcsk_ros.io.mot import rows_in
from patchcsk_ros.io.run_csv import Run, is_run, read_run
from patchcsk_ros.io.text import Line, read_lines
from patchcsk_ros.tracking.box import Box

_POLYGON_FIELDS, _LEAST_MOT_FIELDS = 8, 6


@dataclass(frozen=True)
class Reference:
    """`boxes` has only the frames that are scored, of all those that it is about: `frames`.

    A run's box on something in `ignored` is neither right nor wrong.
    """

    frames: range
    boxes: Run
    is_run: bool = False
    has_ids: bool = True
    is_of_one_target: bool = False  # the run's first, if it has several at once
    ignored: dict[int, list[Box]] = field(default_factory=dict)


def read_reference(
    path: Path, frames: range, is_part: bool, is_absent: bool, ids: Collection[int]
) -> Reference:
    """For a run of these `frames`. Unless it `is_part` of a recording, it must cover them all.

    `is_absent` says that what ground truth leaves out is not in sight.
    `ids` chooses among its objects.
    """
    is_baseline = is_run(path)
    lines = [] if is_baseline else read_lines(path)
    if ids and not _are_mot_rows(lines):
        raise ValueError(f"--id is for MOTChallenge rows, which {path} does not hold")
    if is_baseline:
        reference = _baseline(path, frames, is_part)
    elif _are_mot_rows(lines):
        reference = _mot_rows(lines, path, frames, is_part, ids)
    else:
        reference = _row_per_frame(path, frames, is_part)
    if not any(reference.boxes.values()):
        raise ValueError(f"{path} has no boxes{' on ' + _named(frames) if is_part else ''}")
    for frame in reference.frames if is_absent else ():
        reference.boxes.setdefault(frame, {})
    return reference


def _baseline(path: Path, frames: range, is_part: bool) -> Reference:
    earlier = read_run(path)
    own = range(min(earlier), max(earlier) + 1)
    if not (own == frames or (is_part and frames[0] in own and frames[-1] in own)):
        raise ValueError(f"{path} has {_named(own)}, but the run has {_named(frames)}")
    return Reference(frames, {frame: earlier[frame] for frame in frames}, is_run=True)


def _row_per_frame(path: Path, frames: range, is_part: bool) -> Reference:
    truth = read_ground_truth(path, len(frames), is_strict=is_part)
    if is_part and len(truth) > frames[-1]:  # it is that of the whole recording
        truth = truth[frames[0] : frames[-1] + 1]
    scored = scored_part(frames, path, len(truth))
    boxes = {frame: {"": box} for frame, box in zip(scored, truth, strict=True) if box}
    return Reference(range(scored[0], scored[-1] + 1), boxes, has_ids=False, is_of_one_target=True)


def _mot_rows(
    lines: list[Line], path: Path, frames: range, is_part: bool, ids: Collection[int]
) -> Reference:
    rows = rows_in(lines, path)
    if unknown := set(ids) - {row.id for row in rows}:
        raise ValueError(f"{path} has no id {min(unknown)}")
    if not is_part and (stray := next((row for row in rows if row.frame not in frames), None)):
        where = f"its frame {stray.frame + 1}, counted from 1"
        raise ValueError(f"{path} has a row for {where}, but the run has {_named(frames)}")
    has_ids = all(row.id >= 0 for row in rows)
    reference = Reference(frames, {}, has_ids=has_ids)
    for number, row in enumerate(row for row in rows if row.frame in frames):
        if row.score == 0 or (ids and row.id not in ids):  # 0 marks a row that is not to be scored
            reference.ignored.setdefault(row.frame, []).append(row.box)
        elif row.box.width > 0 and row.box.height > 0:
            boxes = reference.boxes.setdefault(row.frame, {})
            if (name := str(row.id) if has_ids else f"row {number + 1}") in boxes:
                raise ValueError(f"{path} has id {name} twice on its frame {row.frame + 1}")
            boxes[name] = row.box
    return reference


def _are_mot_rows(lines: list[Line]) -> bool:
    rows = [numbers for line in lines if line.is_numeric and len(numbers := line.numbers()) > 1]
    if not rows or len(rows[0]) != _POLYGON_FIELDS:
        return bool(rows) and len(rows[0]) >= _LEAST_MOT_FIELDS
    # Where those have a score, a polygon has a corner.
    return all(len(row) == _POLYGON_FIELDS and row[0] >= 1 >= row[6] for row in rows)


def _named(frames: range) -> str:
    return f"frames {frames[0]} to {frames[-1]}"
