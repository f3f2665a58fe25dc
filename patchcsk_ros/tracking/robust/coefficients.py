"""Fitted by `benchmarks/fit_score.py`, which writes this file."""

from patchcsk_ros.tracking.robust.confidence import Logistic
from patchcsk_ros.tracking.robust.cues import Cues

FOLLOWING = Logistic(
    2.56,
    Cues(
        peak=1.16,
        rival=1.15,
        colour_contrast=3.10,
        colour_match_kept=2.50,
        texture_kept=1.61,
        patch_confidence=5.23,
        uncovered=1.41,
        uniqueness=0.53,
        ownership=0.08,
        in_frame=7.18,
        nearness=0.11,
        steadiness=0.13,
        recency=0.00,
    ),
)
FINDING = Logistic(
    3.18,
    Cues(
        peak=1.11,
        rival=0.92,
        colour_contrast=5.41,
        colour_match_kept=2.42,
        texture_kept=2.82,
        patch_confidence=4.82,
        uncovered=0.00,
        uniqueness=1.07,
        ownership=0.29,
        in_frame=4.69,
        nearness=2.21,
        steadiness=0.79,
        recency=0.51,
    ),
)
