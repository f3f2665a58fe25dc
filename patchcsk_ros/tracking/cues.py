"""The evidence on whether a sighting is the target, as a row of numbers for the classifier.

Appearance is held against the memory, so what has been learned in doubt cannot vouch for itself.
"""

from __future__ import annotations

import math
import operator
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.exact import exp, log
from patchcsk_ros.tracking.memory import Checkpoint, Reference
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Sighting, Track


class AppearanceCues(NamedTuple):
    """The classifier also gets the usual value of each, for this target."""

    peak: float
    trusted_peak: float
    peak_lead: float  # over the trusted filter's highest response elsewhere
    colour_contrast: float
    first_colour_lead: float
    first_colour_match: float
    colour_match: float
    texture: float
    patch_confidence: float
    occluded_patches: float
    patch_misfit: float
    discontinuity: float
    network: float
    network_occlusion: float
    network_error: float
    network_offset: float
    keyframe_mismatch: float
    pattern_mismatch: float
    changed_strip: float
    opposite_strip: float
    opposite_half: float
    gallery_mismatch: float
    traced_to_target: float  # its mismatch with the target's place in the reference frame
    traced_elsewhere: float  # and with the best place beside that


class ContextCues(NamedTuple):
    traced_to_background: float  # its mismatch with what was in this very place
    background_distance: float  # from where the target was then
    in_frame: float
    step: float  # from where its own filter expected it
    step_deviation: float
    gate_distance: float
    gate_deviation: float
    course_distance: float  # from where the target would be by now
    course_deviation: float
    picture_distance: float  # from its last place in the picture, where a camera tends to keep it
    speed: float
    target_speed: float
    uncertain_for: float
    certain_for: float
    age: float
    is_established: float
    drop: float
    growth: float
    stretch: float
    keyframe_stretch: float
    keyframe_age: float
    last_occlusion: float
    was_leaving: float
    camera_doubt: float
    level_change: float
    colour_change: float
    occluded_for: float


class DistractorCues(NamedTuple):
    """Of the distractor that has the best claim to the sighting."""

    least_mismatch: float = 0.0  # of the sighting with any distractor
    nearness: float = -8.0
    mismatch: float = 0.0
    unseen_for: float = 0.0
    is_there: float = 0.0
    difference: float = 0.0  # its own mismatch with the target


APPEARANCE_CUES = len(AppearanceCues._fields)
NAMES = (
    *AppearanceCues._fields,
    *(f"unusual_{name}" for name in AppearanceCues._fields),
    *ContextCues._fields,
    *DistractorCues._fields,
)
_FAINT_PEAK, _FIRST_PEAK = 0.05, 0.6
_PERFECT = 1.01  # a little over 1, so that a mismatch is never zero


def cues_of(now: Moment, target: Target, track: Track, seen: Sighting) -> Floats:
    """In the order of `NAMES`."""
    origin = track.origin or target.memory.trusted
    usual = origin.usual if track.origin and origin.usual.seconds else target.usual
    own = tuple(_appearance(origin, seen))
    unusual = map(operator.sub, own, usual.cues or own)
    context = _context(now, target, origin, track, seen, usual.seconds)
    return np.array([*own, *unusual, *context, *_distractor(now, target, seen)], np.float32)


def usual_peak(checkpoint: Checkpoint) -> float:
    cues = checkpoint.usual.cues
    return exp(AppearanceCues(*cues).trusted_peak) - _FAINT_PEAK if cues else _FIRST_PEAK


def usual_fit(checkpoint: Checkpoint) -> float:
    """Its correlation with the keyframe."""
    cues = checkpoint.usual.cues
    return _PERFECT - exp(AppearanceCues(*cues).keyframe_mismatch) if cues else 0


