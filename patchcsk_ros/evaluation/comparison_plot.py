"""A comparison over time: the overlap of the boxes, and what the selected target tells a robot."""

from __future__ import annotations

import math
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from patchcsk_ros.evaluation.comparison import Comparison
from patchcsk_ros.evaluation.pairing import SAME_IOU
from patchcsk_ros.evaluation.reference import Reference
from patchcsk_ros.io.run_csv import Row, RunFile

_DPI, _MARK_SPACING = 100, 0.06
_LEGEND = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False, "fontsize": "small"}


def _range(x: float, y: float, z: float) -> list[float]:
    return [math.hypot(x, y, z)]


def _angles(x: float, y: float, z: float) -> list[float]:
    return [math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))]


# For each field of a row: the axis's label, the names of its lines, and their values.
_PANELS: dict[str, tuple[str, list[str], Callable[..., list[float]]]] = {
    "position": ("Range (m)", [""], _range),
    "bearing": ("Bearing (degrees)", [", to the right", ", down"], _angles),
    "scale": ("Scale", [", x", ", y"], lambda x, y: [x, y]),
    "roll": ("Roll (degrees)", [""], lambda radians: [math.degrees(radians)]),
}


def over_time(run: RunFile, reference: Reference, comparison: Comparison) -> Figure:
    """It has a panel for each quantity that either file holds."""
    files, frames = {"baseline": reference.baseline, "run": run}, reference.frames
    selected = {name: [_selected(file, n) for n in frames] for name, file in files.items() if file}
    rows = [row for each in selected.values() for row in each]
    kinds = [kind for kind in _PANELS if any(getattr(row, kind) for row in rows)]
    figure = Figure((10, 3.4 + 1.9 * len(kinds)), _DPI)
    heights = {"height_ratios": [3] + [2] * len(kinds)}
    top, *panels = figure.subplots(len(kinds) + 1, sharex=True, squeeze=False, gridspec_kw=heights)
    _draw_overlap(top[0], comparison, frames)
    for (axes,), kind in zip(panels, kinds, strict=True):
        for name, each in selected.items():
            _draw_quantity(axes, kind, name, frames, each)
    figure.axes[-1].set_xlabel("Frame")
    return figure


def _selected(file: RunFile, frame: int) -> Row:
    """A file without the column `selected` has that target first."""
    rows = file.rows[frame].values()
    chosen = (row for row in rows if row.is_selected or "selection" not in file.steering)
    return next(chosen, Row(is_selected=False))


def _draw_overlap(axes: Axes, comparison: Comparison, frames: range) -> None:
    """Each frame's worst, with what went wrong marked below."""
    pairs, worst = comparison.pairs, dict[int, float]()
    for pair in pairs:
        worst[pair.frame] = min(pair.iou, worst.get(pair.frame, 1))
    axes.plot(frames, [worst.get(frame, math.nan) for frame in frames], ".-", markersize=3)
    axes.axhline(SAME_IOU, color="grey", linewidth=0.8, linestyle="dotted")
    marks = {
        "no box": [pair.frame for pair in pairs if not pair.box],
        "a box that the reference lacks": [pair.frame for pair in pairs if not pair.reference],
        "another id": [pair.frame for pair in pairs if pair.has_changed_id],
        **{f"another {kind}": sorted(each) for kind, each in comparison.deviating.items()},
    }
    marks = {label: marked for label, marked in marks.items() if marked}
    for row, (label, marked) in enumerate(marks.items(), 1):
        axes.plot(marked, [-_MARK_SPACING * row] * len(marked), "|", color=f"C{row}", label=label)
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    axes.set(ylabel="IoU with the reference", ylim=(-_MARK_SPACING * (len(marks) + 1), 1.04))
    if marks:
        axes.legend(**_LEGEND)


def _draw_quantity(axes: Axes, kind: str, name: str, frames: range, rows: list[Row]) -> None:
    """The baseline is a broad pale line, so that a run which agrees with it shows on top."""
    label, lines, values_of = _PANELS[kind]
    gap = [math.nan] * len(lines)
    values = [values_of(*numbers) if (numbers := getattr(row, kind)) else gap for row in rows]
    width, alpha = (1, 1.0) if name == "run" else (4, 0.3)
    for index, (line, series) in enumerate(zip(lines, zip(*values, strict=True), strict=True)):
        (drawn,) = axes.plot(frames, series, f"C{index}o-", label=name + line)
        drawn.set(linewidth=width, markersize=width + 1, markeredgewidth=0, alpha=alpha)
    axes.set_ylabel(label)
    axes.legend(**_LEGEND)
