"""Which track is reported, or else why none is."""

from __future__ import annotations

from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.result import Reason
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Sighting, Track

_ALIKE = 0.1  # in a correlation with the target, between two tracks that are as good


def is_sure(now: Moment, target: Target, track: Track) -> bool:
    p, is_continued = now.parameters, target.is_reported and track is target.lead
    # An occluder drags the box along, so a box that is under one needs more proof.
    plain = p.occlusion_level if target.is_contested else p.plain_occlusion_level
    occlusion = bool(track.evidence and track.evidence.score.occlusion > plain)
    return (
        track.log_odds
        >= (p.report_level if is_continued else p.resume_level) + p.occluded_level * occlusion
    )


def prune(now: Moment, target: Target, seconds: float) -> None:
    """Ranks the tracks, and keeps the best one on each object.

    One that stays in doubt is dropped too, since it learns what may be background.
    """
    p, kept = now.parameters, list[Track]()
    lead = target.lead
    for track in sorted(target.tracks, key=lambda t: -t.log_odds - p.resume_level * (t is lead)):
        box, is_stale = _sighting(track).box, track.unreported_for > p.doubt_seconds
        track.unreported_for += min(seconds, p.test_seconds) * (not track.is_ambiguous)
        same = [t for t in kept if _sighting(t).box.iou(box) > p.same_iou]
        if same:
            same[0].is_ambiguous |= track.is_ambiguous
        elif track.log_odds > p.drop_level and len(kept) < p.tracks and not is_stale:
            kept.append(track)
    target.tracks = kept


def decide(now: Moment, target: Target, is_tied: bool, seconds: float) -> Reason:
    """`Reason.NONE` if the lead is to be reported. `is_tied` says that a twin claims it too."""
    best = target.tracks[0] if target.tracks else None
    is_ambiguous = bool(best and _has_an_equal(now, target, best))
    if best and is_sure(now, target, best) and not (is_ambiguous or best.is_ambiguous):
        _promote(now, target, best, seconds)
        return Reason.NONE
    if target.is_reported and target.lead.origin and target.last_level > now.parameters.plain_level:
        target.course = target.lead.motion.copy()  # though it was too brief for its probation
    target.is_reported = False
    if is_tied or is_ambiguous or target.distractors.shared() or (best and best.is_ambiguous):
        return Reason.AMBIGUOUS
    if now.share_of(target.lead.region) < now.parameters.leaving_share * target.first_share:
        return Reason.OUT_OF_FRAME
    return Reason.OCCLUDED if target.occlusion > 0 or target.is_contested else Reason.LOW_SCORE


def _has_an_equal(now: Moment, target: Target, best: Track) -> bool:
    """Whether another track could be reported too. Twins then stay ambiguous for good."""
    p, seen, found, lead = now.parameters, _sighting(best), False, target.lead
    is_apart = lead.expected.sides_to(seen.parts.region) > 1
    is_alike = seen.similarity > p.distractor_correlation and is_sure(now, target, best)
    if lead.origin and is_apart and is_alike and lead.twin_at >= best.born_at:
        # The two were in sight together, and the one that was reported had not proved itself.
        target.distractors.add(now, lead.expected, seen.thumbnail, seen.similarity, True)
        return True
    for other in target.tracks[1:] if best.origin else ():
        rival = _sighting(other)
        are_twins = rival.thumbnail.correlation(seen.thumbnail.unit) > p.twin_correlation
        are_twins &= abs(rival.comparison.pattern_fit - seen.comparison.pattern_fit) < _ALIKE
        is_close = (
            other.log_odds > best.log_odds - p.margin
            and rival.similarity > seen.similarity - _ALIKE
        )
        if other.log_odds > (p.learn_level if are_twins else p.resume_level) and (
            are_twins or is_close
        ):
            found = True
            if are_twins:
                best.is_ambiguous = other.is_ambiguous = True
    return found


def _promote(now: Moment, target: Target, best: Track, seconds: float) -> None:
    if best is not target.lead:
        # The earlier lead may yet be right, but it has to prove that as any other track does.
        target.lead.origin = target.lead.origin or target.memory.trusted
        target.lead.reported_for = 0.0
        best.appearance, target.lead = best.appearance.copy(), best
        target.fitted_at = now.time
    best.reported_for, best.unreported_for = best.reported_for + seconds, 0.0
    if best.origin and best.reported_for > now.parameters.probation_seconds:
        target.memory.trust(now, best.origin)
        target.usual, best.origin = best.origin.usual, None
    if not best.origin:
        for seen in map(_sighting, target.tracks[1:]):
            if seen.is_twin(now.parameters):
                target.distractors.add(now, seen.parts.region, seen.thumbnail, seen.similarity)
        target.tracks, target.search = [best], None
    target.is_reported, target.last_level = True, best.log_odds


def _sighting(track: Track) -> Sighting:
    assert track.evidence
    return track.evidence.sighting
