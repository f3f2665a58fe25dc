"""`patchcsk compare`"""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from patchcsk_ros.evaluation.datasets import scored_part
from patchcsk_ros.evaluation.ground_truth import read_ground_truth
from patchcsk_ros.evaluation.metrics import NEAR_PIXELS, Boxes, Scores
from patchcsk_ros.evaluation.pairing import Pair, has_several, only_target, paired
from patchcsk_ros.io.run_csv import Run, is_run, read_run
from patchcsk_ros.tracking.box import Box

DEFAULT_MIN_AUC = 0.5
_ROUNDING = 1e-6


def run(options: Namespace) -> int:
    min_auc, tolerance = options.min_auc, options.tolerance
    if min_auc is not None and not 0 <= min_auc <= 1:
        raise ValueError(f"--min-auc must be from 0 to 1, not {min_auc:g}")
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise ValueError(f"--tolerance must be 0 or more pixels, not {tolerance:g}")
    whole, against_run = read_run(options.run), is_run(options.reference)
    frames, pairs = _pairs(whole, options.reference, against_run)
    if min_auc is None and tolerance is None:
        min_auc, tolerance = (None, 0.0) if against_run else (DEFAULT_MIN_AUC, None)

    # Every box of the reference counts alike, and one of a target that it lacks counts as a miss.
    scores = [Scores.of(pair.boxes, pair.reference) for pair in pairs if any(pair.reference)]
    weights = np.array([len(each.overlaps) for each in scores])
    invented = sum(sum(map(bool, pair.boxes)) for pair in pairs if not any(pair.reference))
    shares = weights / (weights.sum() + invented)
    auc = shares @ [each.auc for each in scores]
    has_box = [any(boxes) for boxes in zip(*(pair.boxes for pair in pairs), strict=True)]
    differences = [
        (index, pair)
        for pair in pairs
        if (index := _first_difference(*pair[1:], tolerance or 0.0, against_run)) is not None
    ]
    print(f"frames: {len(frames)}")
    if len(pairs) > 1:
        print(f"targets: {len(scores)} in the reference, and {len(pairs) - len(scores)} more")
    print(f"AUC: {auc:.3f}")
    print(f"precision: {shares @ [each.within(NEAR_PIXELS) for each in scores]:.3f}")
    print(f"frames without a detection: {has_box.count(False)}")
    if differences:
        index, (name, boxes, reference) = min(differences, key=lambda each: each[0])
        whose = f" for target {name}" if len(pairs) > 1 else ""
        both = f"{boxes[index] or 'no box'} against {reference[index] or 'no box'}"
        print(f"first frame that differs: {frames[index]}, {both}{whose}")
    else:
        print("first frame that differs: none")

    failures = [] if any(has_box) else ["the run has no detection at all"]
    if min_auc is not None and auc < min_auc:
        failures.append(f"the AUC is below {min_auc:g}")
    if tolerance is not None and differences:
        failures.append(f"a frame differs by more than {tolerance:g} px")
    print(f"FAIL: {'; '.join(failures)}" if failures else "PASS")
    return 1 if failures else 0


def _pairs(whole: Run, path: Path, against_run: bool) -> tuple[Sequence[int], list[Pair]]:
    """The frames that the reference covers, and the targets to hold against each other there."""
    earlier = read_run(path) if against_run else []
    if against_run and not any(earlier):
        raise ValueError(f"{path} has no boxes")
    reference = only_target(earlier) if against_run else read_ground_truth(path, len(whole))
    frames = scored_part(range(len(whole)), path, len(reference))
    scored = [whole[frame] for frame in frames]
    if against_run and (has_several(scored) or has_several(earlier)):
        return frames, paired(scored, earlier)
    return frames, [Pair("", only_target(scored), reference)]


def _first_difference(
    boxes: Boxes, reference: Boxes, pixels: float, against_run: bool
) -> int | None:
    for index, (box, expected) in enumerate(zip(boxes, reference, strict=True)):
        if box and expected:
            if _edge_distance(box, expected) > pixels + _ROUNDING:
                return index
        elif expected or (box and against_run):  # ground truth may just have left a frame out
            return index
    return None


def _edge_distance(a: Box, b: Box) -> float:
    left, top = a.x - b.x, a.y - b.y
    return max(map(abs, (left, top, left + a.width - b.width, top + a.height - b.height)))
