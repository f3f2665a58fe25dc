from pathlib import Path

import cv2
import numpy as np
import pytest

pytest.importorskip("rclpy")

from cv_bridge import CvBridge
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PoseStamped, Vector3Stamped
from rclpy.duration import Duration
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros import Box
from patchcsk_ros.evaluation.datasets import find_targets
from patchcsk_ros.evaluation.metrics import Scores
from patchcsk_ros.pipeline.images.raw import decode_raw
from patchcsk_ros.ros import messages
from support.command import boxes_of, patchcsk
from support.encodings import BAYER, GREY, PACKED, YUV, encode, fields
from support.graph import BEST_EFFORT, LATCHED, TRACKER, box_in, header, image_message, roi_message
from support.rig import stamp
from support.scenes import START, drift, opening, picture
from support.stage import rolled

BOXES = drift(40)
FRAMES = [picture(box) for box in BOXES]
ROI = list(START)
PAPER = str(Path(__file__).parents[2] / "config/paper.yaml")


def test_carscale_over_dds_with_the_papers_settings(tracker, sequences):
    (target,) = find_targets([sequences / "otb/CarScale"])
    session = tracker("--params-file", PAPER, initial_roi=list(target.truth[0]))
    assert Scores.of(session.play(opening(target, 252)), target.truth).auc >= 0.75


def test_the_node_gives_the_boxes_that_the_command_gives_on_a_bag(tracker, capfd, tmp_path):
    pytest.importorskip("rosbags")
    from support import bags

    frames = [*FRAMES[:15], *[picture()] * 5, *FRAMES[20:]]
    bag = bags.write_bag(tmp_path / "bag", bags.camera(frames))
    rows = patchcsk(capfd, "track", bag, "--roi", "100,80,64,48").rows
    live = tracker(initial_roi=ROI).play(frames)
    assert [box is not None for box in live] == [row["state"] == "tracking" for row in rows]
    assert live.count(None) == 5
    offline = boxes_of(row for row in rows if row["x"])
    np.testing.assert_allclose([box for box in live if box], offline, atol=0.00051)


def test_roll_is_published_and_the_box_stays_upright(tracker, graph):
    session = tracker(initial_roi="100,80,64,48")
    rolls = graph.listen(Vector3Stamped, f"{TRACKER}/roll")
    angles = np.linspace(0, np.pi / 2, 90)
    boxes = session.play([rolled(picture(START), START.centre, angle) for angle in angles])
    session.play([picture()] * 3)
    graph.sync()
    assert [roll.header for roll in rolls] == [header(stamp(i)) for i in range(90)]
    assert [roll.vector.z for roll in rolls] == pytest.approx(angles, abs=0.05)
    assert {(roll.vector.x, roll.vector.y) for roll in rolls} == {(0, 0)}
    assert boxes[-1][2:] == pytest.approx((48, 64), rel=0.05)
    assert session.answers[89].detections[0].bbox.center.theta == 0


def test_outputs_carry_the_header_and_speak_only_while_tracking(tracker, graph):
    session = tracker(initial_roi="100,80,64,48", lost_timeout=1)
    single = graph.listen(Detection2D, f"{TRACKER}/detection")
    scales = graph.listen(Vector3Stamped, f"{TRACKER}/scale", BEST_EFFORT)
    boxes = session.play([picture(START.grown(1.01**i)) for i in range(10)] + [picture()] * 35)
    graph.sync()
    assert boxes[0] == START
    assert boxes[10:] == [None] * 35
    assert [answer.header for answer in session.answers] == [header(stamp(i)) for i in range(45)]
    assert single == [answer.detections[0] for answer in session.answers[:10]]
    assert [scale.header for scale in scales] == [each.header for each in single]
    assert {each.id for each in single} == {"1"}
    assert single[-1].results[0].hypothesis.score > 0.7
    scale = scales[-1].vector
    assert scale.x == pytest.approx(boxes[9].width / 64)
    assert scale.z == pytest.approx((scale.x * scale.y) ** 0.5)
    assert scale.z > 1.05
    assert session.states == ["idle", "tracking", "occluded", "lost", "idle"]


