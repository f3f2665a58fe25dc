"""From examples to the pair classifier's weights."""

from __future__ import annotations

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from patchcsk_ros.pipeline.cues import Cues
from patchcsk_ros.tracking.arrays import Floats

_CUES = len(Cues._fields)
_MEMBERS, _UNITS = 3, 48  # their mean is one perceptron, and varies less with the seed
_EPOCHS, _BATCH, _RATES, _DECAY = 6, 512, (0.01, 0.003, 0.0005), 0.1
_NOISE = 0.2  # in deviations of each cue, so that no fine detail is relied on
_OTHERS_WEIGHT = 0.6  # of a pair whose object is not the user's target


def fit(rows: Floats) -> dict[str, Floats]:
    """The weights as `PairClassifier` takes them, from rows by `examples.COLUMNS`."""
    random, cues = np.random.default_rng(0), rows[:, :_CUES]
    mean, deviation = cues.mean(axis=0), cues.std(axis=0) + 1e-3
    members = []
    for member in range(_MEMBERS):
        model = MLPClassifier((_UNITS,), alpha=_DECAY, batch_size=_BATCH, max_iter=_EPOCHS)
        for rate in _RATES:
            noise = _NOISE * random.standard_normal(cues.shape, np.float32)
            model.set_params(learning_rate_init=rate, warm_start=True, random_state=member)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                model.fit((cues - mean) / deviation + noise, rows[:, _CUES], _weights(rows))
        members.append(model)
    hidden = np.hstack([each.coefs_[0] for each in members]) / deviation[:, None]
    return {
        "hidden": hidden,
        "hidden_bias": np.hstack([each.intercepts_[0] for each in members]) - mean @ hidden,
        "outputs": np.vstack([each.coefs_[1] for each in members]) / _MEMBERS,
        "outputs_bias": np.mean([each.intercepts_[1] for each in members], axis=0),
    }


def log_odds(weights: dict[str, Floats], rows: Floats) -> Floats:
    active = np.maximum(rows[:, :_CUES] @ weights["hidden"] + weights["hidden_bias"], 0)
    found: Floats = (active @ weights["outputs"] + weights["outputs_bias"])[:, 0]
    return found


def loss(weights: dict[str, Floats], rows: Floats) -> float:
    """The weighted cross entropy."""
    chances = 1 / (1 + np.exp(-log_odds(weights, rows).clip(-30, 30)))
    return float(log_loss(rows[:, _CUES], chances, sample_weight=_weights(rows), labels=[0, 1]))


def _weights(rows: Floats) -> Floats:
    return np.where(rows[:, _CUES + 1], 1, _OTHERS_WEIGHT).astype(np.float32)
