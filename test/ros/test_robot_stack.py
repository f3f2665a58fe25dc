"""What the rest of a robot expects: the lifecycle, odometry, TF and markers."""

from pathlib import Path

import numpy as np
import pytest
import yaml

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition, TransitionEvent
from lifecycle_msgs.srv import ChangeState, GetState
from nav_msgs.msg import Odometry
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2D, Detection2DArray
from visualization_msgs.msg import Marker, MarkerArray

from patchcsk_ros.ros import messages
from support.graph import LATCHED, TRACKER, Session, box_in, calibrate, header, roi_message
from support.rig import stamp
from support.scenes import START, drift, picture

ROI, OTHER = list(START), START._replace(x=220)
ONE, BOTH = picture(START), picture(START, extra=[(7, OTHER)])
WIDTH = 0.32  # which puts the target at 1.5 m
STREAMS = ("image", "depth", "camera_info", "detections_in")


def change(graph, label="", number=0):
    request = ChangeState.Request(transition=Transition(label=label, id=number))
    return graph.call(ChangeState, f"{TRACKER}/change_state", request).success


def lifecycle_state(graph):
    return graph.call(GetState, f"{TRACKER}/get_state", GetState.Request()).current_state.label


def subscribed(graph):
    return [graph.node.count_subscribers(f"{graph.namespace}/{name}") > 0 for name in STREAMS]


def xyz(point):
    return [point.x, point.y, point.z]


def test_it_starts_active_and_lets_go_of_everything_while_it_is_not(graph, tracker):
    session = tracker(initial_roi=ROI, use_sim_time=True)
    events = graph.listen(TransitionEvent, f"{TRACKER}/transition_event")
    rois = graph.publisher(RegionOfInterest, f"{TRACKER}/roi")
    assert (lifecycle_state(graph), session.play([ONE])) == ("active", [START])
    assert change(graph, "deactivate")
    session.await_state("idle")
    graph.wait(lambda: not any(subscribed(graph)))
    graph.wait(lambda: events and events[-1].goal_state.label == "inactive")
    rois.publish(roi_message(START))
    session.await_log("the node is not active")
    assert graph.set(TRACKER, "image_transport", "compressed").successful
    assert graph.set(TRACKER, "image_transport", "raw").successful

    assert change(graph, "activate")
    graph.wait(lambda: all(subscribed(graph)))
    graph.connect(session.camera)
    assert [box_in(session.send(ONE, stamp(n))) for n in (0, 1, 0)] == [None] * 3
    rois.publish(roi_message(START))
    session.await_state("tracking")
    assert session.send(ONE).detections[0].id == "2"


def test_a_manager_can_take_it_through_every_transition(graph):
    process = graph.run("tracker_node", autostart=False, initial_roi=ROI)
    assert (lifecycle_state(graph), any(subscribed(graph))) == ("unconfigured", False)
    assert not change(graph, "activate")
    assert not change(graph, number=Transition.TRANSITION_DEACTIVATE)
    for label, state in [("configure", "inactive"), ("cleanup", "unconfigured")] * 2:
        assert (change(graph, label), lifecycle_state(graph)) == (True, state)
    assert (change(graph, "configure"), change(graph, "activate")) == (True, True)
    session = Session(graph, process)
    assert session.play([ONE]) == [START]
    assert (change(graph, "shutdown"), lifecycle_state(graph)) == (True, "finalized")
    session.await_state("idle")
    graph.wait(lambda: not any(subscribed(graph)))
    assert process.stop() == 0
    assert "Traceback" not in process.log


def test_activating_again_brings_back_a_latched_calibration_but_no_latched_roi(graph, tracker):
    rois = graph.node.create_publisher(RegionOfInterest, f"{TRACKER}/roi", LATCHED)
    rois.publish(roi_message(START))
    session = tracker(target_width=WIDTH)
    calibrate(graph)
    graph.wait(lambda: session.send(ONE).detections)
    assert change(graph, "deactivate")
    graph.wait(lambda: not any(subscribed(graph)))
    assert change(graph, "activate")
    graph.connect(session.camera)
    graph.pause(1)
    assert session.play([ONE] * 3) == [None] * 3
    rois.publish(roi_message(START))
    session.await_state("tracking")
    distance = graph.wait(lambda: session.send(ONE).detections[0].results[0].pose.pose.position.z)
    assert distance == pytest.approx(1.5, rel=0.02)


def test_odometry_goes_with_the_pose_and_has_velocity_and_covariances(graph, tracker):
    session = tracker(initial_roi=ROI, target_width=WIDTH)
    poses = graph.listen(PoseStamped, f"{TRACKER}/pose")
    states = graph.listen(Odometry, f"{TRACKER}/odometry")
    calibrate(graph)
    session.play(map(picture, drift(30, 2, -1)))
    graph.wait(lambda: len(poses) == len(states) == 30)
    assert [(s.header, s.pose.pose) for s in states] == [(p.header, p.pose) for p in poses]
    first, last = states[0], states[-1]
    assert (last.pose.pose.orientation.w, last.child_frame_id) == (1, "target_1")
    assert xyz(last.twist.twist.linear) == pytest.approx([0.3, -0.15, 0], abs=0.04)
    assert first.twist.covariance[0] > 100 * last.twist.covariance[0]
    for covariance in (last.pose.covariance, last.twist.covariance):
        matrix = np.reshape(covariance, (6, 6))
        np.testing.assert_allclose(matrix, matrix.T)
        assert 0 < np.linalg.eigvalsh(matrix[:3, :3]).min() < matrix[2, 2] < 0.01
        assert matrix.diagonal()[3:].min() >= 1e6


