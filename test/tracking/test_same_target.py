"""The tracker knows its target again, and takes nothing else for it."""

import copy
import gc
import math
import pickle
import weakref

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box, MultiTracker, Tracker, TrackState
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.pipeline.targets import SEARCHES
from patchcsk_ros.sim.painting import clutter, paste, texture
from patchcsk_ros.tracking import kernels
from support.scenes import START, drift, follow, moved, noisy, opening, picture, states

VGA = (640, 480)
SEEDS = range(10)


def is_on(result, box):
    return result.state is TrackState.TRACKING and result.box.iou(box) > 0.6


def is_wrong(result, box):
    return result.state is TrackState.TRACKING and not (box and result.box.iou(box) > 0.2)


def panned(seed, pans, stamps=None):
    """Results and true boxes, for a still target and a camera that has panned by so many pixels."""
    random, wall, box = np.random.default_rng(seed), clutter(1100, 240, seed), Box(400, 100, 50, 50)
    paste(wall, texture(seed), box)
    frames = (noisy(wall[:, pan : pan + 480], 2, random) for pan in pans)
    return follow(frames, box, stamps=stamps), [moved(box, -pan) for pan in pans]


@pytest.mark.parametrize("seed", range(4))
def test_a_lone_target_survives_lost_frames_in_a_pan(seed):
    kept = [index for index in range(80) if not 36 <= index < 45]
    results, boxes = panned(seed, [3 * min(n, 48) for n in kept], [n / 30 for n in kept])
    assert all(map(is_on, results, boxes))


@pytest.mark.parametrize("seed", range(4))
def test_a_lone_target_survives_a_bump_of_the_camera(seed):
    assert all(map(is_on, *panned(seed, [0] * 40 + [40] * 40)))


def test_after_frames_that_are_all_blur_it_is_tracked_on_the_first_sharp_ones():
    def is_back(seed):
        there = moved(START, 45, 20)
        blurred = [cv2.blur(picture(moved(START, 9 * n), seed=seed), (61, 31)) for n in range(5)]
        frames = [picture(START, seed=seed)] * 30 + blurred + [picture(there, seed=seed)] * 3
        return is_on(follow(frames, START)[-1], there)

    assert sum(map(is_back, SEEDS)) >= 9


def test_after_a_blank_second_the_target_wins_over_its_shadow():
    def is_right(seed):
        there = moved(START, 1.5 * START.width)
        shadowed = picture(START, there, seed=seed)
        shadowed[80:128, 100:164] = cv2.blur(shadowed[80:128, 100:164], (9, 9)) // 2
        frames = [picture(START, seed=seed)] * 30 + [np.zeros_like(shadowed)] * 30 + [shadowed] * 20
        return all(is_on(result, there) for result in follow(frames, START)[-15:])

    assert sum(map(is_right, SEEDS)) >= 9


def test_a_target_that_leaves_a_panorama_is_found_at_its_other_edge():
    def is_found(seed):
        boxes = [
            box._replace(x=(box.x + 70) % 710 - 70) for box in drift(70, 6, 0, moved(START, 380))
        ]
        frames = (picture(box, size=VGA, seed=seed) for box in boxes)
        return is_on(follow(frames, boxes[0])[-1], boxes[-1])

    assert sum(map(is_found, SEEDS)) >= 9


def test_alike_beetles_that_pass_each_other_do_not_change_places():
    def shares(seed):
        random = np.random.default_rng(seed)
        rates, phases = random.uniform(0.02, 0.05, (3, 2)), random.uniform(0, 1, (3, 2))
        phases[:, 0] += np.arange(3) * math.tau / 3
        places = [(160, 120) + (110, 50) * np.sin(rates * n + phases) for n in range(400)]
        # A first box with two beetles in it does not say which is the target.
        start = next(
            n for n, (own, *rest) in enumerate(places) if np.abs(rest - own).max(1).min() > 40
        )
        places = places[start : start + 200]
        beetles = [[Box.around(*place, 30, 24) for place in each] for each in places]

        def frame(boxes):
            dish = np.full((240, 320, 3), 200, np.uint8)
            for box in boxes:
                paste(dish, texture(seed), box)
            return noisy(dish, 2, random)

        results = follow(map(frame, beetles), beetles[0][0])
        pairs = [(result, boxes[0]) for result, boxes in zip(results, beetles, strict=True)]
        return [np.mean([judge(*pair) for pair in pairs]) for judge in (is_on, is_wrong)]

    right, wrong = np.transpose([shares(seed) for seed in SEEDS])
    assert right.mean() > 0.5
    assert sum(wrong > 0.025) <= 1


def crossed_by_a_twin(seed):
    """Results and true boxes. A nearer twin passes in front, or a farther one replaces it."""
    random = np.random.default_rng(seed)
    size, speed = random.uniform(1.15, 1.5) ** (seed % 2 * 2 - 1), random.uniform(2, 3.5)
    target = Box.around(200, 120, 44, 44)
    twins = drift(round(260 / speed), speed, 0, moved(target.grown(size), -160, 4))
    shown = [target if size > 1 or twin.centre[0] < 190 else None for twin in twins]
    frames = (
        noisy(picture(*sorted(filter(None, pair), key=lambda box: box.area), seed=seed), 2, random)
        for pair in zip(shown, twins, strict=True)
    )
    return follow(frames, target), shown


