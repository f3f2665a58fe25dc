import signal
import sys
import time

import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped, Vector3Stamped
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import String
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros.ros import messages
from patchcsk_ros.ros.examples.simulator_node import COMMAND_TOPIC
from patchcsk_ros.sim.scene import WIDTH
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation
from support.graph import LATCHED, TRACKER, box_in, header
from support.scenes import START

FOLLOWER, SIMULATOR = "patchcsk_follower", "patchcsk_simulator"


def is_moving(commands):
    return bool(commands) and commands[-1] != Twist()


class Outputs:
    """Publishes what a tracker would for a target to the right."""

    def __init__(self, graph, kind=Twist):
        self.graph = graph
        self.commands = graph.listen(kind, "cmd_vel")
        self.detection = graph.publisher(Detection2D, f"{TRACKER}/detection")
        self.bearing = graph.publisher(Vector3Stamped, f"{TRACKER}/bearing")
        self.scale = graph.publisher(Vector3Stamped, f"{TRACKER}/scale")

    def frame(self, identity="1", age=0.0):
        stamped = header(time.time_ns() - int(age * 1e9))
        self.bearing.publish(messages.vector(stamped, (0.1, 0, 0.995)))
        self.scale.publish(messages.vector(stamped, (1, 1, 1)))
        self.graph.pause(0.01)
        self.detection.publish(messages.detection(stamped, START, 1, "", identity))
        self.graph.pause(0.02)

    def stream(self, **frame):
        """The commands that half a second of such frames brings."""
        self.commands.clear()
        for _ in range(15):
            self.frame(**frame)
        assert self.commands
        return list(self.commands)

    def until_moving(self, **frame):
        self.graph.wait(lambda: self.frame(**frame) or is_moving(self.commands))


def is_enabled(graph):
    request = GetParameters.Request(names=["enabled"])
    return graph.call(GetParameters, f"{FOLLOWER}/get_parameters", request).values[0].bool_value


def test_stands_still_until_enabled_and_on_old_input(graph):
    process = graph.run("follower_node")
    outputs = Outputs(graph)
    assert all(command == Twist() for command in outputs.stream())
    graph.set(FOLLOWER, "enabled", True)
    outputs.until_moving()
    assert outputs.commands[-1].angular.z < 0
    graph.wait(lambda: not is_moving(outputs.commands))
    assert all(command == Twist() for command in outputs.stream(age=1))
    assert "old on arrival" in process.log


def test_disables_itself_when_the_target_changes(graph):
    graph.run("follower_node", enabled=True)
    outputs = Outputs(graph)
    outputs.until_moving()
    graph.wait(lambda: not is_moving(outputs.commands))
    assert all(command == Twist() for command in outputs.stream(identity="2"))
    assert not is_enabled(graph)
    graph.set(FOLLOWER, "enabled", True)
    outputs.until_moving(identity="2")


def test_an_equal_id_from_a_restarted_tracker_is_another_target(graph):
    graph.run("follower_node", enabled=True)
    outputs, states = Outputs(graph), graph.publisher(String, f"{TRACKER}/state", LATCHED)
    outputs.until_moving()
    states.publish(String(data="idle"))
    graph.pause(0.3)
    outputs.stream()
    assert not is_enabled(graph)


def test_stamped_commands(graph):
    graph.run("follower_node", enabled=True, stamped=True, max_angular_speed=0.1)
    outputs = Outputs(graph, TwistStamped)
    graph.wait(lambda: outputs.stream()[-1].twist.angular.z == -0.1)
    assert outputs.commands[-1].header.stamp.sec == pytest.approx(time.time(), abs=5)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, "launcher killed"])
def test_its_last_word_is_stop(graph, ending):
    command = graph.command("follower_node", enabled=True, max_age=5)
    launcher = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    process = graph.spawn([*launcher, *command] if ending == "launcher killed" else command)
    outputs = Outputs(graph)
    outputs.until_moving()
    if ending == "launcher killed":
        process.stop(signal.SIGKILL)
    else:
        assert process.stop(ending) == 0
    graph.wait(lambda: not graph.node.count_publishers(f"{graph.namespace}/cmd_vel"))
    graph.pause(0.2)
    assert outputs.commands[-1] == Twist()


def test_the_closed_loop_centres_holds_stops_and_resumes(graph):
    first = Simulation().true_box()
    graph.run("tracker_node", initial_roi=list(first), target_width=TARGET_WIDTH)
    graph.run("follower_node", "-r", f"cmd_vel:={COMMAND_TOPIC}", enabled=True)
    answers = graph.listen(Detection2DArray, f"{TRACKER}/detections")
    commands = graph.listen(Twist, COMMAND_TOPIC)
    graph.run("simulator_node")

    def assert_on_target(frames_to_settle, frames):
        answers.clear()
        graph.wait(lambda: len(answers) >= frames_to_settle + frames, 60)
        boxes = [box_in(answer) for answer in answers[frames_to_settle:]]
        assert max(abs(box.centre[0] - WIDTH / 2) for box in boxes) < 0.02 * WIDTH
        assert max(abs(box.width / first.width - 1) for box in boxes) < 0.05

    assert_on_target(90, 120)
    for fault in ("covered", "paused"):
        graph.wait(lambda: is_moving(commands))
        graph.set(SIMULATOR, fault, True)
        graph.pause(0.3)
        stopped = len(commands) - 1
        graph.pause(0.7)
        assert all(command == Twist() for command in commands[stopped:])
        graph.set(SIMULATOR, fault, False)
        assert_on_target(90, 30)
    assert answers[-1].detections[0].id == "1"
