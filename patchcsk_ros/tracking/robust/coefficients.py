"""Fitted by `benchmarks/fit_score.py`, which writes this file."""

from patchcsk_ros.tracking.robust.confidence import Logistic
from patchcsk_ros.tracking.robust.cues import Cues

FOLLOWING = Logistic(
    3.75,
    Cues(
        peak=1.05,
        rival=1.55,
        colour_contrast=2.36,
        known_colour_lead=0.72,
        known_colour_match=1.80,
        texture=1.17,
        patch_confidence=1.20,
        uncovered=0.10,
        unbroken=0.69,
        uniqueness=0.84,
        in_frame=7.75,
        nearness=0.57,
        steadiness=0.29,
        travel=0.38,
        recency=0.82,
    ),
)
FINDING = Logistic(
    2.72,
    Cues(
        peak=1.16,
        rival=1.65,
        colour_contrast=3.11,
        known_colour_lead=0.71,
        known_colour_match=1.87,
        texture=1.72,
        patch_confidence=4.47,
        uncovered=0.55,
        unbroken=0.00,
        uniqueness=1.02,
        in_frame=6.17,
        nearness=2.60,
        steadiness=0.42,
        travel=0.00,
        recency=1.12,
    ),
)
