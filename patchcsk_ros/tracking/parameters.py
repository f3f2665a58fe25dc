"""Every number of the default method's decisions that is set by hand."""

from __future__ import annotations

from typing import NamedTuple


class Parameters(NamedTuple):
    """Distances are in sides of the target, and times in seconds. Levels are log odds."""

    # The sequential test. A track's log odds are the mean of its scores over `test_seconds`.
    test_seconds: float = 0.1
    test_slack: float = 0.5  # they are never further above the present score
    given_level: float = 7.0
    drop_level: float = -3.0
    learn_level: float = -1.0
    report_level: float = -0.1
    resume_level: float = 0.3  # after a frame with no box
    occluded_level: float = 2.0  # on top of those two, under a plain occluder
    occlusion_level: float = 0.8  # of the second output, from which nothing is learned
    plain_occlusion_level: float = 2.2
    certain_level: float = 0.8
    plain_level: float = 2.0
    doubt_seconds: float = 0.8  # for which a track is followed without being reported
    probation_seconds: float = 0.7  # for which the search goes on after a re-detection
    occluded_seconds: float = 0.5  # without a box, after which the state is `lost`
    score_width: float = 2.0  # the log odds that make one of the score's
    healing: float = 0.3  # a second, of the lowest log odds so far

    # The motion filter.
    least_jitter: float = 0.008
    first_jitter: float = 0.05
    size_jitter: float = 0.05  # of the logarithm of the size, which also drifts
    size_drift: float = 0.06  # a second
    jitter_seconds: float = 0.5
    agility: float = 4500.0  # the variance that the velocity gains in a second, per squared jitter
    coasting_seconds: float = 2.0  # in which an unconfirmed velocity fades
    camera_error: float = 0.15  # as a share of its shift
    cut_sides: float = 3.0  # by which the camera may have moved when it lost the scene

    # The gate: the filter's deviations, and what a target can do that starts to run.
    gate_deviations: float = 3.0
    gate_sides: float = 1.0
    gate_speed: float = 2.5
    occluded_gate_share: float = 0.3  # of those two, for a target behind an occluder
    gate_growth: float = 0.35  # of the logarithm of its size: at once, and a second
    rigid_growth: float = 0.2  # in its place, for a rigid target
    margin: float = 1.2  # the log likelihood by which a claim must lead another
    clear_margin: float = 4.0  # and a twin's, after both were out of sight for `least_gap_seconds`
    least_gap_seconds: float = 0.3

    # The fast path.
    fast_seconds: float = 0.23  # at most between two full steps
    exact_seconds: float = 0.32  # the same, while the keyframe fits exactly
    fast_sides: float = 0.15
    fast_anchor_gain: float = 0.4
    fast_mismatch: float = 2.0  # times that of the last full step
    fast_continuity: float = 0.4
    fast_share: float = 0.7  # of their response, that the filters must keep

    # The memory.
    checkpoint_seconds: float = 0.19
    reference_seconds: float = 2.0
    gallery_views: int = 5
    usual_seconds: float = 1.0
    template_seconds: float = 0.3
    forced_share: float = 0.5  # of the localizer's memory, for a view that is known to be right

    # Proposals and the search.
    tracks: int = 3
    localizer_share: float = 0.45  # of the say on the centre; the patches have the rest
    least_peak: float = 0.25  # as a share of the target's usual one
    least_in_frame: float = 0.3
    leaving_share: float = 0.8  # of a box in the frame, below which the target is leaving
    carry_level: float = 2.0  # below it, the network proposes a box of its own
    least_network_level: float = -3.0
    growth_seconds: float = 0.1  # over which that box takes on the network's size
    search_tiles: int = 3  # in a step
    patient_seconds: float = 2.0  # with no box, after which steps are `lost_seconds` apart
    lost_seconds: float = 0.09
    colour_spots: int = 4
    size_step: float = 1.4
    same_iou: float = 0.4

    # Distractors. Correlations are those of thumbnails.
    distractors: int = 6
    distractor_peak: float = 0.2  # as a share of the target's
    distractor_correlation: float = 0.7
    twin_correlation: float = 0.88
    distractor_seconds: float = 8.0
    least_known_seconds: float = 0.22  # of the target, before what is beyond its gate is a twin
    touching_iou: float = 0.2
    apart_sides: float = 0.6  # two places that are nearer are one object
    survey_seconds: float = 0.3  # beside a rigid target
    slow_survey_seconds: float = 0.45  # beside any other, which can have no exact twin
    survey_sides: float = 2.2  # from the target to the middle of a tile
    aligning_steps: int = 6

    # Marks that are fixed in the picture.
    overlay_seconds: float = 0.13  # between the two pictures that are compared
    overlay_sides: float = 0.15  # by which a box that they hold may still move
    overlay_height: float = 1200.0  # of the ridges that stay, summed in grey levels
    overlay_memory: float = 1.0  # seconds for which they are filled in without new evidence

    # The keyframe, by its correlation with the box.
    exact_fit: float = 0.97
    anchor_fit: float = 0.93
    outdated_fit: float = 0.75
    outdated_seconds: float = 0.5
    anchor_gain: float = 0.8

    # The offset from the patches' box to the network's.
    centre_noise: float = 0.4  # deviations after a second in which the picture keeps changing
    size_noise: float = 0.22
    most_deviation: float = 0.25
    changing_fit: float = 0.87
    steady_shape: float = 0.02  # a smaller change in the logarithm of the aspect is no turn
    turn_variance: float = 0.15
    turned_shape: float = 0.13  # from this change on, a second face is looked for
    face_error: float = 2.0  # the network's, over that on the first face alone
    face_likelihood: float = 0.02  # that its colours are the target's, at least
    network_bias: float = 0.08  # a smaller correction of an exact picture is none
    rolled_bias: float = 0.3  # more, at most, since its templates do not turn with the target
    leak: float = 2.5  # a second
    easing_seconds: float = 0.06
    fastest_growth: float = 0.8  # a second
    restart_iou: float = 0.6  # of the two boxes, below which the patches start again
