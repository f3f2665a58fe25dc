"""Every number of the detector's side and of the crossings that is set by hand."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Times are in seconds, distances in sides of the object, and levels in log odds."""

    # An object's filter and appearance.
    agility: float = 600.0  # as in `Parameters`; less, since a detector's jitter is no manoeuvre
    usual_seconds: float = 0.7  # over which its colours and its similarities are averaged
    gallery_views: int = 6
    gallery_seconds: float = 0.4  # at least between two views
    distractors: int = 48  # that a target remembers

    # Its life cycle.
    confirming_hits: int = 3
    misses: int = 2  # in a row, over at least `missed_seconds`, after which it counts as missed
    missed_seconds: float = 0.15
    forgetting_seconds: float = 1.5  # unseen, for an object that is no target
    kept_place_seconds: float = 5.0  # for a detector's own target, while others wait for a place
    resting_seconds: float = 0.3  # after which such a target is left to the detector

    # The gate. Each object is scored against so many boxes, which bounds a message's cost.
    nearest_boxes: int = 3
    likest_boxes: int = 2  # for a target, however far off they are
    examined_boxes: int = 3  # in a message, by the trackers of a user's targets
    examine_level: float = -4.0
    first_iou: float = 0.5  # with the tracker's box; a face must not become the person
    relabelled_iou: float = 0.7  # with the tracker's box, for a box of another class

    # The assignment.
    assign_level: float = -1.0  # low, since a box that is refused starts a new object
    return_level: float = 3.0  # in its place, for a user's target that is missed and not reported

    # A missing target takes over a newer object, by the mean log odds of that object's boxes.
    merge_level: float = 1.2  # for a user's target; also for one box that is off its course
    renaming_level: float = -0.5  # for a detector's target
    renaming_seconds: float = 2.0  # for which a new target of the detector's may lose its id so
    merge_doubt: float = 1.2  # how far below its level the mean starts
    merge_seconds: float = 0.4

    # The sequential test of a user's target.
    test_seconds: float = 0.1  # between two tests, and over which their log odds are averaged
    report_level: float = 0.2
    resume_level: float = 1.0
    drop_level: float = -2.0  # below it, the tracker drops its box and searches
    silence_seconds: float = 1.5  # of the detector, after which the tracker goes on alone

    # The offset from the tracker's box to the detector's.
    agreeing_iou: float = 0.55  # below it, the tracker is put on the detector's box
    exact_score: float = 0.95  # from which the tracker is taken not to drift
    drift: float = 1.35  # a deviation after a second, for each unit of score below that
    first_jitter: float = 0.05
    least_jitter: float = 0.01
    jitter_boxes: int = 20  # over which the jitter is averaged
    steady_boxes: int = 3  # that show the detector's bias, or a steady offset
    outlier_deviations: float = 3.5
    truncation: float = 0.35  # a larger change in the logarithm of a side may be an occluder's
    fastest_growth: float = 0.15  # of the scale, a second
    largest_drift: float = 0.2  # from which the tracker itself is moved

    # Boxes that overlap, by their IoU.
    touching_iou: float = 0.05
    crossing_iou: float = 0.2  # also keeps a part, such as a face, from being behind its whole
    same_iou: float = 0.6
    duplicate_seconds: float = 0.3  # after which the one behind searches for its own target
    lead_memory: float = 0.9  # a frame, of which of two is in front


TUNING = Tuning()
