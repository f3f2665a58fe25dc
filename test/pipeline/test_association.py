"""Who is who beside a detector: returns, strangers, and the parts that decide."""

import numpy as np
import pytest

from patchcsk_ros import Box, Detection, MultiTracker
from patchcsk_ros.io.late_detector import LateDetector, jittered
from patchcsk_ros.pipeline.affinity import best_pairs, overlaps
from patchcsk_ros.pipeline.appearance import Appearance, Distractors, view_of, views_of
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.frame import ArrayFrame
from support.rig import Rig, stamp
from support.scenes import picture

A, B, C = Box(20, 30, 60, 50), Box(130, 90, 60, 50), Box(240, 170, 60, 50)


def play(tracker, scenes, random):
    """Each scene is a list of (texture, box). Gives the reported boxes by id, for each frame."""
    detector = LateDetector(
        lambda index: [Detection(jittered(box, random)) for _, box in scenes[index]], 3, 0.1
    )
    reported = []
    for index, scene in enumerate(scenes):
        for found, at in detector.answers_before(index * 10**9 // 30):
            tracker.add_detections(found, at / 1e9)
        reported.append({t.id: t.box for t in tracker.update(picture(extra=scene), index / 30)})
    return reported


def test_a_users_target_is_taken_back_elsewhere_and_no_newcomer_meanwhile():
    taken_back, on_strangers = 0, 0
    for seed in range(6):
        own, bystander, newcomer = range(3 * seed, 3 * seed + 3)
        scenes = [[(own, A), (bystander, B)]] * 30 + [[(bystander, B)]] * 15
        scenes += [[(newcomer, A), (bystander, B)]] * 45
        scenes += [[(newcomer, A), (bystander, B), (own, C)]] * 30
        tracker = MultiTracker(target_class="*", lost_timeout=30)
        name = tracker.add(A)
        reported = play(tracker, scenes, np.random.default_rng(seed))
        taken_back += name in reported[-1] and reported[-1][name].iou(C) > 0.6
        on_strangers += any(box.iou(C) < 0.3 for each in reported[30:] for box in each.values())
    assert (taken_back >= 5, on_strangers <= 1) == (True, True)


def test_a_detectors_target_that_returns_elsewhere_has_its_old_id():
    kept = 0
    for seed in range(6):
        scenes = [[(seed, A), (9, B)]] * 30 + [[(9, B)]] * 30 + [[(9, B), (seed, C)]] * 30
        tracker = MultiTracker(max_targets=4, target_class="*")
        reported = play(tracker, scenes, np.random.default_rng(seed))
        before, after = (
            [name for name, box in reported[index].items() if box.iou(place) > 0.5]
            for index, place in ((29, A), (-1, C))
        )
        kept += len(before) == 1 and before == after
    assert kept >= 5


@pytest.mark.parametrize("texture", [5, 7, 8])
def test_a_target_that_the_detector_never_saw_does_not_become_its_first_object(texture):
    rig = Rig(target_class="cup", initial_roi=A, lost_timeout=30)
    rig.play([picture(A)] * 10)
    for index in range(10, 70):
        assert not rig.send(picture(extra=[(texture, C)])).sighting
        rig.requests.consider([Detection(C, "cup")], stamp(index))


def test_a_tracker_that_has_gone_over_to_another_object_is_not_reported():
    rig, frame = Rig(initial_roi=A), picture(A, extra=[(7, C)])
    for index in range(20):
        rig.send(frame)
        rig.requests.consider([Detection(A), Detection(C)], stamp(index))
    rig.table.selected.tracker.init(frame, C)
    results = rig.play([frame] * 12)
    assert not any(result.sighting for result in results[5:])
    assert "ambiguous" in {result.selected.reason for result in results}
    rig.requests.consider([Detection(A), Detection(C)], stamp(rig.frames - 1))
    assert rig.play([frame] * 4)[-1].sighting.box.iou(A) > 0.8


def test_overlaps_are_the_boxes_own_ious():
    boxes = [Box(*row) for row in np.random.default_rng(0).uniform(1, 40, (12, 4)).tolist()]
    expected = [[a.iou(b) for b in boxes[5:]] for a in boxes[:5]]
    np.testing.assert_allclose(overlaps(boxes[:5], boxes[5:]), expected, atol=1e-9)


def test_the_largest_gain_is_served_first_and_a_loss_never():
    assert best_pairs(np.array([[2, 1, 0], [3, 2.5, 0], [-1, -1, -1]])) == {1: 0, 0: 1}


def test_colours_bear_a_change_of_light_but_tell_another_tint():
    image = picture(A)
    own, dimmer, tinted = (
        view_of(ArrayFrame(np.ascontiguousarray(each, np.uint8)), A, 0)
        for each in (image, image * 0.92, image[..., ::-1])
    )
    assert Appearance(own).similarity(dimmer).colours > 0.95
    assert Appearance(own).similarity(tinted).colours < 0.5


def test_a_box_is_as_clear_as_the_others_leave_it():
    views = views_of(ArrayFrame(picture()), [A, A._replace(width=15), C], 0)
    assert [view.clear for view in views] == pytest.approx([0.75, 0, 1], abs=1e-6)


def test_the_gallery_keeps_its_first_view_and_no_memory_grows():
    views = [view_of(ArrayFrame(picture(extra=[(n, A)])), A, n) for n in range(12)]
    appearance, distractors = Appearance(views[0]), Distractors()
    for view in views[1:] * 6:
        appearance.learn(view, 1)
        distractors.add([Appearance(view)])
    first, second = (appearance.similarity(view).pattern for view in views[:2])
    assert second < 0.9 < first
    assert len(appearance.patterns) == TUNING.gallery_views
    assert len(distractors) == TUNING.distractors
