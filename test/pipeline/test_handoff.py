import math
from types import SimpleNamespace

import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.evaluation.metrics import Scores
from patchcsk_ros.io.late_detector import LateDetector, jittered
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.detections import MAX_BOXES, Detection
from patchcsk_ros.sim.painting import paste
from support import bags
from support.encodings import header
from support.rig import Rig, stamp
from support.scenes import START, drift, moved, opening, picture

OTHER = Box(220, 150, 64, 48)
STILL = picture(START)


def cup(box, score=0.9):
    return Detection(box, "cup", score)


def started(frame=STILL, seen=(), **settings):
    rig = Rig(target_class="cup", **settings)
    rig.send(frame)
    rig.requests.consider([cup(START), *seen], stamp(0))
    return rig


@pytest.mark.parametrize(
    ("wanted", "box", "class_id"),
    [
        ("cup", START, "cup"),
        ("cat, cup", START, "cup"),
        ("*", OTHER, "dog"),
        ("", None, ""),
        ("cat", None, ""),
    ],
)
def test_starts_on_the_best_box_of_the_wanted_class(wanted, box, class_id):
    rig = Rig(target_class=wanted)
    found = [
        cup(OTHER, 0.6),
        Detection(OTHER, "dog", 0.95),
        cup(START),
        Detection(START, "cat", 0.4),
    ]
    rig.requests.consider(found, stamp(0))
    answer = rig.send(STILL)
    assert [(t.box, t.class_id) for t in answer.targets] == [(box, class_id)] * bool(box)


def next_after_the_end(rig):
    """The selected id once the detector has shown another object for a second."""
    for _ in range(30):
        result = rig.send(picture(extra=[(7, OTHER)]))
        rig.requests.consider([cup(OTHER)], result.stamp_ns)
    return result.selected and result.selected.id


CHOICES = {
    "roi": lambda requests: requests.start(START),
    "add": lambda requests: requests.add(START),
    "select": lambda requests: requests.select("1"),
    "double click": lambda requests: requests.pick(*START.centre),
}
ENDINGS = {
    "lost_timeout": lambda rig: rig.play([picture()] * 20),
    "remove": lambda rig: rig.requests.remove(rig.table.selected.id),
    "another size": lambda rig: rig.send(picture(size=(400, 300))),
    "outage": lambda rig: setattr(rig, "frames", rig.frames + 300),
    "deactivation": lambda rig: rig.suspend(),
}


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("choice", CHOICES)
def test_a_users_target_has_no_successor_until_a_reset(choice, ending):
    rig = started(lost_timeout=0.3)
    CHOICES[choice](rig.requests)
    assert rig.send(STILL).sighting
    ENDINGS[ending](rig)
    assert (next_after_the_end(rig), rig.state, len(rig.table)) == (None, "idle", 0)
    assert any("call ~/reset" in line for line in rig.warnings) == (ending == "lost_timeout")
    rig.reset()
    assert next_after_the_end(rig)


@pytest.mark.parametrize("ending", ENDINGS)
def test_where_nobody_has_chosen_the_detector_starts_the_next_target(ending):
    rig = started(lost_timeout=0.3)
    rig.requests.start(Box(900, 900, 20, 20))  # a refused box is no choice
    rig.send(STILL)
    ENDINGS[ending](rig)
    assert next_after_the_end(rig) == "2"


def test_a_user_can_choose_the_successor_among_the_detectors_boxes():
    rig = Rig(target_class="cup", initial_roi=START, lost_timeout=0.3)
    rig.play([STILL] * 20)
    assert next_after_the_end(rig) is None
    rig.requests.pick(*OTHER.centre)
    assert next_after_the_end(rig) == "2"


def test_a_late_jittery_5_hz_detector_keeps_the_id_and_adds_no_jitter():
    boxes, random = drift(90, 1.5, 1), np.random.default_rng(0)
    rig, answers = Rig(target_class="cup"), []
    for index, box in enumerate(boxes):
        answers.append(rig.send(picture(box)))
        if index % 6 == 0 and index >= 12:
            jitter = random.normal(0, 1.5, 4) * (index > 12)
            rig.requests.consider([cup(Box(*(boxes[index - 12] + jitter)))], stamp(index - 12))
    assert {answer.selected.id for answer in answers[13:]} == {"1"}
    np.testing.assert_allclose(
        [answer.sighting.box for answer in answers[13:]], boxes[13:], atol=1.2
    )


