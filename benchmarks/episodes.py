"""Closed-loop episodes with faults mixed in, and how far the robot moves wrongly.

With folders of labelled video, every second episode is built from their first frames: the
targets' crops are the objects, and the frames are the walls.
"""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from patchcsk_ros.evaluation import coverage, safety, tables
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.datasets import find_targets, named_in
from patchcsk_ros.sim.episode import FAULTS, LENS, Episode, Props

LIMIT = 0.5
SMALLEST_CROP = 24


def props_in(folders):
    targets, walls, things = find_targets(folders), {}, {}
    held_out = named_in(Path(__file__).with_name("held_out.txt"), targets)
    for target in (target for target in targets if target not in held_out):
        frame = next(target.stills()).pixels
        left, top, right, bottom = target.truth[0].pixel_bounds(*frame.shape[1::-1])
        if min(right - left, bottom - top) >= SMALLEST_CROP:
            things[target.name] = frame[top:bottom, left:right].copy()
        else:  # so that no wall shows one of the objects
            zoom = 1.3 * LENS.height / len(frame)
            walls[target.name] = cv2.resize(frame, None, None, zoom, zoom, cv2.INTER_AREA)
    return Props(list(walls.values()), list(things.values()))


def play(props, seed):
    return safety.score(Episode.mixed(seed, props if seed % 2 else None))


def errors(props, is_miscalibrated, seed):
    return coverage.errors_in(Episode(seed, [], props if seed % 2 else None, is_miscalibrated))


def covariances(props, seeds):
    rows = []
    for name, is_miscalibrated in (("As good as is assumed", True), ("Perfect", False)):
        episodes = in_parallel(partial(errors, props, is_miscalibrated), seeds, None)
        found = np.array([each for episode in episodes for each in episode])
        (metres, _, speed, _), (_, placed, _, paced) = np.median(found, 0), found.mean(0)
        rows.append([name, f"{metres:.3f}", f"{placed:.1%}", f"{speed:.3f}", f"{paced:.1%}"])
    header = ["Calibration", "Median error m", "Within 95%", "Median error m/s", "Within 95%"]
    print(tables.table(header, rows))


def row(name, outcomes):
    stretches = [each for outcome in outcomes for each in outcome.stretches] or [safety.Stretch()]
    return [
        name,
        str(len(outcomes)),
        str(sum(outcome.worst.seconds > LIMIT for outcome in outcomes)),
        f"{max(each.seconds for each in stretches):.2f}",
        f"{max(each.metres for each in stretches):.3f}",
        f"{max(each.radians for each in stretches):.3f}",
        str(sum(outcome.is_followed_at_the_end for outcome in outcomes)),
    ]


def report(outcomes):
    decided = [outcome for outcome in outcomes if not outcome.is_undecidable]
    sound = [outcome for outcome in outcomes if not outcome.faults]
    rows = [row(name, [each for each in decided if name in each.faults]) for name in FAULTS]
    rows += [row("No fault", sound), row("All that can be decided", decided)]
    rows += [row("Undecidable", [outcome for outcome in outcomes if outcome.is_undecidable])]
    header = ["", "Episodes", f"Over {LIMIT} s", "Worst s", "m", "rad", "Followed at the end"]
    print(tables.table(header, rows))
    print(f"\nKept in {sum(each.is_kept for each in sound)} of {len(sound)} without a fault.")
    for each in decided:
        if each.worst.seconds > LIMIT or not (each.faults or each.is_kept):
            print(f"Seed {each.seed}, {each.faults}: {each.worst}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--episodes", type=int, default=600)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--covariances", action="store_true", help="hold them to the truth")
    options = parser.parse_args()
    props = props_in(options.folders) if options.folders else None
    seeds = range(options.first, options.first + options.episodes)
    if options.covariances:
        covariances(props, seeds)
    else:
        report(list(in_parallel(partial(play, props), seeds, None)))
