"""The numbers by which the network's answers are used."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class NetworkParameters:
    # How far the patches drift, as deviations: of the centre in sides, and of the size as a share.
    centre_noise: float = 0.1  # in a second in which the target's picture keeps changing
    size_noise: float = 0.15
    most_deviation: float = 0.15
    # Correlations with the keyframe, at which the picture counts as unchanged and as changing.
    unchanged_fit: float = 0.95
    changing_fit: float = 0.87
    # A change of the patches' shape, as the logarithm of width over height, is a turn from this on.
    steady_shape: float = 0.02
    turn_variance: float = 0.1  # for each unit of it
    turn_growth: float = 2.0  # by which a solid is expected to be larger, for each unit of it
    leak: float = 1.5  # a second, back toward the patches' box
    easing_seconds: float = 0.06
    fastest_growth: float = 0.8  # a second
    # The network is asked while the offset is less sure than this, and no more often than that.
    least_deviation: float = 0.02
    period: float = 0.1
    # Its log odds from which its view is kept, its box is used, and the patches may start anew.
    renewal_log_odds: float = -1.0
    use_log_odds: float = 0.0
    sure_log_odds: float = 2.0
    renewal_seconds: float = 0.5
    reseat_iou: float = 0.6
    # To carry the box alone it needs these log odds, and may not have dropped far from its usual.
    carry_log_odds: float = 2.5
    most_drop: float = 3.5
    first_log_odds: float = 8.0
    usual_share: float = 0.3
    gap_seconds: float = 0.2  # without a box, after which only the search finds the target again
    settling_seconds: float = 0.1  # for which it carries the box before the patches start anew
    carried_growth: float = 0.3  # the share of a change in size that one frame takes
    # Its log odds of an occluder at which it has no say, and the same where the keyframe sees one.
    occluded_log_odds: float = 2.0
    covered_log_odds: float = -1.0