def test_rois_bad_rois_and_reset(tracker, graph):
    session = tracker()
    rois = graph.publisher(RegionOfInterest, f"{TRACKER}/roi", BEST_EFFORT)
    assert session.play(FRAMES[:2]) == [None, None]
    rois.publish(roi_message(BOXES[1]))
    session.await_state("tracking")
    rois.publish(roi_message((900, 900, 20, 20)))
    session.await_log("is outside the 320x240 frame")
    answer = session.send(FRAMES[2])
    assert (answer.detections[0].id, len(session.answers)) == ("1", 3)
    assert box_in(answer).iou(BOXES[2]) > 0.95
    assert graph.call(Trigger, f"{TRACKER}/reset", Trigger.Request()).success
    assert session.play(FRAMES[3:4]) == [None]


def test_a_latched_roi_is_received_once(graph, tracker):
    rois = graph.node.create_publisher(RegionOfInterest, f"{TRACKER}/roi", LATCHED)
    rois.publish(roi_message(START))
    session = tracker()
    graph.wait(lambda: rois.get_subscription_count() == 2)
    assert rois.wait_for_all_acked(Duration(seconds=30))
    graph.sync()
    assert session.play(FRAMES[:3])[0] == START
    graph.publisher(RegionOfInterest, f"{TRACKER}/roi", BEST_EFFORT)
    rois.publish(roi_message(BOXES[2]))
    session.await_log("target 2")
    graph.pause(0.3)
    assert session.send(FRAMES[3]).detections[0].id == "2"


def test_parameters_change_during_a_track_and_bad_ones_change_nothing(tracker, graph):
    session = tracker(initial_roi=ROI)
    session.play(FRAMES[:3])
    for name, value in [("Q", 20), ("U", 5), ("V", 4), ("rho", 1), ("target_class", 0), ("rho", 0)]:
        assert graph.set(TRACKER, name, value).successful
    for name, value, limit in [
        ("U", 0, "16"),
        ("rho", 1.5, "1"),
        ("rho", 2, "0 to 1"),
        ("method", "x", "paper"),
    ]:
        result = graph.set(TRACKER, name, value)
        assert (result.successful, limit in result.reason) == (False, True)
    boxes = session.play(picture(box.grown(1.05)) for box in BOXES[3:8])
    assert session.answers[-1].detections[0].id == "1"
    assert boxes[-1].width == pytest.approx(64, abs=0.5)
    assert boxes[-1].centre == pytest.approx(BOXES[7].centre, abs=1)


def test_every_encoding_live_with_bad_frames_between(tracker, graph):
    session = tracker(initial_roi=ROI, queue_depth=10)
    reports = graph.listen(DiagnosticArray, "/diagnostics")
    encodings = [*PACKED, *YUV, *BAYER, *GREY]
    for encoding, frame, box in zip(encodings, FRAMES, BOXES, strict=False):
        session.post({**encode(frame), "data": b"short"})
        assert box_in(session.send(encode(frame, encoding, 3, True))) == pytest.approx(box, abs=1)
    assert session.process.log.count("the buffer is short") == 1

    def reported():
        ours = [s for r in reports for s in r.status if s.name == f"{graph.namespace}/{TRACKER}"]
        return [{value.key: value.value for value in status.values} for status in ours]

    graph.wait(lambda: any(v["refused_frames"] == str(len(encodings)) for v in reported()))
    assert reported()[-1]["state"] == "tracking"
    assert any(float(v["rate_hz"]) > 0 and float(v["processing_ms"]) > 0 for v in reported())


@pytest.mark.parametrize("encoding", ["bgr8", "mono8"])
def test_our_decoding_agrees_with_cv_bridge(encoding):
    message = image_message(encode(FRAMES[0], encoding), 0)
    np.testing.assert_array_equal(decode_raw(message).samples, CvBridge().imgmsg_to_cv2(message))


def test_picking_by_hand_on_the_debug_image(tracker, graph):
    session = tracker()
    raw = graph.listen(Image, f"{TRACKER}/debug_image")
    jpegs = graph.listen(CompressedImage, f"{TRACKER}/debug_image/compressed")
    clicks = graph.publisher(Point, f"{TRACKER}/debug_image_mouse_left")
    session.send(FRAMES[0])
    graph.wait(lambda: raw and jpegs)
    clicks.publish(Point(x=164.0, y=80.0))
    clicks.publish(Point(x=100.0, y=128.0))
    session.await_state("tracking")
    assert box_in(session.send(FRAMES[0])).iou(START) > 0.99
    graph.wait(lambda: len(raw) == len(jpegs) == 2)
    idle, tracking = (decode_raw(message).samples for message in raw)
    assert (raw[1].encoding, raw[1].header) == ("bgr8", header(stamp(1)))
    np.testing.assert_array_equal(idle[40:], FRAMES[0][40:])
    assert tracking[79, 130].tolist() == pytest.approx([80, 255, 80], abs=40)
    unpacked = cv2.imdecode(np.frombuffer(jpegs[1].data, np.uint8), cv2.IMREAD_COLOR)
    assert cv2.absdiff(unpacked, tracking).mean() < 6


