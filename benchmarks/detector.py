"""One target with and without a simulated detector: detector.py MOT_FOLDER [FOLDER...]

The detector gives the true boxes with 5% jitter, at 5 Hz and 0.2 s late. The people of MOT_FOLDER
are tracked one at a time, and it reports everyone; in a third run, only those who are not covered.
"""

import argparse
import zlib
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from patchcsk_ros import Detection, MultiTracker
from patchcsk_ros.evaluation import mot_bench, tables
from patchcsk_ros.evaluation.bench import in_parallel
from patchcsk_ros.evaluation.datasets import find_targets, named_in
from patchcsk_ros.evaluation.metrics import Measures, Scores
from patchcsk_ros.io.late_detector import LateDetector, jittered
from patchcsk_ros.io.mot import read_rows

PERIOD, COVERED_SHARE, WORSE = 0.2, 0.7, 0.1


def play(name, stills, truth, detectable=None, draw=0):
    """`detectable` has the true boxes of each frame that the detector finds."""
    random = np.random.default_rng([zlib.crc32(name.encode()), draw])
    tracker = MultiTracker(lost_timeout=86400)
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


def runs(name, stills, truth, detectors, draws):
    """The measures with no detector, and then those of each draw for each detector."""
    helped = [[play(name, stills, truth, way, draw) for draw in range(draws)] for way in detectors]
    return name, [[play(name, stills, truth)], *helped]


def one_target(draws, target):
    alone = [[box] if box else [] for box in target.truth]
    return runs(target.name, list(target.stills()), target.truth, [alone], draws)


def uncovered(boxes):
    return [box for box in boxes if mot_bench.hidden_share(box, boxes) < COVERED_SHARE]


def people(draws, folder):
    stills, rows = list(mot_bench.stills_of(folder)), read_rows(folder / "gt/gt.txt")
    everyone = [[row.box for row in rows if row.frame == index] for index in range(len(stills))]
    results = []
    for person in sorted({row.id for row in rows}):
        own = {row.frame: row.box for row in rows if row.id == person}
        part = slice(min(own), max(own) + 1)
        truth = [own.get(index) for index in range(len(stills))[part]]
        ways = everyone[part], list(map(uncovered, everyone[part]))
        results.append(runs(f"{folder.name} {person}", stills[part], truth, ways, draws))
    return results


def summary(title, results, ways):
    for column, way in enumerate(ways if results else ()):
        mean = Measures.mean(run for _, each in results for run in each[column])
        losses = [(name, each[0][0].f - run.f) for name, each in results for run in each[column]]
        large = [f"{name} ({loss:.2f})" for name, loss in losses if loss > WORSE]
        share = tables.percent(len(large) / len(losses))
        yield [f"{len(results)} {title}", way, *tables.cells(mean), share, ", ".join(large)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mot", type=Path)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--draws", type=int, default=3, help="of the jitter")
    parser.add_argument("--skip", type=Path, help="a file that names the targets to leave out")
    parser.add_argument("--jobs", type=int, help="default: one for each core")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    sequences = mot_bench.find_sequences([options.mot])
    crowds = in_parallel(partial(people, options.draws), sequences, options.jobs)
    ways = ["none", "everyone", "the uncovered"]
    lines = list(summary("people", [person for crowd in crowds for person in crowd], ways))
    targets = find_targets(options.folders) if options.folders else []
    skipped = named_in(options.skip, targets) if options.skip else []
    targets = [each for each in targets if each not in skipped]
    singles = list(in_parallel(partial(one_target, options.draws), targets, options.jobs))
    lines += summary("targets", singles, ["none", "the target"])
    print(tables.table(["", "Detected", *tables.MEASURES, "F lower by 0.1", "Those runs"], lines))
