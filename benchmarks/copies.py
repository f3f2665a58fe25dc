"""Harder copies of the videos that may be tuned on, for the fit and the ablation.

On few videos a single one that flips can look like a gain, so each is played in eight ways.
"""

import itertools
from pathlib import Path

import numpy as np

from patchcsk_ros import Box
from patchcsk_ros.evaluation import cover
from patchcsk_ros.evaluation.datasets import Still, find_targets, names_in
from patchcsk_ros.sim.painting import paste
from patchcsk_ros.tracking.dcf.sampling import to_grey

HELD_OUT = names_in(Path(__file__).with_name("held_out.txt"))
_FRAMES = 1000
_MEETING = 45


def tuning_targets(folders):
    targets = find_targets([Path(folder) for folder in folders])
    return [target for target in targets if target.name not in HELD_OUT]


def copies(stills, truth):
    """Pairs of stills and truth: both ways, from the middle, at a third of the rate, in grey."""
    rows, count = range(len(stills)), len(stills)
    frame = Box(-1, -1, *(side + 2 for side in stills[0].pixels.shape[1::-1]))
    ways = [rows[:400], rows[::-1][:250], rows[count // 2 :][:150], rows[count // 2 :: -1][:150]]
    ways += [rows[count // 8 :: 3][:100], rows[7 * count // 8 :: -3][:100]]
    grey_ways = [rows[count // 4 :][:150], rows[3 * count // 4 :: -1][:150]]

    for index, way in enumerate(ways + grey_ways):
        way = list(itertools.dropwhile(lambda row: not _is_a_good_start(truth[row], frame), way))
        convert = to_grey if index >= len(ways) else lambda pixels: pixels
        if len(way) >= 10:
            start = stills[way[0]].stamp
            played = [Still(convert(stills[r].pixels), abs(stills[r].stamp - start)) for r in way]
            yield played, [truth[row] for row in way]


def _is_a_good_start(box, frame):
    return box and min(box[2:]) >= 6 and box.intersection(frame).area > 0.999 * box.area


def crossed(stills, truth):
    """Both ways, with a piece of the same scene's background passing in front of the target."""
    rows, random = range(len(stills)), np.random.default_rng(len(stills))
    frame = Box(0, 0, *stills[0].pixels.shape[1::-1])
    for way in (rows[len(rows) // 3 :][:110], rows[2 * len(rows) // 3 :: -1][:110]):
        boxes = [truth[row] for row in way]
        if len(way) < 80 or not all(boxes[:80]) or not _is_a_good_start(boxes[0], frame):
            continue
        met = boxes[_MEETING]
        size = np.multiply(met[2:], random.uniform((1.1, 1.2), (1.8, 2.5))).clip(2, frame[2:])
        # A target that travels passes behind it, and a slow one is passed by it.
        pace = np.subtract(boxes[_MEETING + 10].centre, boxes[_MEETING - 10].centre) / 20
        pace = (pace + np.array([0.11 * met.width, 0])) * (np.hypot(*pace / met[2:]) < 0.07)
        places = [Box.around(*met.centre + pace * (i - _MEETING), *size) for i in range(len(way))]
        if places[0].intersection(boxes[0]).area > 0:
            continue
        source = Box(*random.uniform(0, 1, 2) * (frame[2:] - size), *size)
        left, top, right, bottom = source.pixel_bounds(*frame[2:])
        piece = stills[way[_MEETING]].pixels[top:bottom, left:right][::-1, ::-1].copy()
        start = stills[way[0]].stamp
        played = [Still(stills[row].pixels.copy(), abs(stills[row].stamp - start)) for row in way]
        for still, place in zip(played, places, strict=True):
            if place.intersection(frame).area > 1:
                paste(still.pixels, piece, place)
        yield played, boxes


def read(target):
    return list(itertools.islice(target.stills(), _FRAMES)), target.truth[:_FRAMES]


def covered(stills, target, targets):
    return cover.covered(stills, target.truth, cover.unrelated_footage(target, targets))
