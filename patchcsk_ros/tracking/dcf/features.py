"""What the whole-target filter sees: edge directions and colour, per cell."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Indices, Pixels

CELL_PIXELS = 3
_NEIGHBOURS = np.array([0.5, 1, 0.5], np.float32)
_TO_YCRCB = np.array([[0.114, 0.587, 0.299], [-0.081, -0.419, 0.5], [0.5, -0.331, -0.169]]) / 255


@dataclass(frozen=True)
class FeatureParameters:
    orientations: int = 6
    noise_gradient: float = 5.0  # grey levels; weaker edges are not made as strong as the rest
    clip: float = 0.4
    luma_weight: float = 0.6
    chroma_weight: float = 3.0


def describe(pixels: Pixels, parameters: FeatureParameters) -> Floats:
    """The channels (channels, cells²) of a square BGR sample."""
    cells, orientations = len(pixels) // CELL_PIXELS, parameters.orientations
    to_edges, to_colours = _mixtures(parameters)
    channels = np.empty((len(to_edges) + 3, cells * cells), np.float32)
    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    histograms = _gradient_histograms(grey, cells, to_edges.shape[1])
    edges = np.matmul(to_edges, histograms, out=channels[:-3])
    # Dividing by the edge strength nearby takes lighting out; clipping keeps one edge from ruling.
    unsigned = edges[-orientations:]
    energy = np.einsum("ij,ij->j", unsigned, unsigned).reshape(cells, cells)
    noise = (parameters.noise_gradient * CELL_PIXELS**2) ** 2
    edges /= np.sqrt(cv2.sepFilter2D(energy, -1, _NEIGHBOURS, _NEIGHBOURS, delta=noise)).ravel()
    edges.clip(-parameters.clip, parameters.clip, out=edges)
    means = cv2.resize(pixels, (cells, cells), interpolation=cv2.INTER_AREA)
    np.matmul(to_colours, means.reshape(-1, 3).astype(np.float32).T, out=channels[-3:])
    return channels


@lru_cache(maxsize=4)
def _mixtures(parameters: FeatureParameters) -> tuple[Floats, Floats]:
    """From fine directions to signed and then unsigned edges, and from BGR to colour channels."""
    count = parameters.orientations
    apart = (np.arange(4 * count) / 2 - np.arange(2 * count)[:, None]) % (2 * count)
    signed = np.maximum(1 - np.minimum(apart, 2 * count - apart), 0)
    rising, falling = signed[:count], signed[count:]
    edges = np.vstack([rising - falling, rising + falling])
    weights = [[parameters.luma_weight], [parameters.chroma_weight], [parameters.chroma_weight]]
    return edges.astype(np.float32), (_TO_YCRCB * weights).astype(np.float32)


def _gradient_histograms(grey: Pixels, cells: int, directions: int) -> Floats:
    """The gradient magnitude (directions, cells²) that points each way in each cell."""
    dx, dy = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    direction = cv2.convertScaleAbs(cv2.phase(dx, dy), alpha=directions / (2 * np.pi))
    # Not cv2.cartToPolar: in OpenCV 4.5 its rounding depends on where the arrays lie in memory.
    dx *= dx
    dx += np.square(dy, out=dy)
    magnitude = np.sqrt(dx, out=dx)
    first_slot_of_direction, cell_of_pixel = _slots(cells, directions)
    slots = cv2.LUT(direction, first_slot_of_direction).ravel() + cell_of_pixel
    totals = np.bincount(slots, magnitude.ravel(), directions * cells * cells)
    return totals.astype(np.float32).reshape(directions, -1)


@lru_cache(maxsize=4)
def _slots(cells: int, directions: int) -> tuple[Indices, Indices]:
    along = np.arange(cells * CELL_PIXELS) // CELL_PIXELS
    firsts = np.arange(256, dtype=np.int32) % directions * (cells * cells)
    return firsts, (along[:, None] * cells + along).ravel()
