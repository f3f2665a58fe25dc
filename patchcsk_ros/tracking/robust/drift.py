"""Keeping the box on the body: by the keyframe while that fits, and otherwise by the colours."""

from __future__ import annotations

from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.dcf.fit import smoothed
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.robust.appearance import Appearance, Measurement
from patchcsk_ros.tracking.robust.colours import ColourModel
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.slack import SlackParameters, take_in


def without_drift(
    frame: Frame,
    seen: Measurement,
    time: float,
    seconds: float,
    keyframe: Keyframe,
    appearance: Appearance,
    known: ColourModel,
    config: TrackerConfig,
    parameters: SlackParameters,
) -> Measurement:
    """`seen`, moved by a small step. ρ, and a single column or row, hold its size here too."""
    step = keyframe.compare(frame, seen.region, time, seconds)
    if keyframe.is_covered:  # the cover's moving edge would pass for growth
        held = keyframe.shape.at(seen.region.centre)
        return seen._replace(parts=seen.parts._replace(region=held, fitted=held))
    if not step:
        localizer, view = appearance.localizer, seen.candidate.view
        # A box that has swollen teaches the working colours its background, but not the known ones.
        likelihood = (localizer.colours.likelihood(view.bins) + known.likelihood(view.bins)) / 2
        area = localizer.area(view, seen.region)
        step = take_in(likelihood, area, seconds, parameters)
    if not step:
        return seen
    wider, taller = smoothed(step.growth, config.rho)
    growth = wider if config.U > 1 else 1.0, taller if config.V > 1 else 1.0
    region, fitted = (
        each.shifted(*step.shift)
        .scaled(*growth)
        .turned(step.roll)
        .kept_in(frame.width, frame.height)
        for each in (seen.region, seen.parts.fitted)
    )
    return seen._replace(parts=seen.parts._replace(region=region, fitted=fitted))
