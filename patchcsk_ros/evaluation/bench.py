"""Running trackers side by side, on all cores."""

from __future__ import annotations

import itertools
import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import cv2
import numpy as np

from patchcsk_ros.evaluation import cover
from patchcsk_ros.evaluation.absence import Absence, AbsenceResult, run_absence_test
from patchcsk_ros.evaluation.datasets import Target
from patchcsk_ros.evaluation.metrics import Boxes, Scores
from patchcsk_ros.evaluation.passes import FORWARD, Pass
from patchcsk_ros.evaluation.peers import Report, Start
from patchcsk_ros.tracking.arrays import Floats

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# The trackers take turns by chunks: memory stays bounded, and all meet the same machine load.
_CHUNK_FRAMES = 50


@dataclass(frozen=True)
class Trial:
    """One tracker on one pass. `seconds` has an entry per update, without decoding."""

    played: Pass
    frame_size: tuple[int, int]
    boxes: Boxes
    own_scores: Floats
    scores: Scores
    seconds: Floats
    cover: cover.CoverResult | None
    absence: AbsenceResult | None


Results = Mapping[str, Sequence[Trial]]


def run_trials(
    trackers: Callable[[], Mapping[str, Start]],
    passes: Sequence[Pass],
    jobs: int | None = None,
    on_pass: Callable[[], object] = lambda: None,
    with_absence: bool = False,
) -> Results:
    """Each tracker on each pass. `trackers` is called in other processes, so it must pickle."""
    targets = [each.target for each in passes if each.label == FORWARD]
    results: dict[str, list[Trial]] = {}
    for trials in in_parallel(partial(_run_pass, trackers, targets, with_absence), passes, jobs):
        on_pass()
        for name, trial in trials.items():
            results.setdefault(name, []).append(trial)
    return results


def in_parallel(
    work: Callable[[Job], Outcome], queue: Sequence[Job], jobs: int | None
) -> Iterator[Outcome]:
    """`map` over `jobs` processes of one thread each; None is one for each core."""
    if jobs == 1 or len(queue) < 2:
        yield from map(work, queue)
        return
    # A forked copy of OpenCV's thread pool can hang.
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _prepare_worker) as pool:
        yield from pool.map(work, queue)


def _prepare_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once


def _run_pass(
    make_trackers: Callable[[], Mapping[str, Start]],
    targets: Sequence[Target],
    with_absence: bool,
    played: Pass,
) -> dict[str, Trial]:
    trackers, truth, stills = make_trackers(), played.truth, played.stills()
    first = next(stills)
    assert truth[0]
    try:
        updates = {name: start(first, truth[0]) for name, start in trackers.items()}
    except ValueError as error:
        raise ValueError(f"{played.target.name}, {played.label}: {error}") from None
    reports = {name: [Report(truth[0])] for name in trackers}
    seconds: dict[str, list[float]] = {name: [] for name in trackers}
    stamps = [first.stamp]
    while chunk := list(itertools.islice(stills, _CHUNK_FRAMES)):
        stamps += [still.stamp for still in chunk]
        for name, update in updates.items():
            for still in chunk:
                began = time.perf_counter()
                reports[name].append(update(still))
                seconds[name].append(time.perf_counter() - began)
    hidden = absence = None
    if played.label == FORWARD:
        opening = list(itertools.islice(played.stills(), cover.FRAMES))
        hidden = cover.covered(opening, truth, cover.unrelated_footage(played.target, targets))
        absence = Absence.of(played.target, stamps, targets) if with_absence else None
    trials = {}
    for name, start in trackers.items():
        boxes, own_scores = zip(*reports[name], strict=True)
        trials[name] = Trial(
            played,
            (first.pixels.shape[1], first.pixels.shape[0]),
            boxes,
            np.array(own_scores),
            Scores.of(boxes, truth),
            np.array(seconds[name]),
            cover.run_cover_test(start, hidden, truth) if hidden else None,
            run_absence_test(start, absence) if absence else None,
        )
    return trials
