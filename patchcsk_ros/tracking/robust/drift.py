"""Keeping the box on the body: by the keyframe while that fits, and otherwise by the colours."""

from __future__ import annotations

from patchcsk_ros.tracking.dcf.fit import smoothed
from patchcsk_ros.tracking.robust.appearance import Measurement
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.localizer import Localizer
from patchcsk_ros.tracking.robust.memory import Memory
from patchcsk_ros.tracking.robust.now import Now
from patchcsk_ros.tracking.robust.slack import SlackParameters, take_in


class DriftGuard:
    def __init__(self, keyframe: Keyframe, memory: Memory, parameters: SlackParameters) -> None:
        self._keyframe, self._memory, self._parameters = keyframe, memory, parameters

    def steadied(
        self, now: Now, seen: Measurement, seconds: float, localizer: Localizer
    ) -> Measurement:
        """`seen`, moved by a small step. ρ, and a single column or row, hold its size here too."""
        frame, time, config = now
        step = self._keyframe.compare(frame, seen.region, time, seconds)
        if self._keyframe.is_covered and not step:  # the cover's moving edge would pass for growth
            held = self._keyframe.shape.at(seen.region.centre)
            return seen._replace(parts=seen.parts._replace(region=held, fitted=held))
        if not step:
            # A swollen box teaches the working colours its background, but not the known ones.
            view, models = seen.candidate.view, (localizer.colours, self._memory.known)
            working, known = (colours.likelihood(view.bins) for colours in models)
            area = localizer.area(view, seen.region)
            step = take_in((working + known) / 2, area, seconds, self._parameters)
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
