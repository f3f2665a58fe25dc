"""QoS, silence, time and signals."""

import signal
import threading
from functools import partial

import pytest

pytest.importorskip("rclpy")

from sensor_msgs.msg import CompressedImage, Image

from patchcsk_ros.pipeline.timeline import stamp_of
from support.encodings import compressed
from support.graph import BEST_EFFORT, RELIABLE, TRACKER, Session, box_in, image_message
from support.rig import stamp
from support.scenes import START, drift, picture

BOXES = drift(20)
FRAMES = [picture(box) for box in BOXES]
ROI = list(START)


@pytest.mark.parametrize("kinds", [(BEST_EFFORT, RELIABLE), (RELIABLE, BEST_EFFORT)])
def test_any_camera_connects_also_when_restarted_as_the_other_kind(graph, kinds):
    early = graph.node.create_publisher(Image, "image", kinds[0])
    session = Session(graph, graph.run("tracker_node", initial_roi=ROI), qos=kinds[0])

    def await_subscription(qos):
        subscriptions = partial(
            graph.node.get_subscriptions_info_by_topic, f"{graph.namespace}/image"
        )
        graph.wait(
            lambda: [s.qos_profile.reliability for s in subscriptions()] == [qos.reliability]
        )

    assert session.play(FRAMES[:1]) == [START]
    for index, qos in enumerate([*reversed(kinds)], 1):
        graph.node.destroy_publisher(early)
        graph.node.destroy_publisher(session.camera)
        await_subscription(RELIABLE)  # as it is with no camera
        session.camera = graph.publisher(Image, "image", qos)
        assert session.play([FRAMES[index]])[0].iou(BOXES[index]) > 0.9
        await_subscription(qos)


def test_compressed_frames_come_from_beside_the_remapped_name(graph):
    process = graph.run(
        "tracker_node",
        "-r",
        "image:=front/raw",
        image_transport="compressed",
        initial_roi=ROI,
        queue_depth=5,
    )
    session = Session(graph, process, CompressedImage, "front/raw/compressed")
    session.send(compressed(FRAMES[0]))
    session.post({"format": "jpeg", "data": b"\xff\xd8 junk"})
    assert box_in(session.send(compressed(FRAMES[1], ".png"))).iou(BOXES[1]) > 0.9
    assert "broken" in process.log


def test_silence_is_explained_once_for_each_cause(graph):
    process = graph.run("tracker_node", stale_timeout=2)
    graph.wait(lambda: "start the camera, or remap" in process.log)
    graph.node.create_publisher(CompressedImage, "image/compressed", 1)
    graph.wait(lambda: "set image_transport:=compressed" in process.log)
    session = Session(graph, process)
    for _ in range(50):
        session.send(FRAMES[0])
        graph.pause(0.1)
    graph.wait(lambda: session.send(FRAMES[0]) and "no ROI yet" in process.log)
    causes = ["start the camera", "image_transport:=compressed", "no ROI yet"]
    assert [process.log.count(cause) for cause in causes] == [1, 1, 1]


def test_a_camera_that_stops_is_stale_even_while_simulated_time_stands_still(tracker):
    session = tracker(initial_roi=ROI, stale_timeout=0.5, use_sim_time=True)
    session.send(FRAMES[0])
    session.await_state("stale")
    assert len(session.answers) == 1
    assert session.send(FRAMES[1]).detections[0].id == "1"
    session.graph.wait(lambda: len(session.states) >= 4)
    assert session.states[:4] == ["idle", "tracking", "stale", "tracking"]


@pytest.mark.parametrize("use_sim_time", [False, True])
def test_initial_roi_applies_again_after_a_jump_back_only_in_simulated_time(tracker, use_sim_time):
    session = tracker(initial_roi=ROI, use_sim_time=use_sim_time)
    session.play(FRAMES)
    assert box_in(session.send(FRAMES[0], stamp(0))) == (START if use_sim_time else None)
    session.await_log("time jumped back")


def test_a_backlog_is_dropped_not_queued(tracker, graph):
    session = tracker(initial_roi=ROI)
    session.send(FRAMES[0])
    session.process.child.send_signal(signal.SIGSTOP)
    for _ in range(50):
        session.post(FRAMES[0][:40, :40])
    session.process.child.send_signal(signal.SIGCONT)
    graph.wait(lambda: stamp_of(session.answers[-1]) == stamp(50))
    assert len(session.answers) < 25


def test_a_deep_queue_sees_every_frame(tracker, graph):
    session = tracker(initial_roi=ROI, queue_depth=100)
    for frame in FRAMES:
        session.post(frame)
    graph.wait(lambda: len(session.answers) == len(FRAMES))
    assert box_in(session.answers[-1]).iou(BOXES[-1]) > 0.9


@pytest.mark.parametrize("own_setup", [{}, {"FASTDDS_BUILTIN_TRANSPORTS": "DEFAULT"}])
def test_the_node_makes_room_unless_dds_has_been_set_up_and_gives_it_back(graph, own_setup):
    process = graph.spawn(graph.command("tracker_node"), **own_setup)
    graph.publisher(Image, "image")
    files = process.shared_memory()
    assert (max(file.stat().st_size for file in files) >= 2**24) == (not own_setup)
    assert process.stop() == 0
    assert not any(file.exists() for file in files)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("is_busy", [False, True])
def test_a_signal_ends_the_node_cleanly(tracker, number, is_busy):
    session, done = tracker(initial_roi=ROI), threading.Event()
    message = image_message(FRAMES[0], 0)

    def flood():
        while is_busy and not done.wait(0.001):
            session.camera.publish(message)

    thread = threading.Thread(target=flood)
    thread.start()
    try:
        session.graph.wait(lambda: len(session.answers) >= 20 * is_busy)
        assert session.process.stop(number) == 0
    finally:
        done.set()
        thread.join()
    assert "Traceback" not in session.process.log


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("U: 0", "from 1 to 16"),
        ("rho: 1.5", "from 0 to 1"),
        ("Rho: 0.5", "the nearest is 'rho'"),
        ("initial_roi: [64.7, 41.7, 32, 32]", "write every number with a point"),
    ],
)
def test_a_bad_parameter_file_ends_the_start_with_one_line(graph, tmp_path, line, cause):
    (tmp_path / "p.yaml").write_text(f"/**:\n  ros__parameters:\n    {line}\n")
    process = graph.run("tracker_node", "--params-file", str(tmp_path / "p.yaml"))
    assert process.child.wait(30) == 2
    assert cause in process.log
    assert len(process.log.splitlines()) == 1


def test_a_parameter_file_as_people_write_it(tracker, tmp_path):
    lines = "rho: 1\n    initial_roi: [100, 80, 64, 48]\n    target_class: 0\n    baud: 9600"
    lines += "\n    joints: []\n    arm:\n      speed: 0.5"
    (tmp_path / "p.yaml").write_text(f"/**/{TRACKER}:\n  ros__parameters:\n    {lines}\n")
    session = tracker("--params-file", str(tmp_path / "p.yaml"))
    assert session.play(FRAMES[:1]) == [START]
    for name in ("baud", "joints", "arm.speed"):
        assert f"unknown parameter '{name}'" in session.process.log
