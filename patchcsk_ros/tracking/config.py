"""The tracker's parameters."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from patchcsk_ros.options import Options, choice, number

MAX_GRID_SIDE = 16


@dataclass(frozen=True)
class TrackerConfig(Options):
    """`U`, `V`, `Q` and `rho` are the paper's. A bad value raises ValueError."""

    method: str = choice(
        "robust, or paper: the method as published, with no loss detection", "robust", "paper"
    )
    U: int = number(3, "Patch columns", 1, MAX_GRID_SIDE)
    V: int = number(3, "Patch rows", 1, MAX_GRID_SIDE)
    Q: int = number(6, "Trusted patches; at most U x V take effect", 1, MAX_GRID_SIDE**2)
    rho: float = number(0.5, "Scale update rate; 0 freezes the size", 0, 1)

    @classmethod
    def paper(cls, **changes: Any) -> TrackerConfig:
        """The method as published. It never reports a loss."""
        return cls(method="paper", U=3, V=3, Q=6, rho=0.5).changed(changes)
