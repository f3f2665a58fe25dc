from types import SimpleNamespace

import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.handoff import Detection
from support.encodings import header
from support.rig import Rig, stamp
from support.scenes import START, drift, moved, picture

OTHER = Box(220, 150, 64, 48)
STILL = picture(START)


def cup(box, score=0.9):
    return Detection(box, "cup", score)


def started(frame=STILL, seen=(), **settings):
    rig = Rig(target_class="cup", **settings)
    rig.send(frame)
    rig.consider([cup(START), *seen], stamp(0))
    return rig


@pytest.mark.parametrize(
    ("wanted", "box", "class_id"),
    [("cup", START, "cup"), ("*", OTHER, "dog"), ("", None, ""), ("cat", None, "")],
)
def test_starts_on_the_best_box_of_the_wanted_class(wanted, box, class_id):
    rig = Rig(target_class=wanted)
    found = [
        cup(OTHER, 0.6),
        Detection(OTHER, "dog", 0.95),
        cup(START),
        Detection(START, "cat", 0.4),
    ]
    rig.consider(found, stamp(0))
    answer = rig.send(STILL)
    assert (answer.result and answer.result.box, answer.class_id) == (box, class_id)


def test_a_late_jittery_5_hz_detector_keeps_the_id_and_adds_no_jitter():
    boxes, random = drift(90, 1.5, 1), np.random.default_rng(0)
    rig, answers = Rig(target_class="cup"), []
    for index, box in enumerate(boxes):
        answers.append(rig.send(picture(box)))
        if index % 6 == 0 and index >= 12:
            jitter = random.normal(0, 1.5, 4) * (index > 12)
            rig.consider([cup(Box(*(boxes[index - 12] + jitter)))], stamp(index - 12))
    assert {answer.id for answer in answers[13:]} == {"1"}
    np.testing.assert_allclose(
        [answer.sighting.box for answer in answers[13:]], boxes[13:], atol=1.2
    )


@pytest.mark.parametrize("offset", [5, 16])
def test_agreement_corrects_drift_and_keeps_id_and_scale_reference(offset):
    rig = Rig(target_class="cup", initial_roi=moved(START, offset).grown(1.05))
    for index in range(5):
        rig.send(STILL)
        rig.consider([cup(START)], stamp(index))
    answer = rig.send(STILL)
    assert (answer.id, answer.class_id) == ("1", "cup")
    assert answer.sighting.box.iou(START) > 0.97
    assert answer.sighting.scale == pytest.approx((1 / 1.05, 1 / 1.05), rel=0.01)


def test_another_object_does_not_steal_a_healthy_track_even_as_it_overlaps():
    rig = started()
    for index, x in enumerate(range(90, 15, -8), 1):
        rig.send(STILL)
        rig.consider([cup(moved(START, x), 0.99)], stamp(index))
    answer = rig.send(STILL)
    assert answer.id == "1"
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
    rig.consider([Detection(back, class_id, 0.9)], stamp(rig.frames - 1))
    answer = rig.send(frame)
    assert answer.id == "1"
    assert (answer.sighting is not None) == recovers
    assert not recovers or answer.sighting.scale == pytest.approx((2, 2), rel=0.02)


def test_a_twin_that_the_detector_saw_beside_the_target_is_not_taken():
    rig = started(picture(START, OTHER), [cup(OTHER, 0.8)])
    for index in range(1, 12):
        answer = rig.send(picture(OTHER))
        rig.consider([cup(OTHER)], stamp(index))
    assert (answer.sighting, rig.state) == (None, "occluded")


@pytest.mark.parametrize(
    ("settings", "box"),
    [
        ({"detector_width": 640, "detector_height": 720}, Box(200, 240, 128, 144)),
        (
            {"detector_width": 640, "detector_height": 640, "detector_letterbox": True},
            Box(200, 240, 128, 96),
        ),
    ],
)
def test_a_detector_at_another_resolution(settings, box):
    rig = Rig(target_class="*", **settings)
    rig.consider([cup(box)], stamp(0))
    assert rig.send(STILL).sighting.box == pytest.approx(START)


def test_an_untrackable_box_is_passed_over_with_one_warning():
    rig = Rig(target_class="cup")
    for index in range(5):
        rig.send(STILL)
        rig.consider([cup(Box(0.1, 0.1, 0.5, 0.5), 0.99), cup(START)], stamp(index))
    assert rig.state == "tracking"
    assert len(rig.warnings) == 1
    assert "pixels are expected" in rig.warnings[0]


def test_the_arrays_stamp_counts_and_results_may_be_empty():
    def detection(box, results):
        centre = SimpleNamespace(position=SimpleNamespace(x=box.centre[0], y=box.centre[1]))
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
        rig.consider([cup(short)], stamp(index))
    assert heights == pytest.approx([48, 48, 48, 28], abs=0.5)


def test_a_box_around_a_hand_picked_part_is_another_object():
    rig = Rig(initial_roi=START)
    for index in range(6):
        answer = rig.send(STILL)
        rig.consider([cup(START.grown(1.7))], stamp(index))
    assert (answer.class_id, answer.sighting.scale) == ("", pytest.approx((1, 1), abs=0.01))
