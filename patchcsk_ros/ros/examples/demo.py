"""`scripts/demo`: the camera node and the tracker node as two processes, recorded to a video."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from patchcsk_ros.cli.arguments import Parser
from patchcsk_ros.cli.main import run_command
from patchcsk_ros.cli.outputs import Output, check_outputs
from patchcsk_ros.evaluation.metrics import WRONG_IOU
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.io.run_video import VideoFile, holds_our_video
from patchcsk_ros.pipeline.feed import read_detection
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.images.raw import decode_raw
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.ros.environment import private_network
from patchcsk_ros.ros.examples import playback
from patchcsk_ros.ros.examples.camera_node import CameraSettings, tracker_presets
from patchcsk_ros.ros.processes import node_command, running
from patchcsk_ros.sim import crowd, scene
from patchcsk_ros.tracking.box import Box, check_box_in_frame

_QUEUE = 100
_PATIENCE = 30.0
_RESENDING_SECONDS = 3.5  # Fast DDS asks every 3 s what has been lost


class _Recorder:
    def __init__(self, video: VideoFile) -> None:
        self.boxes: list[dict[str, Box]] = []
        self.pictures = 0
        self._video = video
        self._node = rclpy.create_node("patchcsk_demo")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._heard_at = time.monotonic()
        self._topics = [f"/{TRACKER_NAME}/{name}" for name in ("detections", "debug_image")]
        self._node.create_subscription(Detection2DArray, self._topics[0], self._on_boxes, _QUEUE)
        self._node.create_subscription(Image, self._topics[1], self._on_picture, _QUEUE)

    def is_connected(self) -> bool:
        return all(map(self._node.count_publishers, self._topics))

    def spin_until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._executor.spin_once(timeout_sec=0.1)
            if self.silence() > _PATIENCE:
                raise ValueError(f"the tracker node has said nothing for {_PATIENCE:g} s")

    def silence(self) -> float:
        return time.monotonic() - self._heard_at

    def _on_boxes(self, message: Detection2DArray) -> None:
        self.boxes.append({each.id: read_detection(each).box for each in message.detections})

    def _on_picture(self, message: Image) -> None:
        self._video.write(decode_raw(message).samples)
        self.pictures += 1
        self._heard_at = time.monotonic()


def _first_box_and_rate(options: Namespace) -> tuple[Box, float]:
    box = Settings.rules()["initial_roi"].apply("--roi", options.roi)
    if options.source and not box:
        raise ValueError("SOURCE needs --roi X,Y,W,H, the target's box on its first frame")
    generated = playback.generated(scene.Scene().frame)
    source = playback.recorded(options.source) if options.source else generated
    box, frame = box or scene.true_box(0), next(source.frames)
    if isinstance(frame, FrameError):
        raise frame
    check_box_in_frame(box, frame.shape[1], frame.shape[0])
    return box, source.rate


def _run(options: Namespace) -> int:
    check_outputs([Output(options.video, holds_our_video)], [options.source], options.force)
    box, rate = _first_box_and_rate(options)
    source = {"source": str(options.source)} if options.source else {"frames": scene.LAP_FRAMES}
    targets = CameraSettings.rules()["targets"].apply("--targets", options.targets)
    if targets > 1 and (options.source or options.roi):
        raise ValueError("--targets is for the generated scene, without SOURCE or --roi")
    presets = tracker_presets(targets) if targets > 1 else {"initial_roi": box}
    os.environ.update(private_network())
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    tracker = node_command("tracker_node", queue_depth=_QUEUE, **presets)
    with closing(VideoFile(options.video, rate)) as video, running(tracker):
        recorder = _Recorder(video)
        recorder.spin_until(recorder.is_connected)
        with running(node_command("camera_node", targets=targets, **source)) as camera:
            recorder.spin_until(lambda: camera.poll() is not None)
        recorder.spin_until(lambda: recorder.silence() > _RESENDING_SECONDS)
    rclpy.shutdown()
    boxes = recorder.boxes
    if camera.returncode or not any(boxes):
        raise ValueError("the demo failed; the nodes' messages above say why")
    print(f"{len(boxes)} frames answered over DDS, {len(boxes) - boxes.count({})} with a box.")
    if not (options.source or options.roi) and len(boxes) == scene.LAP_FRAMES:
        print(f"Against the true boxes: {_against_the_truth(boxes, targets)}.")
    print(f"Wrote {options.video} ({recorder.pictures} frames).")
    return 0


def _against_the_truth(boxes: list[dict[str, Box]], targets: int) -> str:
    """Each id is held to the target that it started on."""
    several, meant, ious = crowd.Crowd(targets), dict[str, int](), []
    for index, reported in enumerate(boxes):
        truth = several.true_boxes(index) if targets > 1 else [scene.true_box(index)]
        for name, box in reported.items():
            overlaps = [box.iou(true) for true in truth]
            ious.append(overlaps[meant.setdefault(name, overlaps.index(max(overlaps)))])
    wrong = sum(iou < WRONG_IOU for iou in ious)
    return f"{len(meant)} ids for {targets}, mean IoU {sum(ious) / len(ious):.2f}, {wrong} wrong"


def main() -> int:
    parser = Parser(prog="scripts/demo", description=__doc__)
    parser.add_argument("source", nargs="?", type=Path, help="a video or a folder of images")
    parser.add_argument("--roi", metavar="X,Y,W,H", help="the target's box on the first frame")
    parser.add_argument("--targets", default=1, metavar="N", help="several, and a slow detector")
    parser.add_argument("--video", type=Path, default=Path("demo.mp4"), help="default: demo.mp4")
    parser.add_argument("--force", action="store_true", help="overwrite a video that is not ours")
    options = parser.parse(None)
    return run_command("scripts/demo", lambda: _run(options))


if __name__ == "__main__":
    sys.exit(main())
