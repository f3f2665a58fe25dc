"""A benchmark's results as Markdown tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from patchcsk_ros.evaluation import significance
from patchcsk_ros.evaluation.bench import Results, Trial
from patchcsk_ros.evaluation.metrics import Measures
from patchcsk_ros.evaluation.significance import Difference, Record
from patchcsk_ros.evaluation.summary import Summary, by_target, reliability

MEASURES = ["F", "Precision", "Recall", "Wrong", "Missed", "AUC"]
_SCORE_STEPS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table, padded so that it also reads well in a terminal."""
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def cells(each: Measures) -> list[str]:
    """In the order of `MEASURES`."""
    overlaps = (f"{value:.3f}" for value in (each.f, each.precision, each.recall))
    return [*overlaps, percent(each.wrong), percent(each.missed), f"{each.auc:.3f}"]


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def as_text(name: str) -> str:
    """A folder's name, with nothing left that Markdown or HTML would act on."""
    return re.sub(r"[\\`*\[\]<>|&~$\n]|\b_|_\b", lambda match: f"&#{ord(match[0])};", name)


def overall(results: Results) -> str:
    summaries = {name: Summary.of(trials) for name, trials in results.items()}
    peers = [name for name in ("csrt", "kcf") if name in summaries]
    header = ["Tracker", *MEASURES, "Reports hidden", "Finds again"]
    header += ["Mean ms", "p50 ms", "p99 ms", *(f"Speed / {peer}" for peer in peers)]
    rows = [
        [
            name,
            *cells(each.measures),
            *map(percent, (each.reports_hidden, each.finds_again)),
            *(f"{time:.2f}" for time in (each.mean_ms, each.p50_ms, each.p99_ms)),
            *(f"{summaries[peer].mean_ms / each.mean_ms:.1f}" for peer in peers),
        ]
        for name, each in summaries.items()
    ]
    return table(header, rows)


def after_absence(results: Results) -> str:
    """Empty where no target has had the absence test."""
    rows = [
        [name, str(len(tested)), *map(percent, np.mean(tested, axis=0).tolist())]
        for name, trials in results.items()
        if (tested := [trial.absence for trial in trials if trial.absence])
    ]
    header = ["Absence test", "Targets", "Found again", "Wrong afterwards", "Reported while away"]
    return table(header, rows) if rows else ""


def by_dataset(results: Results) -> str:
    return _grouped(results, "Dataset", lambda trial: as_text(trial.played.target.dataset))


def by_part(results: Results, held_out: Collection[str]) -> str:
    def part(trial: Trial) -> str:
        return "held out" if trial.played.target.name in held_out else "the rest"

    return _grouped(results, "Part", part)


def by_frame_size(results: Results) -> str:
    """The speed over CSRT's, for each size of frame."""
    sizes = sorted({trial.frame_size for trial in results["csrt"]}, key=lambda s: s[0] * s[1])

    def seconds(name: str, size: tuple[int, int]) -> float:
        return sum(float(each.seconds.sum()) for each in results[name] if each.frame_size == size)

    others = [name for name in results if name != "csrt"]
    rows = [
        [
            "{}x{}".format(*size),
            *(f"{seconds('csrt', size) / seconds(n, size):.1f}" for n in others),
        ]
        for size in sizes
    ]
    return table(["Frame", *others], rows)


def by_score(results: Results) -> str:
    rows = [
        [name, f"{step:g}", percent(found.kept), f"{found.wrong:.2%}"]
        for name, trials in results.items()
        for step in _SCORE_STEPS
        if (found := reliability(trials, step))
    ]
    return table(["Tracker", "Score from", "Share of boxes", "Wrong among them"], rows)


def changes(comparisons: Mapping[str, tuple[Record, Record]]) -> str:
    """A row for each pair of runs, the later one first."""
    rows = []
    for name, (now, before) in comparisons.items():
        if pairs := significance.paired(now, before):
            found = significance.differences(pairs).values()
            rows.append([name, str(len(pairs)), *map(_change, found)])
        else:
            rows.append([name, "none in common", *["-"] * len(significance.COMPARED)])
    return table(["Change", "Targets", *significance.COMPARED], rows)


def _change(each: Difference) -> str:
    verdict = "beyond noise" if each.is_beyond_noise else "noise"
    return f"{each.change:+.3f} ({each.low:+.3f} to {each.high:+.3f}) {verdict}"


def _grouped(results: Results, title: str, group_of: Callable[[Trial], str]) -> str:
    rows = []
    for group in dict.fromkeys(map(group_of, next(iter(results.values())))):
        for name, trials in results.items():
            targets = by_target([trial for trial in trials if group_of(trial) == group]).values()
            rows.append([group, str(len(targets)), name, *cells(Measures.mean(targets))])
    return table([title, "Targets", "Tracker", *MEASURES], rows)
