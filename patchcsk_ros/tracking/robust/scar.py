"""How suddenly the followed box has lost its response, of late.

A target that turns or changes its shape loses it gradually. A cover takes it at once.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.robust.cues import log_peak

_ORDINARY_DROP = 0.3
_LEVEL_SECONDS = 0.2
_HEALING_SECONDS = 1.0


class Scar(NamedTuple):
    """`level` is the recent peak, and `depth` sums the drops below it, as logarithms."""

    time: float
    level: float = 0.5
    depth: float = 0.0

    def after(self, peak: float, time: float) -> Scar:
        healed, kept = (
            math.exp((self.time - time) / s) for s in (_HEALING_SECONDS, _LEVEL_SECONDS)
        )
        drop = max(log_peak(self.level) - log_peak(peak) - _ORDINARY_DROP, 0)
        return Scar(time, peak + kept * (self.level - peak), healed * self.depth + drop)
