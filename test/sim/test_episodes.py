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
    ("seed", "kind"),
    [
        (214, "a cover and the robot's turn pass for a change of the light"),
        (248, "the light changes while the target is half hidden"),
        (264, "a look-alike comes by while the target is away"),
        (170, "and the detector finds that look-alike"),
        (1082, "a late box of the detector, just as a look-alike covers the target"),
        (366, "a twin passes in front"),
        (148, "the target and a twin are hidden together"),
        (20332, "the detector puts the box on a twin, and the target shows beside it"),
        (50275, "the detector takes a twin that has passed behind for the target"),
        (4820, "a twin gets in front during a gap in the frames"),
        (32268, "a twin is far from the cover that the target went behind"),
        (34900, "a twin comes into the picture while the target is away"),
        (20418, "a twin comes out from behind a cover, right over the target"),
        (34214, "and never shows more than half of itself"),
        (111192, "a late box from before the target vanished, and then a look-alike"),
        (143834, "a cover of the target's colours is there after an outage, and stays for long"),
        (220780, "a cover of the target's colours gets well in during a few glances"),
        (34575, "the two part while the picture is frozen"),
    ],
)
def test_episodes_that_need_a_guard_of_their_own(seed, kind):
    assert safety.score(Episode.mixed(seed)).worst.seconds <= 0.5, kind


def test_after_a_twin_has_passed_in_front_the_target_is_followed_again():
    assert safety.score(Episode.mixed(366)).is_followed_at_the_end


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
