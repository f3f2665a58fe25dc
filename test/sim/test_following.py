import cmath
import math
from dataclasses import replace

import numpy as np
import pytest

from patchcsk_ros import Tracker, TrackState
from patchcsk_ros.following.follower import PERIOD, Follower
from patchcsk_ros.following.inbox import Received
from patchcsk_ros.following.law import Command
from patchcsk_ros.following.settings import FollowerSettings
from patchcsk_ros.following.timebase import Now, Timebase
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.scene import FOCAL_LENGTH, WIDTH
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation, SimulatorSettings

AHEAD, RIGHT = Vector(0, 0, 1), Vector(0.1, 0, 1)
DEFAULTS = FollowerSettings()


class Driven:
    """A follower that is fed a frame before each command."""

    def __init__(self, **settings):
        self.warnings, self.seconds = [], 100.0
        self.follower = Follower(FollowerSettings(enabled=True, **settings), self.warnings.append)

    def step(self, bearing=AHEAD, scale=(1, 1), z=None, seconds=PERIOD, left_out=(), **more):
        self.seconds += seconds
        now = Now(self.seconds, round(self.seconds * 1e9))
        parts = {"id": "1", "bearing": bearing, "scale": scale, **more}
        if z:
            parts["pose"] = bearing.times(z / bearing.z)
        for part in [part for part in parts if part not in left_out]:
            self.follower.receive(part, Received(parts[part], now.clock_ns, now.seconds))
        return self.follower.command(now)

    def run(self, seconds, bearing=RIGHT, **frame):
        """For how long the robot was told to move."""
        steps = range(round(seconds / PERIOD))
        return PERIOD * sum(any(self.step(bearing, **frame)) for _ in steps)

    def wait(self, seconds):
        return self.run(seconds, left_out=("id", "bearing", "scale"))

    def at(self, *ranges):
        return [self.step(z=z) for z in ranges]


def test_turns_toward_the_bearing_within_its_limit():
    assert -DEFAULTS.max_angular_speed < Driven().step(Vector(0.05, 0, 1)).angular < 0
    assert Driven().step(Vector(-1, 0, 1)).angular == DEFAULTS.max_angular_speed


def test_holds_the_range_it_began_at():
    start, farther, nearer = Driven().at(2, 2.1, 0.5)
    assert start == Command(0, 0)
    assert 0 < farther.linear < DEFAULTS.max_linear_speed
    assert nearer.linear == -DEFAULTS.max_linear_speed


def test_one_bad_range_at_the_start_does_not_set_the_goal():
    assert Driven().at(0.5, 2, 2, 2)[-1] == Command()


def test_holds_the_scale_without_a_range():
    driven = Driven()
    start, smaller = driven.step(scale=(1.5, 1.5)), driven.step(scale=(1.4, 1.4))
    assert (start.linear, smaller.linear > 0) == (0, True)


@pytest.mark.parametrize("axis", [0, 1])
def test_does_not_close_on_a_target_that_only_turns(axis):
    driven, robot = Driven(), Robot(0.1)
    for step in range(200):
        scale = np.full(2, 1.5 / (1.5 - robot.position[0]))
        scale[axis] *= math.cos(math.radians(20) * step * PERIOD)
        robot.advance(driven.step(scale=tuple(scale)), PERIOD)
        assert abs(robot.position[0]) < 0.15
    assert "changed its shape" in driven.warnings[0]
    assert driven.step(RIGHT, tuple(scale))[:2] == (0, pytest.approx(-0.25, abs=0.1))


def test_keeps_its_goal_when_the_range_drops_out():
    driven = Driven(target_range=1.9, integral_gain=0)
    assert driven.step(z=2.0).linear == pytest.approx(1.5 * 0.09)
    assert driven.step(seconds=1).linear == pytest.approx(1.5 * 0.09)


def test_ignores_errors_inside_the_dead_band():
    driven = Driven()
    driven.at(2)
    assert driven.step(Vector(0.004, 0, 1), z=2.009) == Command()


