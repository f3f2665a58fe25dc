"""A benchmark's results as Markdown."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from patchcsk_ros.evaluation.bench import Summary, Trial

Results = Mapping[str, Sequence[Trial]]

_PER_SEQUENCE: dict[str, Callable[[Trial], str]] = {
    "Success AUC": lambda trial: f"{trial.scores.auc:.3f}",
    "Precision at 20 px": lambda trial: f"{trial.scores.precision:.3f}",
    "The paper's measures: within 10 px / above IoU 0.7": lambda trial: (
        f"{trial.scores.within(10):.3f} / {trial.scores.above(0.7):.3f}"
    ),
    "Milliseconds a frame: p50 / p99": lambda trial: "{:.2f} / {:.2f}".format(
        *1000 * np.percentile(trial.seconds, [50, 99])
    ),
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table, padded so that it also reads well in a terminal."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def summary_table(results: Results) -> str:
    summaries = {name: Summary.of(trials) for name, trials in results.items()}
    peers = [name for name in ("csrt", "kcf") if name in summaries]
    header = ["Tracker", "AUC", "Precision", "Wrong", "Reports hidden", "Finds again"]
    header += ["Mean ms", "p50 ms", "p99 ms", *(f"Speed / {peer}" for peer in peers)]
    rows = [
        [
            name,
            f"{each.auc:.3f}",
            f"{each.precision:.3f}",
            *map(_percent, (each.wrong_share, each.reports_hidden, each.finds_again)),
            *(f"{time:.2f}" for time in (each.mean_ms, each.p50_ms, each.p99_ms)),
            *(f"{summaries[peer].mean_ms / each.mean_ms:.1f}" for peer in peers),
        ]
        for name, each in summaries.items()
    ]
    return table(header, rows)


def full_report(results: Results, plots: Sequence[str]) -> str:
    sections = [
        "# Tracker benchmark",
        "One pass from the first true box, on one thread, with decoding left out of the times. "
        "*Wrong* is the share of frames reported with IoU under 0.1. *Reports hidden* and "
        "*Finds again* come from the cover test.",
        summary_table(results),
        *(f"![{plot}]({plot})" for plot in plots),
    ]
    for title, cell in _PER_SEQUENCE.items():
        rows = [
            [_as_text(trials[0].target), *map(cell, trials)]
            for trials in zip(*results.values(), strict=True)
        ]
        sections += [f"## {title}", table(["Sequence", *results], rows)]
    return "\n\n".join(sections) + "\n"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _as_text(name: str) -> str:
    """A folder's name, with nothing left that Markdown or HTML would act on."""
    return re.sub(r"[\\`*_\[\]<>|&~$\n]", lambda match: f"&#{ord(match[0])};", name)
