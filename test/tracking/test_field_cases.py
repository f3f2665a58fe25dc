"""Conditions that robots meet, each on generated pictures and on crops of real video."""

import math

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box, Tracker, TrackState
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.sim.painting import paste
from support.scenes import drift, follow, moved, opening, states
from support.stage import REAL, SIZE, Stage, rolled

MIDDLE = Box.around(320, 180, 60, 50)


@pytest.fixture(params=["generated", *REAL])
def stage(request):
    if request.param == "generated":
        return Stage.generated()
    return Stage.real(request.getfixturevalue("sequences") / "otb", request.param)


def overlaps(results, boxes):
    """On the frames with a reported box."""
    pairs = zip(results, boxes, strict=True)
    return [r.box.iou(box) if box else 0 for r, box in pairs if r.state is TrackState.TRACKING]


def is_on(result, box, iou=0.7):
    return result.state is TrackState.TRACKING and result.box.iou(box) > iou


@pytest.mark.parametrize(("seconds", "direction"), [(5, (1, 0)), (10, (0, 1)), (20, (-1, 0))])
def test_a_slow_occluder_does_not_carry_the_box_away(stage, seconds, direction):
    passing = np.multiply(direction, MIDDLE[2:]) * 2.25
    steps = np.arange(-0.5 - 1 / seconds, 0.5 + 1 / seconds, 1 / (30 * seconds))
    frames = (stage.frame(MIDDLE, others=[moved(MIDDLE.grown(1.25), *passing * s)]) for s in steps)
    results = follow(frames, MIDDLE)
    boxes = [result.box for result in results if result.state is TrackState.TRACKING]
    assert min(box.intersection(MIDDLE).area / box.area for box in boxes) > 0.7
    assert is_on(results[-1], MIDDLE, 0.8)


@pytest.mark.parametrize("last_edge", [MIDDLE.centre[0], SIZE[0]])
def test_a_hard_shadow_that_comes_over_a_still_target_is_no_cover(stage, last_edge):
    def frame(index):
        edge = min(MIDDLE.x + 2 * (index - 45), last_edge)
        light = np.interp(np.arange(SIZE[0]), (edge - 4, edge + 4), (0.4, 1))
        return stage.noisy((stage.clean(MIDDLE) * light[:, None]).astype(np.uint8))

    results = follow(map(frame, range(120)), MIDDLE)
    assert sum(is_on(result, MIDDLE) for result in results) >= 110


@pytest.mark.parametrize("growth", [0.65, 1.45])
def test_a_target_that_has_come_nearer_during_a_gap_is_soon_at_its_size(stage, growth):
    boxes = [MIDDLE] * 45 + [MIDDLE.grown(growth)] * 30
    stamps = [index / 30 + 2 * (index >= 45) for index in range(len(boxes))]
    results = follow(map(stage.frame, boxes), MIDDLE, stamps=stamps)
    assert all(is_on(result, boxes[-1], 0.75) for result in results[55:])


@pytest.mark.parametrize("name", ["otb/Fish", "vot/ball"])
def test_a_still_target_is_kept_when_it_is_relit_or_starts_to_roll(videos, name):
    (target,) = find_targets([videos / name])
    results = follow(opening(target, 200), target.truth[0])
    ious = overlaps(results, target.truth[: len(results)])
    assert sum(iou > 0.3 for iou in ious) > 0.9 * len(results)


@pytest.mark.parametrize("excess", [1.6, 2.0])
@pytest.mark.parametrize("speed", [(1, 0.3), (3, -0.5)])
def test_a_loose_first_box_follows_what_is_in_its_middle(stage, excess, speed):
    boxes = drift(120, *speed, Box.around(130, 190, 50, 44))
    results = follow(map(stage.frame, boxes), boxes[0].grown(excess))
    assert states(results[-30:]) == {"tracking"}
    assert math.dist(results[-1].box.centre, boxes[-1].centre) < 0.5 * boxes[-1].width


@pytest.mark.parametrize(("spacing", "speed"), [(1.3, 3), (2, 6), (3.5, 4)])
def test_a_neighbour_on_a_conveyor_is_never_the_target(stage, spacing, speed):
    boxes = drift(200, speed, 0, Box.around(440, 180, 60, 50))
    frames = (stage.frame(*(moved(box, -60 * spacing * n) for n in range(-3, 30))) for box in boxes)
    results = follow(frames, boxes[0])
    assert states(results[:25]) == {"tracking"}
    assert min(overlaps(results, boxes)) > 0.4
    assert states(results[-100:]) == {"lost"}


