import numpy as np
import pytest

from patchcsk_ros.pipeline.geometry.apparent_size import ApparentSize

TIMES = np.arange(120) / 30
TURNED = np.log(np.cos(np.radians(13) * TIMES))  # 52 degrees in the end
NEARER, SAME = 0.1 * TIMES, 0 * TIMES


def sizes(xs, ys, apparent=None, noise=0.002):
    apparent, random = apparent or ApparentSize(), np.random.default_rng(0)
    xs, ys = random.normal([xs, ys], noise)
    return [apparent.update(*each) for each in zip(TIMES, xs, ys, strict=True)]


@pytest.mark.parametrize("turn", [TURNED, -0.7 * TURNED])
def test_a_turn_about_the_vertical_leaves_the_size_alone(turn):
    found = sizes(turn, SAME)
    assert max(abs(each.level) for each in found) < 0.02
    assert all(each.gives_a_range for each in found)
    assert found[-1].deviation > 5 * found[30].deviation


def test_a_target_that_tips_is_measured_by_its_width_or_not_at_all():
    found = sizes(SAME, TURNED)
    assert max(abs(each.level) for each in found if each.gives_a_range) < 0.06
    assert all(each.gives_a_range for each in found[:90])


def test_an_approach_changes_the_size_and_stays_certain():
    found = sizes(NEARER, NEARER)
    assert [each.level for each in found] == pytest.approx(NEARER, abs=0.01)
    assert max(each.deviation for each in found) < 0.01


@pytest.mark.parametrize("approach", [NEARER, -NEARER, 3 * NEARER])
def test_a_turn_during_an_approach_gives_the_right_size_or_none(approach):
    found = sizes(approach + 0.6 * TURNED, approach)
    errors = [
        each.level - true for each, true in zip(found, approach, strict=True) if each.gives_a_range
    ]
    assert len(errors) > 60
    assert np.abs(errors).max() < 0.15


def test_a_sliver_gives_no_range_until_it_has_its_shape_back_or_is_anchored():
    apparent = ApparentSize()
    assert not sizes(3 * TURNED, SAME, apparent)[-1].gives_a_range
    apparent.anchor()
    assert apparent.update(4, 3 * TURNED[-1], 0).gives_a_range
    there_and_back = np.r_[3 * TURNED[::2], 3 * TURNED[::-2]]
    assert sizes(there_and_back, SAME)[-1] == pytest.approx((0, 0), abs=0.01)


def test_a_size_that_leaps_is_not_taken_for_a_range():
    leap = 0.4 * (TIMES > 2)
    assert [each.gives_a_range for each in sizes(leap, leap, noise=0.005)] == list(TIMES <= 2)


def test_after_a_frozen_picture_it_may():
    leap = 0.4 * (TIMES > 2)
    assert sizes(leap, leap, noise=0)[-1] == pytest.approx((0.4, 0))
