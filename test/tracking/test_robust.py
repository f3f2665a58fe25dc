"""The default method: steadiness, speed of motion, loss and recovery."""

import gc
import itertools
import math
import weakref

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box, Tracker, TrackerConfig, TrackState
from patchcsk_ros.evaluation.metrics import Scores
from patchcsk_ros.sim import scene
from patchcsk_ros.tracking.search import sweep
from support.scenes import START, drift, follow, moved, noisy, picture, states

VGA = (640, 480)
SEEDS = [0, 1, 2]


def reported(results):
    return [result.box for result in results if result.state is TrackState.TRACKING]


@pytest.mark.parametrize("seed", SEEDS[:2])
def test_a_still_target_under_noise_is_steady_for_3000_frames(seed):
    random, still = np.random.default_rng(seed), picture(START, seed=seed)
    pool = [noisy(still, 3, random) for _ in range(150)]
    results = follow((pool[index] for index in random.integers(150, size=3000)), START)
    errors = np.array([math.dist(result.box.centre, START.centre) for result in results])
    assert states(results) == {"tracking"}
    assert np.sqrt(np.mean(errors**2)) <= 0.1
    assert np.abs(np.array([result.scale for result in results]) - 1).max() < 0.01


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("size", [(48, 48), (80, 40), (30, 70)])
def test_follows_jumps_of_half_its_width(seed, size):
    boxes = drift(28, size[0] / 2, 0, Box(20, 80, *size))
    results = follow([picture(box, size=(1280, 240), seed=seed) for box in boxes], boxes[0])
    assert states(results) == {"tracking"}
    assert min(result.box.iou(box) for result, box in zip(results, boxes, strict=True)) > 0.8


