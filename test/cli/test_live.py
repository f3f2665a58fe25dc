"""A camera, which here is a pipe that carries JPEG frames, and windows on a virtual display."""

import csv
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import cv2
import numpy as np
import pytest
from PIL import ImageGrab

from patchcsk_ros.io.bag import Bag
from patchcsk_ros.io.live import LiveCamera
from support.command import Outcome, boxes_of, command_line, patchcsk, patchcsk_apart, write_folder
from support.scenes import START, drift, noisy, picture
from support.videos import cut, write_video

ROI = ("--roi", "100,80,64,48")
PATIENCE = 60


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return outcome


class PipeCamera(threading.Thread):
    """Each frame has its number in the brightness of a corner."""

    def __init__(self, path):
        super().__init__(daemon=True)
        os.mkfifo(path)
        self.path, self.sent, self.is_unplugged = path, 0, False

    def run(self):
        random = np.random.default_rng(0)
        with suppress(BrokenPipeError), self.path.open("wb", buffering=0) as pipe:
            while not self.is_unplugged:
                frame = noisy(picture(START), 2, random)
                frame[-16:, -16:] = min(self.sent, 255)
                pipe.write(cv2.imencode(".jpg", frame)[1])
                self.sent += 1
                time.sleep(0.01)


@pytest.fixture
def camera(tmp_path):
    camera = PipeCamera(tmp_path / "camera.mjpeg")
    camera.start()
    yield camera
    camera.is_unplugged = True


@contextmanager
def running(*arguments, **environment):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command_line(*arguments), env={**os.environ, **environment}, **pipes
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def outcome_of(child):
    out, err = child.communicate(timeout=PATIENCE)
    return Outcome(child.returncode, out, err)


def has_rows(path):
    return path.exists() and path.stat().st_size


def test_only_the_newest_frame_is_kept_with_the_time_of_its_arrival(camera):
    live = LiveCamera(str(camera.path))
    shots = live.shots()
    first, then = next(shots), camera.sent
    wait_for(lambda: camera.sent > then + 60)
    asked_ns, later = time.time_ns(), next(shots)
    live.close()
    assert later.image.samples[-4, -4, 0] > first.image.samples[-4, -4, 0] + 10
    assert first.stamp_ns < later.stamp_ns < asked_ns + 10**9
    assert abs(asked_ns - later.stamp_ns) < asked_ns - first.stamp_ns


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "unplugged"])
def test_a_camera_ends_with_its_files_whole(camera, tmp_path, ending):
    run, video, bag = tmp_path / "run.csv", tmp_path / "run.mp4", tmp_path / "bag"
    outputs = "--out", run, "--video", video, "--out-bag", bag
    with running("track", "--camera", camera.path, *ROI, *outputs) as child:
        wait_for(lambda: has_rows(run))
        camera.is_unplugged = ending == "unplugged"
        if not camera.is_unplugged:
            child.send_signal(ending)
        outcome = outcome_of(child)
    assert outcome.is_refusal("stopped sending") if camera.is_unplugged else outcome.code == 0
    assert (tmp_path / "run.csv.failed").exists() == camera.is_unplugged
    rows = list(csv.DictReader(run.read_text().splitlines()))
    np.testing.assert_allclose(boxes_of(rows), [START] * len(rows), atol=1.5)
    assert cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT) == len(rows)
    assert Bag(bag).count("/patchcsk_tracker/detections") == len(rows)


def test_a_video_plays_as_a_camera_to_its_end(capfd, tmp_path):
    video = write_video(tmp_path / "a.mp4", [picture(START)] * 10)
    outcome = patchcsk(capfd, "track", "--camera", video, *ROI)
    assert (outcome.code, {row["state"] for row in outcome.rows}) == (0, {"tracking"})
    assert patchcsk(capfd, "track", "--camera", video, *ROI, "--video", video).is_refusal(
        "overwrite"
    )
    assert patchcsk(capfd, "track", video, "--camera", video, *ROI).is_refusal("either")


