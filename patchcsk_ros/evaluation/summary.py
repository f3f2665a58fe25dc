"""Summing up trials: over a target's passes first, and then over targets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from patchcsk_ros.evaluation.bench import Trial
from patchcsk_ros.evaluation.metrics import Measures


@dataclass(frozen=True)
class Summary:
    """Every target counts alike in the accuracy, and every frame in the times."""

    measures: Measures
    reports_hidden: float | None
    finds_again: float | None
    mean_ms: float
    p50_ms: float
    p99_ms: float

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Summary:
        covers = [trial.cover for trial in trials if trial.cover]
        hidden, found = np.mean(covers, axis=0).tolist() if covers else (None, None)
        milliseconds = 1000 * np.concatenate([trial.seconds for trial in trials])
        return cls(
            Measures.mean(by_target(trials).values()),
            hidden,
            found,
            float(milliseconds.mean()),
            *np.percentile(milliseconds, [50, 99]).tolist(),
        )


def by_target(trials: Sequence[Trial]) -> dict[tuple[str, str], Measures]:
    """The mean over each target's passes, by its dataset and name."""
    grouped: dict[tuple[str, str], list[Measures]] = {}
    for trial in trials:
        target = trial.played.target
        grouped.setdefault((target.dataset, target.name), []).append(trial.scores.measures)
    return {key: Measures.mean(measures) for key, measures in grouped.items()}


class Reliability(NamedTuple):
    """Of the reported boxes: the share that reach a score, and the share of those that is wrong."""

    kept: float
    wrong: float


def reliability(trials: Sequence[Trial], min_score: float) -> Reliability | None:
    """None where no box reaches `min_score`, as with a tracker that gives no score."""
    scores = np.concatenate([trial.own_scores[trial.scores.reported] for trial in trials])
    wrong = np.concatenate([trial.scores.wrong[trial.scores.reported] for trial in trials])
    kept = scores >= min_score
    if not kept.any():
        return None
    return Reliability(float(kept[~np.isnan(scores)].mean()), float(wrong[kept].mean()))
