"""The tracker node: convert, one call to the pipeline, publish."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Point
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from patchcsk_ros.following import FollowerSettings
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.clicks import Clicks
from patchcsk_ros.pipeline.geometry.locator import Locator
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.ros import messages
from patchcsk_ros.ros.advice import Adviser
from patchcsk_ros.ros.health import Health
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.running import ProcessNode, run_node
from patchcsk_ros.ros.subscriptions import Callback, Input, LatchedInput
from patchcsk_ros.ros.tracker_outputs import TrackerOutputs
from patchcsk_ros.sources.parameter_file import TRACKER_NAME

_REFRESH_SECONDS = 0.25
_BOX_QUEUE = 10


class TrackerNode(ProcessNode):
    def __init__(self) -> None:
        super().__init__(TRACKER_NAME)
        settings = declare_options(self, Settings(), self._configure, FollowerSettings.rules())
        logger = self.get_logger()
        # rclpy ties a severity to each calling line, so each gets a line of its own.
        log = Log(
            lambda message: logger.info(message),
            lambda message: logger.warning(message),
        )
        self._pipeline = Pipeline(settings, log, self.get_parameter("use_sim_time").value)
        self._locator = Locator(log)
        self._clicks = Clicks()
        self._outputs = TrackerOutputs(self, settings.queue_depth)
        self._health = Health(self, self._pipeline)
        self._adviser = Adviser(self, self._pipeline)

        on_roi, on_detections = self._feeding(feed.feed_roi), self._feeding(feed.feed_detections)
        self._inputs: list[Input | LatchedInput] = [
            LatchedInput(self, CameraInfo, "camera_info", self._locator.set_camera_info, 1),
            LatchedInput(self, RegionOfInterest, "~/roi", on_roi, _BOX_QUEUE),
            LatchedInput(self, Detection2D, "~/roi_stamped", on_roi, _BOX_QUEUE),
            Input(self, Detection2DArray, "detections_in", on_detections, _BOX_QUEUE),
            Input(self, Point, "~/debug_image_mouse_left", self._on_click, _BOX_QUEUE),
        ]
        self._camera = self._subscribe_to_camera(settings)
        self._depth = Input(self, Image, "depth", self._on_depth, settings.queue_depth)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self._refresh()
        self.every(_REFRESH_SECONDS, self._refresh)

    def _on_image(self, message: Image | CompressedImage) -> None:
        began, header = time.perf_counter(), message.header
        answer = feed.feed_image(self._pipeline, message)
        if answer is None:
            return
        self._outputs.publish_result(answer, header)
        if ray := self._locator.bearing(answer, header, self._pipeline.settings):
            self._outputs.bearing.publish(messages.vector(header, ray))
        self._publish_poses()
        self._pipeline.settle()
        self._health.note_frame(time.perf_counter() - began)
        self._outputs.publish_debug(answer, header, self._clicks.corner(time.monotonic()))

    def _on_depth(self, message: Image) -> None:
        self._locator.add_depth(message)
        self._publish_poses()

    def _publish_poses(self) -> None:
        if self._pipeline.state != "tracking":
            self._locator.forget()
        for header, point in self._locator.positions(self._pipeline.settings):
            self._outputs.pose.publish(messages.pose(header, point))

    def _feeding(self, feeder: Callable[[Pipeline, Any], None]) -> Callback:
        def callback(message: Any) -> None:
            feeder(self._pipeline, message)
            self._health.publish_state()

        return callback

    def _on_click(self, point: Point) -> None:
        if box := self._clicks.add(point.x, point.y, time.monotonic()):
            self._pipeline.start(box)
            self._health.publish_state()

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._pipeline.reset()
        self._clicks = Clicks()
        self._health.publish_state()
        response.success, response.message = True, "the target is dropped"
        return response

    def _configure(self, settings: Settings) -> None:
        previous = self._pipeline.settings
        self._pipeline.configure(settings)
        if settings.image_transport != previous.image_transport:
            self._camera.close()
            self._camera = self._subscribe_to_camera(settings)
        if settings.stale_timeout != previous.stale_timeout:
            self._health.set_stale_timeout(settings.stale_timeout)
        self._health.publish_state()

    def _subscribe_to_camera(self, settings: Settings) -> Input:
        if settings.image_transport == "raw":
            return Input(self, Image, "image", self._on_image, settings.queue_depth)
        topic = f"{self.resolve_topic_name('image')}/compressed"
        return Input(self, CompressedImage, topic, self._on_image, settings.queue_depth)

    def _refresh(self) -> None:
        settings = self._pipeline.settings
        self._pipeline.is_replay = self.get_parameter("use_sim_time").value
        for sensor in (self._camera, self._depth):
            sensor.refresh(settings.reliability, settings.queue_depth)
        for each in self._inputs:
            each.refresh()
        self._adviser.check(self._camera, self._health.last_frame_at)


def main() -> int:
    return run_node(TrackerNode)