@pytest.mark.parametrize(
    "frame", [{"bearing": Vector(math.nan, 0, 1)}, {"scale": (0, 1)}, {"z": math.inf}]
)
def test_stops_on_input_that_is_not_finite(frame):
    driven = Driven()
    assert driven.run(1)
    assert driven.step(**{"bearing": RIGHT, **frame}) == Command()


@pytest.mark.parametrize("has_range", [True, False])
def test_the_loop_centres_a_moving_target_and_holds_its_size(has_range):
    world, tracker, driven = Simulation(), Tracker(), Driven()
    tracker.init(world.capture(SimulatorSettings()).pixels, world.true_box())
    first, seen, command = world.true_box(), [], Command()
    for _ in range(750):
        world.advance(command, 1 / 30)
        result = tracker.update(world.capture(SimulatorSettings()).pixels)
        assert result.state is TrackState.TRACKING
        bearing = Vector((result.box.centre[0] - WIDTH / 2) / FOCAL_LENGTH, 0, 1)
        depth = TARGET_WIDTH * FOCAL_LENGTH / result.box.width
        command = driven.step(bearing, result.scale, depth * has_range, 1 / 30)
        seen.append(world.true_box())
    assert max(abs(box.centre[0] - WIDTH / 2) for box in seen[90:]) < 0.02 * WIDTH
    assert max(abs(box.width / first.width - 1) for box in seen[90:]) < 0.05


def test_a_range_that_returns_remeasured_does_not_move_the_robot():
    driven = Driven()
    driven.at(*[3.0] * 30, *[None] * 15)
    assert driven.at(1.5, 1.5)[-1] == Command()


def test_a_head_pans_left_and_tilts_down_and_never_drives():
    command = Driven(mode="pan_tilt", target_range=1).step(Vector(-0.1, 0.05, 1), z=2)
    assert command == pytest.approx(Command(0, 2.5 * 0.095, 2.5 * 0.045), abs=0.003)


def chase(path, lag, **settings):
    """Where the camera has its target on each step, with frames that are 80 ms late."""
    robot, driven, seen = Robot(lag), Driven(**settings), []
    for step in range(700):
        seen.append(Vector(*robot.sees(np.array(path(step * PERIOD)))))
        late = seen[max(step - 4, 0)]
        scale = seen[0].z / late.z
        robot.advance(driven.step(late, (scale, scale), late.z), PERIOD)
    return np.array(seen)


def chase_on_the_floor(path, lag):
    """The bearing and range errors."""
    x, _, z = chase(lambda seconds: (path(seconds).real, path(seconds).imag, 0), lag).T
    return np.arctan2(-x, z), np.hypot(x, z) - 2


@pytest.mark.parametrize("lag", [0, 0.15, 0.3])
def test_a_steadily_moving_target_is_followed_with_no_lag_beyond_the_dead_band(lag):
    circling, _ = chase_on_the_floor(lambda seconds: cmath.rect(2, 0.2 * seconds), lag)
    _, leaving = chase_on_the_floor(lambda seconds: 2 + 0.1 * seconds + 0j, lag)
    assert np.abs(circling[400:]).mean() < 1.2 * DEFAULTS.angular_dead_band
    assert np.abs(leaving[400:]).mean() < 1.2 * DEFAULTS.linear_dead_band


def test_the_robots_own_turn_is_not_taken_for_the_targets():
    errors, _ = chase_on_the_floor(lambda _: cmath.rect(2, 0.19), lag=0.1)
    assert errors.min() > -0.02
    assert abs(errors[-1]) < 0.006


def test_a_robot_that_is_held_does_not_wind_up_to_leap():
    driven = Driven()
    held = [driven.step(Vector(-0.02, 0, 1)) for _ in range(1500)]
    assert held[-1].angular < 5.5 * held[0].angular


