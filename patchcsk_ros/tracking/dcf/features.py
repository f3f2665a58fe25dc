"""What the whole-target filter sees: edge directions and colour, per cell."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.dcf.fourier import BATCH

CELL_PIXELS = 3
_TO_YCRCB = np.array([[0.114, 0.587, 0.299], [-0.081, -0.419, 0.5], [0.5, -0.331, -0.169]]) / 255


class FeatureParameters(NamedTuple):
    orientations: int = 6
    noise_gradient: float = 5.0  # grey levels; weaker edges are not made as strong as the rest
    clip: float = 0.4
    luma_weight: float = 0.6
    chroma_weight: float = 3.0

    @property
    def channels(self) -> int:
        """Signed edges, unsigned edges and colours. They must fit in one batch."""
        return 2 * self.orientations + 3


def describe(pixels: Pixels, parameters: FeatureParameters) -> Floats:
    """The channels of a square BGR sample, as a batch (cells², 16)."""
    noise = parameters.noise_gradient * CELL_PIXELS**2
    to_edges, to_colours = _mixtures(parameters)
    batch: Floats = kernels.cell_features(
        pixels, to_edges, to_colours, noise * noise, parameters.clip
    )
    return batch


@lru_cache(maxsize=4)
def _mixtures(parameters: FeatureParameters) -> tuple[Floats, Floats]:
    """From fine directions to signed and then unsigned edges, and from BGR to colour channels."""
    count = parameters.orientations
    if parameters.channels > BATCH:
        raise ValueError(f"{count} orientations make more than {BATCH} channels")
    apart = (np.arange(4 * count) / 2 - np.arange(2 * count)[:, None]) % (2 * count)
    signed = np.maximum(1 - np.minimum(apart, 2 * count - apart), 0)
    rising, falling = signed[:count], signed[count:]
    weights = [[parameters.luma_weight], [parameters.chroma_weight], [parameters.chroma_weight]]
    edges, colours = kernels.aligned((4 * count, BATCH)), np.zeros((3, BATCH), np.float32)
    edges.fill(0)
    edges[:, : 2 * count] = np.vstack([rising - falling, rising + falling]).T
    colours[:, 2 * count : parameters.channels] = (_TO_YCRCB * weights).T
    return edges, colours
