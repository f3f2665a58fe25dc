"""The box stays around the whole object, or on the part that it was given."""

import math

import cv2
import numpy as np
import pytest

from patchcsk_ros import Box, TrackerConfig, TrackState
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.sim import shapes
from patchcsk_ros.sim.episode import Episode, Setup
from patchcsk_ros.sim.filming import filmed
from patchcsk_ros.sim.painting import clutter, paste, texture
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.solids import Solid, SolidWorld, rotation
from patchcsk_ros.sim.stage import LENS
from support.scenes import drift, follow, noisy, opening, picture

PRINTED = np.hstack([texture(seed) for seed in range(shapes.PANELS)])
BLUE, GREY = np.full((4, 4, 3), (200, 70, 30), np.uint8), np.full((4, 4, 3), 140, np.uint8)


def ious(results, boxes):
    pairs = zip(results, boxes, strict=True)
    return np.array([r.box.iou(box) * (r.state is TrackState.TRACKING) for r, box in pairs])


def film(shape, print_, walls, is_circled, degrees=120):
    """Frames and true boxes of a solid that turns at 20° a second, or that is circled."""

    def turn(seconds):
        return rotation(math.radians(20) * max(seconds - 1, 0))

    def place(_):
        return np.array([1.5, 0, -0.1])

    inside = shapes.room(np.array([-4, -4, -0.15]), np.full(3, 4), 4)
    room = Solid(walls, 0, 0, place, inside, lambda seconds: turn(seconds * is_circled))
    target, random = Solid(print_, 0, 0, place, shape, turn), np.random.default_rng(0)
    world = SolidWorld(LENS, room, np.array([1, 0.7, -0.5]), [target])
    views = [world.view(Robot(), index / 30) for index in range(30 + degrees * 30 // 20)]
    return [noisy(v.picture(), 2, random) for v in views], [v.of(target).box for v in views]


@pytest.fixture(scope="module")
def turning_parcel(mujoco):
    return film(shapes.cuboid(0.3, 0.3, 0.3), PRINTED, clutter(640, 320, 1), is_circled=False)


def test_the_box_does_not_shrink_to_one_face_of_a_printed_parcel(turning_parcel):
    frames, boxes = turning_parcel
    found = ious(follow(frames, boxes[0]), boxes)
    assert (found.min() > 0.5, found.mean() > 0.8) == (True, True)


def test_a_flat_card_that_narrows_gets_no_second_face():
    def least_overlap(seed):
        boxes = [Box.around(120 + seed % 2 * 1.2 * n, 120, 70 * 0.992**n, 60) for n in range(70)]
        return ious(follow((picture(box, seed=seed) for box in boxes), boxes[0]), boxes).min()

    assert sum(least_overlap(seed) > 0.8 for seed in range(30, 50)) >= 17


def test_a_drum_that_turns_is_not_taken_for_a_loose_box():
    """In both, the middle of the box moves off while its edges stay."""

    def least_overlap(seed):
        box, label = Box(130, 90, 60, 60), np.full((60, 188, 3), 40, np.uint8)
        paste(label, texture(seed), Box(80, 16, 28, 28))
        angles = np.arcsin(np.linspace(-1, 1, 60))

        def frame(index):
            image = picture(seed=seed)
            image[90:150, 130:190] = label[:, np.round(94 + 30 * angles + index / 2).astype(int)]
            return image

        return ious(follow(map(frame, range(45)), box), [box] * 45).min()

    assert sum(least_overlap(seed) > 0.6 for seed in range(10)) >= 9


def test_a_plain_can_is_kept_while_its_shading_changes(mujoco):
    frames, boxes = film(shapes.cylinder(0.2, 0.3), BLUE, GREY, is_circled=True)
    assert ious(follow(frames, boxes[0]), boxes).min() > 0.5


def test_the_height_that_a_turn_leaves_alone_has_no_steps(turning_parcel):
    frames, boxes = turning_parcel
    heights = np.log([result.scale[1] for result in follow(frames, boxes[0])])
    assert np.abs(np.diff(heights)).max() < 0.03


@pytest.mark.parametrize(
    ("config", "held"), [({"rho": 0}, [0, 1]), ({"U": 1}, [0]), ({"V": 1}, [1])]
)
def test_rho_and_a_single_column_or_row_hold_the_size_here_too(turning_parcel, config, held):
    frames, boxes = turning_parcel
    scales = np.array([each.scale for each in follow(frames, boxes[0], TrackerConfig(**config))])
    assert scales[:, held] == pytest.approx(1)


def test_mean_overlap_on_random_solids(mujoco):
    found = []
    for seed in range(12):
        frames, stamps, boxes, _ = zip(
            *filmed(Episode(seed, [], Setup(is_solid=True))), strict=True
        )
        found.append(ious(follow(frames, boxes[0], stamps=stamps), boxes).mean())
    assert np.mean(found) > 0.85


@pytest.mark.parametrize("seed", range(4))
def test_a_box_on_a_label_does_not_grow_to_the_parcel(seed):
    random, parcels = np.random.default_rng(seed), drift(120, 0.8, 0.2, Box(40, 50, 130, 110))
    labels = [Box(box.x + 50, box.y + 20, 50, 40) for box in parcels]
    # The blur comes and goes, so that the picture is not exact and the network is asked.
    frames = (
        cv2.blur(
            picture(parcel, seed=seed, extra=[(seed + 9, label)]), (1 + index // 10 % 3 * 4, 1)
        )
        for index, (parcel, label) in enumerate(zip(parcels, labels, strict=True))
    )
    assert ious(follow((noisy(each, 3, random) for each in frames), labels[0]), labels).min() > 0.7


def hunting_exposure(frame, index):
    return cv2.convertScaleAbs(frame, alpha=(0.55, 1.4)[index // 4 % 2])


def hunting_white_balance(frame, index):
    tint = 0.3 * math.sin(index / 5)
    return cv2.transform(frame, np.diag([1 + tint, 1, 1 - tint]))


def flicker_bands(frame, index):
    phases = np.linspace(0, 2.7, len(frame)) + index / 3
    return (frame * (1 - 0.5 * np.sin(np.pi * phases) ** 2)[:, None, None]).astype(np.uint8)


def night_mode(frame, index):
    return cv2.transform(frame, np.tile([0.1, 0.2, 0.7], (3, 1)) * min(0.3 + 0.1 * index, 1))


@pytest.mark.parametrize("name", ["vot/ball", "otb/Toy", "vot/bicycle"])
@pytest.mark.parametrize(
    "fault", [hunting_exposure, hunting_white_balance, night_mode, flicker_bands]
)
def test_a_camera_that_hunts_or_switches_does_not_cost_the_target(videos, name, fault):
    (target,) = find_targets([videos / name])
    frames, boxes = opening(target, 120), target.truth[:120]
    frames[25:] = [fault(frame, index) for index, frame in enumerate(frames[25:])]
    results = follow(frames, boxes[0])
    assert np.mean(ious(results, boxes) > 0.2) >= 0.85
