"""Fitted by `benchmarks/fit_score.py`, which writes this file."""

from patchcsk_ros.tracking.robust.confidence import Logistic
from patchcsk_ros.tracking.robust.cues import Cues

FOLLOWING = Logistic(
    4.67,
    Cues(
        peak=0.92,
        rival=1.90,
        colour_contrast=4.61,
        colour_match_kept=2.86,
        texture_kept=1.11,
        patch_confidence=2.95,
        uncovered=2.42,
        uniqueness=0.63,
        ownership=0.66,
        in_frame=9.39,
        nearness=2.02,
        steadiness=0.51,
        recency=0.81,
    ),
)
FINDING = Logistic(
    3.25,
    Cues(
        peak=0.60,
        rival=1.82,
        colour_contrast=4.04,
        colour_match_kept=2.55,
        texture_kept=1.56,
        patch_confidence=7.18,
        uncovered=1.30,
        uniqueness=1.36,
        ownership=0.12,
        in_frame=5.93,
        nearness=2.17,
        steadiness=0.89,
        recency=1.07,
    ),
)
