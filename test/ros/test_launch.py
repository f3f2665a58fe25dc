"""The launch files, through the real `ros2 launch`."""

import re
import signal
from pathlib import Path

import pytest

pytest.importorskip("launch_ros")

from geometry_msgs.msg import PoseStamped, Twist
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from std_msgs.msg import Float64MultiArray
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros import Box
from support.graph import TRACKER, Session
from support.scenes import START, picture


@pytest.fixture(autouse=True)
def workspace(request):
    """Only the solid world may need more than rosdep installs."""
    if "mujoco" not in request.fixturenames:
        request.getfixturevalue("rosdep_only")


def launch(graph, name, *arguments):
    command = ["ros2", "launch", "patchcsk_ros", f"{name}.launch.py"]
    return graph.spawn([*command, f"namespace:={graph.namespace}", *arguments])


def parameters(graph, *names):
    request = GetParameters.Request(names=names)
    values = graph.call(GetParameters, f"{TRACKER}/get_parameters", request).values
    return [parameter_value_to_python(value) for value in values]


def test_given_arguments_win_over_the_file_and_the_rest_do_not(graph, tmp_path):
    file = tmp_path / "p.yaml"
    file.write_text(f"{graph.namespace}/{TRACKER}:\n  ros__parameters:\n    U: 5\n    V: 4\n")
    arguments = ["U:=2", "rho:=1", "target_class:=*", "initial_roi:=[64.7, 41.7, 32, 32]"]
    process = launch(graph, "tracker", f"params_file:={file}", "image:=front/raw", *arguments)
    assert parameters(graph, "U", "V", "rho", "target_class") == [2, 4, 1.0, "*"]
    session = Session(graph, process, topic="front/raw")
    assert session.play([picture(START)])[0] == pytest.approx(Box(64.7, 41.7, 32, 32))
    graph.wait(lambda: graph.node.count_subscribers(f"{graph.namespace}/front/camera_info") == 1)
    assert process.stop() == 0
    assert "Traceback" not in process.log


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("tracker", ["U:=0"], "from 1 to 16"),
        ("tracker", ["params_file:=missing.yaml"], "missing.yaml"),
        ("follow", [], "cmd_vel"),
        ("follow", ["joint_velocities:=head", "mode:=base"], "cmd_vel"),
        ("follow", ["cmd_vel:=wheels", "mode:=arm"], "twist_cmds"),
        ("tracker", ["image:=/cam", "camera_info:=/cam"], "could not become active"),
        ("follow", ["cmd_vel:=nowhere", "method:=paper"], "may not steer a robot"),
    ],
)
def test_a_bad_launch_fails_with_the_cause(graph, name, arguments, cause):
    process = launch(graph, name, *arguments)
    assert process.child.wait(30) != 0
    assert cause in process.log
    assert "Traceback" not in process.log


def test_the_allocator_is_set_as_far_as_the_user_has_not_set_it(graph, monkeypatch):
    monkeypatch.setenv("MALLOC_TRIM_THRESHOLD_", "1000000")
    process = launch(graph, "tracker")
    tracker = graph.wait(lambda: re.search(r"process started with pid \[(\d+)\]", process.log))[1]
    graph.sync()
    variables = Path(f"/proc/{tracker}/environ").read_text().split("\0")
    assert {"MALLOC_TRIM_THRESHOLD_=1000000", f"MALLOC_MMAP_THRESHOLD_={2**25}"} <= set(variables)


def test_follow_starts_still_and_ends_with_its_launcher(graph):
    process = launch(graph, "follow", "cmd_vel:=wheels")
    commands = graph.listen(Twist, "wheels")
    assert graph.wait(lambda: commands)[0] == Twist()
    assert not graph.set(TRACKER, "method", "paper").successful
    process.stop(signal.SIGKILL)
    topics = [f"{graph.namespace}/{name}" for name in ("wheels", f"{TRACKER}/detection")]
    graph.wait(lambda: not any(map(graph.node.count_publishers, topics)))


def test_follow_steers_a_head_in_place_of_a_base(graph):
    launch(graph, "follow", "joint_velocities:=head")
    speeds = graph.listen(Float64MultiArray, "head")
    assert list(graph.wait(lambda: speeds)[0].data) == [0, 0]
    assert not graph.node.count_publishers(f"{graph.namespace}/cmd_vel")


def test_the_simulated_head_centres_the_target(graph):
    launch(graph, "servo", "mode:=pan_tilt", "depth_image:=sound", "twin:=true")
    poses = graph.listen(PoseStamped, f"/patchcsk_sim/{TRACKER}/pose")
    graph.wait(lambda: len(poses) > 120)
    position = poses[-1].pose.position
    assert (abs(position.x) < 0.05, abs(position.y) < 0.05, position.z > 1.85) == (True,) * 3


def test_follow_steers_an_arm_in_place_of_a_base(graph):
    launch(graph, "follow", "twist_cmds:=wrist")
    graph.wait(lambda: graph.node.count_publishers(f"{graph.namespace}/wrist"))
    assert not graph.node.count_publishers(f"{graph.namespace}/cmd_vel")


@pytest.mark.usefixtures("mujoco")
@pytest.mark.parametrize(
    "arguments",
    [["mode:=base"], ["mode:=pan_tilt", "noisy:=false"], ["mode:=arm", "real_time_factor:=0.7"]],
)
def test_each_mode_centres_a_solid_target(graph, arguments):
    launch(graph, "servo", "world:=solid", "depth_image:=sound", *arguments)
    poses = graph.listen(PoseStamped, f"/patchcsk_sim/{TRACKER}/pose")
    graph.wait(lambda: len(poses) > 120)
    assert abs(poses[-1].pose.position.x) < 0.05
    assert not graph.node.count_publishers("/clock")


def test_the_demo_tracks(graph):
    launch(graph, "demo")
    found = graph.listen(Detection2D, f"{TRACKER}/detection")
    graph.wait(lambda: len(found) > 30)
    assert found[-1].bbox.center.position.x > found[0].bbox.center.position.x + 20


def test_the_simulated_loop_moves_and_keeps_off_cmd_vel(graph):
    launch(graph, "servo")
    poses = graph.listen(PoseStamped, f"/patchcsk_sim/{TRACKER}/pose")
    graph.wait(lambda: len(poses) > 90)
    assert abs(poses[-1].pose.position.x) < 0.05
    assert not [
        name for name, _ in graph.node.get_topic_names_and_types() if name.endswith("/cmd_vel")
    ]


def test_the_demo_tracks_several_targets_from_its_detector(graph):
    launch(graph, "demo", "targets:=3")
    found = graph.listen(Detection2DArray, f"{TRACKER}/detections")
    graph.wait(lambda: found and len(found[-1].detections) == 3)
    assert {each.results[0].hypothesis.class_id for each in found[-1].detections} == {"tile"}
