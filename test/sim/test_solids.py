"""The solid world's truth agrees with what it renders."""

import numpy as np
import pytest

from patchcsk_ros import Box
from patchcsk_ros.following.law import Command
from patchcsk_ros.sim.episode import Episode, Setup
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.sensor import Conditions, Noise, Sensor
from patchcsk_ros.sim.solid_stage import SHAPES
from patchcsk_ros.sim.stage import LENS

pytestmark = pytest.mark.usefixtures("mujoco")


def seen(seed, seconds=0.0, **setup):
    episode, robot = Episode(seed, [], Setup(is_solid=True, **setup)), Robot()
    robot.advance(Command(0.05, 0.05, 0.03, 0.02, 0.01, 0.1), 1)
    return episode.target, episode.stage.world().view(robot, seconds)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("motion", ["turns", "circled", "corner"])
def test_the_true_box_and_range_are_those_of_the_targets_pixels(shape, motion):
    target, view = seen(3, 4.2, mode="base", shape=shape, motion=motion)
    true, depth = view.of(target), view.depth()
    is_target = depth != view.depth(left_out=target)
    rows, columns = np.nonzero(is_target)
    outline = Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
    assert outline == pytest.approx(true.box, abs=2)
    middle = true.box.grown(0.6).sparse_slices(LENS.width, LENS.height, 1000)
    assert np.median(depth[middle][is_target[middle]]) == pytest.approx(true.point[2], rel=0.01)


def test_two_worlds_can_be_rendered_in_turn():
    first, again = seen(1)[1], seen(1)[1]
    picture = first.picture()
    assert not np.array_equal(seen(2)[1].picture(), picture)
    assert np.array_equal(again.picture(), picture)


def test_rough_depth_has_holes_and_mixed_edges_and_a_perfect_sensor_has_none():
    target, view = seen(3, mode="base", shape="box")
    perfect, rough = (
        Sensor(LENS, noise).capture(view, target, Conditions(depth_image="sound")).millimetres
        for noise in (Noise.none(), Noise.none()._replace(has_rough_edges=True))
    )
    assert np.abs(perfect - 1000 * view.depth()).max() < 0.51
    assert 0.02 < np.mean(rough == 0) < 0.1
    assert np.count_nonzero((rough > 0) & (np.abs(rough / perfect - 1) > 0.1)) > 30
