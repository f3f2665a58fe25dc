import os
import signal
import sys
import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import Twist, TwistStamped, Vector3Stamped
from rcl_interfaces.srv import GetParameters
from std_msgs.msg import Float64MultiArray, String
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros.following.settings import PERIOD
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.ros import messages
from patchcsk_ros.ros.environment import LAUNCHER_VARIABLE
from patchcsk_ros.ros.examples.simulator_node import COMMAND_TOPIC, JOINT_TOPIC
from patchcsk_ros.sim.scene import HEIGHT, WIDTH
from patchcsk_ros.sim.simulation import TARGET_WIDTH, Simulation
from support.graph import FOLLOWER, LATCHED, SIMULATOR, TRACKER, Session, box_in, calibrate, header
from support.scenes import START, noisy, picture

OTHER = START._replace(x=220)
PATIENT = {"enabled": True, "resume_timeout": 60}  # for tests that wait on other processes
STOCK_BASE = """
import sys, rclpy, geometry_msgs.msg as m
rclpy.init(args=[])
node, say = rclpy.create_node("base"), lambda got: got.twist.angular.z and print("turning")
node.create_subscription(m.TwistStamped, sys.argv[1], say, 1)
try:
    rclpy.spin(node)
finally:
    node.destroy_node()
"""


def is_moving(commands):
    return bool(commands) and commands[-1] != Twist()


def await_closed_loop(graph, answers):
    """Discovery can take seconds. The target starts 83 pixels off the middle."""
    graph.wait(lambda: answers and abs(box_in(answers[-1]).centre[0] - WIDTH / 2) < 30)
    answers.clear()


class Outputs:
    """Publishes what a tracker would for a target to the right."""

    def __init__(self, graph, kind=Twist):
        self.graph = graph
        self.commands = graph.listen(kind, "cmd_vel") if kind else []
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
        """The commands that are published during at least half a second of such frames."""
        began = time.time_ns()
        for _ in range(15):
            self.frame(**frame)
        return self.graph.wait(lambda: self.commands.since(began) or self.frame(**frame))

    def until_moving(self, **frame):
        self.graph.wait(lambda: self.frame(**frame) or is_moving(self.commands))

    def until_still(self):
        """With no frame left on its way, which could move it again."""
        self.graph.sync(FOLLOWER)
        handled = time.time_ns()
        self.graph.wait(lambda: Twist() in self.commands.since(handled))


def is_enabled(graph):
    request = GetParameters.Request(names=["enabled"])
    return graph.call(GetParameters, f"{FOLLOWER}/get_parameters", request).values[0].bool_value


def test_stands_still_until_enabled_and_on_old_input(graph):
    process = graph.run("follower_node", resume_timeout=60)
    outputs = Outputs(graph)
    assert all(command == Twist() for command in outputs.stream())
    graph.set(FOLLOWER, "enabled", True)
    outputs.until_moving()
    assert outputs.commands[-1].angular.z < 0
    outputs.until_still()
    assert all(command == Twist() for command in outputs.stream(age=1))
    graph.wait(lambda: outputs.frame(age=1) or "old on arrival" in process.log)


def test_disables_itself_when_the_target_changes(graph):
    graph.run("follower_node", **PATIENT)
    outputs = Outputs(graph)
    outputs.until_moving()
    outputs.until_still()
    assert all(command == Twist() for command in outputs.stream(identity="2"))
    assert not is_enabled(graph)
    graph.set(FOLLOWER, "enabled", True)
    outputs.until_moving(identity="2")


def test_an_equal_id_from_a_restarted_tracker_is_another_target(graph):
    graph.run("follower_node", **PATIENT)
    outputs, states = Outputs(graph), graph.publisher(String, f"{TRACKER}/state", LATCHED)
    outputs.until_moving()
    graph.deliver(states, String(data="idle"))
    outputs.stream()
    assert not is_enabled(graph)


def test_stamped_commands(graph):
    graph.run("follower_node", enabled=True, stamped=True, max_angular_speed=0.1)
    outputs = Outputs(graph, TwistStamped)
    graph.wait(lambda: outputs.stream()[-1].twist.angular.z == -0.1)
    assert outputs.commands[-1].header.stamp.sec == pytest.approx(time.time(), abs=5)


def stamped_listener(graph):
    """In another process, since one cannot have a topic with two types."""
    return graph.spawn([sys.executable, "-u", "-c", STOCK_BASE, f"{graph.namespace}/cmd_vel"])


