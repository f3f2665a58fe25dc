"""Trackers on filmed solids that turn, are circled and are approached: mean IoU, with no robot.

A frame with no box scores 0. With folders of labelled video, every second scene takes its pictures
from the test targets, which the network has not been trained on.
"""

import argparse
from functools import partial
from pathlib import Path

from episodes import props_in, setup_for

from patchcsk_ros.evaluation import peers, tables
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.datasets import Still
from patchcsk_ros.evaluation.metrics import Measures, Scores
from patchcsk_ros.sim.episode import Episode, Setup
from patchcsk_ros.sim.filming import filmed


def play(trackers, base, seed):
    episode = Episode(seed, [], setup_for(base, seed))
    pixels, stamps, truth, _ = zip(*filmed(episode), strict=True)
    first, *later = map(Still, pixels, stamps)
    runs = {name: map(start(first, truth[0]), later) for name, start in trackers().items()}
    scores = {name: Scores.of([each.box for each in run], truth[1:]) for name, run in runs.items()}
    return episode.stage.plot, {name: each.measures for name, each in scores.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--scenes", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--trackers", nargs="+", default=["default"], choices=peers.NAMES)
    parser.add_argument("--nanotrack", type=Path, nargs=2, metavar=("BACKBONE", "HEAD"))
    options = parser.parse_args()
    props = props_in(options.folders, is_held_out=True) if options.folders else None
    work = partial(
        play, partial(peers.chosen, options.trackers, options.nanotrack), Setup(True, props=props)
    )
    played = list(in_parallel(work, range(options.first, options.first + options.scenes), None))
    kinds = [
        "all",
        *sorted({plot.shape for plot, _ in played}),
        *sorted({plot.motion for plot, _ in played}),
    ]
    rows = []
    for name in options.trackers:
        means = [
            Measures.mean(found[name] for plot, found in played if kind in ("all", *plot))
            for kind in kinds
        ]
        rows.append(
            [name, *(f"{each.recall:.3f}" for each in means), *map(tables.percent, means[0][2:4])]
        )
    print(tables.table(["Tracker", *kinds, "Wrong", "Missed"], rows))