@pytest.mark.parametrize("offset", [5, 16])
def test_a_difference_from_the_first_moves_the_box_but_not_the_scale(offset):
    rig = Rig(target_class="cup", initial_roi=moved(START, offset).grown(1.05))
    for index in range(5):
        rig.send(STILL)
        rig.requests.consider([cup(START)], stamp(index))
    answer = rig.send(STILL)
    assert (answer.selected.id, answer.selected.class_id) == ("1", "cup")
    assert answer.sighting.box.iou(START) > 0.97
    assert answer.sighting.scale == pytest.approx((1, 1), rel=0.01)


def test_another_object_does_not_steal_a_healthy_track_even_as_it_overlaps():
    rig = started()
    for index, x in enumerate(range(90, 15, -8), 1):
        rig.send(STILL)
        rig.requests.consider([cup(moved(START, x), 0.99)], stamp(index))
    answer = rig.send(STILL)
    assert answer.selected.id == "1"
    assert answer.sighting.box.iou(START) > 0.95


@pytest.mark.parametrize(
    ("texture", "class_id", "recovers"), [(0, "cup", True), (0, "dog", False), (7, "cup", False)]
)
def test_a_lost_track_is_recovered_when_class_and_appearance_agree(texture, class_id, recovers):
    size, back = (1280, 720), Box(1000, 520, 128, 96)
    rig = started(picture(START, size=size))
    rig.play([picture(START, size=size)] * 5 + [picture(size=size)] * 3)
    frame = picture(size=size, extra=[(texture, back)])
    assert rig.send(frame).sighting is None
    rig.requests.consider([Detection(back, class_id, 0.9)], stamp(rig.frames - 1))
    answer = rig.send(frame)
    assert answer.selected.id == "1"
    assert (answer.sighting is not None) == recovers
    assert not recovers or answer.sighting.scale == pytest.approx((2, 2), rel=0.02)


def test_a_rigid_target_is_not_taken_over_by_another_picture_though_the_detector_never_misses():
    rig, beside = started(), moved(START, 20)
    for index, box in enumerate([START] * 45 + [beside] * 20, 1):
        answer = rig.send(STILL if box is START else picture(extra=[(7, beside)]))
        rig.requests.consider([cup(box)], stamp(index))
        assert bool(answer.sighting) == (box is START)


def test_a_twin_that_the_detector_saw_beside_the_target_is_not_taken():
    rig = started(picture(START, OTHER), [cup(OTHER, 0.8)])
    for index in range(1, 12):
        answer = rig.send(picture(OTHER))
        rig.requests.consider([cup(OTHER)], stamp(index))
    assert (answer.sighting, rig.state) == (None, "occluded")


@pytest.mark.parametrize(
    ("settings", "box"),
    [
        ({"detector_width": 640, "detector_height": 720}, Box(200, 240, 128, 144)),
        (
            {"detector_width": 640, "detector_height": 640, "detector_letterbox": True},
            Box(200, 240, 128, 96),
        ),
        (
            {
                "detector_width": 640,
                "detector_height": 640,
                "detector_letterbox": True,
                "detector_centred": False,
            },
            Box(200, 160, 128, 96),
        ),
        (
            {"detector_width": 480, "detector_height": 480, "detector_crop": True},
            Box(120, 160, 128, 96),
        ),
    ],
)
def test_a_detector_at_another_resolution(settings, box):
    rig = Rig(target_class="*", **settings)
    rig.requests.consider([cup(box)], stamp(0))
    assert rig.send(STILL).sighting.box == pytest.approx(START)


def test_an_untrackable_box_is_passed_over_with_one_warning():
    rig = Rig(target_class="cup")
    for index in range(5):
        rig.send(STILL)
        rig.requests.consider([cup(Box(0.1, 0.1, 0.5, 0.5), 0.99), cup(START)], stamp(index))
    assert rig.state == "tracking"
    assert len(rig.warnings) == 1
    assert "pixels are expected" in rig.warnings[0]


def test_the_arrays_stamp_counts_and_results_may_be_empty():
    def detection(box, results):
        centre = SimpleNamespace(
            position=SimpleNamespace(x=box.centre[0], y=box.centre[1]), theta=0
        )
        bbox = SimpleNamespace(center=centre, size_x=box.width, size_y=box.height)
        return SimpleNamespace(header=header(0), bbox=bbox, results=results)

    boxes, rig = drift(16, 6, 0), Rig(target_class=0)
    rig.play(map(picture, boxes[:15]))
    scored = [SimpleNamespace(hypothesis=SimpleNamespace(class_id="0", score=0.8))]
    detections = [detection(OTHER, []), detection(START, scored)]
    feed.feed_detections(rig, SimpleNamespace(header=header(stamp(0)), detections=detections))
    assert rig.send(picture(boxes[15])).sighting.box.iou(boxes[15]) > 0.9


