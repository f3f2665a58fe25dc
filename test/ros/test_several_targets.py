import time

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PoseStamped, Twist
from rcl_interfaces.srv import GetParameters
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros import Box
from patchcsk_ros.io.message_types import typestore
from patchcsk_ros.io.run_csv import read_run
from patchcsk_ros.pipeline.feed import read_detection
from patchcsk_ros.ros import messages
from patchcsk_ros.sim.crowd import Crowd
from support import bags
from support.command import patchcsk
from support.graph import FOLLOWER, LATCHED, TRACKER, header
from support.rig import stamp
from support.scenes import drift, noisy, picture

LEFT, RIGHT = Box(20, 90, 60, 50), Box(240, 90, 60, 50)
BOTH = picture(LEFT, extra=[(7, RIGHT)])
K = [300.0, 0.0, 160.0, 0.0, 300.0, 120.0, 0.0, 0.0, 1.0]


def ros_type(kind):
    package, *_, name = kind.split("/")
    return getattr(pytest.importorskip(f"{package}.msg"), name)


def over_the_wire(message):
    kind = message.__msgtype__
    return deserialize_message(bytes(typestore().serialize_cdr(message, kind)), ros_type(kind))


class Client:
    def __init__(self, graph):
        self.graph, self.rosters = (
            graph,
            graph.listen(DiagnosticArray, f"{TRACKER}/targets", LATCHED),
        )
        self._add = graph.publisher(Detection2D, f"{TRACKER}/add")
        self._named = {n: graph.publisher(String, f"{TRACKER}/{n}") for n in ("select", "remove")}
        self.calibration = graph.publisher(CameraInfo, "camera_info")
        graph.deliver(self.calibration, CameraInfo(width=320, height=240, k=K))
        graph.wait(lambda: self.rosters)

    def ask(self, verb, name, box=None):
        """The roster that it brings."""
        self.graph.sync()
        count = len(self.rosters)
        if verb == "add":
            self.graph.deliver(self._add, messages.detection(header(0), box, 1, "cup", name))
        else:
            self.graph.deliver(self._named[verb], String(data=name))
        self.graph.wait(lambda: len(self.rosters) > count)
        return self.roster

    @property
    def roster(self):
        return [
            (s.name, s.message, {v.key: v.value for v in s.values}) for s in self.rosters[-1].status
        ]

    @property
    def selected(self):
        return [name for name, _, values in self.roster if values.get("selected") == "true"]


def test_add_select_and_remove(graph, tracker):
    session = tracker(max_targets=4, target_width=0.2)
    client, single = Client(graph), graph.listen(Detection2D, f"{TRACKER}/detection")
    poses = graph.listen(PoseStamped, f"{TRACKER}/pose")
    session.send(BOTH)
    client.ask("add", "left", LEFT)
    assert client.ask("add", "right", RIGHT) == [
        (name, "tracking", {"class": "cup", "selected": "false", "reason": ""})
        for name in ("left", "right")
    ]
    found = session.send(BOTH).detections
    assert {each.id: each.results[0].pose.pose.position.x > 0 for each in found} == {
        "left": False,
        "right": True,
    }
    assert found[0].results[0].pose.pose.position.z == pytest.approx(1, rel=0.03)
    assert (single, poses, session.states[-1]) == ([], [], "idle")

    assert client.ask("add", "left", RIGHT)[-1] == (
        "left",
        "refused",
        {"reason": "cannot add it: that id is in use"},
    )
    assert (len(client.ask("select", "right")), client.selected) == (2, ["right"])
    session.send(BOTH)
    graph.wait(lambda: single and poses)
    assert (single[0].id, poses[0].pose.position.x > 0, session.states[-1]) == (
        "right",
        True,
        "tracking",
    )
    assert [name for name, *_ in client.ask("remove", "right")] == ["left"]
    session.await_state("idle")


def test_a_users_target_has_no_successor_until_a_reset(graph, tracker):
    session = tracker(initial_roi=list(LEFT), target_class="cup", lost_timeout=0.3)
    detector = graph.publisher(Detection2DArray, "detections_in")

    def ids_beside_a_stranger():
        for _ in range(20):
            answer = session.send(picture(extra=[(7, RIGHT)]))
            found = [messages.detection(answer.header, RIGHT, 0.9, "cup", "")]
            graph.deliver(detector, Detection2DArray(header=answer.header, detections=found))
        return {each.id for answer in session.answers[-20:] for each in answer.detections}

    assert len(session.send(BOTH).detections) == 1
    assert (ids_beside_a_stranger(), session.states[-1]) == (set(), "idle")
    assert "call ~/reset" in session.process.log
    graph.call(Trigger, f"{TRACKER}/reset", Trigger.Request())
    assert (ids_beside_a_stranger(), session.states[-1]) == ({"2"}, "tracking")


