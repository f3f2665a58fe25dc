"""The box network's forward pass. `training/model.py` is the same network, for PyTorch.

Features are (rows, columns, channels). Each product is taken a row at a time, which keeps it below
the size at which a BLAS starts threads of its own.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.network.inputs import SIDES

CELLS = 8  # of a template, and of the map that votes on the edges
# Each cell's centre, in sides of the box, for the left, top, right and bottom edge.
CELL_PLACES = (
    np.tile((np.indices((CELLS, CELLS))[::-1].reshape(2, -1).T + 0.5) / CELLS - 0.5, 2) * SIDES
)
LEAST_SIDE = 0.1


class Template(NamedTuple):
    """What each cell of a sample is compared with (channels, cells), and what a match tells it."""

    keys: Floats
    values: Floats


class Estimate(NamedTuple):
    """`offset` leads from the sample's box to the object's, as in `offset_between`.

    `errors` are the mean absolute errors that the network expects of it.
    """

    offset: Floats
    errors: Floats
    log_odds: float  # that this is the target
    occlusion: float  # the log odds that something hides a part of it


class Network:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: each.astype(np.float32) for name, each in weights.items()}

    def template(self, channels: Floats) -> Template:
        features = self._trunk(channels)
        pooled = features.reshape(CELLS, 2, CELLS, 2, -1).mean(axis=(1, 3)).reshape(CELLS**2, -1)
        values = self._dense("values", pooled) + self._weights["places"]
        return Template(np.ascontiguousarray(self._dense("keys", pooled).T), values)

    def estimate(self, channels: Floats, first: Template, recent: Template) -> Estimate:
        features = self._trunk(channels)
        merged = np.concatenate(
            [features, _matched(features, first), _matched(features, recent)], 2
        )
        cells = self._convolved("reduce", np.maximum(self._dense("merge", merged), 0), stride=2)
        for name in ("context1", "context2"):
            cells = cells + self._convolved(name, cells)
        votes = self._dense("votes", cells.reshape(CELLS**2, -1))
        shares = np.exp(votes[:, 4:] - votes[:, 4:].max(axis=0))
        edges = (shares * (CELL_PLACES + votes[:, :4])).sum(axis=0) / shares.sum(axis=0)
        sides = np.maximum(edges[2:] - edges[:2], LEAST_SIDE)
        summary = self._convolved("summary", cells, stride=2).ravel()
        outputs = self._dense("outputs", np.maximum(self._dense("hidden", summary), 0))
        offset = np.concatenate([(edges[:2] + edges[2:]) / 2, np.log(sides)])
        return Estimate(offset, np.exp(outputs[:4]), *outputs[4:].tolist())

    def _trunk(self, channels: Floats) -> Floats:
        half = self._convolved("stem", channels, stride=2)
        quarter = self._convolved("down", half, stride=2)
        return quarter + self._convolved("trunk", quarter)

    def _dense(self, name: str, features: Floats) -> Floats:
        outputs: Floats = features @ self._weights[name]
        outputs += self._weights[f"{name}_bias"]
        return outputs

    def _convolved(self, name: str, features: Floats, stride: int = 1) -> Floats:
        """A 3×3 convolution with zero padding, and a ReLU."""
        side, _, depth = features.shape
        padded = np.zeros((side + 2, side + 2, depth), np.float32)
        padded[1:-1, 1:-1] = features
        (down, right, deeper), cells = padded.strides, side // stride
        shape, strides = (cells, cells, 3, 3 * depth), (stride * down, stride * right, down, deeper)
        windows: Floats = np.ndarray(shape, np.float32, padded.data, 0, strides)
        outputs = self._dense(name, windows.reshape(cells, cells, -1))
        return np.maximum(outputs, 0, out=outputs)


def _matched(features: Floats, template: Template) -> Floats:
    """The template's values, weighted by how well each of its cells matches. No match gives 0."""
    likeness = np.exp((features @ template.keys).clip(-30, 30))
    matched: Floats = likeness @ template.values / (1 + likeness.sum(axis=2, keepdims=True))
    return matched


@cache
def shipped() -> Network:
    with resources.files(__package__).joinpath("weights.npz").open("rb") as file:
        return Network(np.load(file))
