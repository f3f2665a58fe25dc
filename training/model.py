"""The box network for PyTorch. `patchcsk_ros/tracking/network/inference.py` is its twin."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.network.inference import CELL_PLACES, CELLS, LEAST_SIDE
from patchcsk_ros.tracking.network.inputs import CHANNELS

_STEM, _TRUNK, _VALUES, _HEAD, _SUMMARY, _HIDDEN = 16, 32, 8, 56, 32, 64


class Outputs(NamedTuple):
    offset: Tensor
    log_errors: Tensor
    log_odds: Tensor
    occlusion: Tensor
    votes: Tensor  # (samples, cells, 4): the edges by each cell alone


class Convolution(nn.Module):
    """With batch normalisation and a ReLU. Its weight is a matrix, as Muon needs it."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, side: int = 3) -> None:
        super().__init__()
        self.weight = nn.Parameter(
            torch.randn(outputs, side * side * inputs) / (side * inputs**0.5)
        )
        self.norm, self._stride, self._side = nn.BatchNorm2d(outputs), stride, side

    def forward(self, features: Tensor) -> Tensor:
        kernel = self.weight.view(len(self.weight), self._side, self._side, -1).permute(0, 3, 1, 2)
        convolved = functional.conv2d(features, kernel, None, self._stride, self._side // 2)
        return functional.relu(self.norm(convolved), inplace=True)

    def folded(self) -> tuple[Tensor, Tensor]:
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        return self.weight * gain[:, None], self.norm.bias - gain * self.norm.running_mean


class Model(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Convolution(CHANNELS, _STEM, stride=2)
        self.down = Convolution(_STEM, _TRUNK, stride=2)
        self.trunk = Convolution(_TRUNK, _TRUNK)
        self.keys, self.values = nn.Linear(_TRUNK, _TRUNK), nn.Linear(_TRUNK, _VALUES)
        # A match then says from the start where in the template it lies, and whether in the box.
        places, start = torch.tensor(CELL_PLACES[:, :2]), torch.zeros(CELLS**2, _VALUES)
        start[:, :2], start[:, 2] = 2 * places, 2 * (places.abs().amax(dim=1) < 0.5) - 0.5
        self.places = nn.Parameter(start)
        self.merge = Convolution(_TRUNK + 2 * _VALUES, _TRUNK, side=1)
        self.reduce = Convolution(_TRUNK, _HEAD, stride=2)
        self.context1, self.context2 = Convolution(_HEAD, _HEAD), Convolution(_HEAD, _HEAD)
        self.stretch = nn.Parameter(torch.randn(_HEAD))
        self.votes = nn.Linear(_HEAD, 8)
        self.summary = Convolution(_HEAD, _SUMMARY, stride=2)
        self.hidden = nn.Linear(_SUMMARY * CELLS**2 // 4, _HIDDEN)
        self.outputs = nn.Linear(_HIDDEN, 6)
        with torch.no_grad():
            self.keys.weight.copy_(0.15 * (torch.eye(_TRUNK) - 1 / _TRUNK))
            self.votes.weight.mul_(0.1)
            self.votes.bias.copy_(torch.tensor([-0.5, -0.5, 0.5, 0.5, 0, 0, 0, 0]))
            self.outputs.bias.copy_(torch.tensor([-2.5, -2.5, -2.5, -2.5, 1, -1.5]))

    def forward(self, channels: Tensor, stretches: Tensor) -> Outputs:
        """From (groups, 2 + samples, rows, columns, CHANNELS): two templates, then samples."""
        groups = len(channels)
        quarter = self.down(self.stem(channels.flatten(0, 1).permute(0, 3, 1, 2)))
        features = _last(quarter + self.trunk(quarter)).unflatten(0, (groups, -1))
        pooled = _last(functional.avg_pool2d(_first(features[:, :2].flatten(0, 1)), 2))
        pooled = pooled.reshape(groups, 2, CELLS**2, -1)
        keys, values = self.keys(pooled), self.values(pooled) + self.places
        queries = features[:, 2:].flatten(1, 3)
        matched = [_matched(queries, keys[:, n], values[:, n]) for n in range(2)]
        merged = torch.cat([queries, *matched], dim=2).view(
            -1, 2 * CELLS, 2 * CELLS, _TRUNK + 2 * _VALUES
        )
        cells = self.reduce(self.merge(_first(merged)))
        cells = cells + (stretches.view(-1, 1, 1, 1) * self.stretch.view(-1, 1, 1)).to(cells.dtype)
        cells = cells + self.context1(cells)
        cells = cells + self.context2(cells)
        hidden = functional.relu(self.hidden(_last(self.summary(cells)).flatten(1)))
        with torch.autocast("cpu", enabled=False):  # an edge needs more than 8 bits
            votes, outputs = (
                self.votes(_last(cells).flatten(1, 2).float()),
                self.outputs(hidden.float()),
            )
            places = torch.tensor(CELL_PLACES, dtype=torch.float32) + votes[..., :4]
            edges = (votes[..., 4:].softmax(dim=1) * places).sum(dim=1)
            sides = (edges[:, 2:] - edges[:, :2]).clamp(min=LEAST_SIDE)
            offset = torch.cat([(edges[:, :2] + edges[:, 2:]) / 2, sides.log()], dim=1)
        return Outputs(offset, outputs[:, :4], outputs[:, 4], outputs[:, 5], places)

    def exported(self) -> dict[str, Floats]:
        """The weights as `Network` takes them."""
        weights = {"places": self.places, "stretch": self.stretch}
        for name, layer in self.named_children():
            pair = layer.folded() if isinstance(layer, Convolution) else (layer.weight, layer.bias)
            weights[name], weights[f"{name}_bias"] = pair[0].T, pair[1]
        return {
            name: np.ascontiguousarray(each.detach().numpy(), np.float16)
            for name, each in weights.items()
        }

    @classmethod
    def of(cls, weights: Mapping[str, Floats]) -> Model:
        """The inverse of `exported`, for evaluation."""
        model, arrays = cls(), {k: torch.tensor(v).float() for k, v in weights.items()}
        model.places.data, model.stretch.data = arrays["places"], arrays["stretch"]
        for name, layer in model.named_children():
            layer.weight.data = arrays[name].T.contiguous()
            getattr(layer, "norm", layer).bias.data = arrays[f"{name}_bias"]
        model.eval()
        return model

    @torch.no_grad()
    def answers(self, channels: Floats, stretches: Floats) -> Floats:
        """As `reference.answers`, for one group."""
        outputs = self.eval()(torch.from_numpy(channels)[None], torch.from_numpy(stretches))
        found: Floats = torch.column_stack(outputs[:4]).numpy()
        return found


def _matched(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Attention, with one more key that stands for no match."""
    keys, values = (functional.pad(each, (0, 0, 0, 1)) for each in (keys, values))
    return (queries @ keys.mT).softmax(dim=2) @ values.to(queries.dtype)


def _last(features: Tensor) -> Tensor:
    return features.permute(0, 2, 3, 1)


def _first(features: Tensor) -> Tensor:
    return features.permute(0, 3, 1, 2)
