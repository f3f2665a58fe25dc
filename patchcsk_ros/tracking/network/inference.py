"""The box network's forward pass. `training/model.py` is the same network, for PyTorch."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Offset
from patchcsk_ros.tracking.dcf.fourier import BATCH
from patchcsk_ros.tracking.network.inputs import SIDES
from patchcsk_ros.tracking.perceptron import shipped_weights

CELLS = 8  # of a template, and of the map that votes on the edges
# Each cell's centre, in sides of the box, for the left, top, right and bottom edge.
CELL_PLACES = np.ascontiguousarray(
    np.tile((np.indices((CELLS, CELLS))[::-1].reshape(2, -1).T + 0.5) / CELLS - 0.5, 2) * SIDES
)
LEAST_SIDE = 0.1


class Template(NamedTuple):
    """What each cell of a sample is compared with, and what a match tells it, as layers."""

    keys: Floats
    values: Floats


class Estimate(NamedTuple):
    """`offset` leads from the sample's box to the object's, as in `offset_between`.

    `errors` are the mean absolute errors that the network expects of it.
    """

    offset: Offset
    errors: Offset
    log_odds: float  # that this is the target
    occlusion: float  # the log odds that something hides a part of it

    def is_within(self, sides: float) -> bool:
        """Whether the object's centre is so near to the box's."""
        return max(abs(self.offset[0]), abs(self.offset[1])) < sides


class Network:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._places = weights["places"].astype(np.float32)
        self._layers = {
            name: _layer(weights[name], weights[f"{name}_bias"])
            for name in weights
            if f"{name}_bias" in weights
        }
        self._stretch = np.pad(weights["stretch"], (0, -len(weights["stretch"]) % BATCH))
        self._stretch = self._stretch.astype(np.float32)
        self._scores = len(weights["outputs_bias"]) - 4

    def template(self, channels: Floats) -> Template:
        return Template(*kernels.network_template(self._layers, channels, self._places))

    def estimate(
        self, channels: Floats, first: Template, recent: Template, stretch: float = 0
    ) -> Estimate:
        """`stretch` is the logarithm of the box's aspect over the first one's."""
        offset, errors, scores = kernels.network_estimate(
            self._layers,
            channels,
            first,
            recent,
            self._stretch,
            stretch,
            CELL_PLACES,
            LEAST_SIDE,
        )
        return Estimate(offset, errors, *scores[: self._scores])


def _layer(weights: Floats, bias: Floats) -> Floats:
    if len(weights) % 2:  # inputs are taken in pairs, along each of a convolution's three rows
        weights = np.pad(weights.reshape(3, -1, len(bias)), ((0, 0), (0, 1), (0, 0)))
    layer: Floats = kernels.network_layer(weights.reshape(-1, len(bias)), bias)
    return layer


@cache
def shipped() -> Network:
    return Network(shipped_weights("patchcsk_ros.tracking.network", "weights.npz"))
