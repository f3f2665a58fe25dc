import math

import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.pipeline.clicks import Clicks
from patchcsk_ros.pipeline.log import QUIET_FRAMES
from support.encodings import encode
from support.rig import PERIOD, Rig, stamp
from support.scenes import START, drift, noisy, opening, picture

BOXES = drift(40, 4, 2)
FRAMES = [picture(box) for box in BOXES]


def test_a_track_that_starts_on_a_new_frame_reports_the_roi_itself():
    rig = Rig()
    rig.requests.start(START)
    first, second = rig.play(FRAMES[:2])
    assert (first.sighting.box, first.selected.id, first.sighting.scale) == (START, "1", (1, 1))
    assert second.sighting.box.iou(BOXES[1]) > 0.9


def test_an_roi_starts_on_the_newest_frame():
    rig = Rig()
    assert [answer.state for answer in rig.play(FRAMES[:3])] == ["idle"] * 3
    rig.requests.start(BOXES[2])
    assert rig.send(FRAMES[3]).sighting.box.iou(BOXES[3]) > 0.95


def test_an_roi_waits_for_the_next_frame_while_stale():
    rig = Rig()
    rig.send(FRAMES[0])
    rig.mark_stale()
    rig.requests.start(BOXES[20])
    assert rig.state == "stale"
    assert rig.send(FRAMES[20]).sighting.box == BOXES[20]
    assert rig.state == "tracking"


def test_a_second_roi_is_a_fresh_track_with_a_new_id():
    used, fresh = Rig(initial_roi=(20, 150, 50, 50)), Rig()
    answers = []
    for rig in (used, fresh):
        rig.play(FRAMES[:6])
        rig.requests.start(BOXES[5])
        answers.append(rig.play(FRAMES[6:15]))
    assert [a.selected.box for a in answers[0]] == [a.selected.box for a in answers[1]]
    assert (answers[0][0].selected.id, answers[1][0].selected.id) == ("2", "1")


@pytest.mark.parametrize("bad", [(0, 0, 0, 0), (math.nan, 0, 9, 9), (900, 900, 30, 30)])
def test_a_bad_roi_is_refused_and_the_track_goes_on(bad):
    rig = Rig(initial_roi=START)
    rig.send(FRAMES[0])
    rig.requests.start(Box(*bad))
    assert rig.warnings[0].startswith("ROI refused: box")
    assert rig.send(FRAMES[1]).selected.id == "1"


def test_reset_drops_the_target_and_any_waiting_roi():
    rig = Rig(initial_roi=START)
    rig.send(FRAMES[0])
    rig.requests.start(BOXES[1], stamp(1))
    rig.reset()
    assert rig.send(FRAMES[1]).state == "idle"


def test_a_late_box_ends_where_a_prompt_one_does():
    prompt, late = Rig(), Rig()
    prompt.requests.start(BOXES[3], stamp(3))
    expected = prompt.play(FRAMES[:20])[-1]
    late.play(FRAMES[:19])
    late.requests.start(BOXES[3], stamp(3))
    assert late.send(FRAMES[19]).selected == expected.selected


def test_late_boxes_on_real_motion_agree_where_the_newest_frame_fails(sequences):
    (target,) = find_targets([sequences / "otb/Crossing"])
    frames = opening(target, 80)

    def final_box(delay, stamp_ns):
        rig = Rig()
        rig.play(frames[: 21 + delay])
        rig.requests.start(target.truth[20], stamp_ns)
        return rig.play(frames[21 + delay :])[-1].selected.box

    prompt = final_box(0, stamp(20))
    assert prompt.iou(target.truth[79]) > 0.6
    assert min(final_box(delay, stamp(20)).iou(prompt) for delay in (6, 15)) >= 0.8
    assert final_box(15, None).iou(prompt) < 0.3


def test_a_box_that_is_too_old_is_refused_saying_by_how_much():
    rig = Rig(history_seconds=0.5)
    rig.play(FRAMES[:31])
    rig.settle()
    rig.requests.start(START, stamp(0))
    assert "too old by 0.500 s" in rig.warnings[0]
    assert rig.state == "idle"


