"""Fixed pictures, on which a test holds the shipped inference to PyTorch's recorded answers."""

from __future__ import annotations

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.network import inputs
from patchcsk_ros.tracking.network.inference import Network
from training.examples import group_channels

STRETCHES = np.array([0, 0.3, -0.2], np.float32)
_SHIFTS = (0, 1, 3, -5, 25)  # in pixels, of the two templates and three samples


def channels() -> Floats:
    """A chequered block on stripes. Whole numbers alone make it, so no library can change it."""
    rows, columns = np.indices((inputs.PIXELS, inputs.PIXELS))[..., None]
    samples = []
    for shift in _SHIFTS:
        block = ((rows // 5 + (columns - shift) // 7) % 3 * (20, 60, 30) + (20, 60, 170)) % 256
        is_block = (np.abs(rows - 31.5) < 16) & (np.abs(columns - 31.5 - shift) < 16 + shift % 4)
        samples.append(
            np.where(is_block, block, (rows + columns) % 9 * (9, 6, 3) + 70).astype(np.uint8)
        )
    return group_channels(samples)


def answers(network: Network) -> Floats:
    """For each sample: the offset, the logarithms of its errors, and the two log odds."""
    first, recent, *samples = channels()
    templates = network.template(first), network.template(recent)
    found = (
        network.estimate(each, *templates, stretch)
        for each, stretch in zip(samples, STRETCHES.tolist(), strict=True)
    )
    return np.array([[*offset, *np.log(errors), *rest] for offset, errors, *rest in found])
