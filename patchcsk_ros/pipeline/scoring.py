"""The pair classifier: from cues to log odds. `python -m training.association` fits it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

import numpy as np

from patchcsk_ros.pipeline.appearance import View
from patchcsk_ros.pipeline.cues import Cues
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.perceptron import Perceptron, shipped_weights


class PairClassifier:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._perceptron = Perceptron(weights)

    def log_odds(self, cues: Cues, known: KnownObject, view: View) -> float:
        """That the view is of that object. The last two are for a subclass that records."""
        return self._perceptron.outputs(np.fromiter(cues, np.float32, len(cues)))[0]


@cache
def shipped() -> PairClassifier:
    return PairClassifier(shipped_weights("patchcsk_ros.pipeline", "pair_classifier.npz"))
