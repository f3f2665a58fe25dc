"""Fits the pair classifier in rounds. The first runs by the truth, and the others by the last."""

from __future__ import annotations

import argparse
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from patchcsk_ros.evaluation import mot_bench, tables
from patchcsk_ros.pipeline.scoring import PairClassifier
from patchcsk_ros.tracking.arrays import Floats
from training.association.crowds import TARGET, Crowd, Street, staged, walked
from training.association.examples import run
from training.association.fitting import fit, loss
from training.command import on_all_cores, run_command
from training.footage import scene_of
from training.scenes.mix import RECORDED, Sources, scene
from training.scenes.sources import add_arguments, read_sources

_SHIPPED = Path(__file__).parents[2] / "patchcsk_ros/pipeline/pair_classifier.npz"
_FOLDS = 4
_STREET_SHARE, _SINGLE_SHARE = 0.2, 0.2  # the rest are staged
_BRIEF_SHARE = 0.6  # of those


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.association", description=__doc__)
    add_arguments(parser)
    add = parser.add_argument
    add("--rounds", type=int, nargs="+", default=[250, 1650], help="the scenes of each")
    add("--out", type=Path, default=_SHIPPED)
    add("--folds", action="store_true", help="also validate, by folds of footage and of people")
    add("--without-fold", type=int, help="leave this fold out of the weights that are written")
    run_command(parser, train)


def train(options: argparse.Namespace) -> None:
    cv2.setNumThreads(1)
    folders, options.people = [options.people] if options.people else [], None
    sources, rounds = read_sources(options), list[Floats]()
    streets, classifier = list(map(Street.read, mot_bench.find_sequences(folders))), None
    for index, count in enumerate(options.rounds):
        path, first = options.work / f"pairs_{index}.npy", sum(options.rounds[:index])
        if not path.exists():
            work = partial(examples, sources, streets, classifier)
            np.save(path, np.vstack(on_all_cores(work, range(first, first + count))))
        rounds.append(np.load(path))
        rows = np.vstack(rounds)
        weights = fit(rows[rows[:, -1] != options.without_fold])
        classifier = PairClassifier(weights)
    np.savez_compressed(options.out, **weights)
    if options.folds:
        _validate(rows)


def examples(
    sources: Sources, streets: Sequence[Street], classifier: PairClassifier | None, seed: int
) -> Floats:
    """The rows of one scene. Each ends with a fold: that of its footage, or of its person."""
    random = np.random.default_rng([seed, 5])
    people = [(s, n) for s in streets for boxes in s.people for n in boxes]
    if (draw := random.random()) < _STREET_SHARE and people:
        street, person = people[random.integers(len(people))]
        rows = run(walked(street, person, random), classifier, random)
        folds = np.where(rows[:, -1] == TARGET, person, rows[:, -1]) % _FOLDS
    elif draw > 1 - _SINGLE_SHARE:
        single = scene(sources, seed, RECORDED)
        crowds: Iterator[Crowd] = (
            Crowd(
                s.pixels,
                s.seconds,
                {TARGET: s.box} if s.truth_for(s.box) and s.box else {},
                {TARGET: s.hidden},
            )
            for s in single.shots
        )
        rows = run(crowds, classifier, random)
        folds = np.full(len(rows), _fold_of(single.footage))
    else:
        fold = _fold_of(scene_of(sources.recordings[seed % len(sources.recordings)].name))
        own = [each for each in sources.recordings if _fold_of(scene_of(each.name)) == fold]
        crowds = staged(Sources(own, sources.photos), random, random.random() < _BRIEF_SHARE)
        rows = run(crowds, classifier, random)
        folds = np.full(len(rows), fold)
    return np.column_stack([rows, folds]).astype(np.float32)


def _fold_of(footage: str) -> int:
    return zlib.crc32(footage.encode()) % _FOLDS


def _validate(rows: Floats) -> None:
    """The loss on each fold, by weights that were fitted without it."""
    lines = []
    for fold in np.unique(rows[:, -1]).tolist():
        others, own = rows[rows[:, -1] != fold], rows[rows[:, -1] == fold]
        weights = fit(others)
        lines.append([f"{fold:g}", *(f"{loss(weights, part):.3f}" for part in (others, own))])
    print(tables.table(["Fold", "Loss on the others", "On its own"], lines))


if __name__ == "__main__":
    main()
