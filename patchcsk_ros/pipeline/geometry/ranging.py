"""One target's range, from three witnesses: depth, the target's size in the picture, and its past.

Range times apparent size is the target's true size, which hardly changes. So the scale predicts
the range, and a depth that neither it nor the past supports is another surface's, however long it
lasts. Sizes and ranges are logarithms here, and so their differences are shares.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.pipeline.geometry.depth import DepthPatch, Extent, Surface


@dataclass(frozen=True)
class RangeParameters:
    tolerance: float = 0.05
    strict_tolerance: float = 0.03  # for a surface of another extent, or a depth image that repeats
    widest_tolerance: float = 0.15  # that a noisy sensor earns
    jitters: float = 3.5
    scale_error: float = 0.3  # of the scale's change since the last depth that was taken
    unseen_seconds: float = 0.3
    unseen_slack: float = 0.1  # a target that is found again has a less exact scale
    learning_seconds: float = 0.7
    backdrop_learning_seconds: float = 3.0  # or a wall could stand in for one who walks off it
    extent_seconds: float = 1.0
    proving_change: float = 0.1
    proving_error: float = 0.025
    blind_speed: float = 1.0  # ranges a second, where the settings hold the scale still
    known_after: int = 5


class Look(NamedTuple):
    """`size` is the apparent one. It `is_measured` unless the settings hold the scale still."""

    seconds: float
    size: float
    is_measured: bool = True


class RangeFilter:
    def __init__(self, parameters: RangeParameters | None = None) -> None:
        self._parameters = parameters or RangeParameters()
        self._last: tuple[Look, Surface] | None = None
        self._rival: tuple[Look, Surface] | None = None
        self._true_size = self._past = self._miss = self._jitter = self._slack = 0.0
        self._extent, self._extent_seen_at = Extent.CONFINED, 0.0
        self._looked_at, self._taken = 0.0, 0

    def by_scale(self, look: Look) -> float | None:
        """The range by the size that depth has taught, once it has."""
        return self._true_size - look.size if self._taken >= self._parameters.known_after else None

    def measure(self, patch: DepthPatch, look: Look) -> Surface:
        """The target's surface. Raises ValueError where depth shows only others."""
        if look.seconds - self._looked_at > self._parameters.unseen_seconds:
            self._slack = self._parameters.unseen_slack
        self._looked_at = look.seconds
        if self._last and (surface := self._supported(patch, look, *self._last)):
            if not patch.is_repeat:
                self._learn(surface, look, self._last[0])
            self._taken += 1
            return surface
        if not (surface := patch.likeliest):
            raise ValueError("the target has no valid depth, only what is behind it")
        if self._last and not self._has_proved_itself(surface, look):
            raise ValueError(
                f"depth says {math.exp(surface.level):.2f} m, but the target's size and past say "
                f"{math.exp(self._true_size - look.size):.2f} m"
            )
        self._start_on(surface, look)
        return surface

    def _supported(
        self, patch: DepthPatch, look: Look, then: Look, last: Surface
    ) -> Surface | None:
        p, expected = self._parameters, self._true_size - look.size
        noise = min(p.jitters * self._jitter, p.widest_tolerance)
        strict = max(p.strict_tolerance, noise)
        wide = max(p.tolerance, noise) + p.scale_error * abs(look.size - then.size) + self._slack
        if not look.is_measured:
            wide += p.blind_speed * (look.seconds - then.seconds)

        def is_supported(surface: Surface) -> bool:
            if patch.is_repeat or not self._may_be_the_target(surface):
                return abs(surface.level - expected) <= strict
            # Where depth has moved less than the scale, it is the scale that is contradicted.
            is_same = surface.extent is Extent.CONFINED or (
                surface.extent is Extent.BAND and abs(surface.level - last.level) <= strict
            )
            low, high = sorted((expected, self._past if is_same else expected))
            return low - wide <= surface.level <= high + wide

        for level, reach in ((expected, strict), (last.level, strict), (expected, wide)):
            if (surface := patch.near(level, reach)) and is_supported(surface):
                return surface
        return patch.likeliest if patch.likeliest and is_supported(patch.likeliest) else None

    def _may_be_the_target(self, surface: Surface) -> bool:
        return surface.extent in (Extent.CONFINED, self._extent)

    def _has_proved_itself(self, surface: Surface, look: Look) -> bool:
        """Whether its range has changed clearly, and the scale along with it."""
        p = self._parameters
        if not self._may_be_the_target(surface):
            self._rival = None
            return False
        then, first = self._rival = self._rival or (look, surface)
        change = surface.level - first.level
        if abs(change + look.size - then.size) > p.proving_error:
            self._rival = look, surface
            return False
        return abs(change) >= p.proving_change

    def _start_on(self, surface: Surface, look: Look) -> None:
        self._true_size, self._past, self._miss = surface.level + look.size, surface.level, 0.0
        self._extent, self._extent_seen_at = surface.extent, look.seconds
        self._last, self._rival, self._slack, self._taken = (look, surface), None, 0.0, 1

    def _learn(self, surface: Surface, look: Look, then: Look) -> None:
        p, elapsed = self._parameters, look.seconds - then.seconds
        miss = surface.level + look.size - self._true_size
        if elapsed < p.unseen_seconds:
            self._jitter += 0.1 * (0.9 * abs(miss - self._miss) - self._jitter)
        else:
            self._extent_seen_at = look.seconds
        if (
            self._may_be_the_target(surface)
            or look.seconds - self._extent_seen_at > p.extent_seconds
        ):
            self._extent, self._extent_seen_at = surface.extent, look.seconds
            is_backdrop = surface.extent is Extent.BACKDROP
            seconds = p.backdrop_learning_seconds if is_backdrop else p.learning_seconds
            rate = max(-math.expm1(-elapsed / seconds), 1 / (self._taken + 1))
            rate = rate if look.is_measured else 1.0
            self._true_size += rate * miss
            self._past += rate * (surface.level - self._past)
        self._miss = surface.level + look.size - self._true_size
        self._last, self._rival, self._slack = (look, surface), None, 0.0
