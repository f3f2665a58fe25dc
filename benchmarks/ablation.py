"""The default tracker with one part taken out at a time: ablation.py FOLDER...

It leaves out the held-out targets, and plays the others in the eight ways of `copies.py`.
"""

import dataclasses
import math
import sys
from functools import partial

import numpy as np
from copies import copies, covered, read, tuning_targets

from patchcsk_ros import Tracker
from patchcsk_ros.evaluation import cover, peers, tables
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.metrics import Measures, Scores
from patchcsk_ros.tracking.robust.parameters import Parameters

PARTS = {
    "nothing": {},
    "loss detection": {f"confidence.{level}": -math.inf for level in ("follow", "report")},
    "roll": {"appearance.fit.roll_stiffness": 1e6, "keyframe.anchor_gain": 0},
    "righting": {"appearance.righting": 0},
    "the colour map": {"appearance.localizer.colour_weight": 0},
    "taking in slack": {"slack.rate": 0},
    "glances": {"glance.calm_frames": 0, "glance.lively_frames": 0},
    "colour spots": {"redetection.proposals.spots": 0},
    "the network's corrections": {"network.least_deviation": math.inf, "network.turn_growth": 0},
    "carrying by the network": {"network.carry_log_odds": math.inf},
    "the keyframe": {"keyframe.anchor_gain": 0, "keyframe.exact_correlation": 2},
}


def changed(parameters, path, value):
    name, _, rest = path.partition(".")
    value = changed(getattr(parameters, name), rest, value) if rest else value
    return dataclasses.replace(parameters, **{name: value})


def run_target(targets, target):
    """For each part: the mean measures over the copies, and the cover test."""
    stills, truth = read(target)
    runs, hidden, rows = list(copies(stills, truth)), covered(stills, target, targets), []
    for changes in PARTS.values():
        parameters = Parameters()
        for path, value in changes.items():
            parameters = changed(parameters, path, value)
        start, measures = peers.ours(partial(Tracker, parameters=parameters)), []
        for (first, *later), boxes in runs:
            reports = map(start(first, boxes[0]), later)
            measures.append(Scores.of([boxes[0], *(each.box for each in reports)], boxes).measures)
        result = cover.run_cover_test(start, hidden, truth) if hidden else (math.nan, math.nan)
        rows.append([*Measures.mean(measures), *result])
    return rows


if __name__ == "__main__":
    tuned = tuning_targets(sys.argv[1:])
    means = np.nanmean(list(in_parallel(partial(run_target, tuned), tuned, None)), axis=0)
    lines = [
        [name, *tables.cells(Measures(*row[:-2])), *map(tables.percent, row[-2:])]
        for name, row in zip(PARTS, means, strict=True)
    ]
    print(tables.table(["Without", *tables.MEASURES, "Reports hidden", "Finds again"], lines))