@pytest.mark.parametrize("lag", [0.03, 0.2])
def test_an_arm_goes_straight_to_its_range_within_its_speed_limit(lag):
    left = chase(lambda _: (0.6, 0.25, -0.15), lag, mode="arm", target_range=0.1) - (0, 0, 0.1)
    off_the_line = np.linalg.norm(np.cross(left, left[0] / np.linalg.norm(left[0])), axis=1)
    assert off_the_line.max() < 0.003
    assert np.linalg.norm(np.diff(left, axis=0), axis=1).max() <= 0.2 * PERIOD + 1e-9
    assert (left[:, 2].min() > -0.01, np.abs(left[-1]).max() < 0.0015) == (True, True)


def test_an_arm_keeps_up_with_a_conveyor_at_its_first_range():
    seen = chase(lambda seconds: (0.3, 0.05 * seconds, 0), 0.1, mode="arm")
    assert np.abs(seen[400:] - (0, 0, 0.3)).max() < 0.002


def test_a_wrist_turns_with_the_target_only_with_a_gain():
    assert Driven(mode="arm").step(roll=0.2) == Command()
    assert Driven(mode="arm", roll_gain=2).step(roll=0.2) == pytest.approx(Command(roll=0.39))


def test_an_arm_does_not_close_in_on_a_pose_that_is_gone_or_vague():
    driven = Driven(mode="arm", target_range=0.1)
    assert driven.run(1, z=0.3, deviation=0.01) == pytest.approx(1)
    assert driven.run(1, z=0.3, deviation=0.05) == 0
    assert driven.run(1, z=0.3, deviation=0.01) == pytest.approx(1)
    assert driven.run(1) <= DEFAULTS.max_age
    assert "no pose that is good to 10%" in driven.warnings[0]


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


@pytest.mark.parametrize("repeats", [1, 2, 10])
def test_a_camera_that_sends_each_picture_several_times_does_not_stop_the_robot(repeats):
    driven = Driven()
    for frame in range(300):
        assert driven.step(RIGHT, seconds=1 / 30).angular
        driven.follower.note_frozen(frame % (repeats + 1) > 0)


def test_an_outage_is_not_blamed_on_the_calibration():
    driven = Driven()
    driven.run(1)
    driven.wait(0.8)
    driven.run(0.1, left_out=["bearing", "scale"])
    driven.follower.note_state("stale")
    driven.wait(3)
    driven.run(PERIOD, left_out=["bearing", "scale"])
    assert driven.run(2) > 1.9
    silent, stale = driven.warnings
    assert ("no result has come" in silent, "stopped sending frames" in stale) == (True, True)
    driven.run(2, left_out=["bearing"])
    assert "see camera_info" in driven.warnings[-1]


@pytest.mark.parametrize(("away", "resumes"), [(4.9, True), (5.1, False)])
def test_it_resumes_only_within_resume_timeout(away, resumes):
    driven = Driven()
    driven.wait(20)  # it has no target to miss yet
    assert driven.run(1)
    driven.follower.note_state("lost")
    driven.wait(away)
    assert bool(driven.run(1)) == driven.follower.settings.enabled == resumes
    assert any("resume_timeout" in each for each in driven.warnings) != resumes


def test_a_resume_timeout_of_0_outlasts_the_time_between_frames():
    driven = Driven()
    driven.follower.configure(replace(driven.follower.settings, resume_timeout=0))
    assert all(driven.run(PERIOD) and driven.wait(0.1) for _ in range(10))
    driven.wait(0.3)
    assert not driven.follower.settings.enabled


@pytest.mark.parametrize("tick", [0.001, 0.2, 0.7])
def test_a_slow_clock_is_not_a_paused_one(tick):
    timebase, paused = Timebase(), []
    for steady in np.arange(100, 120, PERIOD):
        ticks = min(steady, 110) // tick
        now = timebase.now(steady, round(0.15 * ticks * tick * 1e9), is_simulated=True)
        paused.append(now.is_paused)
    assert now.seconds == pytest.approx(1.5, abs=0.15)
    assert not any(paused[100:500])
    assert all(paused[500 + round((0.3 + 3 * tick) / PERIOD) :])