def _appearance(origin: Checkpoint, seen: Sighting) -> AppearanceCues:
    candidate, parts, estimate = seen.candidate, seen.parts, seen.estimate
    thumbnail, comparison = seen.thumbnail, seen.comparison
    localizer, first = origin.appearance.localizer, origin.appearance.first_colours
    view, then = candidate.view, origin.reference.surroundings
    peak, rival = [log(each + _FAINT_PEAK) for each in localizer.peaks(candidate)]
    area = localizer.area(view, parts.region)
    return AppearanceCues(
        seen.log_peak,
        peak,
        peak - rival,
        localizer.colours.contrast(view.bins, area),
        localizer.colour_lead(candidate, first),
        first.match(view.bins, area),
        localizer.colours.match(view.bins, area),
        log(thumbnail.spread),
        parts.matches.confidence,
        parts.occluded_share,
        log(parts.misfit + 0.003),
        _mismatch(parts.continuity),
        _softened(estimate.log_odds),
        _softened(estimate.occlusion),
        log(math.fsum(estimate.errors)),
        log(math.fsum(map(abs, estimate.offset)) + 0.05),
        _mismatch(comparison.fit),
        _mismatch(comparison.pattern_fit),
        comparison.changed_strip,
        comparison.opposite_strip,
        comparison.opposite_half,
        _mismatch(seen.similarity),
        _mismatch(then.match(thumbnail, then.region.centre, 0.25).correlation),
        _mismatch(then.match(thumbnail, then.region.centre, 1.25, hole=0.5).correlation),
    )


def _context(
    now: Moment,
    target: Target,
    origin: Checkpoint,
    track: Track,
    seen: Sighting,
    certain_for: float,
) -> ContextCues:
    region, course, keyframe = seen.parts.region, target.course, track.appearance.keyframe
    trusted, traces, is_old = target.memory.trusted, [(0.0, 0.0)], bool(track.evidence)
    reference: Reference
    for reference in (trusted.reference, target.memory.references[0]):
        then, place = reference.surroundings, region.centre - (now.camera.total - reference.camera)
        apart = then.region.sides_to(region.at(place))
        if apart > now.parameters.apart_sides:
            traces.append((then.match(seen.thumbnail, place, 0.35).correlation, apart))
    (correlation, apart), light = max(traces), now.camera.light
    return ContextCues(
        _mismatch(correlation),
        log(1 + apart),
        min(now.share_of(region) / target.first_share, 1),
        _log_sides(track.motion.sides_to(region.centre) * is_old),
        _log_sides(track.motion.deviation * is_old),
        _log_sides(track.gate[0] if track.origin else 0),
        _log_sides(track.gate[1] if track.origin else 0),
        _log_sides(course.sides_to(region.centre)),
        _log_sides(course.deviation),
        _log_sides(trusted.region.sides_to(region) if track.origin else 0),
        log(1 + min(track.motion.speed, 20) * is_old),
        log(1 + min(target.certain_speed, 20)),
        _log_seconds(min(course.unseen, 3)),
        _log_seconds(min(certain_for, 2)),
        _log_seconds(min(now.time - track.born_at, 1) if track.origin else 1),
        float(not track.origin),
        min(track.drop_with(seen), 2),
        abs(log(region.side / trusted.shape_at(now, 0j).side)),
        abs(region.shape - origin.region.shape),
        log(abs(region.shape - keyframe.shape) + 0.02),
        _log_seconds(
            min(max(min(target.fitted_at, origin.reference.time) - keyframe.taken_at, 0), 2)
        ),
        min(max(target.occlusion / 3, -1), 1),
        1 - target.certain_share,
        min(now.camera.losses - target.certain_losses, 2),
        abs(light[0] - origin.light[0]),
        abs(light[1] - origin.light[1]),
        _log_seconds(min(target.occluded_for, 2)),
    )


def _distractor(now: Moment, target: Target, seen: Sighting) -> DistractorCues:
    distractors, region, thumbnail = target.distractors, seen.parts.region, seen.thumbnail
    mismatches = {d: _mismatch(thumbnail.correlation(d.thumbnail.unit)) for d in distractors.known}
    cues = DistractorCues(min(mismatches.values(), default=0))
    rivals = distractors.open_to(now, region)
    if not rivals:
        return cues
    claims = [d.motion.nearness(region) - 2 * mismatches[d] for d in rivals]
    best = rivals[claims.index(max(claims))]
    return DistractorCues(
        cues.least_mismatch,
        max(best.motion.nearness(region), cues.nearness),
        mismatches[best],
        log(1 + 5 * min(best.motion.unseen, 8)),
        not best.motion.unseen,
        _mismatch(best.similarity),
    )


def _mismatch(correlation: float) -> float:
    """A logarithm, since 0.99 against 0.9 says as much as 0.9 against 0."""
    return log(_PERFECT - min(max(correlation, 0), 1))


def _softened(log_odds: float) -> float:
    return math.copysign(log(1 + abs(log_odds) / 2), log_odds)


def _log_sides(sides: float) -> float:
    return log(min(sides, 10) + 0.03)


def _log_seconds(seconds: float) -> float:
    return log(seconds + 0.1)
