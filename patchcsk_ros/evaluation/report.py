"""A benchmark's report: `report.md`, with its plots and its strips of failures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from patchcsk_ros.evaluation import tables
from patchcsk_ros.evaluation.bench import Results, Trial, in_parallel
from patchcsk_ros.evaluation.metrics import NEAR_PIXELS
from patchcsk_ros.evaluation.plots import save_plots
from patchcsk_ros.evaluation.strips import first_failure, save_strip

_METHOD = (
    "Each pass starts on the true box and runs on one thread, with decoding left out of the times. "
    "*Precision* is the mean IoU over frames with a box, *recall* that over frames with the target "
    "in sight, and *F* their harmonic mean. *Wrong* is the share of frames reported with IoU under "
    "0.1, and *missed* the share with the target in sight and no box. *Reports hidden* and "
    "*Finds again* come from the cover test. In the absence test, other footage stands in for "
    "the seconds 2 to 6 of a video of at least 9 s."
)
_PER_PASS: dict[str, Callable[[Trial], str]] = {
    "F / wrong / missed": lambda trial: (
        f"{(each := trial.scores.measures).f:.3f} / {each.wrong:.1%} / {each.missed:.1%}"
    ),
    f"Success AUC / within {NEAR_PIXELS} px": lambda trial: (
        f"{trial.scores.auc:.3f} / {trial.scores.within(NEAR_PIXELS):.3f}"
    ),
    "The paper's measures: within 10 px / above IoU 0.7": lambda trial: (
        f"{trial.scores.within(10):.3f} / {trial.scores.above(0.7):.3f}"
    ),
    "Milliseconds a frame: p50 / p99": lambda trial: "{:.2f} / {:.2f}".format(
        *1000 * np.percentile(trial.seconds, [50, 99])
    ),
}


def write_report(
    results: Results, summaries: Mapping[str, str], folder: Path, jobs: int | None
) -> Path:
    """`summaries` are the tables that come first, by their titles."""
    sections = dict(summaries)
    sections["Wrong boxes by score"] = tables.by_score(results)
    if "csrt" in results:
        sections["Speed over CSRT's, by frame size"] = tables.by_frame_size(results)
    sections["Plots"] = "\n\n".join(f"![{plot}]({plot})" for plot in save_plots(results, folder))
    tracker = "default" if "default" in results else next(iter(results))
    sections[f"First failures of {tracker}"] = _failures(results[tracker], folder, jobs)
    for title, cell in _PER_PASS.items():
        rows = [
            [_name(trials[0]), *map(cell, trials)] for trials in zip(*results.values(), strict=True)
        ]
        sections[title] = tables.table(["Pass", *results], rows)
    parts = ["# Tracker benchmark", _METHOD, *(f"## {t}\n\n{text}" for t, text in sections.items())]
    path = folder / "report.md"
    path.write_text("\n\n".join(parts) + "\n", "utf-8")
    return path


def _failures(trials: Sequence[Trial], folder: Path, jobs: int | None) -> str:
    failed = [(trial, failure) for trial in trials if (failure := first_failure(trial.scores))]
    strips = [(*each, folder / f"failure_{number}.jpg") for number, each in enumerate(failed, 1)]
    list(in_parallel(save_strip, strips, jobs))
    lines = [
        f"{_name(trial)}: {failure.kind} from frame "
        f"{trial.played.target.numbers[trial.played.rows[failure.frame]]}\n\n![]({path.name})"
        for trial, failure, path in strips
    ]
    key = "The truth is green and the reported box red. Above are the frame's number and the score."
    return "\n\n".join([key, *lines]) if lines else "None."


def _name(trial: Trial) -> str:
    return f"{tables.as_text(trial.played.target.name)}, {trial.played.label}"
