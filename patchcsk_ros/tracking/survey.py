"""Looking for distractors while the target is certain, so that they are known before they meet."""

from __future__ import annotations

from patchcsk_ros.tracking.appearance.thumbnail import Surroundings, Thumbnail
from patchcsk_ros.tracking.box import moved
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Evidence

_WAYS = -1, 1, -1j, -1, 1, 1j
_SIZES = 1, 1.2, 1.44  # what touches the target's picture is in front of it, and so no smaller


def survey(now: Moment, target: Target, evidence: Evidence) -> None:
    """Looks next to a rigid target whose picture has changed, and now and then farther off."""
    p, seen = now.parameters, evidence.sighting
    if target.is_rigid and seen.comparison.fit < p.exact_fit:
        found = [_beside(now, target, seen.parts.region, size) for size in _SIZES]
        _add_distractor(now, target, _best(found), p.twin_correlation)
    period = p.survey_seconds if target.is_rigid else p.slow_survey_seconds
    if now.time - target.surveyed_at >= period or not target.surveys:
        target.surveyed_at, region = now.time, _in_the_next_tile(now, target, seen.candidate.peak)
        if region:
            _add_distractor(now, target, region)


def _add_distractor(
    now: Moment, target: Target, region: Region, least_similarity: float = -1.0
) -> None:
    """A fine pattern aliases in a thumbnail, so the keyframe has the last word on a twin."""
    p, lead = now.parameters, target.lead
    fit, aligned = lead.appearance.keyframe.aligned(now.frame, region, p.aligning_steps)
    region = aligned if fit > p.outdated_fit else region
    thumbnail = Thumbnail.of(now.frame, region)
    similarity = max(target.memory.similarity(thumbnail), fit)
    # A part of the target would be followed too, and speak against the target from then on.
    is_apart = not region.box().intersection(lead.box).area
    if similarity > p.twin_correlation:
        is_apart = now.are_apart(lead.region, region)
    if is_apart and similarity > least_similarity:
        target.distractors.add(now, region, thumbnail, similarity)


def _beside(now: Moment, target: Target, region: Region, size: float) -> tuple[float, Region]:
    """The trusted thumbnail's best match apart from the target, at `size` times its size."""
    apart, sized = now.parameters.apart_sides, region.scaled(size, size)
    around = Surroundings.of(now.frame, sized, 1 + 4 * apart)
    match = around.match(target.memory.trusted.thumbnail, region.centre, 2 * apart, apart / size)
    return match.correlation, sized.at(match.place)


def _best(found: list[tuple[float, Region]]) -> Region:
    return max(found, key=lambda each: each[0])[1]


def _in_the_next_tile(now: Moment, target: Target, peak: float) -> Region | None:
    """A place that could pass for the target. The tiles lie on each side of it in turn."""
    p, lead, region = now.parameters, target.lead, target.lead.region
    for _ in _WAYS:
        target.surveys += 1
        way = region.side * _WAYS[target.surveys % len(_WAYS)]
        if now.share_of(region.at(region.centre + way)) > 0.5:
            break
    avoid = [region, *target.distractors.in_sight()]
    tile = region.at(region.centre + p.survey_sides * way)
    found = lead.appearance.localizer.scan(now.frame, tile, avoid)
    if now.share_of(found.region) < 0.7 or found.peak < p.distractor_peak * peak:
        return None
    # The inside of a plain target matches any plain place, but the network sees its outline.
    box = lead.extent.box(found.region)
    estimate = lead.appearance.estimate(now.frame, box)
    if not (estimate.is_within(p.apart_sides / 2) and estimate.log_odds > 0):
        return None
    corrected = lead.extent.region(region, moved(box, estimate.offset))
    size = corrected.side / region.side
    places = found.region, now.kept_in(region.at(corrected.centre).scaled(size, size))
    return _best([(lead.appearance.keyframe.fit(now.frame, each), each) for each in places])
