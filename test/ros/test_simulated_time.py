"""The three nodes on the simulator's own clock."""

import signal
from contextlib import closing

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState

from patchcsk_ros.pipeline.timeline import stamp_of
from patchcsk_ros.ros.examples.simulator_node import ARM_TOPIC, CLOCK_TOPIC, COMMAND_TOPIC
from patchcsk_ros.sim.simulation import Simulation, SimulatorSettings
from patchcsk_ros.tracking.tracker import NOMINAL_RATE
from support.graph import FOLLOWER, SIMULATOR, TRACKER, Graph

ON_ITS_CLOCK = "-r", f"/clock:={CLOCK_TOPIC}", "-p", "use_sim_time:=true"
TOPICS = "-r", f"cmd_vel:={COMMAND_TOPIC}", "-r", f"twist_cmds:={ARM_TOPIC}"


class Loop:
    def __init__(self, graph, follower, **simulator):
        self.graph, first = graph, Simulation(SimulatorSettings(**simulator)).true_box()
        self.tracker = graph.run(
            "tracker_node", *ON_ITS_CLOCK, initial_roi=list(first), autostart=False
        )
        self.follower = graph.run("follower_node", *ON_ITS_CLOCK, *TOPICS, enabled=True, **follower)
        self.simulator = graph.run(
            "simulator_node", *ON_ITS_CLOCK, depth_image="sound", **simulator
        )
        self.poses = graph.listen(PoseStamped, f"{TRACKER}/pose")
        # The simulator waits for the tracker to subscribe, so no node joins a loop that has begun.
        graph.sync(FOLLOWER)
        graph.sync(SIMULATOR)
        for label in ("configure", "activate"):
            request = ChangeState.Request(transition=Transition(label=label))
            assert graph.call(ChangeState, f"{TRACKER}/change_state", request).success

    def path(self, seconds):
        """The target's position before the camera, by the seconds since the simulator began."""
        self.graph.wait(lambda: self.poses and stamp_of(self.poses[-1]) / 1e9 > 1 + seconds, 120)
        points = ((stamp_of(each) / 1e9 - 1, each.pose.position) for each in self.poses)
        return np.array([(time, point.x, point.y, point.z) for time, point in points])


def path_from_a_prompt_start(factor):
    """No test can see that two other nodes have found each other, so a late start is run again."""
    for _ in range(12):
        with closing(Graph()) as graph:
            loop = Loop(graph, {"target_range": 1.5}, real_time_factor=factor, noisy=False)
            seconds, x = loop.path(0.1).T[:2]
            if (abs(x - x[0])[seconds < 2.5 / NOMINAL_RATE] > 0.01).any():
                path = loop.path(4)
                assert "frozen" not in loop.follower.log
                return path
    pytest.fail("the robot never turned within its first three frames")


def test_a_slow_simulator_gives_the_same_path(ros):
    fast, slow = map(path_from_a_prompt_start, (1.0, 0.15))
    on_fast = np.array([np.interp(fast[:, 0], slow[:, 0], each) for each in slow.T[1:]]).T
    assert (np.linalg.norm(on_fast - fast[:, 1:], axis=1) / fast[:, 3]).max() < 0.02
    assert (abs(slow[-1, 1]) < 0.05, slow[-1, 3] < 1.55) == (True, True)


def test_a_paused_simulator_and_a_dead_tracker_stop_the_robot(graph):
    loop = Loop(graph, {"target_range": 0.8}, real_time_factor=0.3)
    commands = graph.listen(Twist, COMMAND_TOPIC)
    graph.wait(lambda: commands and commands[-1].linear.x)
    loop.simulator.child.send_signal(signal.SIGSTOP)
    try:
        graph.wait(lambda: commands[-1] == Twist())
        graph.wait(lambda: "simulated time stands still" in loop.follower.log)
    finally:
        loop.simulator.child.send_signal(signal.SIGCONT)
    graph.wait(lambda: commands[-1].linear.x)
    loop.tracker.stop(signal.SIGKILL)
    graph.wait(lambda: "no result has come" in loop.follower.log)
    graph.wait(lambda: commands[-1] == Twist())


@pytest.mark.usefixtures("mujoco")
def test_an_arm_brings_the_camera_to_a_solid_target(graph):
    loop = Loop(graph, {"mode": "arm", "target_range": 1.3}, world="solid", real_time_factor=0.7)
    twists = graph.listen(TwistStamped, ARM_TOPIC)
    assert loop.path(7)[-1, 1:] == pytest.approx((0, 0, 1.3), abs=0.05)
    assert {each.header.frame_id for each in twists} == {"camera_optical_frame"}
    assert 0 < stamp_of(twists[-1]) / 1e9 < 10
    assert not graph.node.count_publishers(f"{graph.namespace}/{COMMAND_TOPIC}")