def test_stamps_bridge_dropped_frames():
    indices = [*range(12), 19, 20, 28, 29]
    boxes = [moved(Box(20, 80, 40, 40), 22 * index) for index in indices]
    frames = [picture(box, size=(800, 240)) for box in boxes]
    stamped = follow(frames, boxes[0], stamps=[index / 30 for index in indices])
    assert states(stamped) == {"tracking"}
    assert stamped[-1].box.iou(boxes[-1]) > 0.8
    assert states(follow(frames, boxes[0])) != {"tracking"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("frames", [40, 100, 300])
def test_measures_a_zoom_to_three_times(seed, frames):
    boxes = [Box.around(320, 240, 60, 50).grown(3**t) for t in np.linspace(0, 1, frames)]
    results = follow((picture(box, size=VGA, seed=seed) for box in boxes), boxes[0])
    assert states(results) == {"tracking"}
    assert results[-1].scale == pytest.approx((3, 3), rel=0.05)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("direction", [(1, 0), (0, -1)])
@pytest.mark.parametrize("pause", [0, 40])
def test_an_occluder_of_the_same_colours_is_neither_followed_nor_learned(seed, direction, pause):
    target = Box.around(320, 240, 64, 64)
    steps = [*[-30] * 20, *range(-30, 0), *[0] * pause, *range(60)]
    occluders = [
        moved(target.grown(1.25), *np.multiply(direction, step * 72 / 20)) for step in steps
    ]
    frames = (picture(target, size=VGA, seed=seed, extra=[(seed + 50, box)]) for box in occluders)
    results = follow(frames, target)
    assert min(box.iou(target) for box in reported(results)) > 0.7
    assert "tracking" not in states(r for r, step in zip(results, steps, strict=True) if step == 0)
    assert results[-1].state is TrackState.TRACKING
    assert results[-1].box.iou(target) > 0.9
    assert results[-1].score > 0.8


def test_a_hidden_target_is_occluded_and_then_lost():
    results = follow([picture(START)] * 10 + [picture()] * 30, START)
    order = [state.value for state, _ in itertools.groupby(result.state for result in results)]
    assert order == ["tracking", "occluded", "lost"]
    assert min(result.score for result in results[1:10]) > 0.9
    assert max(result.score for result in results[10:]) < 0.3


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("step", [(6, 0), (-6, 0), (0, 6), (0, -6)])
def test_leaving_by_an_edge_is_lost(seed, step):
    boxes = drift(45, *step, Box.around(160, 120, 60, 50))
    results = follow([picture(box, seed=seed) for box in boxes], boxes[0])
    assert states(results[-8:]) == {"lost"}
    for result, box in zip(results, boxes, strict=True):
        assert result.state is not TrackState.TRACKING or result.box.iou(box) > 0.5


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("zoom", [0.7, 1.0, 1.4])
def test_finds_the_target_anywhere_in_the_frame(seed, zoom):
    back = Box.around(560, 400, START.width * zoom, START.height * zoom)
    shown = [[START]] * 10 + [[]] * 60 + [[back]] * 60
    results = follow((picture(*boxes, size=VGA, seed=seed) for boxes in shown), START)
    assert "tracking" not in states(results[10:70])
    assert results[-1].state is TrackState.TRACKING
    assert results[-1].box.iou(back) > 0.8


@pytest.mark.parametrize("twin_at", [(90, 0), (150, 60), (400, 300)])
@pytest.mark.parametrize("twin_speed", [0, 1])
def test_a_twin_that_was_in_view_is_turned_down(twin_at, twin_speed):
    twins = drift(120, 0, twin_speed * 0.8, moved(START, *twin_at))
    frames = (
        picture(twin, *([] if 15 <= index < 100 else [START]), size=VGA)
        for index, twin in enumerate(twins)
    )
    results = follow(frames, START)
    assert min(box.iou(START) for box in reported(results)) > 0.8
    assert results[-1].state is TrackState.TRACKING


def test_a_reused_frame_buffer_does_not_block_recovery():
    buffer, tracker, back = picture(START), Tracker(), moved(START, 130, 90)
    tracker.init(buffer, START)
    for boxes in [[START]] * 5 + [[]] * 20 + [[back]] * 15:
        buffer[:] = picture(*boxes)
        result = tracker.update(buffer)
    assert result.state is TrackState.TRACKING
    assert result.box.iou(back) > 0.8


def test_the_search_reaches_every_corner_nearest_first():
    swept = list(sweep(300 + 200j, (120, 120), 1920, 1080))
    assert len(set(swept)) == len(swept) == 16 * 9
    assert abs(swept[0] - (300 + 200j)) < 85


def test_follows_through_a_change_of_light():
    boxes = drift(30, 1, 0)
    frames = [
        cv2.convertScaleAbs(picture(b), alpha=1 - 0.6 * min(i / 10, 1)) for i, b in enumerate(boxes)
    ]
    results = follow(frames, START)
    assert states(results) == {"tracking"}
    assert results[-1].box.iou(boxes[-1]) > 0.85


def test_the_demo_scene_is_lost_only_behind_the_pillar():
    truth = [scene.true_box(index) for index in range(scene.LAP_FRAMES)]
    results = follow(map(scene.Scene().frame, range(scene.LAP_FRAMES)), truth[0])
    boxes = [result.box if result.state is TrackState.TRACKING else None for result in results]
    missed = [true for box, true in zip(boxes, truth, strict=True) if box is None]
    scores = Scores.of(boxes, truth)
    assert missed
    assert all(box.intersection(scene.PILLAR).area > 0 for box in missed)
    assert scores.wrong.sum() == 0
    assert scores.measures.precision > 0.85


def test_a_new_grid_while_hidden_reports_no_box_and_still_finds_the_target():
    tracker = Tracker()
    tracker.init(picture(START), START)
    for frame in [picture(START)] * 20 + [picture()] * 5:
        tracker.update(frame)
    tracker.configure(TrackerConfig(U=4, V=2))
    assert "tracking" not in states(tracker.update(picture()) for _ in range(5))
    found = [tracker.update(picture(START)) for _ in range(5)][-1]
    assert found.state is TrackState.TRACKING
    assert found.box.iou(START) > 0.9
    assert len(found.patches) == 8


def test_a_box_that_has_one_corner_in_the_frame_can_be_started():
    box = Box(245, -22, 1175, 29)
    assert Tracker().init(picture(), box).box == box


def test_a_moment_of_doubt_lowers_the_score_for_seconds():
    results = follow([picture(START)] * 30 + [picture()] * 3 + [picture(START)] * 1200, START)
    before, after, healed = (results[index].score for index in (29, 90, -1))
    assert 0.5 < after < healed - 0.02 < before


def test_a_finished_search_lets_go_of_its_frames_at_once():
    tracker, hidden = Tracker(), [picture() for _ in range(20)]
    held = [weakref.ref(frame) for frame in hidden]
    tracker.init(picture(START), START)
    gc.disable()
    try:
        for frame in [picture(START)] * 10 + hidden + [picture(START)] * 60:
            tracker.update(frame)
        del hidden
        assert not any(frame() is not None for frame in held)
    finally:
        gc.enable()