def test_the_roster_says_why_a_target_has_no_box(graph, tracker):
    session = tracker(initial_roi=list(RIGHT))
    client = Client(graph)

    def await_status(state, reason):
        graph.wait(lambda: [(s, v["reason"]) for _, s, v in client.roster] == [(state, reason)])

    session.play([picture(RIGHT)] * 5)
    await_status("tracking", "")
    session.play([picture()] * 20)
    await_status("lost", "low_score")
    session.play([picture(RIGHT)] * 20)
    await_status("tracking", "")
    session.play(map(picture, drift(30, 4, 0, RIGHT)))
    await_status("lost", "out_of_frame")
    graph.set(TRACKER, "stale_timeout", 0.1)
    await_status("stale", "no_frame")


@pytest.mark.parametrize("view", ["debug_image", "debug_image/compressed"])
def test_a_double_click_selects(graph, tracker, view):
    session = tracker(max_targets=4, initial_roi=list(LEFT))
    client, clicks = Client(graph), graph.publisher(Point, f"{TRACKER}/{view}_mouse_left")
    session.send(BOTH)
    graph.wait(lambda: client.selected)
    client.ask("add", "right", RIGHT)
    for x in (270.0, 272.0):
        clicks.publish(Point(x=x, y=110.0))
    graph.wait(lambda: client.selected == ["right"])
    assert len(client.roster) == 2


def test_the_follower_follows_only_the_selected_and_stops_at_every_change(graph, tracker):
    session = tracker(max_targets=4)
    graph.run("follower_node", max_age=2, resume_timeout=60)
    client, commands = Client(graph), graph.listen(Twist, "cmd_vel")
    random = np.random.default_rng(0)

    def turn():
        for _ in range(10):
            session.send(noisy(BOTH, 1, random), time.time_ns())
            graph.pause(0.03)
        graph.sync(FOLLOWER)
        handled = time.time_ns()
        return graph.wait(lambda: commands.since(handled))[-1].angular.z

    def is_enabled():
        request = GetParameters.Request(names=["enabled"])
        reply = graph.call(GetParameters, f"{FOLLOWER}/get_parameters", request)
        return reply.values[0].bool_value

    turn()
    client.ask("add", "left", LEFT)
    client.ask("add", "right", RIGHT)
    graph.set(FOLLOWER, "enabled", True)
    assert turn() == 0
    client.ask("select", "right")
    graph.wait(lambda: turn() < 0)
    client.ask("select", "left")
    assert (turn(), is_enabled()) == (0, False)
    graph.set(FOLLOWER, "enabled", True)
    graph.wait(lambda: turn() > 0)
    client.ask("remove", "right")
    assert turn() > 0
    client.ask("remove", "left")
    client.ask("add", "left", RIGHT)
    client.ask("select", "left")
    assert (turn(), is_enabled()) == (0, False)


@pytest.mark.parametrize("kind", bags.DETECTOR_TYPES)
def test_the_node_and_track_give_the_same_boxes_with_each_detector(
    graph, tracker, tmp_path, capfd, kind
):
    crowd, records = Crowd(4), []
    session = tracker(max_targets=8, target_class="cup")
    detector = graph.publisher(ros_type(kind), "detections_in")
    for index in range(40):
        frame = crowd.frame(index)
        if index % 6 == 0 and index:
            boxes = [each.box for each in crowd.detect(index - 6)]
            message = bags.detector_message(kind, boxes, stamp(index - 6))
            records.append(("/yolo", stamp(index) - 1, message))
            graph.deliver(detector, over_the_wire(message))
        records.append(("/image", stamp(index), bags.image(bags.encode(frame), stamp(index))))
        session.send(frame)
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {max_targets: 8, target_class: cup}}")
    bag = bags.write_bag(tmp_path / "bag", records)
    assert (
        patchcsk(
            capfd, "track", bag, "--config", tmp_path / "p.yaml", "--out", tmp_path / "run.csv"
        ).code
        == 0
    )
    replayed = list(read_run(tmp_path / "run.csv").values())
    assert len(replayed[-1]) == 4
    for answer, boxes in zip(session.answers, replayed, strict=True):
        live = {each.id: read_detection(each).box for each in answer.detections}
        assert live == {name: pytest.approx(box, abs=1e-3) for name, box in boxes.items()}


def test_another_type_gets_one_line_with_the_remedy(graph, tracker):
    session = tracker(target_class="cup")
    graph.node.create_publisher(String, "detections_in", 1)
    session.await_log("carries std_msgs/msg/String; give detections_in a topic of vision_msgs")
    graph.pause(0.6)
    assert session.process.log.count("carries") == 1


def test_an_oversized_message_is_served_with_its_best_boxes(graph, tracker):
    session = tracker(target_class="cup")
    detector = graph.publisher(ros_type(bags.ARRAY), "detections_in")
    session.send(BOTH)
    boxes = [LEFT, *(Box(n, 5, 20, 20) for n in range(299))]
    detector.publish(over_the_wire(bags.detector_message(bags.ARRAY, boxes, stamp(0))))
    session.await_log("the best 128 are kept")
    assert session.play([BOTH])[0].iou(LEFT) > 0.95
