"""The training loop, and the figures on scenes that it has not seen."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, Dataset

from patchcsk_ros.tracking.network.inference import CELL_PLACES
from training.examples import Examples, Material
from training.model import Convolution, Model, Outputs

_GROUPS = 14  # new ones in a step, beside as many that come a second time, mirrored
_WAITING_STEPS = 40
_MATRIX_RATE, _OTHER_RATE, _DECAY = 0.012, 0.004, 0.03
_WARM_UP_STEPS, _COOLING_SHARE = 100, 0.6
_VOTE_WEIGHT, _ERROR_WEIGHT, _PRESENCE_WEIGHT = 0.3, 0.01, 0.09

Batch = tuple[Tensor, Tensor, Tensor]  # as a `Group`


class Batches(Dataset[Batch]):
    """Each depends on the seed and its own number alone, whichever process makes it."""

    def __init__(self, material: Material, seed: int, kind: str = "") -> None:
        self._material, self._seed, self._kind = material, seed, kind

    def __getitem__(self, index: int) -> Batch:
        examples = Examples(self._material, [self._seed, index])
        parts = zip(*(examples.group(self._kind) for _ in range(_GROUPS)), strict=True)
        channels, labels, stretches = (torch.from_numpy(np.stack(each)) for each in parts)
        return channels.bfloat16(), labels, stretches


def fit(model: Model, batches: Batches, steps: int, workers: int) -> Iterator[float]:
    """Gives the loss after each step."""
    matrices = [m.weight for m in model.children() if isinstance(m, Convolution)] + [
        model.hidden.weight
    ]
    others = [each for each in model.parameters() if not any(each is m for m in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, _MATRIX_RATE, weight_decay=_DECAY),
        torch.optim.AdamW(others, _OTHER_RATE, weight_decay=0),
    ]

    def pace(step: int) -> float:
        return min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / _COOLING_SHARE)

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, pace) for each in optimisers]
    waiting: deque[Batch] = deque(maxlen=_WAITING_STEPS)
    # Where the processor has no bfloat16 of its own, it is far slower than float32.
    is_fast = torch.cpu._is_avx512_bf16_supported()
    for step, batch in enumerate(
        DataLoader(batches, None, sampler=range(steps), num_workers=workers)
    ):
        waiting.append(batch)
        both = _mirrored(batch, step), _mirrored(waiting[0], step + 1 + step // 8 % 7)
        channels, labels, stretches = (torch.cat(each) for each in zip(*both, strict=True))
        model.train()
        with torch.autocast("cpu", torch.bfloat16, enabled=is_fast):
            outputs = model(channels if is_fast else channels.float(), stretches)
        loss = _loss(outputs, labels.flatten(0, 1))
        model.zero_grad()
        loss.backward()
        for each in (*optimisers, *schedules):
            each.step()
        yield loss.item()


def _mirrored(batch: Batch, way: int) -> Batch:
    """One of eight ways. Upright pictures are the most common, so half of them stay so."""
    channels, labels, stretches = batch
    across, down, swapped = way % 2, way % 8 in (2, 7), way % 8 in (3, 6)
    channels = channels.flip([axis for axis, flips in ((3, across), (2, down)) if flips])
    labels = labels * torch.tensor([1 - 2 * across, 1 - 2 * down, 1, 1, 1])
    if swapped:
        return channels.transpose(2, 3), labels[..., [1, 0, 3, 2, 4]], -stretches
    return channels, labels, stretches


def _loss(outputs: Outputs, labels: Tensor) -> Tensor:
    offsets, hidden = labels[:, :4], labels[:, 4]
    is_there = offsets[:, 0].isfinite()
    misses, log_errors = (
        (outputs.offset[is_there] - offsets[is_there]).abs(),
        outputs.log_errors[is_there],
    )
    laplace = (misses + 0.003) * (-log_errors).exp() + log_errors
    presence = functional.binary_cross_entropy_with_logits(outputs.log_odds, is_there.float())
    presence += functional.binary_cross_entropy_with_logits(
        outputs.occlusion[is_there], hidden[is_there]
    )
    # A shift costs twice as much overlap as the same change of size.
    overlap = (misses * torch.tensor([1.33, 1.33, 0.67, 0.67])).mean()
    # Each cell in the box is taught its own vote too, which it learns far sooner that way.
    centre, half = offsets[is_there, None, :2], offsets[is_there, None, 2:].exp() / 2
    is_inside = ((torch.tensor(CELL_PLACES[:, :2]) - centre).abs() < half + 0.1).all(dim=2)
    votes = (outputs.votes[is_there] - torch.cat([centre - half, centre + half], dim=2))[is_inside]
    return (
        overlap
        + _VOTE_WEIGHT * votes.abs().mean()
        + _ERROR_WEIGHT * laplace.mean()
        + _PRESENCE_WEIGHT * presence
    )


@torch.no_grad()
def validate(model: Model, batches: Batches, count: int) -> dict[str, float]:
    model.eval()
    pairs = [
        (model(channels.float(), stretches), offsets.flatten(0, 1))
        for channels, offsets, stretches in map(batches.__getitem__, range(count))
    ]
    offset, log_errors, log_odds, occlusion, _ = (
        torch.cat(each) for each in zip(*(p[0] for p in pairs), strict=True)
    )
    true, hidden = torch.cat([p[1] for p in pairs]).split(4, dim=1)
    is_there = true[:, 0].isfinite()
    misses = (offset - true)[is_there].abs()
    return {
        "error before": true[is_there].abs().mean().item(),
        "error after": misses.mean().item(),
        "error over the expected": (misses / log_errors[is_there].exp()).mean().item(),
        "target missed": (log_odds[is_there] < 0).float().mean().item(),
        "occluder missed": (occlusion[hidden[:, 0] == 1] < 0).float().mean().item(),
        "occluder imagined": (occlusion[hidden[:, 0] == 0] > 0).float().mean().item(),
        "other taken": (log_odds[~is_there] > 0).float().mean().item(),
    }
