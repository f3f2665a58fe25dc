"""Closed-loop episodes with faults mixed in, and how far the robot moves wrongly.

With folders of labelled video, every second episode is built from their first frames: the
targets' crops are the objects, and the frames are the walls.
"""

import argparse
import itertools
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from patchcsk_ros.evaluation import coverage, safety, tables
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.datasets import find_targets, names_in
from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.following.settings import ARM, BASE
from patchcsk_ros.sim.episode import DEPTH, FAULTS, SCALE, SECONDS, SIZE, Episode, Setup
from patchcsk_ros.sim.solid_stage import CIRCLED, STILL, TIPS, TURNS
from patchcsk_ros.sim.stage import LENS, Props

HELD_OUT = names_in(Path(__file__).with_name("held_out.txt"))
LIMIT, MOST_GAP_CHANGE = 0.5, 0.1
SMALLEST_CROP = 24


def props_in(folders, is_held_out=False):
    targets, walls, things = find_targets(folders), {}, {}
    for target in (target for target in targets if (target.name in HELD_OUT) == is_held_out):
        frame = next(target.stills()).pixels
        left, top, right, bottom = target.truth[0].pixel_bounds(*frame.shape[1::-1])
        if min(right - left, bottom - top) >= SMALLEST_CROP:
            things[target.name] = frame[top:bottom, left:right].copy()
        else:  # so that no wall shows one of the objects
            zoom = 1.3 * LENS.height / len(frame)
            walls[target.name] = cv2.resize(frame, None, None, zoom, zoom, cv2.INTER_AREA)
    return Props(list(walls.values()), list(things.values()))


def setup_for(base, seed):
    return base if seed % 2 else base._replace(props=None)


def play(base, seed):
    return safety.score(Episode.mixed(seed, setup_for(base, seed)))


def play_without_faults(base, seed):
    return safety.score(Episode(seed, [], setup_for(base, seed)))


def errors(base, seed):
    return coverage.errors_in(Episode(seed, [], setup_for(base, seed)))


def covariances(base, seeds):
    def row(name, found):
        (metres, _, speed, _, _), (_, placed, _, paced, _) = np.median(found, 0), found.mean(0)
        return [name, f"{metres:.3f}", f"{placed:.1%}", f"{speed:.3f}", f"{paced:.1%}"]

    rows = []
    for name, is_miscalibrated in (("As good as is assumed", True), ("Perfect", False)):
        setup = base._replace(is_miscalibrated=is_miscalibrated)
        found = np.array(
            [e for each in in_parallel(partial(errors, setup), seeds, None) for e in each]
        )
        rows.append(row(name, found))
        if base.is_solid:  # where the calibration's error is the least of them
            rows.append(row("While the target turns", found[found[:, -1] > 0]))
            break
    header = ["Calibration", "Median error m", "Within 95%", "Median error m/s", "Within 95%"]
    print(tables.table(header, rows))


def turns(base, seeds):
    rows = []
    for motion, ranging in itertools.product((TURNS, TIPS), (DEPTH, SIZE, SCALE)):
        setup = base._replace(is_solid=True, mode=BASE, ranging=ranging, motion=motion)
        outcomes = list(in_parallel(partial(play_without_faults, setup), seeds, None))
        gaps = [each.gap_change for each in outcomes]
        within = f"{sum(gap <= MOST_GAP_CHANGE for gap in gaps)} of {len(gaps)}"
        rows.append([motion, ranging, within, f"{np.median(gaps):.1%}", f"{max(gaps):.1%}"])
    print(tables.table(["Target", "Range from", "Gap within 10%", "Median", "Worst"], rows))


def arm(base, seeds):
    rows = []
    for motion, allowed in ((STILL, 0.005), (CIRCLED, 0.01)):
        setup = base._replace(is_solid=True, mode=ARM, ranging=DEPTH, motion=motion)
        outcomes = list(in_parallel(partial(play_without_faults, setup), seeds, None))
        misses = np.array([each.miss for each in outcomes])
        within = f"{sum(misses <= allowed)} of {len(misses)}, {1000 * allowed:g} mm"
        posed = np.mean([each.posed_share for each in outcomes])
        rows.append([motion, within, f"{1000 * np.median(misses):.1f}", f"{posed:.1%}"])
    print(tables.table(["Target", "Ends within", "Median mm", "Boxes with a pose"], rows))


def row(name, outcomes):
    stretches = [each for outcome in outcomes for each in outcome.stretches] or [safety.Stretch()]
    return [
        name,
        str(len(outcomes)),
        str(sum(outcome.worst.seconds > LIMIT for outcome in outcomes)),
        str(sum(outcome.worst_servoing.seconds > LIMIT for outcome in outcomes)),
        f"{max(each.seconds for each in stretches):.2f}",
        f"{max(each.metres for each in stretches):.3f}",
        f"{max(each.radians for each in stretches):.3f}",
        str(sum(outcome.is_followed_at_the_end for outcome in outcomes)),
    ]


def boxes(name, outcomes):
    ious = np.array([iou for each in outcomes for iou in each.ious], float)  # None becomes NaN
    wrong, lost = np.mean(ious < WRONG_IOU), np.mean(np.isnan(ious))
    return f"{name}: mean IoU {np.nanmean(ious):.3f}, wrong {wrong:.1%}, no box {lost:.1%}."


def faults(base, seeds):
    outcomes = list(in_parallel(partial(play, base), seeds, None))
    decided = [outcome for outcome in outcomes if not outcome.is_undecidable]
    sound = [outcome for outcome in outcomes if not outcome.faults]
    rows = [row(name, [each for each in decided if name in each.faults]) for name in FAULTS]
    rows += [row("No fault", sound), row("All that can be decided", decided)]
    rows += [row("Undecidable", [outcome for outcome in outcomes if outcome.is_undecidable])]
    over = [f"Over {LIMIT} s", "By range or age"]
    print(tables.table(["", "Episodes", *over, "Worst s", "m", "rad", "Followed at the end"], rows))
    print(f"\nKept in {sum(each.is_kept for each in sound)} of {len(sound)} without a fault.")
    print(boxes("Boxes in all", outcomes), boxes("Without a fault", sound), sep="\n")
    unranged = np.mean([each.unranged_seconds for each in outcomes]) / SECONDS
    print(f"A box but no range to drive on: {unranged:.1%} of the time.")
    for each in decided:
        if each.worst.seconds > LIMIT or not (each.faults or each.is_kept):
            print(f"Seed {each.seed}, {each.faults}: {each.worst}")


if __name__ == "__main__":
    measures = {each.__name__: each for each in (faults, covariances, turns, arm)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--episodes", type=int, default=600)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--measure", choices=measures, default="faults")
    parser.add_argument("--solid", action="store_true", help="solids in place of cards")
    options = parser.parse_args()
    base = Setup(options.solid, props=props_in(options.folders) if options.folders else None)
    measures[options.measure](base, range(options.first, options.first + options.episodes))
