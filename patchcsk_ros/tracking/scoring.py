"""The classifier: from a sighting's cues to log odds. `python -m training.classifier` fits it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import resources

import numpy as np

from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.track import Score


class Classifier:
    """A perceptron with one hidden layer."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._hidden = np.vstack([weights["hidden"], weights["hidden_bias"]]).astype(np.float32)
        self._outputs = np.ascontiguousarray(weights["outputs"].T, np.float32)
        self._biases = weights["outputs_bias"].tolist()

    def score(self, cues: Floats, box: Box) -> Score:
        """`box` is for a subclass that records examples."""
        log_odds, occlusion = kernels.perceptron(cues, self._hidden, self._outputs, self._biases)
        return Score(log_odds, occlusion, cues)


@cache
def shipped() -> Classifier:
    with resources.files("patchcsk_ros.tracking").joinpath("classifier.npz").open("rb") as file:
        return Classifier(np.load(file))
