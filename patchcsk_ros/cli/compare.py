"""`patchcsk compare`"""

from __future__ import annotations

import math
from argparse import Namespace

from patchcsk_ros.evaluation.datasets import scored_part
from patchcsk_ros.evaluation.ground_truth import read_ground_truth
from patchcsk_ros.evaluation.metrics import NEAR_PIXELS, Boxes, Scores
from patchcsk_ros.evaluation.run_csv import is_run, read_run
from patchcsk_ros.tracking.box import Box

DEFAULT_MIN_AUC = 0.5
_ROUNDING = 1e-6


def run(options: Namespace) -> int:
    min_auc, tolerance = options.min_auc, options.tolerance
    if min_auc is not None and not 0 <= min_auc <= 1:
        raise ValueError(f"--min-auc must be from 0 to 1, not {min_auc:g}")
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise ValueError(f"--tolerance must be 0 or more pixels, not {tolerance:g}")
    whole = read_run(options.run)
    against_run = is_run(options.reference)
    if against_run:
        reference = read_run(options.reference)
        if not any(reference):
            raise ValueError(f"{options.reference} has no boxes")
    else:
        reference = read_ground_truth(options.reference, len(whole))
    frames = scored_part(range(len(whole)), options.reference, len(reference))
    boxes = [whole[frame] for frame in frames]
    if min_auc is None and tolerance is None:
        min_auc, tolerance = (None, 0.0) if against_run else (DEFAULT_MIN_AUC, None)

    scores = Scores.of(boxes, reference)
    differing = _first_difference(boxes, reference, tolerance or 0.0, against_run)
    print(f"frames: {len(boxes)}")
    print(f"AUC: {scores.auc:.3f}")
    print(f"precision: {scores.within(NEAR_PIXELS):.3f}")
    print(f"frames without a detection: {boxes.count(None)}")
    if differing is None:
        print("first frame that differs: none")
    else:
        pair = f"{boxes[differing] or 'no box'} against {reference[differing] or 'no box'}"
        print(f"first frame that differs: {frames[differing]}, {pair}")

    failures = [] if any(boxes) else ["the run has no detection at all"]
    if min_auc is not None and scores.auc < min_auc:
        failures.append(f"the AUC is below {min_auc:g}")
    if tolerance is not None and differing is not None:
        failures.append(f"a frame differs by more than {tolerance:g} px")
    print(f"FAIL: {'; '.join(failures)}" if failures else "PASS")
    return 1 if failures else 0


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