class Frames:
    def __init__(self, graph, session):
        self.graph, self.session = graph, session
        self.messages = graph.listen(TFMessage, "/tf")
        calibrate(graph)

    def of(self, image):
        """The transforms of one frame, by their names."""
        answer = self.session.send(image)
        self.graph.sync()
        found = (each for message in self.messages for each in message.transforms)
        return {t.child_frame_id: t.transform for t in found if t.header == answer.header}


def test_each_target_has_a_frame_and_the_selected_one_the_bare_name(graph, tracker):
    session = tracker(initial_roi=ROI, target_width=WIDTH, max_targets=2, target_tf_name="cup")
    frames, select = Frames(graph, session), graph.publisher(String, f"{TRACKER}/select")
    session.send(BOTH)
    add = graph.publisher(Detection2D, f"{TRACKER}/add")
    add.publish(messages.detection(header(0), OTHER, 1, "", "blue"))
    session.await_log("tracking target blue")
    found = frames.of(BOTH)
    assert (set(found), found["cup"]) == ({"cup", "cup_1", "cup_blue"}, found["cup_1"])
    assert xyz(found["cup_blue"].translation) == pytest.approx([0.46, -0.08, 1.5], abs=0.02)
    assert found["cup"].rotation.w == 1
    select.publish(String(data="blue"))
    graph.wait(lambda: (found := frames.of(BOTH))["cup"] == found["cup_blue"])
    assert set(frames.of(ONE)) == {"cup_1"}
    assert not graph.set(TRACKER, "target_tf_name", "/cup").successful
    graph.set(TRACKER, "target_tf_name", "")
    assert frames.of(ONE) == {}


def test_the_bare_name_never_passes_to_the_detectors_next_choice(graph, tracker):
    session = tracker(target_class="cup", target_width=WIDTH, target_tf_name="cup")
    frames, select = Frames(graph, session), graph.publisher(String, f"{TRACKER}/select")
    detector = graph.publisher(Detection2DArray, "detections_in")

    def detect(box):
        then = session.send(BOTH).header
        found = [messages.detection(then, box, 0.9, "cup", "")]
        detector.publish(Detection2DArray(header=then, detections=found))
        session.await_state("tracking")
        return set(frames.of(BOTH))

    assert detect(START) == {"cup", "cup_1"}
    graph.call(Trigger, f"{TRACKER}/reset", Trigger.Request())
    session.await_state("idle")
    assert detect(OTHER) == {"cup_2"}
    select.publish(String(data="2"))
    graph.wait(lambda: set(frames.of(BOTH)) == {"cup", "cup_2"})


def test_markers_show_a_ray_or_a_position_with_the_id_and_expire(graph, tracker):
    session = tracker(initial_roi=ROI)
    arrays = graph.listen(MarkerArray, f"{TRACKER}/markers")
    calibrate(graph)
    session.send(ONE)
    graph.set(TRACKER, "target_width", WIDTH)
    session.play([ONE, picture(), picture()])
    graph.sync()
    (ray, name), (ball, label) = (array.markers for array in arrays)
    assert (ray.type, ball.type) == (Marker.LINE_STRIP, Marker.SPHERE)
    assert xyz(ball.pose.position) == pytest.approx([-0.14, -0.08, 1.5], abs=0.02)
    assert ray.points[1].x / ray.points[1].z == pytest.approx(-0.14 / 1.5, abs=0.005)
    assert (name.text, label.text, ball.header) == ("1", "1", header(stamp(1)))
    assert (ray.ns, ray.id) == (ball.ns, ball.id) != (label.ns, label.id)
    assert all(marker.lifetime.nanosec and marker.color.a for marker in (ray, name, ball, label))


def test_the_rviz_configuration_shows_topics_that_the_node_has(graph, tracker):
    tracker()
    text = (Path(__file__).parents[2] / "config/tracker.rviz").read_text()
    displays = yaml.safe_load(text)["Visualization Manager"]["Displays"]
    shown = {d["Topic"]["Value"]: d["Class"].split("/")[1] for d in displays if "Topic" in d}
    assert f"/{TRACKER}/markers" in shown
    for topic, kind in shown.items():
        (publisher,) = graph.wait(
            lambda t=topic: graph.node.get_publishers_info_by_topic(graph.namespace + t)
        )
        assert publisher.topic_type.endswith(f"/{kind}")


CLASHING = "-r", "image:=cam", "-r", "camera_info:=cam"


@pytest.mark.parametrize("remappings", [CLASHING, ("-r", "~/roi:=cam", "-r", "~/select:=cam")])
def test_a_node_that_cannot_start_itself_exits_with_one_line(graph, remappings):
    process = graph.run("tracker_node", *remappings)
    assert process.child.wait(30) == 2
    (line,) = process.log.splitlines()
    assert "/cam cannot carry both" in line


def test_an_activation_that_fails_says_why_and_leaves_no_subscription(graph):
    process = graph.run("tracker_node", *CLASHING, autostart=False)
    assert change(graph, "configure")
    assert not change(graph, "activate")
    assert "could not become active" in process.log
    graph.wait(lambda: not graph.node.count_subscribers(f"{graph.namespace}/cam"))
    assert process.stop() == 0