def test_one_truncated_box_does_not_resize_the_track_but_a_steady_difference_does():
    rig, short, heights = started(), START._replace(height=28), []
    for index in range(1, 5):
        heights.append(rig.send(STILL).sighting.box.height)
        rig.requests.consider([cup(short)], stamp(index))
    assert heights == pytest.approx([48, 48, 48, 28], abs=0.5)


def test_a_box_around_a_hand_picked_part_is_another_object():
    rig = Rig(initial_roi=START)
    for index in range(6):
        answer = rig.send(STILL)
        rig.requests.consider([cup(START.grown(1.7))], stamp(index))
    assert (answer.selected.class_id, answer.sighting.scale) == (
        "",
        pytest.approx((1, 1), abs=0.01),
    )


def test_a_detector_that_always_boxes_larger_never_moves_the_scale():
    rig, random, scales = Rig(initial_roi=START), np.random.default_rng(0), []
    for index in range(120):
        seen = rig.send(STILL).sighting
        scales.append(seen.scale)
        if index % 6 == 0 and index:
            larger = Box(*(START.grown(1.25) + random.normal(0, 0.7, 4)))
            rig.requests.consider([cup(larger)], stamp(index - 6))
    assert seen.box.iou(START.grown(1.25)) > 0.93
    assert seen.region.width == pytest.approx(START.width, rel=0.02)
    assert np.abs(np.subtract(scales, 1)).max() < 0.02


@pytest.mark.parametrize("factor", [0.85, 1.3])
def test_a_difference_that_comes_later_is_drift_and_is_corrected_without_a_step(factor):
    rig, scales = started(), []
    for index in range(1, 180):
        scales.append(rig.send(STILL).sighting.mean_scale)
        if index % 6 == 0:
            rig.requests.consider([cup(START.grown(factor if index > 40 else 1))], stamp(index - 6))
    assert scales[-1] == pytest.approx(factor, rel=0.03)
    assert np.abs(np.diff(scales)).max() < 0.012


def test_a_correction_reads_no_frame_between_its_own_and_the_present():
    rig = Rig(initial_roi=START)
    images = [result.image for result in rig.play([STILL] * 20)]
    for image in images[11:-1]:
        image.samples = None
    for index in range(5, 10):
        rig.requests.consider([cup(moved(START, 10))], stamp(index))
    assert rig.table.selected.result.box.iou(moved(START, 10)) > 0.95


def test_weak_boxes_continue_a_target_but_start_none():
    rig = Rig(target_class="cup", max_targets=4)
    for index in range(30):
        result = rig.send(picture(START, extra=[(7, OTHER)]))
        rig.requests.consider([cup(START, 0.3 if index else 0.9), cup(OTHER, 0.3)], stamp(index))
    assert [target.box.iou(START) > 0.9 for target in result.in_sight] == [True]


def test_a_false_detection_is_dropped_and_a_target_that_is_missed_goes_silent():
    rig, frame = Rig(target_class="cup", max_targets=4), picture(START, extra=[(7, OTHER)])
    for index in range(20):
        result = rig.send(frame)
        rig.requests.consider(
            [cup(START)] * (index < 10) + [cup(OTHER)] * (index == 0), stamp(index)
        )
    assert [(target.id, target.is_tracking) for target in result.targets] == [("1", False)]
    rig.requests.consider([cup(START)], stamp(19))
    assert [target.id for target in rig.send(frame).in_sight] == ["1"]


def test_a_box_drawn_around_a_bystander_is_served_by_the_detector_from_then_on():
    rig, frame = Rig(), picture(START, extra=[(7, OTHER)])
    for index in range(20):
        result = rig.send(frame)
        if index == 10:
            rig.requests.start(moved(OTHER, 8))
        rig.requests.consider([cup(START), cup(OTHER)], stamp(index))
    assert (result.sighting.class_id, result.sighting.box.iou(OTHER) > 0.95) == ("cup", True)


def test_past_the_limit_the_best_boxes_are_kept_and_the_log_says_so():
    rig = Rig(target_class="cup")
    rig.send(STILL)
    rig.requests.consider(
        [*(cup(Box(n, 5, 20, 20), 0.6) for n in range(299)), cup(START)], stamp(0)
    )
    result = rig.send(STILL)
    assert (result.sighting.box.iou(START) > 0.99, len(result.detections)) == (True, MAX_BOXES)
    assert rig.warnings == ["a message has 300 boxes; the best 128 are kept"]


