"""One target with and without a simulated detector: detector.py MOT_FOLDER FOLDER...

The detector gives the true boxes with 5% jitter, at 5 Hz and 0.2 s late. The people of MOT_FOLDER
are tracked one at a time, and it reports everyone; in a third run, only those who are not covered.
"""

import sys
import zlib
from pathlib import Path

import numpy as np

from patchcsk_ros import Detection, MultiTracker
from patchcsk_ros.evaluation import mot_bench, tables
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.evaluation.metrics import Measures, Scores
from patchcsk_ros.io.late_detector import LateDetector, jittered
from patchcsk_ros.io.mot import read_rows

PERIOD, COVERED_SHARE = 0.2, 0.7


def play(name, stills, truth, detectable=None):
    """`detectable` has the true boxes of each frame that the detector finds."""
    random, tracker = (
        np.random.default_rng(zlib.crc32(name.encode())),
        MultiTracker(lost_timeout=86400),
    )
    every = max(round(PERIOD * (len(stills) - 1) / (stills[-1].stamp - stills[0].stamp)), 1)
    detector = LateDetector(
        lambda i: [Detection(jittered(b, random)) for b in detectable[i]], every, PERIOD
    )
    tracker.add(truth[0])
    boxes = []
    for still in stills:
        for found, at in detector.answers_before(round(still.stamp * 1e9)) if detectable else ():
            tracker.add_detections(found, at / 1e9)
        boxes.append(next((target.box for target in tracker.update(*still)), None))
    return Scores.of(boxes, truth).measures


def one_target(target):
    stills, alone = list(target.stills()), [[box] if box else [] for box in target.truth]
    return target.name, [play(target.name, stills, target.truth, each) for each in (None, alone)]


def uncovered(boxes):
    """Whoever stands lower in the picture is in front."""

    def cover(box):
        nearer = (other for other in boxes if other.y + other.height > box.y + box.height)
        return max((box.intersection(other).area / box.area for other in nearer), default=0)

    return [box for box in boxes if cover(box) < COVERED_SHARE]


def people(folder):
    stills, rows = list(mot_bench.stills_of(folder)), read_rows(folder / "gt/gt.txt")
    everyone = [[row.box for row in rows if row.frame == index] for index in range(len(stills))]
    results = []
    for person in sorted({row.id for row in rows}):
        own = {row.frame: row.box for row in rows if row.id == person}
        part = slice(min(own), max(own) + 1)
        truth = [own.get(index) for index in range(len(stills))[part]]
        ways = None, everyone[part], list(map(uncovered, everyone[part]))
        name = f"{folder.name} {person}"
        results.append((name, [play(name, stills[part], truth, way) for way in ways]))
    return results


def summary(title, results, ways):
    for column, way in enumerate(ways):
        mean = Measures.mean(each[column] for _, each in results)
        losses = {name: each[0].f - each[column].f for name, each in results}
        large = ", ".join(f"{name} ({loss:.2f})" for name, loss in losses.items() if loss > 0.1)
        yield [
            f"{len(results)} {title}",
            way,
            *tables.cells(mean),
            f"{max(losses.values()):.2f}",
            large,
        ]


if __name__ == "__main__":
    mot, *folders = map(Path, sys.argv[1:])
    crowds = in_parallel(people, mot_bench.find_sequences([mot]), None)
    ways = ["none", "everyone", "the uncovered"]
    lines = list(summary("people", [person for crowd in crowds for person in crowd], ways))
    singles = list(in_parallel(one_target, find_targets(folders), None))
    lines += summary("targets", singles, ["none", "the target"])
    header = ["", "Detected", *tables.MEASURES, "Largest loss of F", "Losses over 0.1"]
    print(tables.table(header, lines))
