"""The evidence that a measurement is the target. The larger a cue, the more it speaks for that.

Looks are held against the trusted checkpoint and the known colours, so what has been learned since
cannot vouch for itself. The comments say when a cue falls.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.robust.appearance import Measurement
from patchcsk_ros.tracking.robust.colours import ColourModel
from patchcsk_ros.tracking.robust.memory import Checkpoint
from patchcsk_ros.tracking.robust.thumbnails import PERFECT_CORRELATION, Trace

_FAINT_PEAK = 0.05  # keeps a ratio or a logarithm finite where there is nothing to see
# Beyond these, a cue says no more.
_PLAIN_CONTRAST = 0.35
_PLAIN_LOG_SPREAD = 3.7
_DEEP_SCAR = 1.5
_FAST_SIDES = 4.0  # a second
_LONGEST_AGE = 5.0


class Cues(NamedTuple):
    peak: float  # the trusted filter responds weakly here
    rival: float  # it responds more somewhere else
    colour_contrast: float  # the trusted colours do not stand out from their surroundings
    known_colour_lead: float  # there is more of the known colours somewhere else
    known_colour_match: float  # the mix of colours is not the known one
    texture: float  # the box is flat
    patch_confidence: float  # eq. 10 is low
    uncovered: float  # patches respond far less than they used to
    unbroken: float  # the response has lately dropped from one frame to the next
    uniqueness: float  # what is in the box was once beside the target
    in_frame: float  # the box has left the frame
    nearness: float  # it is far from where it should be
    steadiness: float  # it has changed its course over the background
    travel: float  # it stands still on the background
    recency: float  # the trusted checkpoint is old, and nothing has been found since


class Course(NamedTuple):
    """How a box has come to its place.

    It is `distance` sides from where it should be, and moves over the background at `speed` pixels
    a second. `scar` sums the recent sudden drops in the logarithm of its response.
    """

    distance: float
    speed: float = 0.0
    scar: float = 0.0
    found_at: float = -math.inf  # when the search last took it for the target


class Circumstances(NamedTuple):
    """`camera` is how far the background has moved, in pixels."""

    time: float
    camera: complex
    share_in_frame: float
    course: Course
    trace: Trace


def cues_of(seen: Measurement, trusted: Checkpoint, known: ColourModel, now: Circumstances) -> Cues:
    region, candidate, then = seen.region, seen.candidate, trusted.witness
    localizer, view = trusted.appearance.localizer, candidate.view
    peak, rival = localizer.peaks(candidate)
    age = now.time - then.time
    swerve = 0.0
    if trusted.velocity is not None and age > 0:
        velocity = (region.centre - then.region.centre - (now.camera - then.camera)) / age
        swerve = abs(velocity - trusted.velocity) / (region.side + abs(trusted.velocity))
    # No more than the target had, since a cover may be moving too.
    speed = min(now.course.speed, abs(trusted.velocity or 0)) / region.side
    return Cues(
        peak=log_peak(peak),
        rival=-min(rival / (peak + _FAINT_PEAK), 2),
        colour_contrast=min(localizer.colour_contrast(view, region), _PLAIN_CONTRAST),
        known_colour_lead=localizer.colour_lead(candidate, known),
        known_colour_match=known.match(view.bins, localizer.area(view, region)),
        texture=min(seen.log_spread - _PLAIN_LOG_SPREAD, 0),
        patch_confidence=seen.parts.matches.confidence,
        uncovered=-seen.parts.covered_share,
        unbroken=-min(now.course.scar, _DEEP_SCAR),
        uniqueness=math.log(PERFECT_CORRELATION - now.trace.other),
        in_frame=min(now.share_in_frame - 1, 0),
        nearness=-math.log(1 + now.course.distance),
        steadiness=-math.log(1 + swerve),
        travel=log_speed(speed),
        recency=-math.log(1 + min(age, now.time - now.course.found_at, _LONGEST_AGE)),
    )


def log_speed(sides_a_second: float) -> float:
    return math.log(1 + min(sides_a_second, _FAST_SIDES))


def log_peak(peak: float) -> float:
    return math.log(max(peak, 0) + _FAINT_PEAK)
