"""Saying once why nothing is coming out, and what to do about it."""

from __future__ import annotations

import time

from rclpy.node import Node

from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.ros.subscriptions import Input

_PATIENCE = 3.0


class Watchdog:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._started_at = time.monotonic()
        self._news = (0, 0)
        self._said = ""

    def check(self, camera: Input, last_frame_at: float | None) -> None:
        now, pipeline = time.monotonic(), self._pipeline
        # A new publisher deserves new patience, and a refused frame has named its own cause.
        if (news := (pipeline.refused_frames, len(camera.publishers))) != self._news:
            self._news, self._started_at = news, now
        silence = now - max(last_frame_at or 0, self._started_at)
        if silence > max(_PATIENCE, pipeline.settings.stale_timeout):
            advice = self._about_camera(camera)
        elif last_frame_at and now - self._started_at > _PATIENCE and not pipeline.table.started:
            advice = self._about_target()
        else:
            advice = ""
        if advice and advice != self._said:
            self._node.get_logger().warning(advice)
        # A camera that is merely slow must not be remarked on at every frame.
        if advice or not camera.publishers:
            self._said = advice

    def _about_camera(self, camera: Input) -> str:
        topic = camera.topic
        is_compressed = self._pipeline.settings.image_transport == "compressed"
        if not camera.publishers:
            sibling = topic.removesuffix("/compressed") if is_compressed else f"{topic}/compressed"
            if self._node.count_publishers(sibling):
                transport = "raw" if is_compressed else "compressed"
                return (
                    f"no publisher on {topic}, only on {sibling}; set image_transport:={transport}"
                )
            return f"no publisher on {topic}; start the camera, or remap with image:=TOPIC"
        kind = camera.publishers[0].topic_type
        if kind != f"sensor_msgs/msg/{'CompressedImage' if is_compressed else 'Image'}":
            return (
                f"{topic} carries {kind}; for a compressed camera, give image:= the name "
                "without /compressed and set image_transport:=compressed"
            )
        if camera.has_best_effort_publisher and camera.is_reliable:
            return (
                f"{topic} is best-effort, which a reliable subscriber misses; set reliability:=auto"
            )
        if camera.has_best_effort_publisher:
            return (
                f"no frames from the best-effort publisher on {topic}; if the camera is running, "
                "make it reliable or give it this package's fastdds_large_images.xml"
            )
        return f"{topic} has a publisher but no frames are coming; check the camera"

    def _about_target(self) -> str:
        if wanted := self._pipeline.settings.target_class:
            topic = self._node.resolve_topic_name("detections_in")
            return (
                f"frames are arriving, but {topic} has had no usable '{wanted}'; "
                "check detections_in, target_class and min_detection_score, or send an ROI"
            )
        return (
            f"frames are arriving, but no ROI yet; publish one on "
            f"{self._node.resolve_topic_name('~/roi')}, click two corners on the debug image, "
            "or set initial_roi or target_class"
        )
