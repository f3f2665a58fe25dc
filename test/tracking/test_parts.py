"""Parts of the default method whose absence the scenes alone would not show."""

from dataclasses import replace

import numpy as np
import pytest

from patchcsk_ros import Tracker
from patchcsk_ros.tracking.frame import ArrayFrame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.confidence import Logistic
from patchcsk_ros.tracking.robust.localizer import Localizer, LocalizerParameters
from patchcsk_ros.tracking.robust.parameters import Parameters
from patchcsk_ros.tracking.robust.scar import Scar
from support.scenes import START, moved, picture


def test_a_sudden_drop_leaves_a_scar_and_a_gradual_one_does_not():
    def depth(peaks):
        scar = Scar(0.0)
        for index, peak in enumerate(peaks, 1):
            scar = scar.after(peak, index / 30)
        return scar.depth

    assert depth(np.geomspace(0.5, 0.15, 60)) == 0
    assert depth([0.5] * 59 + [0.15]) > 0.5
    assert depth([0.5, 0.15] + [0.5] * 90) < 0.05


def judged_frames(frames):
    judged = set()

    class Counting(Logistic):
        def verdict(self, seen, cues):
            judged.add(index)
            return super().verdict(seen, cues)

    following, index = Parameters().following, 0
    tracker = Tracker(parameters=Parameters(following=Counting(**vars(following))))
    tracker.init(frames[0], START)
    for index in range(1, len(frames)):
        tracker.update(frames[index])
    return judged


def test_a_calm_target_is_seldom_judged_and_a_change_is_judged_at_once():
    judged = judged_frames([picture(START)] * 90 + [picture()])
    assert np.diff(sorted(frame for frame in judged if 30 < frame < 90)).tolist() == [7] * 7
    assert 90 in judged


def test_a_rigid_target_is_not_judged_merely_for_turning_back():
    judged = judged_frames([picture(moved(START, 3 * abs(n % 10 - 5) - 15)) for n in range(150)])
    assert np.diff(sorted(frame for frame in judged if frame > 30)).min() == 7


@pytest.mark.parametrize(
    ("weight", "is_found"), [(LocalizerParameters.colour_weight, True), (0, False)]
)
def test_colours_find_a_target_whose_pattern_has_changed(weight, is_found):
    def mean_error(seed):
        parameters = replace(LocalizerParameters(), colour_weight=weight)
        localizer = Localizer(ArrayFrame(picture(START)), Region.of(START), parameters)
        there = moved(START, 30, 15)
        found = localizer.find(ArrayFrame(picture(extra=[(seed, there)])), Region.of(START))
        return Region.of(there).sides_to(found.region)

    assert (np.mean([mean_error(seed) for seed in range(1, 13)]) < 0.15) == is_found
