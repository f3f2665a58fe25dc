"""What the whole-target filter sees: edge directions and colour, per cell."""

from __future__ import annotations

from functools import lru_cache

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Indices, Pixels

CELL_PIXELS = 3
_ORIENTATIONS = 4
_FINE_DIRECTIONS = 16
_NOISE_GRADIENT = 5.0
_CLIP = 0.4
_NEIGHBOURS = np.array([0.5, 1, 0.5], np.float32)
# BGR to luma and two colour differences, weighted to count about as much as the edges.
_TO_YCRCB = np.array([[0.114, 0.587, 0.299], [-0.081, -0.419, 0.5], [0.5, -0.331, -0.169]])
_COLOUR_CHANNELS = (_TO_YCRCB * [[0.6], [3.0], [3.0]] / 255).astype(np.float32)


def _edge_channels() -> Floats:
    """Shares each fine direction between its two nearest bins: signed ones, then unsigned."""
    count = 2 * _ORIENTATIONS
    fine = np.arange(_FINE_DIRECTIONS) * count / _FINE_DIRECTIONS
    apart = (fine - np.arange(count)[:, None]) % count
    signed = np.maximum(1 - np.minimum(apart, count - apart), 0)
    return np.vstack([signed, signed[:_ORIENTATIONS] + signed[_ORIENTATIONS:]]).astype(np.float32)


_EDGE_CHANNELS = _edge_channels()


def describe(grey: Pixels, colour: Pixels) -> Floats:
    """The channels (15, cells²) of a square sample, given in grey and, at any size, in BGR."""
    cells = len(grey) // CELL_PIXELS
    channels = np.empty((len(_EDGE_CHANNELS) + 3, cells * cells), np.float32)
    edges = np.matmul(_EDGE_CHANNELS, _gradient_histograms(grey, cells), out=channels[:-3])
    # Dividing by the edge strength nearby takes lighting out; clipping keeps one edge from ruling.
    unsigned = edges[-_ORIENTATIONS:]
    energy = np.einsum("ij,ij->j", unsigned, unsigned).reshape(cells, cells)
    noise = (_NOISE_GRADIENT * CELL_PIXELS**2) ** 2
    edges /= np.sqrt(cv2.sepFilter2D(energy, -1, _NEIGHBOURS, _NEIGHBOURS, delta=noise)).ravel()
    np.minimum(edges, np.float32(_CLIP), out=edges)
    cell_colours = cv2.resize(colour, (cells, cells)).reshape(-1, 3).astype(np.float32)
    np.matmul(_COLOUR_CHANNELS, cell_colours.T, out=channels[-3:])
    return channels


def _gradient_histograms(grey: Pixels, cells: int) -> Floats:
    """The gradient magnitude (directions, cells²) that points each way in each cell."""
    dx, dy = cv2.Sobel(grey, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(grey, cv2.CV_32F, 0, 1, ksize=1)
    direction = cv2.convertScaleAbs(cv2.phase(dx, dy), alpha=_FINE_DIRECTIONS / (2 * np.pi))
    # Not cv2.cartToPolar: in OpenCV 4.5 its rounding depends on where the arrays lie in memory.
    dx *= dx
    dx += np.square(dy, out=dy)
    magnitude = np.sqrt(dx, out=dx)
    first_slot_of_direction, cell_of_pixel = _slots(cells)
    slots = cv2.LUT(direction, first_slot_of_direction).ravel() + cell_of_pixel
    totals = np.bincount(slots, magnitude.ravel(), _FINE_DIRECTIONS * cells * cells)
    return totals.astype(np.float32).reshape(_FINE_DIRECTIONS, -1)


@lru_cache(maxsize=4)
def _slots(cells: int) -> tuple[Indices, Indices]:
    along = np.arange(cells * CELL_PIXELS) // CELL_PIXELS
    firsts = np.arange(256, dtype=np.int32) % _FINE_DIRECTIONS * (cells * cells)
    return firsts, (along[:, None] * cells + along).ravel()
