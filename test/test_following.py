import math

import pytest

from patchcsk_ros import Box, Tracker, TrackState
from patchcsk_ros.following import Command, Follower, FollowerSettings, Sighting
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.sim.scene import FOCAL_LENGTH, WIDTH
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation

AHEAD = Vector(0, 0, 1)
DEFAULTS = FollowerSettings()


def commands(*sightings, settings=DEFAULTS):
    follower = Follower()
    return [follower.command(sighting, settings, 0.02) for sighting in sightings]


def test_turns_toward_the_bearing_within_its_limit():
    (slightly_right,) = commands(Sighting(Vector(0.05, 0, 1), 1))
    (far_left,) = commands(Sighting(Vector(-1, 0, 1), 1))
    assert -DEFAULTS.max_angular_speed < slightly_right.angular < 0
    assert far_left.angular == DEFAULTS.max_angular_speed


def test_holds_the_range_it_began_at():
    start, farther, nearer = commands(*(Sighting(AHEAD, 1, metres) for metres in (2, 2.1, 0.5)))
    assert start == Command(0, 0)
    assert 0 < farther.linear < DEFAULTS.max_linear_speed
    assert nearer.linear == -DEFAULTS.max_linear_speed


def test_one_bad_range_at_the_start_does_not_set_the_goal():
    assert commands(*(Sighting(AHEAD, 1, metres) for metres in (0.5, 2, 2, 2)))[-1] == (0, 0)


def test_holds_the_scale_without_a_range():
    start, smaller = commands(Sighting(AHEAD, 1.5), Sighting(AHEAD, 1.4))
    assert (start.linear, smaller.linear > 0) == (0, True)


def test_keeps_its_goal_when_the_range_drops_out():
    settings = FollowerSettings(target_range=1.9, integral_gain=0)
    with_range, without = commands(Sighting(AHEAD, 1, 2.0), Sighting(AHEAD, 1), settings=settings)
    assert with_range.linear == pytest.approx(1.5 * 0.09)
    assert without.linear == pytest.approx(1.5 * 0.09)


def test_ignores_errors_inside_the_dead_band():
    assert commands(Sighting(AHEAD, 1, 2), Sighting(Vector(0.004, 0, 1), 1, 2.009))[1] == (0, 0)


def test_stops_on_input_that_is_not_finite():
    assert commands(Sighting(Vector(math.nan, 0, 1), 1)) == [Command(0, 0)]


@pytest.mark.parametrize("has_range", [True, False])
def test_the_loop_centres_a_moving_target_and_holds_its_size(has_range):
    world, tracker, follower = Simulation(), Tracker(), Follower()
    tracker.init(world.frame(), world.true_box())
    first, seen, command = world.true_box(), [], Command()
    for _ in range(750):
        world.advance(*command, 1 / 30)
        result = tracker.update(world.frame())
        assert result.state is TrackState.TRACKING
        bearing = Vector((result.box.centre[0] - WIDTH / 2) / FOCAL_LENGTH, 0, 1)
        depth = TARGET_WIDTH * FOCAL_LENGTH / result.box.width
        distance = depth * math.hypot(bearing.x, 1) if has_range else None
        command = follower.command(Sighting(bearing, result.mean_scale, distance), DEFAULTS, 1 / 30)
        seen.append(Box(*world.true_box()))
    assert max(abs(box.centre[0] - WIDTH / 2) for box in seen[90:]) < 0.02 * WIDTH
    assert max(abs(box.width / first.width - 1) for box in seen[90:]) < 0.05
