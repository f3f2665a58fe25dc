"""How the tracker's cost depends on frame size, box shape, loss, targets and time. One thread.

For speed against other trackers, run `patchcsk bench`.
"""

import resource
import time

import cv2
import numpy as np

from patchcsk_ros import Box, MultiTracker, Tracker, TrackerConfig, TrackState
from patchcsk_ros.evaluation import peers
from patchcsk_ros.evaluation.datasets import Still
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


def seconds_of(function, *arguments):
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def many_against_csrt(count=32, frames=120):
    """All targets sway in 720p, and are then hidden at once."""
    background, random, shown = clutter(*HD, 0), np.random.default_rng(0), []
    noises = random.normal(0, 2, (7, *background.shape)).round().astype(np.int16)
    boxes = [Box(40 + n % 8 * 150, 40 + n // 8 * 160, 80, 60) for n in range(count)]
    pictures = [texture(n) for n in range(count)]
    for index in range(frames + 30):
        frame = background.copy()
        for picture, box in zip(pictures, boxes, strict=True) if index < frames else ():
            paste(frame, picture, box._replace(x=box.x + 20 * np.sin(index / 15)))
        shown.append(cv2.add(frame, noises[index % 7], dtype=cv2.CV_8U))
    rows = []
    for _ in range(ROUNDS):
        tracker, csrt = MultiTracker(count), peers.available()["csrt"](Still(shown[0], 0), boxes[0])
        for box in boxes:
            tracker.add(box)
        ours = [seconds_of(tracker.update, frame) for frame in shown[:frames]]
        assert len(tracker.update(shown[frames - 1])) == count
        hidden = [seconds_of(tracker.update, frame) for frame in shown[frames:]]
        one = np.mean([seconds_of(csrt, Still(frame, 0)) for frame in shown[1:30]])
        start = np.mean([seconds_of(Tracker().init, shown[0], box) for box in boxes])
        mean = np.mean(ours[frames // 4 :])  # the targets start over the first few frames
        rows.append([mean / one, max(hidden) / one, start / (mean / count)])
    names = "Mean frame, over CSRT's", "Worst when hidden, over CSRT's", "A start, in frames"
    values = (f"{each:.2f}" for each in np.median(rows, axis=0))
    return table([f"{count} targets in 720p", ""], zip(names, values, strict=True))


def growth_of_memory(frames=100_000):
    """The target is hidden for a second in every ten."""
    (shown, hidden), tracker, peaks = frames_with(USUAL, VGA), Tracker(), []
    tracker.init(shown[0], USUAL)
    for index in range(frames):
        tracker.update(hidden[0] if index % 300 >= 270 else shown[index % len(shown)])
        if index in (frames // 10, frames - 1):
            with open("/proc/self/statm") as file:
                peaks.append(int(file.read().split()[1]) * resource.getpagesize())
    return (
        f"From frame {frames // 10} to {frames}, memory grew by {np.diff(peaks)[0] / 1e6:.1f} MB."
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in (growth_of_memory, many_against_csrt, cost_by_size, cost_while_lost):
        print(part(), end="\n\n", flush=True)
