"""Fits the classifier in rounds. Each round runs the tracker with the last one's weights."""

from __future__ import annotations

import argparse
import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch

from patchcsk_ros.evaluation import tables
from patchcsk_ros.evaluation.metrics import Measures
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.cues import NAMES
from patchcsk_ros.tracking.scoring import Classifier
from training.classifier.examples import run
from training.classifier.fitting import fit, losses
from training.command import on_all_cores, run_command
from training.scenes.mix import Sources, scene
from training.scenes.sources import add_arguments, read_sources

_SHIPPED = Path(__file__).parents[2] / "patchcsk_ros/tracking/classifier.npz"
_FOLDS = 4
_NO_FOLD = -1


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.classifier", description=__doc__)
    add_arguments(parser)
    parser.add_argument(
        "--rounds", type=int, nargs="+", default=[150, 550, 1800, 2500], help="the scenes of each"
    )
    parser.add_argument("--out", type=Path, default=_SHIPPED)
    parser.add_argument(
        "--folds", action="store_true", help="also validate, by folds of the footage"
    )
    parser.add_argument("--seed", type=int, default=0)
    run_command(parser, train)


def train(options: argparse.Namespace) -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    sources, weights, rounds = read_sources(options), _by_the_network_alone(), list[Floats]()
    for index, count in enumerate(options.rounds):
        path, first = (
            options.work / f"round_{options.seed}_{index}.npy",
            10**6 * options.seed + sum(options.rounds[:index]),
        )
        if not path.exists():
            np.save(path, _examples(sources, Classifier(weights), range(first, first + count)))
        rounds.append(np.load(path))
        torch.manual_seed(options.seed)
        weights = fit(np.vstack(rounds)[:, 1:])
    np.savez_compressed(options.out, **weights)
    if options.folds:
        _validate(np.vstack(rounds))


def _by_the_network_alone() -> dict[str, Floats]:
    """Weights to start from."""
    hidden, outputs = np.zeros((len(NAMES), 16)), np.zeros((16, 2))
    hidden[NAMES.index("network"), 0], outputs[0, 0] = 4, 1
    return {
        "hidden": hidden,
        "hidden_bias": np.full(16, 4.0),
        "outputs": outputs,
        "outputs_bias": np.array([-7.0, -1]),
    }


def _examples(sources: Sources, classifier: Classifier, seeds: Sequence[int]) -> Floats:
    """Each row starts with the fold of its footage."""
    runs = [r for r in on_all_cores(lambda n: run(scene(sources, n), classifier), seeds) if r]
    kinds = {
        "Video": [r for r in runs if r.footage],
        "Generated": [r for r in runs if not r.footage],
    }
    rows = [
        [name, *tables.cells(Measures.mean(r.measures for r in of))]
        for name, of in kinds.items()
        if of
    ]
    print(tables.table([f"{len(runs)} scenes", *tables.MEASURES], rows), flush=True)
    folds = (zlib.crc32(r.footage.encode()) % _FOLDS if r.footage else _NO_FOLD for r in runs)
    return np.vstack(
        [np.insert(r.rows, 0, fold, axis=1) for r, fold in zip(runs, folds, strict=True)]
    )


def _validate(rows: Floats) -> None:
    """The loss on each fold of the footage, by weights that were fitted without it."""
    lines = []
    for fold in sorted(set(rows[:, 0].tolist()) - {_NO_FOLD}):
        is_held, is_video = rows[:, 0] == fold, rows[:, 0] != _NO_FOLD
        weights = fit(rows[~is_held, 1:])
        found = (losses(weights, rows[part, 1:])[0] for part in (is_video & ~is_held, is_held))
        lines.append([f"{fold:g}", *(f"{each:.3f}" for each in found)])
    print(tables.table(["Fold", "Loss on the other video", "On its own"], lines))


if __name__ == "__main__":
    main()
