"""The classifier's forward pass."""

from typing import Any

import cython

from patchcsk_ros.tracking.kernels.buffers import Workspace, padded
from patchcsk_ros.tracking.kernels.primitives import LANES, larger, load, splat, store
from patchcsk_ros.tracking.kernels.sums import dot


def perceptron(inputs: Any, hidden: Any, outputs: Any, biases: Any) -> Any:
    """`hidden` is (inputs + 1, units), with its bias last. `outputs` is (results, units)."""
    count: cython.Py_ssize_t = len(inputs)
    units = padded(hidden.shape[1])
    work = Workspace()
    values, weights = work.floats(inputs, count), work.floats(hidden, (count + 1) * units)
    active, last = work.scratch(units), work.floats(outputs, len(biases) * units)
    for unit in range(0, units, LANES):
        total = load(weights + count * units + unit)
        for at in range(count):
            total += load(weights + at * units + unit) * values[at]
        store(active + unit, larger(total, splat(0)))
    return [dot(active, last + i * units, units) + biases[i] for i in range(len(biases))]