@pytest.mark.parametrize("pan", [0, 1])
def test_a_neighbour_on_a_shelf_is_never_the_target(stage, pan):
    target = Box.around(300, 180, 35, 85)
    neighbours = [moved(target, 1.4 * target.width * n) for n in (-2, -1, 1, 2)]

    def frame(index):
        cover = moved(target.grown(1.3), 0, min(5 * (index - 75), 0))
        image = stage.clean(target, *neighbours, others=[cover])
        return stage.noisy(np.roll(image, pan * max(index - 60, 0), axis=1))

    results = follow(map(frame, range(120)), target)
    assert states(results[:50]) == {"tracking"}
    assert min(overlaps(results, [moved(target, pan * max(n - 60, 0)) for n in range(120)])) > 0.3


@pytest.mark.parametrize("spacing", [1.4, 2.2])
def test_a_passer_by_who_uncovers_a_neighbour_first(stage, spacing):
    target = Box.around(300, 180, 35, 85)
    shelf = stage.clean(target, moved(target, -spacing * target.width))

    def frame(index):
        image, left = shelf.copy(), 60 + 8 * max(index - 50, 0)
        image[:, left : left + 80] = (60, 40, 30)
        return stage.noisy(image)

    results = follow(map(frame, range(110)), target)
    assert min(overlaps(results, [target] * len(results))) > 0.3
    assert is_on(results[-1], target)


def test_a_pole_is_no_twin_of_a_target_with_one_straight_edge():
    stage = Stage.generated()
    stage.target = np.full((56, 64, 3), 200, np.uint8)
    stage.target[:, 48:] = 50
    cv2.putText(stage.target, "A", (8, 38), cv2.FONT_HERSHEY_SIMPLEX, 1, (0, 0, 180), 2)

    def frame(index):
        image, left = stage.clean(MIDDLE), 110 + 3 * index
        image[:, left : left + 24] = 45
        return stage.noisy(image)

    assert is_on(follow(map(frame, range(110)), MIDDLE)[-1], MIDDLE)


@pytest.mark.parametrize("way", [(-130.3, 20.7), (101.9, -33.1), (150.2, 5.4)])
def test_a_still_target_that_turns_up_a_few_sides_away_is_found(stage, way):
    back = moved(MIDDLE, *way)
    shown = [[MIDDLE]] * 50 + [[]] * 20 + [[back]] * 30
    assert is_on(follow((stage.frame(*boxes) for boxes in shown), MIDDLE)[-1], back)


@pytest.mark.parametrize("twin_speed", [0, -1])
def test_a_twin_out_of_reach_is_another_object_and_stays_one(stage, twin_speed):
    target = Box.around(120, 150, 60, 50)
    twins = drift(150, twin_speed, 0, moved(target, 360, 20))
    shown = [[target]] * 30 + [[]] * 9 + [[twin] for twin in twins] + [[twins[-1], target]] * 15
    results = follow((stage.frame(*boxes) for boxes in shown), target)
    assert "tracking" not in states(results[30:-15])
    assert is_on(results[-1], target)


@pytest.mark.parametrize("seen", [31, 33, 35])
def test_the_reach_counts_from_the_last_box_also_on_a_slow_camera(seen):
    stage, target = Stage.generated(), Box.around(120, 150, 60, 50)
    shown = [[target]] * seen + [[]] * 2 + [[moved(target, 220, 10)]] * 10
    results = follow((stage.frame(*boxes) for boxes in shown), target, stamps=[*np.r_[:5:0.1]])
    assert "tracking" not in states(results[seen:])


