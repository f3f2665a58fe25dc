"""The evidence that a measurement is the target. The larger a cue, the more it speaks for that.

Looks are held against the trusted checkpoint, so what has been learned since cannot vouch for
itself. The comments say when a cue falls.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.robust.appearance import Measurement
from patchcsk_ros.tracking.robust.memory import Checkpoint
from patchcsk_ros.tracking.robust.thumbnails import Trace

# These keep a ratio or a logarithm finite where there is nothing to see.
_FAINT_PEAK = 0.05
_PERFECT_CORRELATION = 1.02
_CLEAR_GAP = 0.7
# Other things have the same colours, so beyond this they prove no more.
_PLAIN_CONTRAST = 0.35
_LONGEST_AGE = 5.0


class Cues(NamedTuple):
    peak: float  # the trusted filter responds weakly here
    rival: float  # it responds more somewhere else
    colour_contrast: float  # its colours do not stand out from their surroundings
    colour_match_kept: float  # the mix of colours has changed
    texture_kept: float  # the box has become flat
    patch_confidence: float  # eq. 10 is low
    uncovered: float  # patches respond far less than they used to
    uniqueness: float  # what is in the box was once beside the target
    ownership: float  # it fits there better than on the target
    in_frame: float  # the box has left the frame
    nearness: float  # it is far from where it should be
    steadiness: float  # it has changed its course over the background
    recency: float  # the checkpoint is old


class Circumstances(NamedTuple):
    """`distance` is in sides, and `camera` is how far the background has moved, in pixels."""

    time: float
    camera: complex
    distance: float
    share_in_frame: float


def cues_of(seen: Measurement, trusted: Checkpoint, trace: Trace, now: Circumstances) -> Cues:
    appearance, then, region = trusted.appearance, trusted.witness, seen.region
    peak, rival = appearance.localizer.peaks(seen.candidate)
    contrast = appearance.localizer.colour_contrast(seen.candidate.view, region)
    match = appearance.localizer.colour_match(seen.candidate.view, region)
    own, other = (math.log(_PERFECT_CORRELATION - value) for value in trace[:2])
    age = now.time - then.time
    swerve = 0.0
    if trusted.velocity is not None and age > 0:
        velocity = (region.centre - then.region.centre - (now.camera - then.camera)) / age
        swerve = abs(velocity - trusted.velocity) / (region.side + abs(trusted.velocity))
    return Cues(
        peak=math.log(peak + _FAINT_PEAK),
        rival=-min(rival / (peak + _FAINT_PEAK), 2),
        colour_contrast=min(contrast, _PLAIN_CONTRAST),
        colour_match_kept=min(match - appearance.usual_colour_match, 0),
        texture_kept=min(seen.log_spread - appearance.usual_log_spread, 0),
        patch_confidence=seen.parts.matches.confidence,
        uncovered=-seen.parts.covered_share,
        uniqueness=other,
        ownership=min(other - own - _CLEAR_GAP, 0),
        in_frame=min(now.share_in_frame - 1, 0),
        nearness=-math.log(1 + now.distance),
        steadiness=-math.log(1 + swerve),
        recency=-math.log(1 + min(age, _LONGEST_AGE)),
    )
