"""A benchmark's results as pictures."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from patchcsk_ros.evaluation.bench import Summary
from patchcsk_ros.evaluation.metrics import IOU_THRESHOLDS, PIXEL_THRESHOLDS
from patchcsk_ros.evaluation.report import Results


def save_plots(results: Results, folder: Path) -> list[str]:
    """Writes the plots into `folder` and returns their file names."""
    figures = {name: Figure((6, 4.2)) for name in ("success.png", "precision.png", "speed.png")}
    success, precision, speed = (figure.add_subplot() for figure in figures.values())
    for name, trials in results.items():
        summary, scores = Summary.of(trials), [trial.scores for trial in trials]
        curve = np.mean([each.success_curve for each in scores], axis=0)
        success.plot(IOU_THRESHOLDS, curve, label=f"{name} {summary.auc:.3f}")
        curve = np.mean([each.precision_curve for each in scores], axis=0)
        precision.plot(PIXEL_THRESHOLDS, curve, label=f"{name} {summary.precision:.3f}")
        speed.semilogx(1000 / summary.mean_ms, summary.auc, "o", label=name)
    success.set(title="Success", xlabel="IoU threshold", ylabel="Share of frames")
    precision.set(title="Precision", xlabel="Centre error threshold (px)", ylabel="Share of frames")
    speed.set(title="Accuracy against speed", xlabel="Frames a second", ylabel="Success AUC")
    for axes in (success, precision, speed):
        axes.set_ylim(0, 1.01)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    for name, figure in figures.items():
        figure.savefig(folder / name, dpi=110, bbox_inches="tight")
    return list(figures)