@pytest.mark.parametrize(("size", "speed"), [(1.1, 3), (1.25, -6)])
def test_a_twin_that_passes_in_front_does_not_carry_the_box_away(stage, size, speed):
    twins = drift(
        abs(440 // speed), speed, 0, moved(MIDDLE.grown(size), -math.copysign(220, speed), 4)
    )
    results = follow((stage.frame(MIDDLE, twin) for twin in twins), MIDDLE)
    assert min(overlaps(results, [MIDDLE] * len(results))) > 0.6
    assert is_on(results[-1], MIDDLE)


def test_two_that_both_may_be_the_target_are_given_up_until_one_is_pointed_out(stage):
    tracker, pair = Tracker(), (moved(MIDDLE, 45), moved(MIDDLE, -45))
    tracker.init(stage.frame(MIDDLE), MIDDLE)
    for shown in [[MIDDLE]] * 40 + [[]] * 30 + [pair[:1]] * 15:
        result = tracker.update(stage.frame(*shown))
    assert is_on(result, pair[0])
    results = [tracker.update(stage.frame(*pair)) for _ in range(30)]
    assert states(results[6:]) == {"lost"}
    assert {result.reason for result in results[6:]} == {"ambiguous"}
    tracker.correct(stage.frame(*pair), pair[1])
    assert all(is_on(tracker.update(stage.frame(*pair)), pair[1]) for _ in range(30))


def test_a_twin_that_has_gone_does_not_cost_a_target_that_stays_in_view(stage):
    twins = [[twin] for twin in drift(40, -2, 0, moved(MIDDLE, 170))] + [[]] * 40
    frames = [stage.frame(MIDDLE, *twin) for twin in twins]
    for frame in frames[45:48]:
        frame[150:210, 290:310] //= 2
    assert is_on(follow(frames, MIDDLE)[-1], MIDDLE)


@pytest.mark.parametrize("degrees_a_second", [-10, 20])
@pytest.mark.parametrize("who", ["target", "disc", "camera"])
def test_measures_a_full_turn(stage, who, degrees_a_second):
    box = Box.around(320, 180, *((70, 70) if who == "disc" else (80, 56)))
    rolls = np.radians(np.arange(0, math.copysign(361, degrees_a_second), degrees_a_second / 30))
    if who == "camera":
        scene = stage.clean(box)
        frames = (stage.noisy(rolled(scene, box.centre, roll)) for roll in rolls)
    else:
        frames = (stage.turned(box, roll, who == "disc") for roll in rolls)
    results = follow(frames, box)
    assert states(results) == {"tracking"}
    assert np.degrees(np.abs([result.roll for result in results] - rolls)).max() < 3
    assert np.abs(np.array([result.scale for result in results]) - 1).max() < 0.08
    cos, sin = np.abs([np.cos(rolls), np.sin(rolls)])
    sizes = [(70, 70)] * len(rolls) if who == "disc" else np.c_[cos, sin] @ [[80, 56], [56, 80]]
    upright = overlaps(results, [Box.around(320, 180, *size) for size in sizes])
    assert np.mean(upright) > (0.7 if who == "camera" else 0.85)


CHANGES = {
    "the light drops": lambda image: cv2.convertScaleAbs(image, alpha=0.2),
    "white turns black": lambda image: 255 - image,
    "false colours": lambda image: cv2.applyColorMap(image, cv2.COLORMAP_JET),
    "the zoom doubles": lambda image: rolled(image, (320, 180), 0, 2),
    "the zoom halves": lambda image: rolled(image, (320, 180), 0, 0.5),
}


@pytest.mark.parametrize("change", CHANGES)
def test_is_back_within_half_a_second_when_the_whole_picture_changes(stage, change):
    boxes = drift(75, 0.5, 0.2, Box.around(370, 140, 60, 50))
    images = [stage.clean(box) for box in boxes]
    if change in ("white turns black", "false colours"):
        images = [
            cv2.cvtColor(cv2.cvtColor(i, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR) for i in images
        ]
    zoom = {"the zoom doubles": 2, "the zoom halves": 0.5}.get(change, 1)
    for index in range(30, 75):
        images[index] = CHANGES[change](images[index])
        centre = np.subtract(boxes[index].centre, (320, 180)) * zoom + (320, 180)
        boxes[index] = Box.around(*centre, 60 * zoom, 50 * zoom)
    results = follow(map(stage.noisy, images), boxes[0])
    assert min(overlaps(results, boxes)) > 0.2
    assert all(map(is_on, results[45:], boxes[45:]))


@pytest.mark.parametrize(("lit", "dark"), [(15, 15), (5, 10), (3, 3)])
def test_a_blinking_light_is_tracked_whenever_it_is_lit(stage, lit, dark):
    boxes = drift(150, 1.5, 0.5, Box.around(150, 120, 14, 14))
    boxes = [box if index % (lit + dark) < lit else None for index, box in enumerate(boxes)]

    def frame(box):
        image = stage.background // 2
        if box:
            centre = [round(16 * (value - 0.5)) for value in box.centre]
            cv2.circle(image, centre, 16 * 6, (120, 200, 255), cv2.FILLED, cv2.LINE_AA, 4)
        return stage.noisy(image)

    results = follow(map(frame, boxes), boxes[0])
    assert min(overlaps(results, boxes)) > 0.4
    assert len(overlaps(results, boxes)) >= 0.95 * sum(map(bool, boxes))


@pytest.mark.parametrize("name", ["Human8", "Crossing"])
@pytest.mark.parametrize("condition", ["grey", "dark", "dark and grey"])
def test_a_poor_picture_is_tracked_or_lost(sequences, name, condition):
    (target,) = find_targets([sequences / "otb" / name])
    frames, noisy = opening(target, len(target.truth)), Stage.generated().noisy
    if "grey" in condition:
        frames = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]
    if "dark" in condition:
        frames = [noisy(cv2.convertScaleAbs(frame, alpha=0.25)) for frame in frames]
    assert min(overlaps(follow(frames, target.truth[0]), target.truth)) >= 0.1


@pytest.mark.parametrize(("folder", "name"), [("street", "panda"), ("drone", "group1_1")])
def test_the_size_stays_with_a_body_that_turns_round(videos, folder, name):
    (target,) = find_targets([videos / folder / name])
    stills = [still for still, _ in zip(target.stills(), range(950), strict=False)]
    results = follow([s.pixels for s in stills], target.truth[0], stamps=[s.stamp for s in stills])
    pairs = zip(results, target.truth, strict=False)
    sides = [(r.box.area / t.area) ** 0.5 for r, t in pairs if r.state is TrackState.TRACKING]
    assert len(sides) > 0.9 * len(stills)
    assert np.percentile(sides, 95) < 1.5


@pytest.mark.parametrize("grain", ["noise", "weave"])
def test_fine_texture_on_a_large_target_is_as_accurate_as_smooth(stage, grain):
    boxes = drift(60, 3.3, 1.7, Box(200, 150, 500, 500))
    background = cv2.resize(stage.background, (1280, 960))
    smooth = cv2.resize(stage.target, (500, 500), interpolation=cv2.INTER_CUBIC) // 4 + 96
    waves = np.sin(np.arange(500) * math.tau / 5.3)
    fine = np.outer(waves, waves) * 2
    if grain == "noise":
        fine = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 2.5, (500, 500)), (0, 0), 0.8)

    def worst_error(picture):
        def frame(box):
            image = background.copy()
            paste(image, picture, box)
            return image

        results = follow(map(frame, boxes), boxes[0])
        assert states(results) == {"tracking"}
        return np.abs(np.subtract([result.box for result in results], boxes)).max()

    textured = (smooth + 50 * fine[..., None]).clip(0, 255)
    assert worst_error(textured.astype(np.uint8)) < max(2 * worst_error(smooth), 0.01 * 500)


