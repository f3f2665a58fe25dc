"""Targets in OTB-style folders: `img/` beside one or more `groundtruth*.txt`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import cv2

from patchcsk_ros.evaluation.ground_truth import read_ground_truth
from patchcsk_ros.evaluation.metrics import Boxes
from patchcsk_ros.sources.footage import image_files
from patchcsk_ros.sources.text import read_text
from patchcsk_ros.tracking.arrays import Pixels

T = TypeVar("T")

# The frames that OTB scores where its download has more: first and last, counted from 1.
_SCORED = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
}


@dataclass(frozen=True)
class Target:
    name: str
    files: Sequence[Path]
    truth: Boxes

    def read(self, start: int, stop: int) -> list[Pixels]:
        """Frames as BGR, which is what OpenCV's trackers need."""
        frames = [cv2.imread(str(file)) for file in self.files[start:stop]]
        for file, frame in zip(self.files[start:stop], frames, strict=True):
            if frame is None:
                raise ValueError(f"{file} is broken")
        return frames


def find_targets(folder: Path) -> list[Target]:
    """The targets in `folder` and in the folders below it."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    files = sorted(
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if name.startswith("groundtruth") and name.endswith(".txt")
    )
    # Human4 comes with an empty file for a first target that was never labelled.
    targets = [_target(file) for file in files if len(file.suffixes) < 2 or read_text(file).strip()]
    if not targets:
        raise ValueError(f"{folder} has no groundtruth_rect.txt, nor has any folder below it")
    return targets


def scored_part(frames: Sequence[T], truth_file: Path, rows: int) -> Sequence[T]:
    """The entries of `frames` that the rows of `truth_file` describe. They never just run out."""
    if len(frames) == rows:
        return frames
    first, last = _SCORED.get(truth_file.resolve().parent.name.lower(), (1, 0))
    if rows != last - first + 1 or len(frames) < last:
        raise ValueError(f"{truth_file} has {rows} rows, but there are {len(frames)} frames")
    return frames[first - 1 : last]


def _target(truth_file: Path) -> Target:
    files = image_files(truth_file.parent)
    truth = read_ground_truth(truth_file, len(files))
    start = next(index for index, box in enumerate(truth) if box)
    name = truth_file.absolute().parent.name + "".join(truth_file.suffixes[:-1])
    return Target(name, scored_part(files, truth_file, len(truth))[start:], truth[start:])
