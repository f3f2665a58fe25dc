"""Why a target has no box."""

import json
from dataclasses import replace

import pytest

from patchcsk_ros import Box, Detection, Reason, Tracker, TrackState
from patchcsk_ros.drawing import Painter
from support.rig import Rig, stamp
from support.scenes import START, drift, follow, moved, picture

STILL = [picture(START)] * 30


def reasons(results):
    """Those given, in their order. There is one exactly where there is no box."""
    assert all(bool(each.reason) == (each.state is not TrackState.TRACKING) for each in results)
    return list(dict.fromkeys(each.reason for each in results if each.reason))


def test_a_reason_is_its_text():
    reason = Reason.OUT_OF_FRAME
    assert (reason, str(reason), f"{reason}", json.loads(json.dumps(reason))) == (
        "out_of_frame",
    ) * 4
    assert follow(STILL[:1], START)[0].reason == ""


def test_a_target_that_vanishes_has_a_low_score_until_it_is_back():
    results = follow([*STILL, *[picture()] * 20, *STILL], START)
    assert (reasons(results), results[-1].reason) == (["low_score"], "")


def test_an_occluder_that_slides_over_the_target_is_named():
    way = drift(60, 2, 0, Box(-30, 60, 110, 90))
    results = follow([*STILL, *(picture(START, extra=[(7, box)]) for box in way)], START)
    assert reasons(results) == ["occluded"]


@pytest.mark.parametrize("step", [(5, 0), (-5, 0), (0, 5), (0, -5)])
def test_a_target_that_crosses_an_edge_is_out_of_frame(step):
    assert reasons(follow(map(picture, drift(60, *step)), START)) == ["out_of_frame"]


def test_a_frame_that_cannot_be_used_is_no_frame():
    tracker, rig = Tracker(), Rig(initial_roi=START)
    tracker.init(STILL[0], START)
    rig.play(STILL[:5])
    assert tracker.update(picture(START, size=(400, 300))).reason == "no_frame"
    assert rig.send(STILL[0], stamp(10_000)).selected.reason == "no_frame"
    assert rig.send(STILL[0]).selected.reason == ""


def test_a_target_that_catches_up_has_no_frame_yet():
    rig, other = Rig(max_targets=2, initial_roi=START), moved(START, 120)
    frames = [picture(START, extra=[(7, other)])] * 55
    rig.play(frames)
    rig.requests.add(other, stamp(0))
    assert reasons(rig.targets.describe()) == ["no_frame"]
    assert reasons(rig.play(frames[:5])[-1].targets) == []


def test_of_two_targets_in_one_place_the_one_behind_is_occluded():
    rig = Rig(max_targets=2, initial_roi=START)
    rig.requests.add(START)
    assert [target.reason for target in rig.play(STILL[:3])[-1].targets] == ["", "occluded"]


def test_a_target_that_its_detector_keeps_missing_has_a_low_score():
    rig, targets = Rig(max_targets=2, target_class="*"), []
    for index, frame in enumerate(STILL):
        targets += rig.send(frame).targets
        rig.requests.consider([Detection(START)] * (index < 5), stamp(index))
    assert reasons(targets) == ["low_score"]


def test_the_debug_image_has_the_reason_in_its_caption_and_beside_the_id():
    result = Rig(initial_roi=START).play([*STILL[:5], picture(), picture()])[-1]
    other = replace(result, targets=(replace(result.selected, reason=Reason.AMBIGUOUS),))
    differs = (Painter().draw(result) != Painter().draw(other)).any(axis=(1, 2))
    assert (differs[:20].any(), differs[60:80].any(), differs[90:].any()) == (True, True, False)
