"""The tracker node: convert, one call to the pipeline, publish."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import cv2
from geometry_msgs.msg import Point
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D

from patchcsk_ros.following.settings import FollowerSettings
from patchcsk_ros.io.parameter_file import TRACKER_NAME
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.clicks import Clicks, is_double_click
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.settings import MAX_TARGETS, Settings
from patchcsk_ros.ros.detector_input import DetectorInput
from patchcsk_ros.ros.events import PublisherEventCallbacks
from patchcsk_ros.ros.health import Health
from patchcsk_ros.ros.managed import ManagedNode
from patchcsk_ros.ros.parameters import declare_options
from patchcsk_ros.ros.running import run_node
from patchcsk_ros.ros.shared_memory import make_room_for_frames
from patchcsk_ros.ros.subscriptions import Callback, Input, LatchedInput
from patchcsk_ros.ros.tracker_outputs import TrackerOutputs
from patchcsk_ros.ros.watchdog import Watchdog

_REFRESH_SECONDS = 0.25
_BOX_QUEUE = 10
_CLICK_TOPICS = "~/debug_image_mouse_left", "~/debug_image/compressed_mouse_left"


class TrackerNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__(TRACKER_NAME)
        settings = declare_options(self, Settings(), self._configure, FollowerSettings.rules())
        logger = self.get_logger()
        # rclpy ties a severity to each calling line, so each gets a line of its own.
        log = Log(
            lambda message: logger.info(message),
            lambda message: logger.warning(message),
        )
        self._pipeline = Pipeline(settings, log, self.is_simulated_time)
        self._clicks = Clicks()
        self._outputs = TrackerOutputs(self, self._pipeline)
        self._health = Health(self, self._pipeline)

        # These outlive a deactivation, since new ones would be handed a latched ROI again.
        feeding, on_click = self._feeding, self._if_active(self._on_click)
        self._requests: list[Input | LatchedInput] = [
            LatchedInput(self, RegionOfInterest, "~/roi", feeding(feed.feed_roi), _BOX_QUEUE),
            LatchedInput(self, Detection2D, "~/roi_stamped", feeding(feed.feed_roi), _BOX_QUEUE),
            Input(self, Detection2D, "~/add", feeding(feed.feed_add), 2 * MAX_TARGETS),
            Input(self, String, "~/select", feeding(feed.feed_select), _BOX_QUEUE),
            Input(self, String, "~/remove", feeding(feed.feed_remove), 2 * MAX_TARGETS),
            *(Input(self, Point, topic, on_click, _BOX_QUEUE) for topic in _CLICK_TOPICS),
        ]
        self.create_service(Trigger, "~/reset", self._on_reset)
        if settings.autostart:
            self.start_by_itself()
        else:
            logger.info("autostart is false: waiting to be configured and activated")

    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        """With no QoS events: the executor would go through them all before each frame."""
        quiet = PublisherEventCallbacks(use_default_callbacks=False)
        return super().create_publisher(*arguments, **options, event_callbacks=quiet)

    def start_work(self) -> None:
        settings, locator = self._pipeline.settings, self._pipeline.locator
        self._streams: list[Input | LatchedInput] = [
            LatchedInput(self, CameraInfo, "camera_info", locator.set_camera_info, 1),
            DetectorInput(self, self._feeding(feed.feed_detections), _BOX_QUEUE),
        ]
        self._camera = self._subscribe_to_camera(settings)
        self._depth = Input(self, Image, "depth", self._on_depth, settings.queue_depth)
        self._watchdog = Watchdog(self, self._pipeline)
        self._refresh()
        self._refreshing = self.every(_REFRESH_SECONDS, self._refresh)

    def stop_work(self) -> None:
        self._pipeline.suspend()
        self._health.suspend()
        self._clicks = Clicks()
        self.destroy_timer(self._refreshing)
        for each in (self._camera, self._depth, *self._streams):
            each.close()

    def _on_image(self, message: Any) -> None:
        began = time.perf_counter()
        selections = self._pipeline.table.selections
        if (result := feed.feed_image(self._pipeline, message)) is None:
            self._health.publish_state()
            return
        if self._pipeline.table.selections != selections:  # the follower must hear of that first
            self._health.publish_state()
        self._outputs.publish_detection(result, message.header)
        self._outputs.publish_rest(result, message.header)
        self._health.publish_state()
        self._health.publish_frozen()
        self._pipeline.settle()
        self._health.note_frame(time.perf_counter() - began)
        self._outputs.publish_views(result, message.header, self._clicks.corner(time.monotonic()))

    def _on_depth(self, message: Image) -> None:
        self._outputs.publish_positions(self._pipeline.add_depth(message))

    def _feeding(self, feeder: Callable[[Pipeline, Any], None]) -> Callback:
        return self._if_active(lambda message: feeder(self._pipeline, message))

    def _if_active(self, handle: Callback) -> Callback:
        def callback(message: Any) -> None:
            if self.is_active:
                handle(message)
                self._health.publish_state()
            else:
                advice = "ignored a request, since the node is not active"
                self.get_logger().warning(advice, throttle_duration_sec=10)

        return callback

    def _on_click(self, point: Point) -> None:
        if box := self._clicks.add(point.x, point.y, time.monotonic()):
            if is_double_click(box):
                self._pipeline.requests.pick(*box.centre)
            else:
                self._pipeline.requests.start(box)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._pipeline.reset()
        self._clicks = Clicks()
        self._health.publish_state()
        response.success, response.message = True, "every target is dropped"
        return response

    def _configure(self, settings: Settings) -> None:
        previous = self._pipeline.settings
        self._pipeline.configure(settings)
        if self.is_active and settings.image_transport != previous.image_transport:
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
        self._pipeline.is_replay = self.is_simulated_time
        for sensor in (self._camera, self._depth):
            sensor.refresh(settings.reliability, settings.queue_depth)
        for each in (*self._requests, *self._streams):
            each.refresh()
        self._watchdog.check(self._camera, self._health.last_frame_at)


def main() -> int:
    cv2.setNumThreads(1)
    make_room_for_frames()  # for the debug image
    return run_node(TrackerNode)
