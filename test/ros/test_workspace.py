"""Every node, in a workspace that has only what rosdep installs."""

import importlib.util
import subprocess
import sys

import cv2
import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Float64MultiArray
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.ros.examples.simulator_node import JOINT_TOPIC
from patchcsk_ros.sim.simulation import Simulation
from support.graph import TRACKER, box_in
from support.scenes import START, drift, picture

pytestmark = pytest.mark.usefixtures("rosdep_only")


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def write_video(path, frames):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 30, frames[0].shape[1::-1])
    for frame in frames:
        video.write(frame)
    video.release()
    return path


@pytest.mark.parametrize("name", ["av", "mcap", "rosbags", "mujoco"])
def test_the_packages_from_pip_are_absent(name):
    assert f"No module named '{name}'" in python(f"import {name}").stderr


@pytest.mark.skipif(not importlib.util.find_spec("pkg_resources"), reason="setuptools has none")
def test_an_entry_script_may_import_pkg_resources():
    done = python("__requires__ = 'patchcsk-ros'; import pkg_resources")
    assert done.returncode == 0, done.stderr


def test_the_camera_plays_a_video_and_the_tracker_draws_it(graph, tmp_path):
    boxes = drift(20)
    video = write_video(tmp_path / "clip.avi", [picture(box) for box in boxes])
    graph.run("tracker_node", initial_roi=list(START), queue_depth=100)
    answers = graph.listen(Detection2DArray, f"{TRACKER}/detections")
    raw = graph.listen(Image, f"{TRACKER}/debug_image")
    jpegs = graph.listen(CompressedImage, f"{TRACKER}/debug_image/compressed")
    graph.run("camera_node", source=str(video))
    graph.wait(lambda: len(answers) == len(boxes) and raw and jpegs)
    assert box_in(answers[-1]).iou(boxes[-1]) > 0.9
    assert (raw[0].encoding, jpegs[0].format) == ("bgr8", "bgr8; jpeg compressed bgr8")


def test_a_video_that_is_cut_short_plays_to_the_cut(graph, tmp_path):
    video = write_video(tmp_path / "clip.avi", [picture(box) for box in drift(20)])
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    graph.node.create_subscription(Image, "image", lambda _: None, 1)
    camera = graph.run("camera_node", source=str(video))
    graph.wait(lambda: camera.child.poll() is not None)
    assert camera.child.returncode == 0


def test_a_source_that_is_no_video_ends_the_camera_with_the_cause(graph, tmp_path):
    (tmp_path / "clip.mp4").write_text("not a video")
    camera = graph.run("camera_node", source=str(tmp_path / "clip.mp4"))
    assert camera.child.wait(30) == 2
    assert "clip.mp4 has no frames" in camera.log


def test_the_simulated_head_is_steered_through_the_watchdog(graph):
    graph.run("joint_watchdog_node", "-r", f"commands:={JOINT_TOPIC}")
    speeds = graph.listen(Float64MultiArray, JOINT_TOPIC)
    graph.run("follower_node", mode="pan_tilt", enabled=True, max_age=5, resume_timeout=600)
    graph.run("tracker_node", initial_roi=list(Simulation().true_box()))
    graph.run("simulator_node", depth_image="sound")
    graph.wait(lambda: any(any(message.data) for message in speeds), 60)


def test_the_solid_world_says_what_to_install(graph):
    simulator = graph.run("simulator_node", world="solid")
    assert simulator.child.wait(30) == 2
    assert "install mujoco with pip" in simulator.log


@pytest.mark.parametrize(
    ("node", "unused"),
    [
        ("joint_watchdog_node", {"scipy", "cv2", "patchcsk_ros.tracking.kernels"}),
        ("follower_node", {"scipy", "cv_bridge", "patchcsk_ros.pipeline.pipeline"}),
        ("camera_node", {"scipy", "patchcsk_ros.pipeline.pipeline"}),
        ("simulator_node", {"scipy", "patchcsk_ros.pipeline.pipeline"}),
    ],
)
def test_a_node_does_not_load_what_it_does_not_use(node, unused):
    done = python(f"import sys, patchcsk_ros.ros.examples.{node}; print(*sys.modules)")
    assert done.returncode == 0, done.stderr
    assert unused.intersection(done.stdout.split()) == set()