def test_a_video_that_is_cut_short_fails_as_a_camera_too(tmp_path):
    random = np.random.default_rng(0)
    video = write_video(tmp_path / "a.mkv", [noisy(picture(START), 4, random) for _ in range(20)])
    assert patchcsk_apart("track", "--camera", cut(video, 0.6), *ROI).is_refusal("cut short")


@pytest.mark.parametrize("device", ["97", "missing"])
def test_a_camera_that_is_not_there(tmp_path, device):
    outcome = patchcsk_apart("track", "--camera", device, *ROI, cwd=tmp_path)
    assert outcome.is_refusal("gives no frame")


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "frames", map(picture, drift(12)))


@pytest.mark.parametrize("options", [["--pick"], ["--show", *ROI]])
def test_with_no_display_the_alternative_is_named(folder, options):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    assert patchcsk_apart("track", folder, *options, env=environment).is_refusal("patchcsk frame")


class Screen:
    """With no window manager, a window opens in the top left corner."""

    def __init__(self, display):
        self.display = display

    def xdotool(self, *words):
        environment = {**os.environ, "DISPLAY": self.display}
        return subprocess.run(["xdotool", *map(str, words)], env=environment, capture_output=True)

    def await_window(self, title):
        wait_for(lambda: self.xdotool("search", "--onlyvisible", "--name", title).stdout)
        wait_for(lambda: self.pixels()[400, 600:640].any())

    def drag(self, start, end):
        self.xdotool("mousemove", *start, "mousedown", 1, "mousemove", *end, "mouseup", 1)

    def pixels(self):
        return np.array(ImageGrab.grab(xdisplay=self.display))[..., ::-1].astype(int)


@pytest.fixture
def screen():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("Xvfb or xdotool is not installed")
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x800x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield Screen(f":{int(server.stdout.readline())}")
        server.terminate()


def test_a_box_is_drawn_and_the_printed_roi_repeats_the_run(capfd, screen, folder):
    with running("track", folder, "--pick", "--start", 4, DISPLAY=screen.display) as child:
        screen.await_window("drag a box")
        shown = screen.pixels()[:480:2, :640:2]  # a small frame is shown at twice its size
        assert abs(shown - picture(drift(12)[4])).mean() < 1
        screen.drag((50, 50), (52, 52))
        screen.xdotool("key", "Return")  # too small to be accepted
        screen.drag((344, 264), (216, 168))
        screen.xdotool("key", "Return")
        picked = outcome_of(child)
    (again,) = re.findall("give: (.*)", picked.err)
    assert (picked.code, again) == (0, "--roi 108,84,64,48 --start 4")
    assert patchcsk(capfd, "track", folder, *again.split()).out == picked.out


def test_escape_picks_nothing(screen, folder):
    with running("track", folder, "--pick", DISPLAY=screen.display) as child:
        screen.await_window("drag a box")
        screen.xdotool("mousemove", 50, 50, "key", "Escape")
        assert outcome_of(child).is_refusal("closed before a box")


def test_a_recording_is_shown_to_its_end(screen, folder):
    environment = {**os.environ, "DISPLAY": screen.display}
    outcome = patchcsk_apart("track", folder, *ROI, "--show", env=environment)
    assert (outcome.code, len(outcome.rows)) == (0, 12)


def test_a_camera_is_picked_on_at_leisure_shown_and_ended_by_q(screen, camera, tmp_path):
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {lost_timeout: 2.0}}")
    options = "--camera", camera.path, "--pick", "--show", "--config", tmp_path / "p.yaml"
    with running("track", *options, DISPLAY=screen.display) as child:
        screen.await_window("drag a box")
        screen.drag((200, 160), (328, 256))
        time.sleep(2.5)
        screen.xdotool("key", "Return")
        screen.await_window("Q ends")
        first = screen.pixels()[:30, :200]
        wait_for(lambda: abs(screen.pixels()[:30, :200] - first).max() > 100)  # the frame number
        assert abs(screen.pixels()[160, 240:290] - (80, 255, 80)).mean() < 30
        screen.xdotool("key", "q")
        outcome = outcome_of(child)
    assert (outcome.code, len(outcome.rows) > 1) == (0, True)
    np.testing.assert_allclose(boxes_of(outcome.rows), [START] * len(outcome.rows), atol=1.5)
