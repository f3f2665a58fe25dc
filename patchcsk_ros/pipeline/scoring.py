"""The pair classifier: from cues to log odds. `python -m training.association` fits it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import resources

import numpy as np

from patchcsk_ros.pipeline.appearance import View
from patchcsk_ros.pipeline.cues import Cues
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.tracking import kernels
from patchcsk_ros.tracking.arrays import Floats


class PairClassifier:
    """A perceptron with one hidden layer."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._hidden = np.vstack([weights["hidden"], weights["hidden_bias"]]).astype(np.float32)
        self._output = weights["output"].astype(np.float32)[None]
        self._bias = weights["output_bias"].tolist()

    def log_odds(self, cues: Cues, known: KnownObject, view: View) -> float:
        """That the view is of that object. The last two are for a subclass that records."""
        inputs = np.fromiter(cues, np.float32, len(cues))
        return float(kernels.perceptron(inputs, self._hidden, self._output, self._bias)[0])


@cache
def shipped() -> PairClassifier:
    with resources.files(__package__).joinpath("pair_classifier.npz").open("rb") as file:
        return PairClassifier(np.load(file))
