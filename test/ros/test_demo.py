import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.command import write_folder
from support.scenes import drift, picture

pytest.importorskip("rclpy")


DEMO = [sys.executable, "-m", "patchcsk_ros.ros.examples.demo"]


def test_the_demo_runs_on_a_folder(tmp_path):
    folder = write_folder(tmp_path / "my frames", map(picture, drift(20)))
    command = [*DEMO, folder, "--roi", "100,80,64,48"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=True
    )
    assert "20 frames answered over DDS, 20 with a box" in done.stdout
    assert (tmp_path / "demo.mp4").stat().st_size > 10_000


def test_the_demo_follows_several_targets_and_loses_no_frame_when_the_tracker_stalls(tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*DEMO, "--targets", "3"], cwd=tmp_path, **pipes) as demo:
        assert any("tracking target" in line for line in demo.stderr)
        tracker = int(Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()[0])
        assert "tracker_node" in Path(f"/proc/{tracker}/cmdline").read_text()
        time.sleep(2)
        os.kill(tracker, signal.SIGSTOP)
        time.sleep(1)
        os.kill(tracker, signal.SIGCONT)
        report = demo.communicate(timeout=120)[0]
    assert "360 frames answered" in report
    assert "3 ids for 3" in report
