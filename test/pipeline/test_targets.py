"""Several targets: names, places, the selection, crossings and catching up."""

import numpy as np
import pytest

from patchcsk_ros import Box, Detection, MultiTracker
from patchcsk_ros.drawing import Painter
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.pipeline.targets import CATCH_UP_STEPS
from patchcsk_ros.sim.crowd import CLASS, Crowd
from support.rig import Rig, stamp
from support.scenes import drift, picture

A, B, C = Box(20, 30, 60, 50), Box(130, 90, 60, 50), Box(240, 170, 60, 50)
THREE = picture(A, extra=[(7, B), (8, C)])


def ids(result):
    return [target.id for target in result.targets]


def three(**settings):
    rig = Rig(max_targets=3, **settings)
    rig.send(THREE)
    rig.requests.start(A)
    rig.requests.add(B, name="b")
    rig.requests.add(C, name="c")
    return rig


def test_an_roi_is_selected_and_an_added_target_only_where_it_is_alone():
    result = three().send(THREE)
    assert (ids(result), result.selected.id) == (["1", "b", "c"], "1")
    assert [t.box.iou(box) > 0.95 for t, box in zip(result.in_sight, (A, B, C), strict=True)] == [
        True
    ] * 3
    single = Rig(initial_roi=A)
    single.send(THREE)
    single.requests.add(B, name="b")
    assert [(t.id, t.is_selected) for t in single.send(THREE).targets] == [("b", True)]


def test_a_name_in_use_or_unknown_is_refused_and_changes_nothing():
    rig = three()
    rig.requests.add(C, name="b")
    rig.requests.select("x")
    rig.requests.remove("y")
    rig.requests.add(Box(900, 900, 20, 20), name="z")
    result = rig.send(THREE)
    assert [name for name, _ in rig.requests.refusals] == ["b", "x", "y", "z"]
    assert (ids(result), result.selected.id) == (["1", "b", "c"], "1")
    assert result.targets[1].box.iou(B) > 0.95


def test_counted_ids_skip_what_clients_have_used_and_never_return():
    rig = Rig(max_targets=3)
    rig.send(THREE)
    rig.requests.add(A, name="2")
    rig.requests.remove("2")
    rig.requests.add(A)
    rig.reset()
    rig.requests.add(B)
    assert ids(rig.send(THREE)) == ["3"]


def test_a_users_box_takes_the_place_least_recently_seen_but_spares_the_selected():
    rig = three()
    rig.play([picture(extra=[(7, B), (8, C)])] * 3 + [picture(extra=[(7, B)])] * 3)
    rig.requests.add(Box(200, 20, 50, 50), name="d")
    assert ids(rig.send(THREE)) == ["1", "b", "d"]


def test_the_selection_never_moves_by_itself():
    rig, rest = three(lost_timeout=0.2, target_class="*"), picture(extra=[(7, B), (8, C)])
    for index in range(1, 20):
        result = rig.send(rest)
        rig.requests.consider(
            [Detection(box) for box in (B, C, Box(200, 20, 50, 50))], stamp(index)
        )
    assert (ids(result), result.state, rig.state) == (["b", "c", "2"], "idle", "idle")


def test_a_target_that_waits_for_its_frame_can_be_selected_or_removed():
    rig = Rig(max_targets=3)
    for name, box in (("a", A), ("b", B), ("a", C)):
        rig.requests.add(box, stamp(0), name=name)
    rig.requests.select("a")
    rig.requests.remove("b")
    assert [(t.id, t.box, t.is_selected) for t in rig.send(THREE).targets] == [("a", A, True)]


@pytest.mark.parametrize(("selected", "left"), [("b", ["b"]), ("", [])])
def test_going_back_to_one_target_leaves_only_the_selected(selected, left):
    rig = three()
    rig.requests.select(selected)
    rig.configure(rig.settings.changed({"max_targets": 1}))
    assert ids(rig.send(THREE)) == left


def test_a_double_click_selects_the_smallest_box_there_and_starts_it_if_need_be():
    rig = Rig(max_targets=3, initial_roi=A)
    rig.send(THREE)
    rig.requests.consider([Detection(box, "cup") for box in (A, B, B.grown(2))], stamp(0))
    rig.requests.pick(*B.centre)
    seen = rig.send(THREE).sighting
    assert (seen.id, seen.class_id, seen.box.iou(B) > 0.95) == ("2", "cup", True)
    rig.requests.pick(*A.centre)
    rig.requests.pick(*C.centre)
    assert (rig.send(THREE).selected.id, len(rig.table)) == ("1", 2)
    assert "selects nothing" in rig.warnings[0]


def test_the_picture_shows_each_target_and_the_detectors_boxes():
    rig, spare = three(), Box(200, 40, 50, 40)
    rig.requests.consider([Detection(spare)], stamp(0))
    drawn = Painter().draw(rig.send(THREE)).astype(int)
    edges = [drawn[round(box.y + box.height) - 1, round(box.centre[0])] for box in (A, B, C)]
    assert np.abs(edges[1] - edges[2]).max() < 30 < np.abs(edges[0] - edges[1]).max()
    assert all((drawn != THREE)[round(box.y) - 10, round(box.x) :][:30].any() for box in (B, C))
    assert (drawn != THREE)[79:81, 225].any()