def test_a_twin_of_another_size_is_not_followed():
    wrong = [sum(map(is_wrong, *crossed_by_a_twin(seed))) for seed in range(20)]
    assert sum(frames > 10 for frames in wrong) <= 2


def test_a_reused_buffer_gives_the_same_results(videos):
    (target,) = find_targets([videos / "otb/Shaking"])
    frames = opening(target, 140)

    def in_one_buffer(buffer):
        for frame in frames:
            buffer[:] = frame
            yield buffer

    reused = follow(in_one_buffer(frames[0].copy()), target.truth[0])
    assert reused == follow(frames, target.truth[0])


def test_targets_that_are_hidden_at_once_share_the_search_and_are_all_found(monkeypatch):
    boxes = [Box(20 + n % 4 * 150, 20 + n // 4 * 110, 60, 50) for n in range(16)]
    shown, tracker = picture(size=VGA, extra=list(enumerate(boxes))), MultiTracker(16)
    sides, features = [], kernels.cell_features
    monkeypatch.setattr(
        kernels, "cell_features", lambda *a: sides.append(len(a[0])) or features(*a)
    )
    for box in boxes:
        tracker.add(box)
    for frame in [shown] * 20 + [picture(size=VGA)] * 10:
        sides.clear()
        in_sight = tracker.update(frame)
        tiles = sum(side > min(sides) for side in sides)
        assert tiles <= 3 * SEARCHES or in_sight
    assert (in_sight, tiles) == ([], 3 * SEARCHES)
    in_sight = [tracker.update(shown) for _ in range(40)][-1]
    assert len(in_sight) == len(boxes)
    assert all(map(is_on, in_sight, boxes))


def test_a_dropped_tracker_frees_its_frames_at_once():
    frames, tracker = [picture(START) for _ in range(10)] + [picture()], Tracker()
    held = [weakref.ref(frame) for frame in frames]
    gc.disable()
    try:
        tracker.init(frames[0], START)
        assert states(map(tracker.measure, frames[1:])) == {"tracking", "occluded"}
        del frames, tracker
        assert not any(frame() is not None for frame in held)
    finally:
        gc.enable()


def crosshair(frame, box):
    x, y = map(round, box.centre)
    for shade, thickness in ((0, 3), (255, 1)):
        cv2.drawMarker(frame, (x, y), (shade,) * 3, cv2.MARKER_CROSS, round(box.width), thickness)
    return frame


def projector_dots(frame, _):
    dots = np.float32(np.random.default_rng(0).random(frame.shape[:2]) < 1 / 60)
    dots = np.minimum(5 * cv2.GaussianBlur(dots, (0, 0), 0.9), 1)[..., None]
    return np.minimum(0.8 * frame + dots * (90 + 0.4 * frame), 255).astype(np.uint8)


@pytest.mark.parametrize("overlay", [crosshair, projector_dots])
def test_marks_that_are_fixed_in_the_picture_do_not_hold_the_box(videos, overlay):
    (target,) = find_targets(videos.glob("*/horse"))
    frames = [overlay(frame, target.truth[0]) for frame in opening(target, 120)]
    pairs = list(zip(follow(frames, target.truth[0]), target.truth, strict=False))
    assert not any(is_wrong(*pair) for pair in pairs)
    assert sum(result.state is TrackState.TRACKING for result, _ in pairs) > 100


def test_a_box_does_not_stay_on_burnt_in_text_that_a_small_target_has_run_through(videos):
    (target,) = find_targets(videos.glob("*/wakeboard3"))
    frames = [cv2.resize(f, None, None, 0.5, 0.5, cv2.INTER_AREA) for f in opening(target, 140)]
    truth = [Box(*(side / 2 for side in box)) for box in target.truth[:140]]
    x, y = map(int, truth[45].centre)
    for frame in frames:
        for shade, thickness in ((0, 3), (255, 1)):
            text, corner = "2025-03-04 12:08:00", (x - 90, y + 5)
            cv2.putText(frame, text, corner, 0, 0.5, (shade,) * 3, thickness, cv2.LINE_AA)
    pairs = list(zip(follow(frames, truth[0]), truth, strict=True))
    assert all(result.box.iou(box) > 0.3 for result, box in pairs[:25])
    assert not any(is_wrong(*pair) for pair in pairs[60:])


def test_a_copy_of_a_tracker_goes_on_as_the_original_does():
    frames, tracker = list(map(picture, drift(40))), Tracker()
    tracker.init(frames[0], START)
    for frame in frames[1:20]:
        tracker.update(frame)
    trackers = tracker, copy.deepcopy(tracker), pickle.loads(pickle.dumps(tracker))
    results = [list(map(each.update, frames[20:])) for each in trackers]
    assert results == results[:1] * 3
