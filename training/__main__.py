"""Trains the box network from folders of labelled video, and writes its weights."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
import torch
from tqdm import tqdm

from patchcsk_ros.evaluation import tables
from patchcsk_ros.evaluation.datasets import find_targets, named_in
from patchcsk_ros.tracking.arrays import Floats
from training import reference
from training.command import run_command
from training.examples import Material
from training.figures import figure
from training.fitting import Batches, fit, validate
from training.footage import is_for_validation, read_clip, scene_of
from training.model import Model
from training.photos import read_photos

_SHIPPED = Path(__file__).parents[1] / "patchcsk_ros/tracking/network/weights.npz"
_REPORTS, _VALIDATION_BATCHES, _VALIDATION_SHARE = 8, 20, 20


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="as for patchcsk bench")
    parser.add_argument("--photos", nargs=2, type=Path, metavar=("PICTURES", "MASKS"))
    parser.add_argument("--skip", type=Path, help="a file that names the targets to leave out")
    parser.add_argument("--validate", nargs="*", default=[], help="more scenes not to train on")
    parser.add_argument("--out", type=Path, default=_SHIPPED)
    parser.add_argument("--steps", type=int, default=36000)
    parser.add_argument("--figures", type=int, default=3000, help="how many solids to generate")
    parser.add_argument("--workers", type=int, default=1, help="processes that make examples")
    parser.add_argument("--seed", type=int, default=0)
    run_command(parser, train)


def train(options: argparse.Namespace) -> None:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    torch.manual_seed(options.seed)
    targets = find_targets(options.folders)
    skipped = named_in(options.skip, targets) if options.skip else []
    clips = [read_clip(t) for t in tqdm(targets, "Video", disable=None) if t not in skipped]
    clips = [clip for clip in clips if len(clip.crops) > 1]
    held = {
        c.name for c in clips if is_for_validation(c.name) or scene_of(c.name) in options.validate
    }
    if not 0 < len(held) < len(clips):
        raise ValueError("there must be a scene to train on and one to validate on; see --validate")
    print(
        f"Training on {len(clips) - len(held)} targets, and validating on: {' '.join(sorted(held))}"
    )
    figures = [figure(seed) for seed in tqdm(range(options.figures), "Solids", disable=None)]
    photos = read_photos(*options.photos) if options.photos else []
    few_figures, few_photos = (len(each) // _VALIDATION_SHARE + 1 for each in (figures, photos))
    seen = Material(
        [clip for clip in clips if clip.name not in held],
        figures[few_figures:],
        photos[few_photos:],
    )
    unseen = Material(
        [clip for clip in clips if clip.name in held], figures[:few_figures], photos[:few_photos]
    )
    model = Model()
    losses = fit(model, Batches(seen, options.seed), options.steps, options.workers)
    for step, _ in enumerate(tqdm(losses, "Steps", options.steps, disable=None), 1):
        if (options.steps - step) % max(options.steps // _REPORTS, 1) == 0:
            found = {
                kind: validate(model, Batches(unseen, options.seed + 1, kind), _VALIDATION_BATCHES)
                for kind in unseen.kinds
            }
            rows = [[kind, *(f"{v:.3f}" for v in each.values())] for kind, each in found.items()]
            print(tables.table([f"Step {step}", *found[unseen.kinds[0]]], rows), flush=True)
            save(model.exported(), options.out)


def save(weights: Mapping[str, Floats], path: Path) -> None:
    """With PyTorch's own answers by these weights, which a test holds the inference to."""
    answers = Model.of(weights).answers(reference.channels(), reference.STRETCHES)
    np.savez_compressed(path, **weights, reference=answers)


if __name__ == "__main__":
    main()
