"""The classifier: from a sighting's cues to log odds. `python -m training.classifier` fits it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.perceptron import Perceptron, shipped_weights
from patchcsk_ros.tracking.track import Score


class Classifier:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._perceptron = Perceptron(weights)

    def score(self, cues: Floats, box: Box) -> Score:
        """`box` is for a subclass that records examples."""
        log_odds, occlusion = self._perceptron.outputs(cues)
        return Score(log_odds, occlusion, cues)


@cache
def shipped() -> Classifier:
    return Classifier(shipped_weights("patchcsk_ros.tracking", "classifier.npz"))
