"""Triangle meshes of solid things, in metres about their middles.

A shape's front faces -x, and z is up. Its picture is a strip that wraps around it.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Indices

PANELS = 4  # of a picture, side by side: one for each side of a box
_AROUND = np.linspace(0, math.tau, 33)
_DOWNWARD = np.linspace(0.02, math.pi - 0.02, 13)[:, None]  # a pole would give empty triangles


class Part(NamedTuple):
    """A limb swings about its `joint` by up to `swing` radians, once a stride."""

    vertices: Floats
    texture_points: Floats
    faces: Indices
    joint: tuple[float, float, float] = (0, 0, 0)
    swing: float = 0.0


Shape = tuple[Part, ...]


def cuboid(length: float, width: float, height: float) -> Shape:
    corners = np.array([(-1, 1), (-1, -1), (1, -1), (1, 1), (-1, 1)])
    down = np.array([[0], [1]])
    sheets = [
        _sheet(*corners[n : n + 2].T, 1 - 2 * down, np.array([n, n + 1]) / PANELS, down)
        for n in range(PANELS)
    ]
    across = np.array([0, 1])
    for z in (1, -1):
        sheets.append(_sheet(z * (1 - 2 * down), 1 - 2 * across, z, (across + 2) / PANELS, down))
    return (_joined(sheets, np.array([length, width, height]) / 2),)


def cylinder(width: float, height: float) -> Shape:
    def band(radii: list[float], heights: list[float], rows: list[float]) -> Part:
        radius, z, row = np.array([radii, heights, rows])[..., None]
        x, y = radius * np.cos(_AROUND), radius * np.sin(_AROUND)
        return _sheet(x, y, z, _AROUND / math.tau, row)

    top, bottom = band([1e-3, 1], [1, 1], [0.3, 0]), band([1, 1e-3], [-1, -1], [1, 0.7])
    sheets = [top, band([1, 1], [1, -1], [0, 1]), bottom]
    return (_joined(sheets, np.array([width, width, height]) / 2),)


def lump(length: float, width: float, height: float, random: np.random.Generator) -> Shape:
    """An irregular thing, such as a bag or a stone."""
    ball = _ellipsoid((0, 0, 0), (1, 1, 1), bluntness=random.uniform(0.6, 1))
    waves = np.sin(ball.vertices @ random.normal(0, 2, (3, 6)) + random.uniform(0, math.tau, 6))
    vertices = ball.vertices * np.exp(0.09 * waves.sum(axis=1, keepdims=True))
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    return (
        ball._replace(vertices=((vertices - low) / (high - low) - 0.5) * (length, width, height)),
    )


def figure(height: float) -> Shape:
    """A person. The picture's top fifth is the head, and the trunk and legs share the rest."""
    head, trunk, legs = (0.0, 0.19), (0.21, 0.59), (0.61, 1.0)
    parts = [
        _ellipsoid((0, 0, 0.43), (0.058, 0.048, 0.07), head, 0.9),
        _ellipsoid((0, 0, 0.165), (0.07, 0.11, 0.2), trunk),
    ]
    for side in (-1, 1):
        arm = _ellipsoid((0, side * 0.125, 0.14), (0.028, 0.028, 0.19), trunk)
        leg = _ellipsoid((0, side * 0.052, -0.235), (0.048, 0.046, 0.265), legs)
        parts.append(arm._replace(joint=(0, 0, 0.31 * height), swing=0.25 * side))
        parts.append(leg._replace(swing=-0.25 * side))
    return tuple(part._replace(vertices=part.vertices * height) for part in parts)


def room(low: Floats, high: Floats, tile: float) -> Shape:
    """A cuboid that is seen from inside, with its picture repeated every `tile` metres."""
    (box,) = cuboid(*(high - low))
    vertices = box.vertices + (low + high) / 2
    # Each side has four vertices, and takes the picture along the two axes in which they differ.
    flat = [side[:, np.ptp(side, axis=0) > 1e-9] for side in vertices.reshape(6, 4, 3)]
    return (Part(vertices, -np.concatenate(flat) / tile, box.faces[:, ::-1]),)


def _ellipsoid(
    middle: tuple[float, float, float],
    radii: tuple[float, float, float],
    rows: tuple[float, float] = (0, 1),
    bluntness: float = 0.5,
) -> Part:
    """At a `bluntness` of 1 it is round, and below that its ends are flatter."""
    radius, z = np.sin(_DOWNWARD) ** bluntness, np.cos(_DOWNWARD)
    x, y, row = radius * np.cos(_AROUND), radius * np.sin(_AROUND), np.interp(-z, (-1, 1), rows)
    ball = _sheet(x, y, z, _AROUND / math.tau, row)
    return ball._replace(vertices=ball.vertices * radii + middle)


def _sheet(*coordinates: Floats | float) -> Part:
    """From a grid of x, y, z and the picture's u and v, as it is seen from outside."""
    grid = np.stack(np.broadcast_arrays(*coordinates), axis=-1).astype(float)
    places = np.arange(grid.shape[0] * grid.shape[1]).reshape(grid.shape[:2])
    a, b, c, d = places[:-1, :-1], places[1:, :-1], places[1:, 1:], places[:-1, 1:]
    points = grid.reshape(-1, 5)
    return Part(points[:, :3], points[:, 3:], np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))


def _joined(sheets: list[Part], radii: Floats) -> Part:
    """Sheets share no vertices, so that the edges between them stay sharp."""
    starts = np.cumsum([0, *(len(sheet.vertices) for sheet in sheets[:-1])])
    return Part(
        np.concatenate([sheet.vertices for sheet in sheets]) * radii,
        np.concatenate([sheet.texture_points for sheet in sheets]),
        np.concatenate([sheet.faces + n for sheet, n in zip(sheets, starts, strict=True)]),
    )