def test_catching_up_is_spread_over_frames_and_the_others_go_on():
    rig = Rig(max_targets=3, initial_roi=A)
    boxes = drift(60, 1, 0, B)
    frames = [picture(A, extra=[(7, box)]) for box in boxes]
    rig.play(frames[:50])
    rig.requests.add(boxes[0], stamp(0), name="late")
    assert rig.table["late"].is_behind
    assert CATCH_UP_STEPS < 50
    results = rig.play(frames[50:53])
    assert all(result.sighting for result in results)
    assert results[-1].in_sight[1].box.iou(boxes[52]) > 0.9


@pytest.mark.parametrize("texture", [0, 7])
@pytest.mark.parametrize("pause", [0, 45])
def test_two_tracks_never_end_up_on_one_object(texture, pause):
    rig, behind = Rig(max_targets=2), Box(130, 90, 60, 50)
    way = drift(80, 3, 0, Box(10, 88, 64, 54))
    way = [*way[:40], *[way[40]] * pause, *way[40:]]
    rig.requests.add(behind, name="behind")
    rig.requests.add(way[0], name="front")
    for front in way:
        seen = {t.id: t.box for t in rig.send(picture(behind, extra=[(texture, front)])).in_sight}
        assert len(seen) < 2 or seen["behind"].iou(seen["front"]) <= 0.6
    assert seen["front"].iou(way[-1]) > 0.8
    if texture or "behind" in seen:  # of twins, the hidden one may stay lost
        assert seen["behind"].iou(behind) > 0.8


def test_a_second_box_on_the_same_object_gives_way():
    rig = Rig(max_targets=2, initial_roi=A, lost_timeout=1)
    rig.requests.add(A, name="again")
    results = rig.play([THREE] * 40)
    assert {target.id for result in results for target in result.in_sight} == {"1"}
    assert ids(results[-1]) == ["1"]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_crowd_keeps_its_ids_with_a_slow_late_detector(seed):
    crowd, tracker = Crowd(6, seed), MultiTracker(max_targets=16, target_class=CLASS)
    detector, meant, ious = LateDetector(crowd.detect, 6, 0.2), {}, []
    for index in range(240):
        for found, at in detector.answers_before(index * 10**9 // 30):
            tracker.add_detections(found, stamp=at / 1e9)
        for target in tracker.update(crowd.frame(index), index / 30):
            overlaps = [target.box.iou(box) for box in crowd.true_boxes(index)]
            ious.append(overlaps[meant.setdefault(target.id, np.argmax(overlaps))])
    assert sorted(meant.values()) == list(range(6))
    assert len(ious) > 0.85 * 6 * 240
    assert np.mean(ious) > 0.75
    assert np.mean(np.less(ious, 0.1)) < 0.005


def test_the_python_interface_adds_removes_and_refuses():
    tracker, buffer = MultiTracker(max_targets=3), THREE.copy()
    assert (tracker.add(A), tracker.add(tuple(B), id="b", class_id="cup")) == ("1", "b")
    assert [(t.id, t.class_id, t.box) for t in tracker.update(buffer)] == [
        ("1", "", A),
        ("b", "cup", B),
    ]
    buffer[:] = picture(extra=[(7, B)])
    assert [target.id for target in tracker.update(buffer)] == ["b"]
    assert [target.state.value for target in tracker.targets] == ["occluded", "tracking"]
    for refused in (
        lambda: tracker.add(C, id="b"),
        lambda: tracker.add((900, 900, 20, 20)),
        lambda: tracker.remove("x"),
        lambda: MultiTracker(max_targets=65),
        lambda: MultiTracker(target_klass="cup"),
    ):
        with pytest.raises(ValueError, match=r"in use|outside|no such|1 to 64|target_class"):
            refused()
    tracker.remove("b")
    assert [target.id for target in tracker.targets] == ["1"]
    tracker.reset()
    assert tracker.targets == tracker.update(buffer) == []


def test_a_stamp_of_zero_names_the_first_frame_in_python():
    boxes, tracker = drift(8, 8, 0, A), MultiTracker(target_class="*")
    for index, box in enumerate(boxes[:-1]):
        tracker.update(picture(box), index / 30)
    tracker.add_detections([Detection(A, "cup", 0.9)], stamp=0.0)
    (target,) = tracker.update(picture(boxes[-1]), 7 / 30)
    assert target.box.iou(boxes[-1]) > 0.9


def test_a_box_drawn_again_on_a_target_replaces_it():
    rig = three()
    rig.requests.start(B.grown(1.15))
    result = rig.play([THREE] * 40)[-1]
    assert (ids(result), result.sighting.id) == (["1", "c", "2"], "2")


def test_a_box_that_has_waited_does_not_undo_a_later_choice():
    rig = Rig(max_targets=4)
    rig.requests.add(Box(900, 900, 20, 20), name="b")
    rig.requests.select("b")
    rig.send(THREE)
    rig.requests.add(B, name="b")
    assert rig.state == "idle"
    rig.requests.start(A, stamp(1))
    rig.requests.select("b")
    assert rig.send(THREE).selected.id == "b"