def test_it_finds_out_that_the_base_takes_stamped_commands(graph):
    process, base = graph.run("follower_node", **PATIENT), stamped_listener(graph)
    outputs = Outputs(graph, kind=None)
    graph.wait(lambda: outputs.frame() or "turning" in base.log)
    assert "now carries TwistStamped" in process.log
    base.stop()
    outputs.commands = graph.listen(Twist, "cmd_vel")
    outputs.until_moving()


def test_a_logger_of_the_other_type_does_not_take_the_commands_from_the_base(graph):
    process = graph.run("follower_node", enabled=True, max_age=2)
    outputs = Outputs(graph)
    outputs.until_moving()
    # Until start-up is over, by the follower's own timer.
    graph.wait(lambda: outputs.frame() or len(outputs.commands) > 4.5 / PERIOD, 60)
    logger = stamped_listener(graph)
    graph.wait(lambda: outputs.frame() or "gets nothing" in process.log)
    assert all(command != Twist() for _ in range(3) for command in outputs.stream())
    assert "turning" not in logger.log


def test_with_subscribers_of_both_types_from_the_start_it_stands_still_and_asks(graph):
    topic, listener = f"{graph.namespace}/cmd_vel", stamped_listener(graph)
    graph.node.create_subscription(Twist, "cmd_vel", lambda _: None, 1)
    graph.wait(lambda: graph.node.count_subscribers(topic) == 2)
    process = graph.run("follower_node", **PATIENT)
    outputs = Outputs(graph)
    for _ in range(3):
        graph.wait(lambda p=process: outputs.frame() or "set stamped" in p.log)
        if "gets nothing" not in process.log and "now carries" not in process.log:
            break
        process.stop()  # on a busy machine it found one of them long before the other
        process = graph.run("follower_node", **PATIENT)
    graph.wait(lambda: outputs.frame() or "set stamped to true or false" in process.log)
    assert all(command == Twist() for command in outputs.stream())
    listener.stop()
    outputs.until_moving()


def test_it_stands_still_while_two_trackers_share_its_topics(graph):
    process = graph.run("follower_node", enabled=True)
    outputs = Outputs(graph)
    second = graph.publisher(Detection2D, f"{TRACKER}/detection")
    graph.wait(lambda: "several trackers publish" in process.log)
    assert all(command == Twist() for command in outputs.stream())
    graph.node.destroy_publisher(second)
    outputs.until_moving()


def test_it_disables_itself_after_resume_timeout(graph):
    process = graph.run("follower_node", enabled=True, resume_timeout=2)
    Outputs(graph).until_moving()
    graph.wait(lambda: not is_enabled(graph))
    assert "resume_timeout" in process.log


def test_a_type_that_nobody_takes_is_remarked_on(graph):
    process = graph.run("follower_node", stamped=False)
    graph.node.create_subscription(TwistStamped, "cmd_vel", print, 1)
    graph.wait(lambda: "takes the type that stamped asks for" in process.log)


def test_new_publishers_are_a_restart_even_before_their_targets_are_heard_of(graph):
    graph.run("follower_node", **PATIENT)
    outputs = Outputs(graph)
    outputs.until_moving()
    graph.node.destroy_publisher(outputs.detection)
    outputs.until_still()
    outputs.detection = graph.publisher(Detection2D, f"{TRACKER}/detection")
    assert all(command == Twist() for command in outputs.stream())
    assert not is_enabled(graph)


class Live:
    """The real tracker and follower, on a camera whose target is off to the left."""

    def __init__(self, graph):
        self.graph, self.random = graph, np.random.default_rng(0)
        self.follower = graph.run("follower_node", **PATIENT, max_age=1)
        self.start_tracker(START)
        self.commands = graph.listen(Twist, "cmd_vel")
        calibrate(graph)

    def start_tracker(self, box):
        process = self.graph.run("tracker_node", initial_roi=list(box), stale_timeout=60)
        self.session = Session(self.graph, process)

    def show(self, is_noisy=True):
        frame = picture(START, extra=[(7, OTHER)])
        self.session.send(noisy(frame, 2, self.random) if is_noisy else frame, time.time_ns())
        self.graph.pause(0.03)
        return is_moving(self.commands)


def test_a_frozen_picture_stops_the_robot_until_it_changes_or_is_enabled_again(graph):
    live = Live(graph)
    graph.wait(live.show)
    assert all(live.show() for _ in range(25))
    graph.wait(lambda: not live.show(is_noisy=False))
    assert not any(live.show(is_noisy=False) for _ in range(15))
    assert (live.session.states[-1], is_enabled(graph)) == ("tracking", True)
    assert "frozen" in live.follower.log
    live.commands.clear()
    graph.set(FOLLOWER, "enabled", True)
    graph.wait(lambda: live.show(is_noisy=False) or any(c != Twist() for c in live.commands))
    graph.wait(lambda: not live.show(is_noisy=False))
    graph.wait(live.show)