def test_a_correction_holds_and_keeps_what_was_learned(stage):
    tracker, there = Tracker(), moved(MIDDLE, 150, 40)
    tracker.init(stage.frame(MIDDLE), MIDDLE)
    for _ in range(40):
        tracker.update(stage.frame(MIDDLE))
    # The target shows another side of itself, where the tracker would not have taken it.
    assert tracker.update(stage.frame(others=[there])).state is not TrackState.TRACKING
    corrected = tracker.correct(stage.frame(others=[there]), there.grown(1.1))
    assert corrected.scale == pytest.approx((1.1, 1.1), rel=0.01)
    for box in drift(45, -1, 0, there):
        assert is_on(tracker.update(stage.frame(others=[box])), box.grown(1.1), 0.85)
    results = [tracker.update(stage.frame(*shown)) for shown in [[]] * 10 + [[box]] * 20]
    assert is_on(results[-1], box)


def test_a_correction_keeps_the_roll(stage):
    tracker, box = Tracker(), Box.around(320, 180, 80, 56)
    tracker.init(stage.turned(box, 0), box)
    for roll in np.linspace(0, math.pi / 2, 120):
        tracker.update(stage.turned(box, roll))
    corrected = tracker.correct(stage.turned(box, roll), Box.around(320, 180, 56, 88))
    assert corrected.roll == pytest.approx(math.pi / 2, abs=0.05)
    assert corrected.scale == pytest.approx((1.1, 1), rel=0.04)
    with pytest.raises(ValueError, match="outside"):
        tracker.correct(stage.frame(), Box(SIZE[0], 0, 20, 20))


def test_a_walkers_limbs_do_not_pass_for_a_roll(videos):
    (target,) = find_targets([videos / "otb/Woman"])
    results = follow(opening(target, 400), target.truth[0])
    rolls = [abs(result.roll) for result in results if result.state is TrackState.TRACKING]
    assert len(rolls) > 300
    assert np.degrees(np.median(rolls[150:])) < 6
