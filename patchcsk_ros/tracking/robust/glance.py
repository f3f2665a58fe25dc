"""Frames on which nothing has changed: they are measured, but neither judged nor learned."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Appearance, Parts
from patchcsk_ros.tracking.robust.now import Now


@dataclass(frozen=True)
class GlanceParameters:
    after_frames: int = 6
    # A calm target needs only the patches, for up to `calm_frames` in a row.
    calm_frames: int = 3
    calm_log_odds: float = 2.5
    continuity: float = 0.4
    continuity_drop: float = 0.2
    exact_drop: float = 0.06  # a cover must be judged while it is still a narrow strip
    judged_continuity: float = 0.3
    height_share: float = 0.7
    calm_sides: float = 0.15
    # For twice as many, it must be well learned, not turn, and keep this share of every patch.
    settled_frames: int = 15
    settled_roll: float = 0.015
    patch_share: float = 0.5
    # A lively one needs the localizer too.
    lively_frames: int = 1
    lively_log_odds: float = 1.7
    peak_share: float = 0.7
    lively_sides: float = 0.3


class Standing(NamedTuple):
    """What the last judged frames have shown."""

    log_odds: float
    recent_peak: float
    was_exact: bool


def glance(
    now: Now,
    expected: Region,
    appearance: Appearance,
    standing: Standing,
    parameters: GlanceParameters,
) -> Parts | None:
    """The target near `expected`; None if this frame needs to be judged."""
    if appearance.frames < parameters.after_frames:
        return None
    parts, (log_odds, recent_peak, was_exact) = None, standing
    most = parameters.calm_frames * (2 if appearance.frames >= parameters.settled_frames else 1)
    if log_odds >= parameters.calm_log_odds and appearance.glances < most:
        parts = _by_patches(now, expected, appearance, was_exact, parameters)
    if log_odds >= parameters.lively_log_odds and appearance.glances < parameters.lively_frames:
        parts = parts or _by_localizer(now, expected, appearance, recent_peak, parameters)
    appearance.glances += bool(parts)
    return parts


def _by_patches(
    now: Now,
    expected: Region,
    appearance: Appearance,
    was_exact: bool,
    parameters: GlanceParameters,
) -> Parts | None:
    if (last := appearance.last).continuity < parameters.judged_continuity:
        return None
    parts = appearance.match(now.frame, expected, 1.0, now.config)
    drop = parameters.exact_drop if was_exact else parameters.continuity_drop
    least = max(parameters.continuity, last.continuity - drop)
    if was_exact and parts.continuity < least:  # a prediction that is a pixel off costs as much
        parts = appearance.match(now.frame, expected.at(parts.region.centre), 1.0, now.config)
    heights = parts.matches.heights
    is_calm = (
        parts.continuity >= least
        and heights.sum() >= parameters.height_share * last.matches.heights.sum()
        and expected.sides_to(parts.region) <= parameters.calm_sides
    )
    is_settled = appearance.glances < parameters.calm_frames or (
        abs(parts.region.roll - last.region.roll) <= parameters.settled_roll
        and (heights >= parameters.patch_share * last.matches.heights).all()
    )
    return parts if is_calm and is_settled else None


def _by_localizer(
    now: Now,
    expected: Region,
    appearance: Appearance,
    recent_peak: float,
    parameters: GlanceParameters,
) -> Parts | None:
    candidate = appearance.localizer.find(now.frame, expected)
    is_plain = (
        candidate.peak >= parameters.peak_share * recent_peak
        and expected.sides_to(candidate.region) <= parameters.lively_sides
    )
    return appearance.parts_at(now.frame, candidate, now.config) if is_plain else None
