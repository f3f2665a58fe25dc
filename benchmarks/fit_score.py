"""Fits the score's coefficients: fit_score.py PEOPLE_FOLDER FOLDER...

It runs the tracker as it is, records the cues of every place that it judges, labels those by the
truth, and rewrites `tracking/robust/coefficients.py`. PEOPLE_FOLDER holds MOTChallenge sequences,
whose people are tracked one at a time, since they cover each other as nothing else does.
"""

import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from copies import copies, covered, crossed, read, tuning_targets

from patchcsk_ros import Box, Tracker, TrackState
from patchcsk_ros.evaluation import cover
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.datasets import Still
from patchcsk_ros.io.footage import open_footage
from patchcsk_ros.tracking.robust import coefficients
from patchcsk_ros.tracking.robust.confidence import Logistic
from patchcsk_ros.tracking.robust.cues import Cues
from patchcsk_ros.tracking.robust.parameters import Parameters

WRONG_IOU, RIGHT_IOU = 0.15, 0.3
# The weight of all wrong examples over that of all right ones. It sets where log odds of 0 lie.
WRONG_WEIGHTS = {"FOLLOWING": 0.1, "FINDING": 2.0}
PLAINLY_CLUTTER = -4.0  # log odds
RIDGE = 2e-3


@dataclass(frozen=True)
class Recording(Logistic):
    judged: list = field(default_factory=list)

    def verdict(self, seen, cues):
        verdict = super().verdict(seen, cues)
        self.judged.append((seen.region.box(), cues, verdict.log_odds))
        return verdict


def examples(stills, truth, weight=1.0):
    """Rows of: is it from the search, is it right, its weight, and its cues."""
    models = [Recording(**vars(getattr(coefficients, name))) for name in WRONG_WEIGHTS]
    tracker = Tracker(parameters=Parameters(following=models[0], finding=models[1]))
    tracker.init(stills[0].pixels, truth[0], stills[0].stamp)
    rows, judged_at, right_at = [], 0, 0
    for index, (still, true) in enumerate(zip(stills[1:], truth[1:], strict=True), 1):
        for model in models:
            model.judged.clear()
        is_reported = tracker.update(*still).state is TrackState.TRACKING
        for is_search, model in enumerate(models):
            for box, cues, log_odds in model.judged:
                iou = box.iou(true) if true else 0
                if is_search:
                    urgency = log_odds > PLAINLY_CLUTTER
                elif iou >= RIGHT_IOU:  # it stands for the glances before it
                    urgency, right_at = min(index - judged_at, 3), index
                else:  # a slide must be caught as it begins; later there is little to see
                    fading = ((10, 25), (3, 1)) if is_reported else ((5, 20), (1, 0.15))
                    urgency = np.interp(index - right_at, *fading)
                if urgency and not WRONG_IOU <= iou < RIGHT_IOU:
                    rows.append((is_search, iou >= RIGHT_IOU, weight * urgency, *cues))
        judged_at = index if models[0].judged else judged_at
    rows = np.reshape(rows, (-1, 3 + len(Cues._fields)))
    searched = rows[:, 0] > 0
    # So that neither a long video nor a long search outweighs the rest.
    rows[~searched, 2] *= min(150 / len(stills), 1) ** 0.7
    rows[searched, 2] *= min(30 / max(searched.sum(), 1), 1) ** 0.5
    return rows


def target_examples(targets, target):
    stills, truth = read(target)
    rows = [examples(*copy) for copy in (*copies(stills, truth), *crossed(stills, truth))]
    if hidden := covered(stills, target, targets):
        visible = list(truth[: cover.FRAMES])
        visible[cover.COVERED] = [None] * len(visible[cover.COVERED])
        rows.append(examples(hidden, visible, 0.5))
    return np.vstack(rows)


def people_examples(folder):
    source = next(folder.glob("*.mp4"), folder / "img1")
    stills = [Still(image.samples, stamp / 1e9) for stamp, image in open_footage(source).shots]
    labels, rows = np.loadtxt(folder / "gt/gt.txt", delimiter=","), []
    for person in np.unique(labels[:, 1]):
        own = labels[labels[:, 1] == person]
        truth = {int(f) - 1: Box(x - 1, y - 1, w, h) for f, _, x, y, w, h in own[:, :6].tolist()}
        frames = range(min(truth), max(truth) + 1)
        played = copies([stills[f] for f in frames], [truth.get(f) for f in frames])
        rows += [examples(*copy, 0.5) for copy, _ in zip(played, range(2), strict=False)]
    return np.vstack(rows)


def fit(rows, wrong_weight):
    """Weighted logistic regression by Newton's method. No cue may count against its meaning."""
    is_right, weights = rows[:, 1] > 0, rows[:, 2].copy()
    weights[~is_right] *= wrong_weight * weights[is_right].sum() / weights[~is_right].sum()
    weights /= weights.sum()
    design = np.column_stack([np.ones(len(rows)), rows[:, 3:]])
    used = np.ones(design.shape[1], bool)
    while True:
        x, solution = design[:, used], np.zeros(len(used))
        ridge = RIDGE * np.diag(x.var(axis=0) + 1e-9)
        for _ in range(12):
            p = (1 + np.tanh(x @ solution[used] / 2)) / 2
            slope = x.T @ (weights * (is_right - p)) - ridge @ solution[used]
            solution[used] += np.linalg.solve((x.T * (weights * p * (1 - p))) @ x + ridge, slope)
        if solution[1:].min() >= 0:
            return solution
        used[1 + solution[1:].argmin()] = False


def source_of(name, solution):
    lines = [f"        {cue}={w:.2f},\n" for cue, w in zip(Cues._fields, solution[1:], strict=True)]
    return f"{name} = Logistic(\n    {solution[0]:.2f},\n    Cues(\n{''.join(lines)}    ),\n)\n"


if __name__ == "__main__":
    people, *folders = sys.argv[1:]
    tuned = tuning_targets(folders)
    recorded = np.vstack(
        [
            *in_parallel(people_examples, sorted(Path(people).glob("*/")), None),
            *in_parallel(partial(target_examples, tuned), tuned, None),
        ]
    )
    path = Path(coefficients.__file__)
    text = path.read_text().partition("FOLLOWING =")[0]
    for is_search, (name, wrong_weight) in enumerate(WRONG_WEIGHTS.items()):
        fitted = fit(recorded[recorded[:, 0] == is_search], wrong_weight)
        # Only halfway: the mistakes that the present coefficients prevent are not in the record.
        present = getattr(coefficients, name)
        text += source_of(name, (fitted + np.array([present.bias, *present.weights])) / 2)
    path.write_text(text)
    print(f"Fitted to {len(recorded)} places:\n\n{text}")
