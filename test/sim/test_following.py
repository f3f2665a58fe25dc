import cmath
import math

import numpy as np
import pytest

from patchcsk_ros import Tracker, TrackState
from patchcsk_ros.following.follower import PERIOD, Follower
from patchcsk_ros.following.inbox import Now, Received
from patchcsk_ros.following.law import Command, ServoLaw, Sighting
from patchcsk_ros.following.settings import FollowerSettings
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.scene import FOCAL_LENGTH, WIDTH
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation, SimulatorSettings

AHEAD, RIGHT = Vector(0, 0, 1), Vector(0.1, 0, 1)
DEFAULTS = FollowerSettings()


def commands(*sightings, settings=DEFAULTS):
    law = ServoLaw()
    return [law.command(sighting, settings, 0.02) for sighting in sightings]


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
    assert commands(*(Sighting(AHEAD, 1, metres) for metres in (0.5, 2, 2, 2)))[-1] == Command()


def test_holds_the_scale_without_a_range():
    start, smaller = commands(Sighting(AHEAD, 1.5), Sighting(AHEAD, 1.4))
    assert (start.linear, smaller.linear > 0) == (0, True)


def test_keeps_its_goal_when_the_range_drops_out():
    settings = FollowerSettings(target_range=1.9, integral_gain=0)
    with_range, without = commands(Sighting(AHEAD, 1, 2.0), Sighting(AHEAD, 1), settings=settings)
    assert with_range.linear == pytest.approx(1.5 * 0.09)
    assert without.linear == pytest.approx(1.5 * 0.09)


def test_ignores_errors_inside_the_dead_band():
    assert commands(Sighting(AHEAD, 1, 2), Sighting(Vector(0.004, 0, 1), 1, 2.009))[1] == Command()


def test_stops_on_input_that_is_not_finite():
    assert commands(Sighting(Vector(math.nan, 0, 1), 1)) == [Command(0, 0)]


@pytest.mark.parametrize("has_range", [True, False])
def test_the_loop_centres_a_moving_target_and_holds_its_size(has_range):
    world, tracker, law = Simulation(), Tracker(), ServoLaw()
    tracker.init(world.capture(SimulatorSettings()).pixels, world.true_box())
    first, seen, command = world.true_box(), [], Command()
    for _ in range(750):
        world.advance(command, 1 / 30)
        result = tracker.update(world.capture(SimulatorSettings()).pixels)
        assert result.state is TrackState.TRACKING
        bearing = Vector((result.box.centre[0] - WIDTH / 2) / FOCAL_LENGTH, 0, 1)
        depth = TARGET_WIDTH * FOCAL_LENGTH / result.box.width
        distance = depth * math.hypot(bearing.x, 1) if has_range else None
        command = law.command(Sighting(bearing, result.mean_scale, distance), DEFAULTS, 1 / 30)
        seen.append(world.true_box())
    assert max(abs(box.centre[0] - WIDTH / 2) for box in seen[90:]) < 0.02 * WIDTH
    assert max(abs(box.width / first.width - 1) for box in seen[90:]) < 0.05


def test_a_range_that_returns_remeasured_does_not_move_the_robot():
    wall, none, chair = (Sighting(AHEAD, 1, metres) for metres in (3.0, None, 1.5))
    assert commands(*[wall] * 30, none, chair, chair)[-1] == Command()


def test_a_head_pans_left_and_tilts_down_and_never_drives():
    settings = FollowerSettings(mode="pan_tilt", target_range=1)
    (command,) = commands(Sighting(Vector(-0.1, 0.05, 1), 1, 2), settings=settings)
    assert command == pytest.approx((0, 2.5 * 0.095, 2.5 * 0.045), abs=0.003)


def chase(path, lag, settings=DEFAULTS):
    """The bearing and range errors of each step, with frames that are 80 ms late."""
    robot, law, seen = Robot(lag), ServoLaw(), []
    for step in range(700):
        place = path(step * PERIOD)
        seen.append(Vector(*robot.sees(np.array([place.real, place.imag, 0]))))
        x, _, z = late = seen[max(step - 4, 0)]
        robot.advance(
            law.command(Sighting(late, 2 / z, math.hypot(x, z)), settings, PERIOD), PERIOD
        )
    return np.array([(math.atan2(-x, z), math.hypot(x, z) - 2) for x, _, z in seen])


@pytest.mark.parametrize("lag", [0, 0.15, 0.3])
def test_a_steadily_moving_target_is_followed_with_no_lag_beyond_the_dead_band(lag):
    circling = chase(lambda seconds: cmath.rect(2, 0.2 * seconds), lag)
    leaving = chase(lambda seconds: 2 + 0.1 * seconds + 0j, lag)
    assert np.abs(circling[400:, 0]).mean() < 1.2 * DEFAULTS.angular_dead_band
    assert np.abs(leaving[400:, 1]).mean() < 1.2 * DEFAULTS.linear_dead_band


def test_the_robots_own_turn_is_not_taken_for_the_targets():
    errors = chase(lambda _: cmath.rect(2, 0.19), lag=0.1)[:, 0]
    assert errors.min() > -0.02
    assert abs(errors[-1]) < 0.006


def test_a_robot_that_is_held_does_not_wind_up_to_leap():
    held = commands(*[Sighting(Vector(-0.02, 0, 1), 1)] * 1500)
    assert held[-1].angular < 5.5 * held[0].angular


class Driven:
    """A follower that is fed a frame before each command."""

    def __init__(self, **settings):
        self.warnings, self.seconds = [], 100.0
        self.follower = Follower(FollowerSettings(enabled=True, **settings), self.warnings.append)

    def run(self, seconds, parts=("id", "bearing", "scale"), bearing=RIGHT):
        """For how long the robot was told to move."""
        values, moving = {"id": "1", "bearing": bearing, "scale": 1.0}, 0
        for _ in range(round(seconds / PERIOD)):
            self.seconds += PERIOD
            now = Now(self.seconds, round(self.seconds * 1e9))
            for part in parts:
                self.follower.receive(part, Received(values[part], now.clock_ns, now.steady))
            moving += any(self.follower.command(now))
        return moving * PERIOD


def test_a_frozen_picture_stops_the_robot_until_it_changes_or_is_vouched_for():
    driven = Driven()
    driven.follower.note_frozen(True)
    assert driven.run(5, bearing=AHEAD) == 0
    assert 0.35 < driven.run(5) < 0.45
    assert "frozen" in driven.warnings[0]
    driven.follower.trust_the_picture()
    assert 0.35 < driven.run(5) < 0.45
    driven.follower.note_frozen(False)
    assert driven.run(5) == pytest.approx(5)


def test_an_outage_is_not_blamed_on_the_calibration():
    driven = Driven()
    driven.run(1)
    driven.run(0.8, parts=())
    driven.run(0.1, parts=["id"])
    driven.follower.note_state("stale")
    driven.run(3, parts=())
    driven.run(PERIOD, parts=["id"])
    assert driven.run(2) > 1.9
    assert driven.warnings == ["standing still: the camera has stopped sending frames"]
    driven.run(2, parts=["id", "scale"])
    assert "see camera_info" in driven.warnings[-1]
