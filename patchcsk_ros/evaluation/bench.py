"""Running trackers side by side, and summing up how they did."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.evaluation import cover
from patchcsk_ros.evaluation.contenders import Start
from patchcsk_ros.evaluation.metrics import Scores
from patchcsk_ros.evaluation.otb import Target
from patchcsk_ros.tracking.box import Box

# The trackers take turns by chunks: memory stays bounded, and all meet the same machine load.
_CHUNK_FRAMES = 100


@dataclass(frozen=True)
class Trial:
    """One tracker on one target. `seconds` has an entry per update, without decoding."""

    target: str
    scores: Scores
    seconds: list[float]
    cover: cover.CoverResult | None


@dataclass(frozen=True)
class Summary:
    """Accuracy is the mean over targets. Wrong boxes and times are over all frames."""

    auc: float
    precision: float
    wrong_share: float
    reports_hidden: float | None
    finds_again: float | None
    mean_ms: float
    p50_ms: float
    p99_ms: float

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> Summary:
        scores = [trial.scores for trial in trials]
        covers = [trial.cover for trial in trials if trial.cover]
        hidden, found = np.mean(covers, axis=0).tolist() if covers else (None, None)
        milliseconds = 1000 * np.concatenate([trial.seconds for trial in trials])
        return cls(
            float(np.mean([each.auc for each in scores])),
            float(np.mean([each.precision for each in scores])),
            sum(each.wrong_frames for each in scores) / sum(len(each.overlaps) for each in scores),
            hidden,
            found,
            float(milliseconds.mean()),
            *np.percentile(milliseconds, [50, 99]).tolist(),
        )


def run_trials(
    contenders: Mapping[str, Start], target: Target, targets: Sequence[Target]
) -> dict[str, Trial]:
    """Each contender on `target`. The other `targets` lend footage to the cover test."""
    first_box = target.truth[0]
    if first_box is None or len(target.files) < 2:
        raise ValueError(f"{target.name} has no frame after its first box")
    opening = target.read(0, cover.FRAMES)
    try:
        updates = {name: start(opening[0], first_box) for name, start in contenders.items()}
    except ValueError as error:
        raise ValueError(f"{target.name}: {error}") from None
    boxes: dict[str, list[Box | None]] = {name: [first_box] for name in contenders}
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for chunk in range(1, len(target.files), _CHUNK_FRAMES):
        frames = target.read(chunk, chunk + _CHUNK_FRAMES)
        for name, update in updates.items():
            for frame in frames:
                began = time.perf_counter()
                boxes[name].append(update(frame))
                seconds[name].append(time.perf_counter() - began)
    hidden = cover.covered(opening, target.truth, cover.unrelated_footage(target, targets))
    return {
        name: Trial(
            target.name,
            Scores.of(boxes[name], target.truth),
            seconds[name],
            cover.run_cover_test(start, hidden, target.truth) if hidden else None,
        )
        for name, start in contenders.items()
    }
