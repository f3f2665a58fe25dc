import subprocess
import sys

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


def test_the_demo_runs_with_several_targets_and_a_detector(tmp_path):
    command = [*DEMO, "--targets", "3"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=120, check=True
    )
    assert "3 ids for 3" in done.stdout
