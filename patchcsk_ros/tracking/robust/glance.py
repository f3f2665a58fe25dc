"""Frames on which nothing has changed: they are measured, but neither judged nor learned."""

from __future__ import annotations

from dataclasses import dataclass

from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.appearance import Appearance, Parts


@dataclass(frozen=True)
class GlanceParameters:
    after_frames: int = 6
    # A calm target needs only the patches, for up to `calm_frames` in a row.
    calm_frames: int = 3
    calm_log_odds: float = 2.5
    continuity: float = 0.4
    continuity_drop: float = 0.2
    judged_continuity: float = 0.3
    height_share: float = 0.7
    calm_sides: float = 0.15
    # A lively one needs the localizer too.
    lively_frames: int = 1
    lively_log_odds: float = 1.7
    peak_share: float = 0.7
    lively_sides: float = 0.3


def glance(
    frame: Frame,
    expected: Region,
    appearance: Appearance,
    log_odds: float,
    recent_peak: float,
    config: TrackerConfig,
    parameters: GlanceParameters,
) -> Parts | None:
    """The target near `expected`; None if this frame needs to be judged."""
    if appearance.frames < parameters.after_frames:
        return None
    parts = None
    if log_odds >= parameters.calm_log_odds and appearance.glances < parameters.calm_frames:
        parts = _by_patches(frame, expected, appearance, config, parameters)
    if log_odds >= parameters.lively_log_odds and appearance.glances < parameters.lively_frames:
        parts = parts or _by_localizer(frame, expected, appearance, recent_peak, config, parameters)
    appearance.glances += bool(parts)
    return parts


def _by_patches(
    frame: Frame,
    expected: Region,
    appearance: Appearance,
    config: TrackerConfig,
    parameters: GlanceParameters,
) -> Parts | None:
    if (last := appearance.last).continuity < parameters.judged_continuity:
        return None
    parts = appearance.match(frame, expected, 1.0, config)
    is_calm = (
        parts.continuity >= max(parameters.continuity, last.continuity - parameters.continuity_drop)
        and parts.matches.heights.sum() >= parameters.height_share * last.matches.heights.sum()
        and expected.sides_to(parts.region) <= parameters.calm_sides
    )
    return parts if is_calm else None


def _by_localizer(
    frame: Frame,
    expected: Region,
    appearance: Appearance,
    recent_peak: float,
    config: TrackerConfig,
    parameters: GlanceParameters,
) -> Parts | None:
    candidate = appearance.localizer.find(frame, expected)
    is_plain = (
        candidate.peak >= parameters.peak_share * recent_peak
        and expected.sides_to(candidate.region) <= parameters.lively_sides
    )
    return appearance.parts_at(frame, candidate, config) if is_plain else None
