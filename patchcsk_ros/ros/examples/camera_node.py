"""A camera that plays the generated scene, a video or a folder of images."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass
from pathlib import Path

import cv2

from patchcsk_ros.options import Options, number, text
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.ros.examples import playback
from patchcsk_ros.ros.examples.camera_publisher import CameraPublisher
from patchcsk_ros.ros.examples.detector_publisher import DetectorPublisher
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.shared_memory import make_room_for_frames
from patchcsk_ros.sim import crowd
from patchcsk_ros.sim.scene import FOCAL_LENGTH, Scene, true_box
from patchcsk_ros.tracking.tracker import NOMINAL_RATE

_LINGER_SECONDS = 1.0
# A subscriber that stalls misses frames, and Fast DDS asks only every 3 s which to send again.
_RESENDING_SECONDS = 4
_HISTORY = round(_RESENDING_SECONDS * NOMINAL_RATE)


@dataclass(frozen=True)
class CameraSettings(Options):
    source: str = text("", "A video or a folder of images; empty is the generated scene")
    rate: float = number(0.0, "Frames a second; 0 is a video's own, or else 30", 0, 1000)
    frames: int = number(0, "Exit after this many frames; 0 is at the source's end", 0, 10**9)
    seed: int = number(0, "Which generated scene", 0, 10**9)
    targets: int = number(1, "In the generated scene; several come with a detector", 1, crowd.MOST)
    focal_length: float = number(0.0, "The source's, in pixels; 0 is uncalibrated", 0, 10**6)


class CameraNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__("patchcsk_camera")
        settings = declare_options(self, CameraSettings(), _refuse_change)
        self._detector: DetectorPublisher | None = None
        if settings.source and settings.targets > 1:
            raise ValueError("targets is for the generated scene, not for a source")
        if settings.source:
            source, focal_length = playback.recorded(Path(settings.source)), settings.focal_length
        elif settings.targets > 1:
            scene = crowd.Crowd(settings.targets, settings.seed)
            source, focal_length = playback.generated(scene.frame), FOCAL_LENGTH
            self._detector = DetectorPublisher(self, scene.detect)
        else:
            source, focal_length = playback.generated(Scene(settings.seed).frame), FOCAL_LENGTH
        self._frames = enumerate(itertools.islice(source.frames, settings.frames or None))
        self._camera = CameraPublisher(self, focal_length, history=_HISTORY)
        self.every(1 / (settings.rate or source.rate), self._publish_next)

    def _publish_next(self) -> None:
        if not self._camera.has_had_subscriber():
            return
        index, frame = next(self._frames, (0, None))
        if frame is None:
            self.is_finished = True
        elif isinstance(frame, FrameError):
            self.get_logger().warning(f"skipped a frame: {frame}", throttle_duration_sec=10)
        else:
            header = self._camera.publish(frame)
            if self._detector:
                self._detector.note_frame(header, round(index * SECOND / NOMINAL_RATE))

    def before_exit(self) -> None:
        if self.is_finished:
            self._camera.wait_for_delivery(_RESENDING_SECONDS)
            time.sleep(_LINGER_SECONDS)  # for best-effort subscribers, which acknowledge nothing


def tracker_presets(targets: int) -> dict[str, object]:
    """The tracker's parameters for a generated scene. Its first target is selected."""
    if targets == 1:
        return {"initial_roi": true_box(0)}
    first = crowd.Crowd(targets).true_boxes(0)[0]
    return {"initial_roi": first, "max_targets": 2 * targets, "target_class": crowd.CLASS}


def _refuse_change(_: CameraSettings) -> None:
    raise ValueError("the camera's parameters are fixed at start-up")


def main() -> int:
    cv2.setNumThreads(1)
    make_room_for_frames()
    return run_node(CameraNode)