def test_late_boxes_on_real_motion(tracker, graph, sequences):
    (target,) = find_targets([sequences / "otb/Crossing"])
    frames, session = opening(target, 80), tracker()
    rois = graph.publisher(Detection2D, f"{TRACKER}/roi_stamped")

    def final_box(number, delay, is_stamped=True):
        stamp_ns = stamp(session.frames + 20) * is_stamped
        session.play(frames[: 21 + delay])
        rois.publish(messages.detection(header(stamp_ns), target.truth[20], 1, "person", ""))
        session.await_log(f"tracking target {number} ")
        return session.play(frames[21 + delay :])[-1] or Box(0, 0, 1, 1)

    prompt, late, later = final_box(1, 0), final_box(2, 6), final_box(3, 15)
    assert prompt.iou(target.truth[79]) > 0.6
    assert min(late.iou(prompt), later.iou(prompt)) >= 0.8
    assert final_box(4, 15, is_stamped=False).iou(prompt) < 0.3
    assert [answer.header for answer in session.answers] == [header(stamp(i)) for i in range(320)]


def test_a_late_5_hz_detector_on_real_motion_keeps_the_id(tracker, graph, sequences):
    (target,) = find_targets([sequences / "otb/Crossing"])
    session = tracker(target_class="person")
    detector = graph.publisher(Detection2DArray, "detections_in", BEST_EFFORT)
    for index, frame in enumerate(opening(target, 120)):
        session.send(frame)
        if index % 6 == 0 and index >= 6:
            found = messages.detection(header(0), target.truth[index - 6], 0.9, "person", "")
            detections = [Detection2D(), found]
            graph.deliver(
                detector, Detection2DArray(header=header(stamp(index - 6)), detections=detections)
            )
            session.await_state("tracking")
    found = [answer.detections[0] for answer in session.answers[7:]]
    assert {(each.id, each.results[0].hypothesis.class_id) for each in found} == {("1", "person")}
    assert Scores.of(list(map(box_in, session.answers[7:])), target.truth[7:]).auc > 0.7


def test_bearing_and_pose(tracker, graph):
    session = tracker(initial_roi=ROI)
    bearings = graph.listen(Vector3Stamped, f"{TRACKER}/bearing")
    poses = graph.listen(PoseStamped, f"{TRACKER}/pose")
    infos = graph.publisher(CameraInfo, "camera_info", BEST_EFFORT)
    depths = graph.publisher(Image, "depth")
    k, d = np.array([[200.0, 0, 170], [0, 210, 125], [0, 0, 1]]), [-0.3, 0.1, 0.001, 0.002, 0.0]
    infos.publish(CameraInfo(width=320, height=240, k=k.ravel(), d=d, distortion_model="plumb_bob"))
    graph.wait(
        lambda: session.send(FRAMES[0]) and "set the parameter rectified" in session.process.log
    )
    assert bearings == []
    graph.set(TRACKER, "rectified", False)
    answer = session.send(FRAMES[0])
    graph.wait(lambda: bearings)
    ray = np.array([[bearings[0].vector.x, bearings[0].vector.y, bearings[0].vector.z]])
    pixel = cv2.projectPoints(ray, np.zeros(3), np.zeros(3), k, np.array(d))[0].ravel()
    assert pixel + 0.5 == pytest.approx(box_in(answer).centre, abs=0.1)
    assert poses == []
    millimetres = np.full((240, 320), 5000, np.uint16)
    millimetres[80:128, 100:164] = 1500
    millimetres[np.random.default_rng(0).random((240, 320)) < 1 / 3] = 0
    depths.publish(image_message(fields(millimetres, "16UC1"), stamp(session.frames - 1)))
    graph.wait(lambda: poses and poses[-1].header == answer.header)
    position = poses[-1].pose.position
    assert [position.x, position.y, position.z] == pytest.approx(ray[0] * 1.5 / ray[0, 2], rel=0.02)
