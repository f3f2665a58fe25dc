"""Frames on which little has changed. The filters move the box; nothing is scored or learned."""

from __future__ import annotations

from patchcsk_ros.tracking.appearance.model import Parts
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.refinement import stepped
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Track

_ROUNDING_SECONDS = 1e-3
_TWIN_SIDES = 1.3


def followed(now: Moment, target: Target, unscored_for: float) -> Parts | None:
    """Moves the lead; None if this frame needs a full step."""
    p, lead = now.parameters, target.lead
    if target.search or not (
        target.is_reported and lead.evidence and lead.log_odds > p.certain_level
    ):
        return None
    seen, score = lead.evidence.sighting, lead.evidence.score
    is_exact = seen.comparison.fit > p.exact_fit
    longest = p.exact_seconds if is_exact else p.fast_seconds
    if unscored_for > longest - _ROUNDING_SECONDS or score.occlusion > 0:
        return None
    twins = [lead.region.sides_to(d.region) for d in target.distractors.known if d.is_twin]
    if target.usual.seconds < p.test_seconds or (twins and min(twins) < _TWIN_SIDES):
        return None
    parts = _by_patches(now, lead) if lead.appearance.last.continuity > p.fast_continuity else None
    if not (parts or is_exact):  # any change in an exact picture may be an occluder
        parts = _by_localizer(now, lead, seen.candidate.peak)
    if parts and is_exact:
        parts = _by_keyframe(now, lead, parts)
    if parts:
        lead.region = parts.region
        lead.motion.update(parts.region)
        target.note_certain(now)
    return parts


def _by_patches(now: Moment, lead: Track) -> Parts | None:
    p, expected, last = now.parameters, lead.expected, lead.appearance.last
    parts = lead.appearance.match(now.frame, expected, 1.0, now.config)
    least = max(1 - p.fast_mismatch * (1 - last.continuity), p.fast_continuity)
    is_calm = parts.continuity > least and parts.height > p.fast_share * last.height
    return parts if is_calm and expected.sides_to(parts.region) < p.fast_sides else None


def _by_keyframe(now: Moment, lead: Track, parts: Parts) -> Parts | None:
    """It takes out the patches' lag, which would add up until the next full step."""
    keyframe = lead.appearance.keyframe
    view = keyframe.view(now.frame, parts.region)
    if keyframe.fit_of(view) < now.parameters.exact_fit:
        return None
    return stepped(now, parts, keyframe.drift(view, now.parameters.fast_anchor_gain))


def _by_localizer(now: Moment, lead: Track, peak: float) -> Parts | None:
    p, expected = now.parameters, lead.expected
    found = lead.appearance.localizer.find(now.frame, expected)
    if found.peak < p.fast_share * peak or expected.sides_to(found.region) > 2 * p.fast_sides:
        return None
    return lead.appearance.match(now.frame, found.region, 1 - p.localizer_share, now.config)
