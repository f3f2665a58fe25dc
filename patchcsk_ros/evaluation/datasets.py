"""Targets on disk: one or more `groundtruth*.txt` beside `img/` or a video file."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2

from patchcsk_ros.drawing import Painter
from patchcsk_ros.evaluation.ground_truth import read_ground_truth
from patchcsk_ros.evaluation.metrics import Boxes
from patchcsk_ros.io.footage import Shot
from patchcsk_ros.io.image_folder import image_files
from patchcsk_ros.io.text import read_text
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

T = TypeVar("T")

_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm"}
# The frames that OTB scores where its download has more: first and last, counted from 1.
_SCORED = {
    "david": (300, 770),
    "diving": (1, 215),
    "football1": (1, 74),
    "freeman3": (1, 460),
    "freeman4": (1, 283),
}


class Still(NamedTuple):
    """A frame as BGR, which is what OpenCV's trackers need, and its stamp in seconds."""

    pixels: Pixels
    stamp: float


@dataclass(frozen=True)
class Target:
    """`truth` has a row for each of `numbers`: the scored frames of `source`, counted from 0."""

    dataset: str
    name: str
    source: Path
    numbers: range
    truth: Boxes
    folder_rate: float

    def stills(self) -> Iterator[Still]:
        if self.source.is_dir():
            files = image_files(self.source)
            for number in self.numbers:
                if (pixels := cv2.imread(str(files[number]))) is None:
                    raise ValueError(f"{files[number]} is broken")
                yield Still(pixels, number / self.folder_rate)
            return
        shots, painter = _shots_of(self.source), Painter()
        for stamp_ns, image in itertools.islice(shots, self.numbers.start, self.numbers.stop):
            if isinstance(image, FrameError):
                raise ValueError(f"{self.source} is damaged after {stamp_ns / SECOND:.2f} s")
            yield Still(painter.plain(image), stamp_ns / SECOND)


def find_targets(folders: Sequence[Path], folder_rate: float = NOMINAL_RATE) -> list[Target]:
    """The targets in and below `folders`. Each one's dataset is the folder above its own."""
    files = list(dict.fromkeys(file for folder in folders for file in _truth_files(folder)))
    datasets = [file.parent.parent for file in files]
    root = Path(os.path.commonpath([dataset.parent for dataset in datasets]))
    return [
        _target(file, dataset.relative_to(root).as_posix(), folder_rate)
        for file, dataset in zip(files, datasets, strict=True)
    ]


def names_in(list_file: Path) -> set[str]:
    """One to a line. `#` starts a comment."""
    return {line.partition("#")[0].strip() for line in read_text(list_file).splitlines()} - {""}


def named_in(list_file: Path, targets: Sequence[Target]) -> list[Target]:
    names = names_in(list_file)
    if unknown := names - {target.name for target in targets}:
        raise ValueError(f"{list_file} names '{min(unknown)}', which is not among the targets")
    return [target for target in targets if target.name in names]


def scored_part(frames: Sequence[T], truth_file: Path, rows: int) -> Sequence[T]:
    """The entries of `frames` that the rows of `truth_file` describe. They never just run out."""
    if len(frames) == rows:
        return frames
    first, last = _SCORED.get(truth_file.resolve().parent.name.lower(), (1, 0))
    if rows != last - first + 1 or len(frames) < last:
        raise ValueError(f"{truth_file} has {rows} rows, but there are {len(frames)} frames")
    return frames[first - 1 : last]


def _truth_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder")
    if not (files := truth_files_in(folder)):
        raise ValueError(f"{folder} has no groundtruth_rect.txt, nor has any folder below it")
    return files


def truth_files_in(folder: Path) -> list[Path]:
    files = sorted(
        Path(parent, name)
        for parent, _, names in os.walk(os.path.abspath(folder), followlinks=True)
        for name in names
        if name.startswith("groundtruth") and name.endswith(".txt")
    )
    # Human4 comes with an empty file for a first target that was never labelled.
    return [file for file in files if len(file.suffixes) < 2 or read_text(file).strip()]


def _target(truth_file: Path, dataset: str, folder_rate: float) -> Target:
    source = source_in(truth_file.parent)
    length = len(image_files(source)) if source.is_dir() else _count_frames(source)
    truth = read_ground_truth(truth_file, length)
    start = next(index for index, box in enumerate(truth) if box)
    scored = scored_part(range(length), truth_file, len(truth))
    name = truth_file.parent.name + "".join(truth_file.suffixes[:-1])
    numbers = range(scored[start], scored[-1] + 1)
    return Target(dataset, name, source, numbers, truth[start:], folder_rate)


def source_in(folder: Path) -> Path:
    videos = sorted(
        file
        for file in folder.iterdir()
        if file.suffix.lower() in _VIDEO_SUFFIXES and not file.name.startswith(".")
    )
    if (folder / "img").is_dir() or (folder / "img1").is_dir() or not videos:
        return folder
    if len(videos) > 1:
        raise ValueError(f"{folder} has several videos: {videos[0].name} and {videos[1].name}")
    return videos[0]


def _count_frames(video: Path) -> int:
    """By reading it through, since a container may state only an estimate."""
    return sum(1 for _ in _shots_of(video))


def _shots_of(video: Path) -> Iterator[Shot]:
    from patchcsk_ros.io.video_file import read_video  # folders of images work without PyAV

    return read_video(video).shots
