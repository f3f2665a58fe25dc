"""The default tracker with one part taken out at a time, on random scenes.

It takes the sources of `python -m training.classifier`, and plays seeds that the fit has not.
"""

import argparse
import math
import sys
from pathlib import Path

import cv2

sys.path.append(str(Path(__file__).parents[1]))

from patchcsk_ros.evaluation import tables
from patchcsk_ros.evaluation.metrics import Measures
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.scoring import shipped
from training.classifier.examples import run
from training.command import on_all_cores
from training.scenes.mix import scene
from training.scenes.sources import add_arguments, read_sources

FIRST_SEED = 500_000
PARTS = {
    "Nothing": {},
    "The network's extent": {"most_deviation": 0, "turned_shape": math.inf},
    "The next face": {"turned_shape": math.inf},
    "The network's proposal in doubt": {"carry_level": -math.inf},
    "The keyframe's drift step": {"anchor_gain": 0},
    "Occlusion": {"occlusion_level": math.inf, "plain_occlusion_level": math.inf},
    "Distractors": {"distractors": 0, "twin_correlation": 2},
    "The gate": {"gate_sides": math.inf, "gate_growth": math.inf, "rigid_growth": math.inf},
    "The gallery": {"gallery_views": 2},
    "Colour spots": {"colour_spots": 0},
    "Filling in fixed marks": {"overlay_height": math.inf},
    "The fast path": {"fast_seconds": 0, "exact_seconds": 0},
}


def play(seed):
    played = scene(sources, seed)
    shots = list(played.shots)
    scenes = (played._replace(shots=iter(shots)) for _ in PARTS)
    return [run(s, shipped(), Parameters(**p)) for s, p in zip(scenes, PARTS.values(), strict=True)]


def cells(runs):
    mean = Measures.mean(each.measures for each in runs)
    return f"{mean.f:.3f}", tables.percent(mean.wrong), tables.percent(mean.missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--scenes", type=int, default=400)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    sources = read_sources(options)
    played = on_all_cores(play, range(FIRST_SEED, FIRST_SEED + options.scenes))
    rows = [
        [name, *cells(r for r in runs if r.footage), *cells(r for r in runs if not r.footage)]
        for name, runs in zip(PARTS, zip(*filter(all, played), strict=True), strict=True)
    ]
    header = [f"{kind}: {m}" for kind in ("Video", "Generated") for m in ("F", "wrong", "missed")]
    print(tables.table(["Without", *header], rows))
