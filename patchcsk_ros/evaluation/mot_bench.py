"""MOTChallenge folders, played with their own detector's boxes and scored by TrackEval."""

from __future__ import annotations

import configparser
import contextlib
import io
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from patchcsk_ros.evaluation import mot_peers, tables
from patchcsk_ros.evaluation.datasets import Still, Target, source_in
from patchcsk_ros.io.footage import open_footage
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.mot import detections_by_frame, format_row, read_rows
from patchcsk_ros.io.text import read_text
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

SLOW = 6  # one frame in so many, so many frames late
_TRUTH, _DETECTIONS = "gt/gt.txt", "det/det.txt"
_FULL_SCORE_PERCENTILE = 90


class Job(NamedTuple):
    folder: Path
    tracker: str
    is_slow: bool
    score_divisor: float | None = None


class Outcome(NamedTuple):
    hota: float
    detection: float
    association: float
    mean_ms: float
    score_divisor: float


def find_sequences(folders: Sequence[Path]) -> list[Path]:
    truths = (file for folder in folders for file in sorted(folder.rglob(_TRUTH)))
    return list(
        dict.fromkeys(f.parents[1] for f in truths if (f.parents[1] / _DETECTIONS).exists())
    )


def rate_of(folder: Path) -> float:
    info, path = configparser.ConfigParser(), folder / "seqinfo.ini"
    try:
        info.read_string(read_text(path) if path.exists() else "")
        return info.getfloat("Sequence", "frameRate", fallback=0) or NOMINAL_RATE
    except (configparser.Error, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None


def stills_of(folder: Path) -> Iterator[Still]:
    source, rate = source_in(folder), rate_of(folder)
    whole = Target("", "", source, range(open_footage(source).length), [], rate)
    return (Still(still.pixels, index / rate) for index, still in enumerate(whole.stills()))


def run(job: Job) -> Outcome:
    rows, rate = read_rows(job.folder / _DETECTIONS), rate_of(job.folder)
    divisor, scores = 1.0, [row.score for row in rows]
    if max(scores) > 1:
        divisor = job.score_divisor or float(np.percentile(scores, _FULL_SCORE_PERCENTILE))
    found, every = detections_by_frame(rows, divisor), SLOW if job.is_slow else 1
    detector = LateDetector(lambda index: found.get(index, []), every, job.is_slow * SLOW / rate)
    tracker, lines, seconds = mot_peers.available()[job.tracker](rate / every), [], []
    for index, still in enumerate(stills_of(job.folder)):
        began = time.perf_counter()
        for boxes, found_ns in detector.answers_before(round(still.stamp * SECOND)):
            tracker.add_detections(boxes, found_ns / SECOND)
        tracked = tracker.update(still)
        seconds.append(time.perf_counter() - began)
        lines += [format_row(index, name, box, 1) for name, box in tracked.items()]
    scored = hota(job.folder, "".join(lines), len(seconds))
    return Outcome(*scored, 1000 * float(np.mean(seconds)), divisor)


def hota(folder: Path, rows: str, frames: int) -> tuple[float, float, float]:
    """HOTA, and its parts for detection and association."""
    with tempfile.TemporaryDirectory() as results, contextlib.redirect_stdout(io.StringIO()):
        import trackeval

        folder = folder.resolve()
        Path(results, "run/data").mkdir(parents=True)
        Path(results, f"run/data/{folder.name}.txt").write_text(rows)
        # Ground truth has had classes, some of which do not count, since MOT16.
        has_classes = len(read_rows(folder / _TRUTH)[0].rest) == 2
        try:
            dataset = trackeval.datasets.MotChallenge2DBox(
                {
                    "GT_FOLDER": str(folder.parent),
                    "TRACKERS_FOLDER": results,
                    "BENCHMARK": "MOT17" if has_classes else "MOT15",
                    "SEQ_INFO": {folder.name: frames},
                    "SKIP_SPLIT_FOL": True,
                }
            )
            raw = dataset.get_raw_seq_data("run", folder.name)
            data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
        except trackeval.utils.TrackEvalException as error:
            raise ValueError(f"TrackEval cannot score {folder}: {error}") from None
        scored = trackeval.metrics.HOTA().eval_sequence(data)
    whole, detection, association = (float(scored[k].mean()) for k in ("HOTA", "DetA", "AssA"))
    return whole, detection, association


def summary(jobs: Sequence[Job], outcomes: Sequence[Outcome]) -> str:
    rows = [
        [
            tables.as_text(job.folder.resolve().name),
            "slow and late" if job.is_slow else "every frame",
            f"{outcome.score_divisor:.3g}",
            job.tracker,
            *(f"{value:.3f}" for value in outcome[:3]),
            f"{outcome.mean_ms:.1f}",
        ]
        for job, outcome in zip(jobs, outcomes, strict=True)
    ]
    header = ["Sequence", "Detector", "Score divisor", "Tracker", "HOTA", "DetA", "AssA", "Mean ms"]
    return tables.table(header, rows)


def hidden_share(box: Box, everyone: Iterable[Box]) -> float:
    """The most of a person's box that one other covers. Whoever stands lower is in front."""
    nearer = (other for other in everyone if other.y + other.height > box.y + box.height)
    return max((box.intersection(other).area / box.area for other in nearer), default=0.0)
