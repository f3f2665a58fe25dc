"""Whether two runs differ by more than the luck of which videos were chosen."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.evaluation.bench import Results
from patchcsk_ros.evaluation.metrics import Measures
from patchcsk_ros.io.text import read_text
from patchcsk_ros.tracking.arrays import Floats

FILE_NAME = "measures.json"
COMPARED = {"F": "f", "Wrong": "wrong", "Missed": "missed", "AUC": "auc"}
_RESAMPLES, _ROUNDING = 2000, 1e-6
# With fewer, a bootstrap's interval is far too narrow.
_MIN_TARGETS = 8

# For each target's name, the measures of each pass by its label.
Record = Mapping[str, Mapping[str, Measures]]


class Difference(NamedTuple):
    """A change, and its 95% interval."""

    change: float
    low: float
    high: float

    @property
    def is_beyond_noise(self) -> bool:
        return self.low > 0 or self.high < 0


def records_of(results: Results) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for tracker, trials in results.items():
        record: dict[str, dict[str, Measures]] = {}
        for trial in trials:
            target = trial.played.target
            passes = record.setdefault(f"{target.dataset}/{target.name}", {})
            passes[trial.played.label] = trial.scores.measures
        records[tracker] = record
    return records


def save_records(records: Mapping[str, Record], folder: Path) -> None:
    document = {
        tracker: {
            target: {label: measures._asdict() for label, measures in passes.items()}
            for target, passes in record.items()
        }
        for tracker, record in records.items()
    }
    (folder / FILE_NAME).write_text(json.dumps(document, indent=1), "utf-8")


def load_records(report: Path) -> dict[str, Record]:
    """From a report's folder, or from the file in it."""
    path = report / FILE_NAME if report.is_dir() else report
    text = read_text(path)
    try:
        return {
            tracker: {
                target: {
                    label: Measures(*(_share(values, field) for field in Measures._fields))
                    for label, values in passes.items()
                }
                for target, passes in record.items()
            }
            for tracker, record in json.loads(text).items()
        }
    except (ValueError, AttributeError) as error:
        kind = f"a {FILE_NAME} from `patchcsk bench --report`"
        cause = error if isinstance(error, ValueError) else "it is nested otherwise"
        raise ValueError(f"{path} is not {kind}: {cause}") from None


def _share(values: dict[str, Any], name: str) -> float:
    with suppress(TypeError, ValueError):
        if 0 <= (share := float(values.get(name, ""))) <= 1 + _ROUNDING:
            return share
    raise ValueError(f"{name} is {values.get(name, 'missing')!s:.40}, not a number from 0 to 1")


def paired(now: Record, before: Record) -> list[tuple[Measures, Measures]]:
    """For each target in both, the means over the passes that both have."""
    pairs = []
    for target, passes in now.items():
        if labels := [label for label in passes if label in before.get(target, {})]:
            new = Measures.mean(passes[label] for label in labels)
            pairs.append((new, Measures.mean(before[target][label] for label in labels)))
    return pairs


def differences(pairs: Sequence[tuple[Measures, Measures]]) -> dict[str, Difference]:
    """A paired bootstrap. It draws whole targets, since the passes over one fail together."""
    return {title: _difference(np.array(pairs), name) for title, name in COMPARED.items()}


def _difference(pairs: Floats, measure: str) -> Difference:
    from scipy.stats import bootstrap  # it is slow to load, and only --against needs it

    def change(drawn: NDArray[np.intp]) -> float:
        new, old = (Measures(*means) for means in pairs[drawn].mean(axis=0).tolist())
        return float(getattr(new, measure) - getattr(old, measure))

    targets = np.arange(len(pairs))
    if len(pairs) < _MIN_TARGETS:
        return Difference(change(targets), -1, 1)
    low, high = bootstrap(
        (targets,),
        change,
        n_resamples=_RESAMPLES,
        vectorized=False,
        method="percentile",
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return Difference(change(targets), float(low), float(high))