def test_a_tracker_that_is_killed_and_restarts_on_another_object_is_not_followed(graph):
    live = Live(graph)
    graph.wait(live.show)
    live.session.process.stop(signal.SIGKILL)
    graph.wait(lambda: not is_moving(live.commands))
    live.commands.clear()
    live.start_tracker(OTHER)

    def has_answered_enough():
        live.session.post(picture(extra=[(7, OTHER)]), time.time_ns())
        graph.pause(0.05)
        return len(live.session.answers) >= 30 and not is_enabled(graph)

    # DDS still lists the killed tracker, so only answers show that the new one has started.
    graph.wait(has_answered_enough)
    assert live.session.answers[-1].detections[0].id == "1"
    assert all(command == Twist() for command in live.commands)


def test_it_runs_while_its_launcher_lives_and_not_after(graph):
    command = graph.command("follower_node")
    graph.spawn(command, **{LAUNCHER_VARIABLE: str(os.getpid())})
    commands = graph.listen(Twist, "cmd_vel")
    graph.wait(lambda: len(commands) > 20)
    dead = graph.spawn([sys.executable, "-c", ""]).child
    dead.wait()
    assert graph.spawn(command, **{LAUNCHER_VARIABLE: str(dead.pid)}).child.wait(30) == 0


def test_a_head_centres_the_target_and_its_watchdog_stops_it_when_the_follower_dies(graph):
    graph.run("tracker_node", initial_roi=list(Simulation().true_box()))
    follower = graph.run("follower_node", enabled=True, mode="pan_tilt")
    graph.run("joint_watchdog_node", "-r", f"commands:={JOINT_TOPIC}")
    answers = graph.listen(Detection2DArray, f"{TRACKER}/detections")
    speeds = graph.listen(Float64MultiArray, JOINT_TOPIC)
    graph.run("simulator_node")
    await_closed_loop(graph, answers)
    graph.wait(lambda: len(answers) >= 150, 60)
    centres = np.array([box_in(answer).centre for answer in answers[90:]])
    assert np.abs(centres - (WIDTH / 2, HEIGHT / 2)).max() < 0.02 * WIDTH
    assert min(each.data[1] for each in speeds) < 0 < max(each.data[0] for each in speeds)
    assert not graph.node.count_publishers(f"{graph.namespace}/cmd_vel")
    graph.wait(lambda: any(speeds[-1].data))
    follower.stop(signal.SIGKILL)
    killed = time.time_ns()
    graph.wait(lambda: len(speeds.since(killed)) > 10)
    assert list(speeds[-1].data) == [0, 0]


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
    graph.drain()
    graph.wait(lambda: outputs.commands[-1] == Twist())


def test_the_closed_loop_centres_holds_stops_and_resumes(graph):
    first = Simulation().true_box()
    graph.run("tracker_node", initial_roi=list(first), target_width=TARGET_WIDTH)
    graph.run("follower_node", "-r", f"cmd_vel:={COMMAND_TOPIC}", enabled=True)
    answers = graph.listen(Detection2DArray, f"{TRACKER}/detections")
    commands = graph.listen(Twist, COMMAND_TOPIC)
    graph.run("simulator_node", depth_image="sound")

    def assert_on_target(frames_to_settle, frames):
        answers.clear()
        graph.wait(lambda: len(answers) >= frames_to_settle + frames, 60)
        boxes = [box_in(answer) for answer in answers[frames_to_settle:]]
        assert max(abs(box.centre[0] - WIDTH / 2) for box in boxes) < 0.02 * WIDTH
        assert max(abs(box.width / first.width - 1) for box in boxes) < 0.05

    await_closed_loop(graph, answers)
    assert_on_target(90, 120)
    for fault in ("covered", "paused", "frozen"):
        graph.wait(lambda: is_moving(commands))
        graph.set(SIMULATOR, fault, True)
        limit = time.time_ns() + (0.6 if fault == "frozen" else 0.3) * SECOND
        graph.wait(lambda at=limit: commands.since(at + 0.7 * SECOND))
        # The command that is in force at the limit was published up to one period before it.
        assert all(command == Twist() for command in commands.since(limit - PERIOD * SECOND)), fault
        graph.set(SIMULATOR, fault, False)
        assert_on_target(90, 30)
    assert answers[-1].detections[0].id == "1"
