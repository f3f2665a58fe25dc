"""Harder copies of the videos that may be tuned on, for the fit and the ablation.

On few videos a single one that flips can look like a gain, so each is played in eight ways.
"""

import itertools
from pathlib import Path

from patchcsk_ros import Box
from patchcsk_ros.evaluation import cover
from patchcsk_ros.evaluation.datasets import Still, find_targets, named_in
from patchcsk_ros.tracking.dcf.sampling import to_grey

HELD_OUT = Path(__file__).with_name("held_out.txt")
_FRAMES = 1000


def tuning_targets(folders):
    targets = find_targets([Path(folder) for folder in folders])
    held_out = named_in(HELD_OUT, targets)
    return [target for target in targets if target not in held_out]


def copies(stills, truth):
    """Pairs of stills and truth: both ways, from the middle, at a third of the rate, in grey."""
    rows, count = range(len(stills)), len(stills)
    frame = Box(-1, -1, *(side + 2 for side in stills[0].pixels.shape[1::-1]))
    ways = [rows[:400], rows[::-1][:250], rows[count // 2 :][:150], rows[count // 2 :: -1][:150]]
    ways += [rows[count // 8 :: 3][:100], rows[7 * count // 8 :: -3][:100]]
    grey_ways = [rows[count // 4 :][:150], rows[3 * count // 4 :: -1][:150]]

    def is_a_poor_start(row):
        box = truth[row]
        return not box or min(box[2:]) < 6 or box.intersection(frame).area < 0.999 * box.area

    for index, way in enumerate(ways + grey_ways):
        way = list(itertools.dropwhile(is_a_poor_start, way))
        convert = to_grey if index >= len(ways) else lambda pixels: pixels
        if len(way) >= 10:
            start = stills[way[0]].stamp
            played = [Still(convert(stills[r].pixels), abs(stills[r].stamp - start)) for r in way]
            yield played, [truth[row] for row in way]


def read(target):
    return list(itertools.islice(target.stills(), _FRAMES)), target.truth[:_FRAMES]


def covered(stills, target, targets):
    return cover.covered(stills, target.truth, cover.unrelated_footage(target, targets))
