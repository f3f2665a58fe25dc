"""Pictures of one frame: with a pixel grid, or with the boxes of a comparison."""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from patchcsk_ros.drawing import Painter
from patchcsk_ros.evaluation.pairing import Pair
from patchcsk_ros.pipeline.images.layouts import Image

_DPI, _LEAST_INCHES, _MOST_INCHES, _GRID_LINES = 100, 10, 20, 20
_OURS, _THEIRS = "#ff30c0", "#30e0ff"


def frame_with_grid(image: Image, number: int) -> Figure:
    """Its axes read as `--roi` does."""
    figure, axes = _frame(image, f"Frame {number}, {image.width} by {image.height} pixels")
    for axis, side in ((axes.xaxis, image.width), (axes.yaxis, image.height)):
        lines = max(round(_GRID_LINES * side / max(image.width, image.height)), 1)
        axis.set_major_locator(MaxNLocator(lines, steps=[1, 2, 5, 10], integer=True))
    axes.grid(color="white", linewidth=0.5, alpha=0.7, path_effects=[_edged(1.1, 0.4)])
    axes.tick_params(labeltop=True, labelright=True, top=True, right=True, labelsize="small")
    return figure


def both_boxes(image: Image, pairs: Sequence[Pair]) -> Figure:
    """`pairs` are those of this frame."""
    figure, axes = _frame(image, f"Frame {pairs[0].frame}")
    for name, colour, style, boxes in (
        ("reference", _THEIRS, "solid", [pair.reference for pair in pairs if pair.reference]),
        ("run", _OURS, "dashed", [pair.box for pair in pairs if pair.box]),
    ):
        axes.plot([], [], color=colour, linestyle=style, label=name if boxes else f"{name}: no box")
        for x, y, width, height in boxes:
            outline = Rectangle((x, y), width, height, fill=False, color=colour, linestyle=style)
            outline.set(linewidth=2, path_effects=[_edged(3.5, 0.8)])
            axes.add_patch(outline)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncol=2, frameon=False)
    return figure


def _frame(image: Image, title: str) -> tuple[Figure, Axes]:
    longest = max(image.width, image.height)
    inches = min(max(longest / _DPI, _LEAST_INCHES), _MOST_INCHES) / longest
    figure = Figure((inches * image.width, inches * image.height), _DPI)
    axes = figure.add_axes((0, 0, 1, 1))
    pixels = Painter(fits_a_screen=True).plain(image)[..., ::-1]
    axes.imshow(pixels, extent=(0, image.width, image.height, 0))
    axes.set_autoscale_on(False)
    axes.set_title(title, loc="left")
    return figure, axes


def _edged(width: float, alpha: float) -> withStroke:
    """So that a line shows on any picture."""
    return withStroke(linewidth=width, foreground="black", alpha=alpha)
