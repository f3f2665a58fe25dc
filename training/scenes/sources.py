"""What scenes are made from, as the command line names it."""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from patchcsk_ros.evaluation import mot_bench
from patchcsk_ros.evaluation.datasets import Still, Target, find_targets, named_in
from patchcsk_ros.io.mot import read_rows
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.sampling import to_bgr
from training.photos import read_photos
from training.scenes.mix import Sources
from training.scenes.recorded import Recording

_MOST_FRAMES, _LEAST_WIDTH, _LEAST_SIDE = 600, 400, 36
_CROWD_WIDTH, _LEAST_PERSON_FRAMES = 560, 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, help="as for patchcsk bench")
    parser.add_argument(
        "--photos", nargs=2, type=Path, metavar=("PICTURES", "MASKS"), required=True
    )
    parser.add_argument("--people", type=Path, help="a folder of MOTChallenge sequences")
    parser.add_argument("--skip", type=Path, help="a file that names the targets to leave out")
    parser.add_argument(
        "--work", type=Path, required=True, help="a folder for what a later run can reuse"
    )


def read_sources(options: argparse.Namespace) -> Sources:
    options.work.mkdir(parents=True, exist_ok=True)
    targets = find_targets(options.folders)
    skipped = named_in(options.skip, targets) if options.skip else []
    recordings = [_recording(each, options.work) for each in targets if each not in skipped]
    for folder in mot_bench.find_sequences([options.people]) if options.people else ():
        recordings += _people(folder, options.work)
    return Sources(recordings, read_photos(*options.photos))


def _recording(target: Target, work: Path) -> Recording:
    """Its start, made as small as its target allows."""
    assert target.truth[0]
    width, path = next(target.stills()).pixels.shape[1], work / f"{target.name}.npy"
    zoom = min(max(_LEAST_WIDTH / width, _LEAST_SIDE / target.truth[0].area ** 0.5), 1)
    stamps = _decoded(target.stills(), zoom, path)
    return Recording(
        target.name, path, stamps, [_zoomed(box, zoom) for box in target.truth[: len(stamps)]]
    )


def _people(folder: Path, work: Path) -> Iterator[Recording]:
    zoom = min(_CROWD_WIDTH / next(mot_bench.stills_of(folder)).pixels.shape[1], 1)
    path, rows = work / f"{folder.name}.npy", read_rows(folder / "gt/gt.txt")
    stamps = _decoded(mot_bench.stills_of(folder), zoom, path)
    frames = [
        {row.id: row.box for row in rows if row.frame == index} for index in range(len(stamps))
    ]
    for person in sorted({row.id for row in rows}):
        boxes = [_zoomed(frame.get(person), zoom) for frame in frames]
        if sum(map(bool, boxes)) > _LEAST_PERSON_FRAMES:
            hidden = [
                mot_bench.hidden_share(frame[person], frame.values()) if person in frame else 0.0
                for frame in frames
            ]
            yield Recording(f"{folder.name}.{person}", path, stamps, boxes, hidden)


def _decoded(stills: Iterable[Still], zoom: float, path: Path) -> Sequence[float]:
    """Writes the frames unless they are there, and gives their stamps."""
    of_stamps = path.with_suffix(".stamps.npy")
    if not of_stamps.exists():
        frames, stamps = zip(*itertools.islice(stills, _MOST_FRAMES), strict=True)
        np.save(
            path, [cv2.resize(to_bgr(f), None, None, zoom, zoom, cv2.INTER_AREA) for f in frames]
        )
        np.save(of_stamps, stamps)
    found: list[float] = np.load(of_stamps).tolist()
    return found


def _zoomed(box: Box | None, zoom: float) -> Box | None:
    return box and Box(*(zoom * side for side in box))
