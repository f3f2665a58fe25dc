"""One target's range, from three witnesses: depth, the target's size in the picture, and its past.

Range times apparent size is the target's true size, which hardly changes. So the scale predicts
the range, and a depth that neither it nor the past supports is another surface's, however long it
lasts. Sizes and ranges are logarithms here, and so their differences are shares.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.pipeline.geometry.apparent_size import Size
from patchcsk_ros.pipeline.geometry.depth import DepthPatch, Extent, Surface
from patchcsk_ros.pipeline.geometry.look import Look

_WHAT_IT_IS = {
    Extent.CONFINED: "a surface within the box",
    Extent.BAND: "a surface that runs through the box",
    Extent.BACKDROP: "a surface that goes on all around the box",
}


@dataclass(frozen=True)
class RangeParameters:
    tolerance: float = 0.05
    strict_tolerance: float = 0.03  # for a surface of another extent, or a depth image that repeats
    widest_tolerance: float = 0.15  # that a noisy sensor earns
    jitters: float = 3.5
    scale_error: float = 0.3  # of the scale's change since the last depth that was taken
    unseen_seconds: float = 0.3
    unseen_slack: float = 0.1  # a target that is found again has a less exact scale
    slack_seconds: float = 0.5
    learning_seconds: float = 0.7
    backdrop_learning_seconds: float = 3.0  # or a wall could stand in for one who walks off it
    longest_step_seconds: float = 0.1  # one image after a gap is still only one
    extent_seconds: float = 1.0
    blind_speed: float = 1.0  # ranges a second, where the settings hold the scale still
    known_after: int = 5
    # A rival takes over once its range has changed so much, and the scale with it so exactly.
    proving_change: float = 0.1
    proving_error: float = 0.025
    width_error: float = 0.15
    outlasting: int = 30  # times as many images as a first surface that was only glimpsed
    glimpse: int = 2
    settling_seconds: float = 0.3
    deviations: float = 2.0
    speed_seconds: float = 0.15
    thickness: float = 0.35  # in sides: how far a solid's surface may be in front of its outline


class _Rival(NamedTuple):
    """A surface that was refused, as it was when it began to agree with the scale."""

    look: Look
    surface: Surface
    images: int = 1


class RangeFilter:
    def __init__(self, parameters: RangeParameters | None = None) -> None:
        self._parameters = parameters or RangeParameters()
        self._last: tuple[Look, Surface] | None = None
        self._rival: _Rival | None = None
        self._true_size = self._past = self._miss = self._jitter = self._slack = 0.0
        self._extent, self._extent_seen_at = Extent.CONFINED, 0.0
        self._seen_at, self._found_at, self._taken = 0.0, 0.0, 0
        self._settled_at, self._speed = -math.inf, 0.0
        self._is_distinct = False  # whether the surface has stood out, and been followed since

    def note_sighting(self, look: Look) -> None:
        """On every frame with a box, with depth or without."""
        if look.seconds - self._seen_at > self._parameters.unseen_seconds:
            self._slack = max(self._slack, self._parameters.unseen_slack)
            self._found_at = look.seconds
        elif self._last and self._last[0].seconds < self._found_at:
            # Depth that has not shown the target by now would let a passer-by in.
            self._slack *= look.seconds - self._found_at < self._parameters.slack_seconds
        self._seen_at = look.seconds

    def is_settling(self, look: Look) -> bool:
        """After a change of surface. The pause shows a controller that the step is no motion."""
        return look.seconds < self._settled_at

    def by_size(self, look: Look, span: float) -> tuple[float, float]:
        """The range and its deviation without depth, for a box whose shorter side is `span`.

        Raises ValueError where the box's sides cannot be reconciled.
        """
        p, size, thickness = self._parameters, look.given, self._parameters.thickness * span
        # A given size that is a little off would make the range step whenever depth drops out.
        if self._taken >= p.known_after:
            size, thickness = Size(self._true_size - look.size, look.deviation), 0.0
        if not (size and size.gives_a_range):
            raise ValueError(
                "the box's width and height give different ranges; the target has turned too far "
                "for its size to tell, so give depth or a new box"
            )
        return size.level, math.hypot(size.deviation, look.score_error, thickness)

    def measure(self, patch: DepthPatch, look: Look) -> Surface:
        """The target's surface. Raises ValueError where depth shows only others."""
        if self._last:
            continued = self._continued(patch, look, *self._last)
            if surface := continued or self._supported(patch, look, *self._last):
                if not patch.is_repeat:
                    self._learn(surface, look, *self._last, is_continued=bool(continued))
                self._taken, self._rival = self._taken + 1, None
                return surface
        if not (surface := patch.likeliest):
            raise ValueError("the target has no valid depth, only what is behind it")
        if self._last and not self._has_proved_itself(surface, look):
            raise ValueError(self._objection(surface, look, patch.is_repeat))
        self._start_on(surface, look)
        return surface

    def _continued(
        self, patch: DepthPatch, look: Look, then: Look, last: Surface
    ) -> Surface | None:
        """The last surface, if it has moved on smoothly. The scale then has no say."""
        p = self._parameters
        if (
            patch.is_repeat
            or not self._is_distinct
            or look.seconds - then.seconds > p.unseen_seconds
        ):
            return None
        moved = self._speed * (look.seconds - then.seconds)
        reach = max(p.strict_tolerance, self._noise) + p.scale_error * abs(moved)
        surface = patch.near(last.level + moved, reach)
        is_smooth = (
            surface and abs(surface.level - last.level - moved / 2) <= reach + abs(moved) / 2
        )
        return surface if is_smooth else None

    @property
    def _noise(self) -> float:
        return min(self._parameters.jitters * self._jitter, self._parameters.widest_tolerance)

    def _objection(self, surface: Surface, look: Look, is_repeat: bool) -> str:
        expected = self._true_size - look.size
        share = math.expm1(surface.level - expected)
        what = _WHAT_IT_IS[surface.extent] if not is_repeat else "an image that repeats"
        found = f"depth says {math.exp(surface.level):.3f} m, on {what}"
        way = f"{abs(share):.1%} {'farther' if share > 0 else 'nearer'}"
        return f"{found}: {way} than the {math.exp(expected):.3f} m of the target's size and past"

    def _supported(
        self, patch: DepthPatch, look: Look, then: Look, last: Surface
    ) -> Surface | None:
        p, expected = self._parameters, self._true_size - look.size
        strict = max(p.strict_tolerance, self._noise)
        wide = (
            max(p.tolerance, self._noise) + p.scale_error * abs(look.size - then.size) + self._slack
        )
        if look.seconds - then.seconds > p.unseen_seconds:  # the size has had time to go wrong
            wide += p.deviations * look.deviation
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
        """The first surface may have been the wrong one, and a scale can be lost for good."""
        p, rival = self._parameters, self._rival
        change = surface.level - rival.surface.level if rival else 0.0
        if not rival or abs(change + look.size - rival.look.size) > p.proving_error:
            self._rival = _Rival(look, surface)
            return False
        self._rival = rival = rival._replace(images=rival.images + 1)
        is_likelier = surface.extent < self._extent and surface.extent is Extent.CONFINED
        if is_likelier and rival.images > self._taken:
            return True
        if self._taken <= p.glimpse and rival.images > p.outlasting * self._taken:
            return True
        if is_likelier and look.given:
            old = self._true_size - look.size
            if abs(surface.level - look.given.level) < p.width_error < abs(old - look.given.level):
                return True
        # A wall close behind would agree with the scale nearly as well.
        return abs(change) >= p.proving_change * (1 if self._may_be_the_target(surface) else 3)

    def _start_on(self, surface: Surface, look: Look) -> None:
        if self._last:
            self._settled_at = look.seconds + self._parameters.settling_seconds
        self._true_size, self._past, self._miss = surface.level + look.size, surface.level, 0.0
        self._extent, self._extent_seen_at = surface.extent, look.seconds
        self._is_distinct, self._speed = surface.extent is Extent.CONFINED, 0.0
        self._last, self._rival, self._slack, self._taken = (look, surface), None, 0.0, 1

    def _learn(
        self, surface: Surface, look: Look, then: Look, last: Surface, is_continued: bool
    ) -> None:
        p, elapsed = self._parameters, look.seconds - then.seconds
        miss = surface.level + look.size - self._true_size
        if elapsed < p.unseen_seconds:
            self._jitter += 0.1 * (0.9 * abs(miss - self._miss) - self._jitter)
        else:
            self._extent_seen_at = look.seconds
        self._is_distinct = is_continued or surface.extent is Extent.CONFINED
        if 0 < elapsed < p.unseen_seconds:
            speed = (surface.level - last.level) / elapsed
            self._speed += min(elapsed / p.speed_seconds, 1) * (speed - self._speed)
        else:
            self._speed = 0.0
        if is_continued:  # a turn changes the size faster than it is otherwise learned
            lag = min(max(miss, -p.strict_tolerance), p.strict_tolerance)
            self._true_size, miss = self._true_size + miss - lag, lag
        has_new_extent = look.seconds - self._extent_seen_at > p.extent_seconds
        if self._may_be_the_target(surface) or has_new_extent:
            self._extent, self._extent_seen_at = surface.extent, look.seconds
            is_backdrop = surface.extent is Extent.BACKDROP
            seconds = p.backdrop_learning_seconds if is_backdrop else p.learning_seconds
            rate = max(min(elapsed, p.longest_step_seconds) / seconds, 1 / (self._taken + 1))
            rate = rate if look.is_measured else 1.0
            self._true_size += rate * miss
            self._past += rate * (surface.level - self._past)
        self._miss = surface.level + look.size - self._true_size
        # What a gap has let in stays allowed until it is learned.
        let_in = self._slack if elapsed < p.unseen_seconds else math.inf
        self._last, self._slack = (look, surface), min(abs(self._miss), let_in)
