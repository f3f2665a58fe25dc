"""What is learned from a frame. The surer the lead is, the longer that is kept."""

from __future__ import annotations

from patchcsk_ros.tracking.cues import APPEARANCE_CUES, usual_fit
from patchcsk_ros.tracking.exact import rate_over
from patchcsk_ros.tracking.extent import size_rate
from patchcsk_ros.tracking.memory import Usual
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.next_face import with_next_face
from patchcsk_ros.tracking.survey import survey
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Evidence

_LONGEST_SECONDS = 0.2  # for which one frame can speak


def learn(now: Moment, target: Target, seconds: float, frames: int) -> None:
    """The frame stands for so many `frames` in so many `seconds`."""
    p, lead = now.parameters, target.lead
    assert lead.evidence
    is_clear = lead.evidence.score.occlusion < p.occlusion_level and not target.is_contested
    if is_clear and lead.log_odds > p.learn_level:
        _adapt(now, target, lead.evidence, seconds, frames)
    is_certain = (
        target.is_reported
        and not (lead.origin or target.is_contested)
        and lead.log_odds > p.certain_level
    )
    if is_certain:
        target.note_certain(now)
        survey(now, target, lead.evidence)
    is_flat = lead.evidence.sighting.comparison.fit > p.anchor_fit
    box = is_certain and is_flat and size_rate(now.config) and with_next_face(now, target)
    if box:
        lead.extent.aim_at(lead.region, box)
        lead.appearance.renew(now.frame, box, is_known=True)
    if is_certain and is_clear:
        _remember(now, target, lead.evidence, min(seconds, _LONGEST_SECONDS))
    else:
        target.memory.doubt()


def _adapt(now: Moment, target: Target, evidence: Evidence, seconds: float, frames: int) -> None:
    """Only the lead's own models change, so a search by the memory takes all this back."""
    p, lead, seen = now.parameters, target.lead, evidence.sighting
    lead.appearance.learn(now.frame, seen.candidate.view, seen.parts, seconds, frames)
    if target.is_reported and now.time - target.renewed_at > p.template_seconds:
        lead.appearance.renew(now.frame, lead.box)
        target.renewed_at = now.time
    if target.is_reported and lead.box.iou(lead.region.box(lead.extent.squareness)) < p.restart_iou:
        lead.region = now.kept_in(lead.extent.absorb(lead.region))
        lead.motion.place = lead.region.centre
        lead.appearance.force(now.frame, lead.region, p.forced_share, now.time, now.config)
    target.unoccluded = lead.region


def _remember(now: Moment, target: Target, evidence: Evidence, seconds: float) -> None:
    p, lead, mean = now.parameters, target.lead, target.usual.cues
    target.occluded_for *= 1 - rate_over(seconds, p.outdated_seconds)
    if evidence.sighting.comparison.fit > p.outdated_fit:
        target.fitted_at = now.time
    elif now.time - target.fitted_at > p.outdated_seconds:
        lead.appearance.take_keyframe(now.frame, lead.region, lead.extent.mean, now.time)
        target.fitted_at = now.time
    cues, certain_for = (
        evidence.score.cues[:APPEARANCE_CUES].tolist(),
        target.usual.seconds + seconds,
    )
    rate = seconds / min(certain_for, p.usual_seconds)
    mean = [old + rate * (new - old) for old, new in zip(mean or cues, cues, strict=True)]
    target.usual = Usual(mean, certain_for)
    target.memory.confirm(now, lead.appearance, lead.region, target.usual)
    target.is_rigid = usual_fit(target.memory.trusted) > p.exact_fit
