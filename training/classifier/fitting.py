"""From examples to the classifier's weights."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.cues import NAMES

_MEMBERS, _UNITS = 3, 32  # their mean is one perceptron, and varies less with the seed
_EPOCHS, _BATCH, _RATE, _DECAY, _DROPOUT = 10, 1024, 0.015, 0.3, 0.05
_NOISE = 0.25  # in deviations of each cue, so that no single one is relied on
_OCCLUSION_WEIGHT = 0.5
_CUES = len(NAMES)


def fit(rows: Floats) -> dict[str, Floats]:
    """The weights as `Classifier` takes them."""
    mean, deviation = rows[:, :_CUES].mean(axis=0), rows[:, :_CUES].std(axis=0) + 1e-3
    table = torch.tensor(np.c_[(rows[:, :_CUES] - mean) / deviation, rows[:, _CUES:]])
    hidden, outputs = (
        nn.Linear(_CUES, _MEMBERS * _UNITS),
        nn.Parameter(0.1 * torch.randn(_MEMBERS, _UNITS, 2)),
    )
    biases, steps = nn.Parameter(torch.zeros(_MEMBERS, 1, 2)), _EPOCHS * len(rows) // _BATCH + 20
    optimiser = torch.optim.AdamW(
        [*hidden.parameters(), outputs, biases], _RATE, weight_decay=_DECAY
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, steps, pct_start=0.1)
    noise = _NOISE * torch.randn(20 * _BATCH, _CUES)
    kept = functional.dropout(torch.ones(20 * _BATCH, _MEMBERS * _UNITS), _DROPOUT)
    for _ in range(steps):
        batch, start = (
            table[torch.randint(len(table), (_BATCH,))],
            int(torch.randint(19 * _BATCH, ())),
        )
        part = slice(start, start + _BATCH)
        active = hidden(batch[:, :_CUES] + noise[part]).relu() * kept[part]
        log_odds = active.view(_BATCH, _MEMBERS, _UNITS).transpose(0, 1) @ outputs + biases
        optimiser.zero_grad()
        (_losses(log_odds, batch) @ torch.tensor([1, _OCCLUSION_WEIGHT])).backward()
        optimiser.step()
        schedule.step()
    first = hidden.weight.detach().numpy().T / deviation[:, None]
    return {
        "hidden": first,
        "hidden_bias": hidden.bias.detach().numpy() - mean @ first,
        "outputs": outputs.detach().numpy().reshape(-1, 2) / _MEMBERS,
        "outputs_bias": biases.detach().numpy().mean(axis=(0, 1)),
    }


def losses(weights: dict[str, Floats], rows: Floats) -> list[float]:
    """The weighted cross entropy of each output."""
    active = np.maximum(rows[:, :_CUES] @ weights["hidden"] + weights["hidden_bias"], 0)
    log_odds = torch.tensor(active @ weights["outputs"] + weights["outputs_bias"])
    found: list[float] = _losses(log_odds[None], torch.tensor(rows)).tolist()
    return found


def _losses(log_odds: Tensor, rows: Tensor) -> Tensor:
    labels, weights = rows[:, _CUES::2].expand_as(log_odds), rows[:, _CUES + 1 :: 2]
    each = functional.binary_cross_entropy_with_logits(log_odds, labels, reduction="none")
    return (each * weights).mean(dim=(0, 1))
