"""The default tracker with one part taken out at a time: ablation.py OTB_FOLDER

Each target is also run reversed, in grey, with five frames in six dropped, and with a camera
that jerks, since on few videos a single one that flips can look like a gain. The cover test runs
forward, reversed and at half the rate, each under two covers.
"""

import sys
from contextlib import nullcontext
from functools import partial
from multiprocessing import Pool
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from patchcsk_ros import TrackerConfig
from patchcsk_ros.evaluation import cover
from patchcsk_ros.evaluation.contenders import ours
from patchcsk_ros.evaluation.metrics import Scores
from patchcsk_ros.evaluation.otb import find_targets
from patchcsk_ros.evaluation.report import table
from patchcsk_ros.tracking import (
    appearance,
    evidence,
    motion,
    robust,
    scale_fit,
    search,
    whole_target,
)
from patchcsk_ros.tracking.sampling import to_grey

COPY_FRAMES = 250
PARTS = {
    "nothing": nullcontext,
    "scale from the patches": partial(patch.object, appearance, "smoothed", lambda *_: (1, 1)),
    "outlier damping in the fit": partial(patch.object, scale_fit, "OUTLIER_SHIFT", 10),
    "the tie of x to y scale": partial(patch.object, scale_fit, "ASPECT_STIFFNESS", 0.001),
    "the colour map": partial(patch.object, whole_target, "COLOUR_WEIGHT", 0),
    "the preference for nearness": partial(patch.object, whole_target, "NEARNESS_SIDES", 100),
    "camera compensation": partial(patch.object, robust, "camera_shift", lambda _a, _b, pose: pose),
    "motion prediction": partial(
        patch.object, motion.MotionModel, "predict", lambda _, pose, _s: pose
    ),
    "skipping calm frames": partial(patch.object, appearance, "CALM_SCORE", 2),
    "covered patches": partial(patch.object, evidence, "COVERED_HEIGHT", 0),
    "the look-alike check": partial(patch.object, robust.LookAlikes, "exposes", lambda *_: False),
    "loss detection": partial(patch.object, robust, "KEEP_SCORE", 0),
    "the continuity cue": partial(patch.object, evidence, "CONTINUITY_POWER", 0),
    "the parts cue": partial(patch.object, evidence, "PARTS_POWER", 0),
    "the colour cue": partial(patch.object, evidence, "COLOUR_WAIVER", 0),
    "the search over sizes": partial(patch.multiple, search, HOME_SIZES=[1], SWEEP_SIZES=[1]),
    "the bar set by clutter": partial(patch.object, search, "OVER_CLUTTER", 100),
}


def jerked(frames, truth):
    """One frame in five, the view jumps by up to one and a half target sides."""
    random, shift, size = np.random.default_rng(0), np.zeros(2), frames[0].shape[1::-1]
    side = min(truth[0].area ** 0.5, size[0] / 10)
    for index, (frame, box) in enumerate(zip(frames, truth, strict=True)):
        if index and random.random() < 0.2:
            shift = random.uniform(-1, 1, 2) * side * [1.5, 0.8]
        move = np.column_stack([np.eye(2), shift])
        moved = box and box._replace(x=box.x + shift[0], y=box.y + shift[1])
        yield cv2.warpAffine(frame, move, size, borderMode=cv2.BORDER_REPLICATE), moved


def copies(frames, truth):
    yield frames, truth
    yield frames[::-1][:COPY_FRAMES], truth[::-1][:COPY_FRAMES]
    yield [to_grey(frame) for frame in frames[:COPY_FRAMES]], truth[:COPY_FRAMES]
    yield frames[::6], truth[::6]
    yield zip(*jerked(frames[:COPY_FRAMES:2], truth[:COPY_FRAMES:2]), strict=True)


def run_target(targets, target):
    """For each part: the AUC on each copy, the share of wrong frames, and the cover test."""
    cv2.setNumThreads(1)
    start = ours(TrackerConfig())
    runs = [tuple(copy) for copy in copies(target.read(0, len(target.files)), target.truth)]
    halved = runs[0][0][::2], runs[0][1][::2]
    covers = [
        (hidden, truth)
        for order in (targets, targets[::-1])
        for frames, truth in [*runs[:2], halved]
        if (hidden := cover.covered(frames, truth, cover.unrelated_footage(target, order)))
    ]
    rows = []
    for without in PARTS.values():
        with without():
            scores = [
                Scores.of([truth[0], *map(start(frames[0], truth[0]), frames[1:])], truth)
                for frames, truth in runs
            ]
            hidden = [cover.run_cover_test(start, frames, truth) for frames, truth in covers]
        wrong = np.mean([each.wrong_frames / len(each.overlaps) for each in scores])
        rows.append([*(each.auc for each in scores), wrong, *np.mean(hidden, axis=0)])
    return rows


if __name__ == "__main__":
    all_targets = find_targets(Path(sys.argv[1]))
    with Pool() as pool:
        means = np.mean(pool.map(partial(run_target, all_targets), all_targets, 1), axis=0)
    header = ["Without", "AUC", "Reversed", "Grey", "1 in 6", "Jerks", "Mean"]
    lines = [
        [
            name,
            *(f"{auc:.3f}" for auc in [*row[:5], row[:5].mean()]),
            *(f"{x:.1%}" for x in row[5:]),
        ]
        for name, row in zip(PARTS, means, strict=True)
    ]
    print(table([*header, "Wrong", "Reports hidden", "Finds again"], lines))
