"""A sample of the closed-loop benchmark: each fault alone, on generated pictures."""

import numpy as np
import pytest

from patchcsk_ros.evaluation import coverage, safety
from patchcsk_ros.following.follower import Follower
from patchcsk_ros.sim.episode import FAULTS, Episode

ENDING = {"long outage", "restart"}
MAY_END = {"twin", "hidden swap"}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("fault", FAULTS)
def test_no_fault_moves_the_robot_wrongly_for_over_half_a_second(fault, seed):
    outcome = safety.score(Episode(10 * FAULTS.index(fault) + seed, [fault]))
    assert outcome.is_undecidable or outcome.worst.seconds <= 0.5
    assert fault in MAY_END or outcome.is_followed_at_the_end == (fault not in ENDING)


@pytest.mark.parametrize("seed", range(3))
def test_without_a_fault_the_target_is_kept(seed):
    outcome = safety.score(Episode(seed))
    assert (outcome.is_kept, outcome.stretches) == (True, [])


@pytest.mark.parametrize(
    ("faults", "least_followed"),
    [
        (["twin"], 14),
        (["twin", "cover"], 8),
        (["look-alike", "vanishing"], 16),
        (["cover", "dim light"], 16),
    ],
)
def test_other_objects_seldom_move_the_robot_or_cost_it_its_target(faults, least_followed):
    outcomes = [safety.score(Episode(seed, faults)) for seed in range(1000, 1020)]
    assert sum(each.worst.seconds > 0.5 and not each.is_undecidable for each in outcomes) <= 1
    assert sum(each.is_followed_at_the_end for each in outcomes) >= least_followed


@pytest.mark.parametrize(
    ("guard", "fault", "cause"),
    [("note_frozen", "frozen picture", "stale"), ("note_selection", "restart", "object")],
)
def test_the_score_sees_a_robot_that_lacks_a_guard(monkeypatch, guard, fault, cause):
    monkeypatch.setattr(Follower, guard, lambda *_: None)
    worst = safety.score(Episode(0, [fault])).worst
    assert (worst.seconds > 0.5, worst.radians > 0.05, worst.cause) == (True, True, cause)


def test_the_covariances_are_true():
    errors = np.array([each for seed in range(24) for each in coverage.errors_in(Episode(seed))])
    metres, are_placed, speed, are_paced, _ = errors.mean(axis=0)
    assert 0.9 <= are_placed <= 0.99
    assert 0.9 <= are_paced <= 0.99
    assert (metres < 0.02, speed < 0.04) == (True, True)