@pytest.mark.parametrize(
    ("wanted", "given", "kind"), [("person", "0", "number"), (0, "cup", "name")]
)
def test_classes_of_the_other_kind_get_one_line(wanted, given, kind):
    rig = Rig(target_class=wanted)
    for index in range(5):
        rig.send(STILL)
        rig.requests.consider([Detection(START, given, 0.9)], stamp(index))
    (warning,) = rig.warnings
    assert f"as {kind}s, such as '{given}'; set target_class to the {kind}" in warning


@pytest.mark.parametrize(
    ("theta", "sides"), [(math.pi / 2, (48, 64)), (-math.pi / 6, (79.4, 73.6))]
)
def test_a_turned_detection_is_its_upright_box(theta, sides):
    message = bags.detection(START, 0)
    message.bbox.center.theta = theta
    expected = Box.around(*START.centre, *sides)
    assert feed.read_detection(message).box == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("who", [0, 1])
def test_jogging_with_both_people_detected_slowly_and_late(sequences, who):
    people = find_targets([sequences / "otb/Jogging"])
    frames, truth = opening(people[0], len(people[0].truth)), people[who].truth
    random = np.random.default_rng(0)

    def both(index):
        return [cup(jittered(person.truth[index], random)) for person in people]

    def run(nudge, detector=None):
        rig, boxes = Rig(initial_roi=moved(truth[0], nudge, nudge)), []
        for index, frame in enumerate(frames):
            for found, at in detector.answers_before(stamp(index)) if detector else ():
                rig.requests.consider(found, at)
            seen = rig.send(frame).sighting
            boxes.append(seen and seen.box)
        return Scores.of(boxes, truth)

    nudges = 0.01 * np.arange(10)  # a single run's F is 0.02 higher or lower by luck
    helped = [run(nudge, LateDetector(both, 6, 0.2)) for nudge in nudges]
    assert sum(each.measures.f for each in helped) >= sum(run(n).measures.f for n in nudges)
    assert max(each.wrong.sum() for each in helped) <= 12  # two messages
    assert not any(each.missed[100:].any() for each in helped)


@pytest.mark.parametrize("colours", [[0, 1, 2], [2, 0, 1]])
def test_a_stranger_near_where_the_target_vanished_is_not_taken(colours):
    rig, there = Rig(initial_roi=START), moved(START, 70)
    stranger = picture()
    paste(
        stranger,
        np.kron(np.eye(2), np.ones((24, 24)))[..., None].astype("u1")
        * np.uint8([20, 130, 250])[colours],
        there,
    )
    for index, (frame, boxes) in enumerate(
        [(STILL, [START])] * 20 + [(picture(), [])] * 21 + [(stranger, [there])] * 30
    ):
        result = rig.send(frame)
        assert index < 20 or not result.sighting
        if index % 6 == 0:
            rig.requests.consider([cup(box) for box in boxes], stamp(index))


def test_a_target_that_was_missed_goes_on_alone_once_the_detector_falls_silent():
    rig, covered = started(lost_timeout=2), picture(START, extra=[(7, moved(START, 40))])
    for index in range(1, 110):
        result = rig.send(covered if 20 <= index < 40 else STILL)
        if index % 4 == 0 and index < 40:
            rig.requests.consider([cup(START)] * (index < 20), stamp(index))
    assert result.sighting.box.iou(START) > 0.9


def test_a_first_box_that_recovers_the_target_does_not_step_the_scale():
    rig, back = Rig(initial_roi=START), moved(START, 150, 90)
    rig.play([STILL] * 5 + [picture()] * 3)
    for index in range(8, 40):
        result = rig.send(picture(back))
        rig.requests.consider([cup(back.grown(1.2))], stamp(index))
    assert result.sighting.scale == pytest.approx((1, 1), abs=0.03)
    assert result.sighting.box.iou(back.grown(1.2)) > 0.9


def test_a_target_keeps_its_id_when_the_detector_changes_its_mind_about_the_class():
    rig = Rig(target_class="*", max_targets=4)
    for index in range(30):
        result = rig.send(STILL)
        rig.requests.consider([Detection(START, "car" if index < 10 else "truck")], stamp(index))
    assert [(target.id, target.is_tracking) for target in result.targets] == [("1", True)]


@pytest.mark.parametrize(("method", "state"), [("robust", "occluded"), ("paper", "tracking")])
def test_the_paper_method_reports_no_loss_even_if_the_detector_does(method, state):
    rig = started(method=method)
    for index in range(1, 12):
        result = rig.send(picture())
        rig.requests.consider([], stamp(index))
    assert result.state == state
