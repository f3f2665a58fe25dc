"""A benchmark's results as pictures."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from patchcsk_ros.evaluation.bench import Results
from patchcsk_ros.evaluation.metrics import IOU_THRESHOLDS, NEAR_PIXELS, PIXEL_THRESHOLDS
from patchcsk_ros.evaluation.summary import Summary, reliability

_SCORES = np.linspace(0, 0.98, 50)


def save_plots(results: Results, folder: Path) -> list[str]:
    """Writes the plots into `folder` and returns their file names."""
    names = ("success.png", "precision.png", "speed.png", "score.png")
    figures = {name: Figure((6, 4.2)) for name in names}
    success, precision, speed, score = (figure.add_subplot() for figure in figures.values())
    for name, trials in results.items():
        summary, scores = Summary.of(trials), [trial.scores for trial in trials]
        curve = np.mean([each.success_curve for each in scores], axis=0)
        success.plot(IOU_THRESHOLDS, curve, label=f"{name} {curve.mean():.3f}")
        curve = np.mean([each.precision_curve for each in scores], axis=0)
        precision.plot(PIXEL_THRESHOLDS, curve, label=f"{name} {curve[NEAR_PIXELS]:.3f}")
        speed.semilogx(1000 / summary.mean_ms, summary.measures.f, "o", label=name)
        points = [(s, found.wrong) for s in _SCORES if (found := reliability(trials, s))]
        score.plot(*np.reshape(points, (-1, 2)).T * [[1], [100]], label=name if points else None)
    success.set(title="Success", xlabel="IoU threshold", ylabel="Share of frames")
    precision.set(title="Centre error", xlabel="Threshold (px)", ylabel="Share of frames")
    speed.set(title="Accuracy against speed", xlabel="Frames a second", ylabel="F")
    score.set(title="Boxes with at least this score", xlabel="Score", ylabel="Wrong (%)")
    score.set_ylim(bottom=0)
    for axes in (success, precision, speed):
        axes.set_ylim(0, 1.01)
    for name, figure in figures.items():
        (axes,) = figure.axes
        axes.grid(alpha=0.3)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize="small")
        figure.savefig(folder / name, dpi=110, bbox_inches="tight")
    return list(figures)
