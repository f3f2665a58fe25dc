"""When one face of a solid narrows, the next comes into view beside it."""

from __future__ import annotations

import math

from patchcsk_ros.tracking.appearance.colours import ColourModel, colour_bins
from patchcsk_ros.tracking.box import Box, moved
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.exact import exp, log, square
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.target import Target

_PIXELS, _EDGE_GROWTH = 10, 1.12


def with_next_face(now: Moment, target: Target) -> Box | None:
    """A box around both faces, if there is a second.

    The network tends to keep the box that it is shown, so it is shown one on either side.
    """
    lead, p = target.lead, now.parameters
    face, narrowed = lead.region.box(), lead.region.shape - lead.appearance.keyframe.shape
    axis, kept = int(narrowed > 0), exp(-abs(narrowed))
    least = face[2 + axis] / kept
    if abs(narrowed) < p.turned_shape or lead.box[2 + axis] > least:
        return None
    assert lead.evidence
    most_error = p.face_error * math.fsum(lead.evidence.sighting.estimate.errors)
    growth, found = 1 + math.sqrt(1 - square(kept)) / kept, []  # that of a cube
    for side in (-1, 1):
        shown = _grown(face, axis, side, growth)
        estimate = lead.appearance.estimate(now.frame, shown)
        whole = moved(shown, estimate.offset)
        # What it adds on this side, without the first face's own edge.
        way = side * (whole.centre[axis] - face.centre[axis])
        added = way + (whole[2 + axis] - face[2 + axis] * _EDGE_GROWTH) / 2
        is_sure = estimate.log_odds > p.carry_level and math.fsum(estimate.errors) < most_error
        if is_sure and whole[2 + axis] > least and added > 0:
            strip = Region.of(_grown(whole, axis, -side, added / whole[2 + axis]))
            if _likelihood(now.frame, lead.appearance.first_colours, strip) > p.face_likelihood:
                found.append((whole.iou(shown), whole))
    return max(found)[1] if found else None


def _grown(box: Box, axis: int, side: int, growth: float) -> Box:
    """By moving only the edge on this side."""
    offset = [0.0] * 4
    offset[axis], offset[2 + axis] = side * (growth - 1) / 2, log(growth)
    return moved(box, offset)


def _likelihood(frame: Frame, colours: ColourModel, strip: Region) -> float:
    """That its colours are the target's. Beside a flat target, there is only background."""
    likelihoods = colours.likelihood(colour_bins(sample_bgr(frame, strip, _PIXELS, _PIXELS)))
    return math.fsum(likelihoods.ravel().tolist()) / likelihoods.size
