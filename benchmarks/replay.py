"""What `track`, `compare` and decoding cost, against a longer recording and their parts."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from patchcsk_ros import Box, Tracker
from patchcsk_ros.io.footage import open_footage
from patchcsk_ros.io.run_csv import HEADER
from patchcsk_ros.io.run_video import VideoFile
from patchcsk_ros.io.video_file import read_video
from patchcsk_ros.sim import scene

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from support import bags
from support.encodings import encode
from support.rig import stamp

SHORT, LONG = scene.LAP_FRAMES, 10 * scene.LAP_FRAMES
PATCHCSK = "-m", "patchcsk_ros"
READ_ONLY = """
import pathlib, sys
from rosbags.highlevel import AnyReader
with AnyReader([pathlib.Path(sys.argv[1])]) as reader:
    for connection, _, data in reader.messages():
        reader.deserialize(data, connection.msgtype)
"""
# Forked from this process, a child's peak memory would start at ours.
MEASURED = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def seconds_and_memory(*arguments):
    command = [sys.executable, "-c", MEASURED, sys.executable, *map(str, arguments)]
    return np.median(
        [np.array(subprocess.check_output(command).split(), float) for _ in range(3)], axis=0
    )


def tracker_seconds(lap):
    tracker = Tracker()
    tracker.init(lap[0], scene.true_box(0))
    began = time.perf_counter()
    for index in range(1, LONG):
        tracker.update(lap[index % SHORT], index / 30)
    return time.perf_counter() - began


def report(what, costs):
    longer, larger = costs[1] / costs[0]
    print(f"{what}: ten times the frames take {longer:.1f} times the time", end=" ")
    print(f"and {larger:.2f} times the memory.")


def with_every_output(lap, roi, folder, length):
    video = VideoFile(source := Path(folder, f"{length}.mp4"), 30)
    for index in range(length):
        video.write(lap[index % SHORT])
    video.close()
    names = {"--out": "run.csv", "--mot": "run.txt", "--video": "run.mp4", "--out-bag": "run"}
    outputs = [word for flag, name in names.items() for word in (flag, Path(folder, name))]
    return seconds_and_memory(*PATCHCSK, "track", source, "--roi", roi, "--force", *outputs)


def comparing(folder, length):
    """Four targets at once, each of which gets a new id every second."""
    rows = (
        f"{frame},0,{frame // 30}-{target},tracking,{100 * target},10,40,40,"
        f"1,1,1,{int(not target)},0,0,0,1,0,0,2\n"
        for frame in range(length)
        for target in range(4)
    )
    (run := Path(folder, "long.csv")).write_text(f"{HEADER}\n{''.join(rows)}")
    return seconds_and_memory(*PATCHCSK, "compare", run, run)


def report_decoding(lap, folder, size):
    """With the tracker, since PyAV's frames are converted only where that looks."""
    video = VideoFile(source := Path(folder, "decoded.mp4"), 30)
    for frame in lap:
        video.write(cv2.resize(frame, size))
    video.close()
    zoom = np.divide(size, lap[0].shape[1::-1]).tolist()
    first = Box(*np.multiply(scene.true_box(0), zoom * 2).tolist())
    for name, read in (("PyAV", read_video), ("OpenCV", open_footage)):
        tracker, began = Tracker(), time.process_time()
        images = (shot.image for shot in read(source).shots)
        tracker.init(next(images), first)
        for image in images:
            tracker.update(image)
        cost = 1000 * (time.process_time() - began) / len(lap)
        print(f"{name} and the tracker at {size[0]}x{size[1]}: {cost:.2f} ms of CPU time a frame.")


def main():
    cv2.setNumThreads(1)
    lap = list(map(scene.Scene().frame, range(SHORT)))
    roi = ",".join(map(str, scene.true_box(0)))
    for storage in ("MCAP", "SQLITE3"):
        with tempfile.TemporaryDirectory() as folder:
            costs = []
            for length in (SHORT, LONG):
                images = (bags.image(encode(lap[i % SHORT]), stamp(i)) for i in range(length))
                records = (("/image", stamp(i), image) for i, image in enumerate(images))
                bag = bags.write_bag(Path(folder, f"bag{length}"), records, storage)
                os.sync()
                costs.append(seconds_and_memory(*PATCHCSK, "track", bag, "--roi", roi))
            parts = seconds_and_memory("-c", READ_ONLY, bag)[0] + tracker_seconds(lap)
        report(storage, costs)
        print(
            f"  The command takes {costs[1][0] / parts:.2f} times rosbags plus the tracker alone."
        )
    with tempfile.TemporaryDirectory() as folder:
        costs = [with_every_output(lap, roi, folder, length) for length in (SHORT, LONG)]
        report("A video, with every output", costs)
        report("compare, from 3,000 frames", [comparing(folder, n) for n in (3000, 30000)])
        for size in ((320, 240), (1920, 1080)):
            report_decoding(lap, folder, size)


if __name__ == "__main__":
    main()