def test_history_is_bounded_in_bytes():
    rig = Rig(history_megabytes=1)
    rig.play(FRAMES[:20])
    rig.settle()
    rig.requests.start(BOXES[15], stamp(15))
    assert rig.state == "idle"
    rig.requests.start(BOXES[16], stamp(16))
    assert rig.state == "tracking"


def test_a_box_slightly_ahead_waits_and_one_far_ahead_is_refused():
    rig = Rig()
    rig.send(FRAMES[0])
    rig.requests.start(BOXES[2], stamp(2))
    rig.requests.start(START, stamp(300))
    waiting, started = rig.play(FRAMES[1:3])
    assert (waiting.state, started.sighting.box) == ("idle", BOXES[2])
    assert "10.000 s ahead" in rig.warnings[0]


@pytest.mark.parametrize("stamps", [[0] * 20, [stamp(index // 4) for index in range(20)]])
def test_tracking_goes_on_where_stamps_are_zero_or_repeated(stamps):
    rig = Rig(initial_roi=START)
    answers = [rig.send(frame, at) for frame, at in zip(FRAMES, stamps, strict=False)]
    np.testing.assert_allclose([answer.sighting.box for answer in answers], BOXES[:20], atol=1.5)


def test_a_frame_out_of_order_is_skipped():
    rig = Rig(initial_roi=START)
    answers = [rig.send(FRAMES[index], stamp(index)) for index in (0, 2, 1, 3)]
    assert answers[2] is None
    assert answers[3].sighting.box.iou(BOXES[3]) > 0.9
    assert "out of order" in rig.warnings[0]


@pytest.mark.parametrize("is_replay", [False, True])
def test_a_jump_back_drops_the_track_and_only_a_replay_starts_again(is_replay):
    rig = Rig(is_replay, initial_roi=START)
    rig.play(FRAMES)
    answer = rig.send(FRAMES[0], stamp(0))
    assert [(t.id, t.is_tracking) for t in answer.targets] == [("2", True)] * is_replay
    assert "time jumped back 1.300 s" in rig.warnings[0]


@pytest.mark.parametrize("is_replay", [False, True])
@pytest.mark.parametrize("at", [1, 20])
@pytest.mark.parametrize("error", [None, 0.3, 3, 3600, -0.3, -2, -3600])
def test_only_the_frame_with_a_bad_stamp_suffers(is_replay, at, error):
    rig, stamps = Rig(is_replay, initial_roi=START), [stamp(index) for index in range(40)]
    stamps[at] = 0 if error is None else stamps[at] + round(error * 1e9)
    answers = [rig.send(frame, when) for frame, when in zip(FRAMES, stamps, strict=True)]
    for answer, box in zip(answers[at + 1 :], BOXES[at + 1 :], strict=True):
        assert (answer.sighting.id, answer.sighting.box.iou(box) > 0.85) == ("1", True)


@pytest.mark.parametrize("first", [0, 609, 700])
def test_the_first_frame_may_be_the_one_with_the_bad_stamp(first):
    rig = Rig(initial_roi=START)
    rig.send(FRAMES[0], first * PERIOD)
    assert {rig.send(FRAMES[n], (600 + n) * PERIOD).state for n in range(1, 15)} == {"tracking"}


def test_a_zero_stamp_right_after_a_silence_costs_only_that_frame():
    rig = Rig(initial_roi=START)
    rig.play(FRAMES[:20])
    rig.mark_stale()
    assert (rig.send(FRAMES[20], 0).sighting, rig.send(FRAMES[21]).sighting.id) == (None, "1")


def test_a_late_frame_after_dropped_ones_is_still_skipped():
    rig = Rig(initial_roi=START)
    answers = [rig.send(FRAMES[n], stamp(n)) for n in (*range(10), 13, 10, 14)]
    assert (answers[-2], answers[-1].state) == (None, "tracking")


def test_a_shorter_gap_does_not_excuse_the_outage_after_it():
    rig = Rig(initial_roi=START, lost_timeout=5)
    found = [rig.send(FRAMES[0], stamp(n)).state for n in (0, 1, 2, 3, 123, 453, 454)]
    assert found[-3:] == ["tracking", "lost", "idle"]


def test_a_replay_that_jumps_back_to_an_unseen_start_begins_on_that_frame():
    rig = Rig(is_replay=True, initial_roi=START)
    rig.play(FRAMES[:3])
    first, second = (rig.send(FRAMES[index], stamp(index - 100)) for index in (0, 1))
    assert (first.sighting, second.sighting.id) == (None, "2")
    assert second.sighting.box.iou(BOXES[1]) > 0.9


@pytest.mark.parametrize("was_stale", [False, True])
@pytest.mark.parametrize(("seconds", "resumes"), [(1.9, True), (2.1, False), (3600, False)])
def test_a_track_is_given_up_after_an_outage_longer_than_lost_timeout(was_stale, seconds, resumes):
    rig = Rig(initial_roi=START, lost_timeout=2)
    rig.play([FRAMES[0]] * 5)
    if was_stale:
        rig.mark_stale()
    answers = [rig.send(FRAMES[0], stamp(4 + n) + round(seconds * 1e9)) for n in range(3)]
    assert [bool(answer.sighting) for answer in answers] == [resumes] * 3
    assert rig.state == ("tracking" if resumes else "idle")
    assert resumes or "the camera was out for" in rig.warnings[0]


def test_a_slow_camera_is_no_outage_even_with_no_time_to_search():
    rig = Rig(initial_roi=START, lost_timeout=0)
    assert {rig.send(FRAMES[n], stamp(15 * n)).state for n in range(6)} == {"tracking"}


@pytest.mark.parametrize("is_simulated", [False, True])
@pytest.mark.parametrize("noise", [0, 1, 4])
def test_in_simulated_time_only_a_camera_that_has_shown_noise_can_freeze(is_simulated, noise):
    rig, random = Rig(is_simulated), np.random.default_rng(0)
    frames = [noisy(picture(START._replace(x=100 + 1.3 * n)), noise, random) for n in range(5)]
    rig.play([*frames, frames[-1]])
    assert rig.is_frozen() == (noise > 0 or not is_simulated)


def test_a_picture_is_frozen_only_while_every_pixel_repeats():
    rig, speck, found = Rig(initial_roi=START, history_seconds=0), FRAMES[0].copy(), []
    speck[101, 203] += 1
    for frame in (FRAMES[0], FRAMES[0], FRAMES[0], speck, speck, FRAMES[0][:99]):
        state = rig.send(frame).state
        found.append((rig.is_frozen(), state == "tracking"))
    assert found == [(False, 1), (True, 1), (True, 1), (False, 1), (True, 1), (False, 0)]


def test_an_initial_roi_that_comes_too_late_names_what_to_use():
    rig = Rig()
    rig.send(FRAMES[0])
    rig.configure(rig.settings.changed({"initial_roi": START}))
    assert rig.send(FRAMES[1]).state == "idle"
    assert "publish the box on ~/roi" in rig.warnings[0]


def test_initial_roi_waits_out_a_suspension_but_never_applies_again_after_one():
    rig = Rig(is_replay=True, initial_roi=START)
    rig.suspend()
    assert rig.send(FRAMES[0]).sighting.box == START
    rig.suspend()
    assert {rig.send(FRAMES[0], stamp(n)).state for n in (0, 1, 2, 0, 1)} == {"idle"}


def test_a_jump_back_clears_history_and_throttles():
    rig, broken = Rig(), {**encode(FRAMES[0]), "data": b""}
    rig.play([*FRAMES, broken])
    rig.send(FRAMES[0], stamp(10))
    rig.send(FRAMES[0], stamp(11))
    rig.send(broken)
    rig.requests.start(START, stamp(5))
    assert [warning[:15] for warning in rig.warnings] == [
        "skipped a frame",
        "time jumped bac",
        "skipped a frame",
        "ROI refused: it",
    ]


@pytest.mark.parametrize(("joined_at", "box"), [(0, START), (3, None)])
def test_a_very_short_bag_is_seen_to_loop_and_restarts_only_on_its_first_frame(joined_at, box):
    rig = Rig(is_replay=True, initial_roi=START)
    for index in range(joined_at + 3, 13):
        rig.send(FRAMES[0], stamp(index))
    again = [rig.send(FRAMES[0], stamp(index)) for index in ([3] if box else [1, 2, 3, 4, 5])]
    assert (again[-1].selected and again[-1].selected.box) == box
    assert "time jumped back" in rig.warnings[-1]


def test_a_waiting_roi_does_not_outlive_the_frame_size_it_was_meant_for():
    rig = Rig()
    rig.send(FRAMES[0])
    rig.mark_stale()
    rig.requests.start(START)
    assert rig.send(picture(START, size=(640, 480))).state == "idle"
    assert "ROI refused" in rig.warnings[-1]


def test_the_same_bad_roi_on_every_frame_is_refused_once():
    rig = Rig()
    for frame in FRAMES[:10]:
        rig.send(frame)
        rig.requests.start(Box(0, 0, 0, 0))
    assert len(rig.warnings) == 1


@pytest.mark.parametrize("period", [PERIOD, 3 * PERIOD, 0])
def test_the_target_is_given_up_after_lost_timeout(period):
    rig = Rig(initial_roi=START, lost_timeout=1)
    frames = [picture(START)] * 3 + [picture()] * 40
    found = [rig.send(frame, period * index).state for index, frame in enumerate(frames)]
    assert (found.index("idle") - 3) * (period or PERIOD) / 1e9 == pytest.approx(1, abs=0.11)
    assert rig.send(picture(START), period * 50).state == "idle"


def test_a_target_that_returns_keeps_its_id():
    answers = Rig(initial_roi=START).play([FRAMES[0]] * 3 + [picture()] * 20 + [FRAMES[25]] * 10)
    assert (answers[22].state, answers[22].sighting) == ("lost", None)
    assert (answers[-1].state, answers[-1].selected.id) == ("tracking", "1")


def test_a_new_frame_size_drops_the_track_and_says_so():
    rig = Rig(initial_roi=START)
    assert rig.play([FRAMES[0], picture(START, size=(640, 480))])[1].state == "idle"
    assert "from 320x240 to 640x480" in rig.warnings[0]


def test_a_new_channel_count_keeps_the_track_and_says_so():
    rig = Rig(initial_roi=START)
    answer = rig.play([*FRAMES[:3], *(encode(frame, "mono8") for frame in FRAMES[3:12])])[-1]
    assert answer.sighting.box.iou(BOXES[11]) > 0.8
    assert "from colour to grey" in rig.warnings[0]


def test_two_cameras_on_one_topic_do_not_flood_the_log():
    rig, small = Rig(), FRAMES[0][:20, :20]
    for index in range(QUIET_FRAMES):
        rig.send(small, stamp(index + 100 * (index % 2)))
    assert 1 <= len(rig.warnings) == len(set(rig.warnings)) <= 2


def test_parameters_change_during_a_track():
    rig = Rig(initial_roi=START)
    rig.play(FRAMES[:3])
    rig.configure(rig.settings.changed({"U": 4, "V": 2, "Q": 5}))
    answer = rig.send(FRAMES[3])
    assert (answer.selected.id, len(answer.sighting.patches)) == ("1", 8)
    assert sum(patch.trusted for patch in answer.sighting.patches) == 5


def test_the_paper_method_does_not_inherit_a_missing_target():
    rig = Rig(initial_roi=START)
    rig.play([FRAMES[0], picture()])
    rig.configure(rig.settings.changed({"method": "paper"}))
    assert rig.send(picture()).state == "idle"


def test_two_clicks_in_any_order_make_a_box_unless_the_first_has_expired():
    clicks = Clicks()
    assert clicks.add(5, 5, now=0) is None
    assert clicks.add(90, 20, now=60) is None
    assert clicks.add(30, 70, now=61) == Box(30, 20, 60, 50)
    assert clicks.corner(now=61) is None
