"""A sample of the closed-loop benchmarks among solids, as rates over random scenes."""

import numpy as np
import pytest

from patchcsk_ros.evaluation import coverage, safety
from patchcsk_ros.following.held_range import HeldRange, Ranges
from patchcsk_ros.sim.episode import DEPTH, SCALE, SIZE, Episode, Setup

pytestmark = pytest.mark.usefixtures("mujoco")


def outcomes(count, **setup):
    return [safety.score(Episode(seed, [], Setup(is_solid=True, **setup))) for seed in range(count)]


@pytest.mark.parametrize("ranging", [DEPTH, SIZE, SCALE])
def test_the_gap_to_a_target_that_only_turns_stays(ranging):
    found = outcomes(8, mode="base", ranging=ranging, motion="turns")
    assert sum(each.gap_change <= 0.1 for each in found) >= 7


def test_the_score_sees_a_robot_that_goes_by_the_width(monkeypatch):
    def note_scale(self, scale):
        self.by_width = Ranges(1 / scale.value[0], 1, is_assumed=True)

    monkeypatch.setattr(HeldRange, "note_scale", note_scale)
    monkeypatch.setattr(HeldRange, "ranges", lambda self, *_: self.by_width)
    found = outcomes(3, mode="base", ranging=SCALE, motion="turns", shape="figure")
    assert any(each.gap_change > 0.1 and each.worst_servoing.seconds > 0.5 for each in found)


@pytest.mark.parametrize(("motion", "metres"), [("still", 0.005), ("circled", 0.01)])
def test_an_arm_comes_from_60_to_10_centimetres_with_a_pose(motion, metres):
    found = outcomes(10, mode="arm", ranging=DEPTH, motion=motion)
    assert sum(each.miss <= metres for each in found) >= 8
    assert np.mean([each.posed_share for each in found]) >= 0.95


def test_faults_seldom_move_the_robot_on_a_wrong_range_and_never_on_a_stale_picture():
    found = [safety.score(Episode.mixed(seed, Setup(is_solid=True))) for seed in range(24)]
    causes = [each.worst_servoing.cause for each in found if each.worst_servoing.seconds > 0.5]
    assert (safety.STALE in causes, len(causes) <= 2) == (False, True)


def test_the_covariance_is_true_also_while_the_target_turns():
    episodes = (Episode(seed, [], Setup(is_solid=True)) for seed in range(24))
    errors = [each for episode in episodes for each in coverage.errors_in(episode)]
    assert 0.9 <= np.mean([each.is_position_within for each in errors]) <= 0.99
    assert np.mean([each.is_position_within for each in errors if each.is_turning]) >= 0.9
