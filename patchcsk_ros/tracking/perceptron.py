"""A perceptron with one hidden layer, which both classifiers are."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import resources

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats


class Perceptron:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._hidden = np.vstack([weights["hidden"], weights["hidden_bias"]]).astype(np.float32)
        self._outputs = np.ascontiguousarray(weights["outputs"].T, np.float32)
        self._biases = weights["outputs_bias"].tolist()

    def outputs(self, inputs: Floats) -> list[float]:
        found: list[float] = kernels.perceptron(inputs, self._hidden, self._outputs, self._biases)
        return found


def shipped_weights(package: str, name: str) -> dict[str, Floats]:
    with resources.files(package).joinpath(name).open("rb") as file:
        return dict(np.load(file))
