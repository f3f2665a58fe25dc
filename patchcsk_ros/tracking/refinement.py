"""A track's new place, size and roll, from its sighting."""

from __future__ import annotations

from patchcsk_ros.tracking.appearance.model import Parts
from patchcsk_ros.tracking.box import moved
from patchcsk_ros.tracking.dcf.fit import Fit, smoothed
from patchcsk_ros.tracking.exact import sigmoid
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Evidence, Track


def refine(now: Moment, target: Target, track: Track, seconds: float) -> None:
    assert track.evidence
    p, keyframe = now.parameters, track.appearance.keyframe
    seen, score = track.evidence.sighting, track.evidence.score
    parts, fit, is_occluded = seen.parts, seen.comparison.fit, score.occlusion > p.occlusion_level
    if track is target.lead:
        target.occlusion = score.occlusion
        target.occluded_for += seconds * sigmoid(score.occlusion) * target.is_reported
        if is_occluded and not target.is_reported:  # it coasts
            return
    if fit >= (p.exact_fit if is_occluded else p.anchor_fit):
        parts = _stepped(now, parts, keyframe.drift(seen.comparison.view, p.anchor_gain))
    elif is_occluded:  # an occluder's moving edge would pass for growth
        held = target.unoccluded.at(parts.region.centre)
        parts = parts._replace(region=held, fitted=held)
        if track.origin:  # what the network made of a find may have been the occluder
            track.extent.settle(keyframe.offset)
    if not is_occluded:
        track.extent.predict(parts.region, fit, seconds)
        if seen.estimate.log_odds > 0:
            found = moved(seen.box, seen.estimate.offset)
            track.extent.update(parts.region, found, seen.estimate.errors, fit, now.config)
    if fit > p.exact_fit and abs(parts.region.shape - keyframe.shape) < p.steady_shape:
        track.extent.settle(keyframe.offset)
    if parts is not seen.parts:
        track.evidence = Evidence(seen._replace(parts=parts), score)
    track.region = parts.region
    track.motion.update(parts.region)


def _stepped(now: Moment, parts: Parts, step: Fit) -> Parts:
    """ρ, and a single column or row of patches, hold the size here too."""
    config = now.config
    wider, taller = smoothed(step.growth, config.rho)
    growth = wider if config.U > 1 else 1.0, taller if config.V > 1 else 1.0
    region, fitted = [
        now.kept_in(each.shifted(*step.shift).scaled(*growth).turned(step.roll))
        for each in (parts.region, parts.fitted)
    ]
    return parts._replace(region=region, fitted=fitted)
