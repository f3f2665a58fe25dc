"""How the tracker's time depends on frame size, box shape and loss. One thread, no ROS.

For speed against other trackers, run `patchcsk bench`.
"""

import time

import cv2
import numpy as np

from patchcsk_ros import Box, Tracker, TrackerConfig, TrackState
from patchcsk_ros.evaluation.tables import table
from patchcsk_ros.sim.painting import clutter, paste, texture

VGA, HD, FULL_HD, UHD = (640, 480), (1280, 720), (1920, 1080), (3840, 2160)
USUAL = Box(280, 200, 80, 60)
ROUNDS = 5


def frames_with(box, size):
    """A short swaying loop, and the same frames without the target."""
    background, pattern = clutter(*size, seed=0), texture(0)
    shown = [background.copy() for _ in range(8)]
    for index, frame in enumerate(shown):
        paste(frame, pattern, box._replace(x=box.x + min(index, 8 - index) * box.width / 80))
    return shown, [background]


def timed(tracker, frames, count, wanted):
    seconds = []
    for index in range(count):
        began = time.perf_counter()
        state = tracker.update(frames[index % len(frames)]).state
        seconds.append(time.perf_counter() - began)
        assert (state is TrackState.TRACKING) == wanted
    return seconds


def tracking_times(config, box, frames):
    tracker = Tracker(config)
    tracker.init(frames[0], box)
    return tracker, timed(tracker, frames, 200, wanted=True)


def cost_by_size():
    cases = {
        "80x60 in VGA": (USUAL, VGA),
        "80x60 in 4K": (USUAL, UHD),
        "500x10 in VGA": (Box(60, 200, 500, 10), VGA),
        "8x8 in VGA": (Box(300, 200, 8, 8), VGA),
        "the whole 4K frame": (Box(0, 0, *UHD), UHD),
    }
    footage = {name: frames_with(*case)[0] for name, case in cases.items()}
    columns = []
    for config in (TrackerConfig(), TrackerConfig.paper()):
        means = [
            [
                np.mean(tracking_times(config, box, footage[name])[1])
                for name, (box, _) in cases.items()
            ]
            for _ in range(ROUNDS)
        ]
        typical = np.median(means, axis=0)
        columns.append([f"{each / typical[0]:.2f}" for each in typical])
    return table(
        ["Mean time over the first row's", "default", "paper"], zip(cases, *columns, strict=True)
    )


def cost_while_lost():
    rows = []
    for size in (VGA, HD, FULL_HD):
        (shown, hidden), tracking, lost = frames_with(USUAL, size), [], []
        for _ in range(ROUNDS):
            tracker, seconds = tracking_times(TrackerConfig(), USUAL, shown)
            tracking += seconds
            lost += timed(tracker, hidden, 200, wanted=False)
        ratios = np.percentile(lost, [50, 99]) / np.median(tracking)
        rows.append(["{}x{}".format(*size), *(f"{ratio:.1f}" for ratio in ratios)])
    return table(["While lost, over the tracking median", "p50", "p99"], rows)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    print(cost_by_size(), cost_while_lost(), sep="\n\n")
