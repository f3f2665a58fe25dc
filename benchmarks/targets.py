"""What several targets cost, on one thread: targets.py MOT_SEQUENCE

First ten of its people, with its detector slow and late, against CSRT on one of them at a time.
Then time and memory by the number of targets, on a generated scene.
"""

import sys
import time
import tracemalloc
from pathlib import Path

import cv2
import numpy as np

from patchcsk_ros import Box, Detection, MultiTracker
from patchcsk_ros.evaluation import mot_bench, peers
from patchcsk_ros.evaluation.tables import table
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.mot import detections_by_frame, read_rows
from patchcsk_ros.sim.painting import clutter, paste, texture

CSRT_FRAMES, FRAMES = 20, 120


def played(tracker, frames, detect):
    """For each frame, its seconds and the number of targets in sight."""
    detector = LateDetector(detect, 6, 0.2)
    for index, frame in enumerate(frames):
        began = time.perf_counter()
        for found, at in detector.answers_before(index * 10**9 // 30):
            tracker.add_detections(found, at / 1e9)
        count = len(tracker.update(frame, index / 30))
        yield time.perf_counter() - began, count


def against_csrt(folder):
    stills, seconds = list(mot_bench.stills_of(folder)), []
    firsts = {row.id: row for row in reversed(read_rows(folder / "gt/gt.txt"))}
    for row in firsts.values():
        update = peers.available()["csrt"](stills[row.frame], row.box)
        for still in stills[row.frame + 1 :][:CSRT_FRAMES]:
            began = time.perf_counter()
            update(still)
            seconds.append(time.perf_counter() - began)
    found = detections_by_frame(read_rows(folder / "det/det.txt"), 1)
    tracker = MultiTracker(64, target_class="*")
    runs = played(tracker, [still.pixels for still in stills], lambda i: found.get(i, []))
    ours, counts = np.mean(list(runs), axis=0)
    ratio = 10 * ours / counts / np.mean(seconds)
    return (
        f"{counts:.1f} people in sight: {1000 * ours:.1f} ms a frame. CSRT on one: "
        f"{1000 * np.mean(seconds):.1f} ms. Ten over CSRT: {ratio:.2f}."
    )


def by_number(count):
    def boxes(index):
        sway = 20 * np.sin(index / 15)
        return [Box(40 + n % 8 * 150 + sway, 15 + n // 8 * 88, 60, 50) for n in range(count)]

    background, pictures = clutter(1280, 720, 0), [texture(n) for n in range(count)]
    frames = [background.copy() for _ in range(FRAMES)]
    for index, frame in enumerate(frames):
        for picture, box in zip(pictures, boxes(index), strict=True):
            paste(frame, picture, box)

    def run(tracker):
        return list(played(tracker, frames, lambda index: list(map(Detection, boxes(index)))))

    seconds, in_sight = np.array(run(MultiTracker(count, target_class="*"))).T
    tracemalloc.start()
    run(kept := MultiTracker(count, target_class="*"))
    megabytes = tracemalloc.get_traced_memory()[0] / 1e6
    kept.reset()
    megabytes -= tracemalloc.get_traced_memory()[0] / 1e6
    tracemalloc.stop()
    assert in_sight[-1] == count
    return [
        str(count),
        f"{1000 * seconds[FRAMES // 2 :].mean() / count:.2f}",
        f"{megabytes / count:.1f}",
    ]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(against_csrt(Path(sys.argv[1])), end="\n\n")
    print(table(["Targets", "ms each", "MB each"], map(by_number, (1, 4, 16, 64))))
