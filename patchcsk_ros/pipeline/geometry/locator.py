"""Bearings and positions for answers, with depth that may come before or after its frame."""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple

from patchcsk_ros.pipeline.answer import Answer
from patchcsk_ros.pipeline.feed import stamp_of
from patchcsk_ros.pipeline.geometry.camera import Camera
from patchcsk_ros.pipeline.geometry.depth import DepthImage
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.region import Region

_DEPTHS_KEPT = 8
_SIGHTINGS_KEPT = 30
_DEPTH_SILENCE_NS = SECOND // 2


class Position(NamedTuple):
    header: Any
    point: Vector


class _Sighting(NamedTuple):
    header: Any
    stamp_ns: int
    previous_stamp_ns: int
    region: Region
    ray: Vector
    camera: Camera


class Locator:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._info: Any = None
        self._depths: deque[tuple[int, DepthImage]] = deque(maxlen=_DEPTHS_KEPT)
        self._waiting: deque[_Sighting] = deque()
        self._depths_since_frame = 0
        self._stamp_ns = -1
        self._target = ""
        self._frame_size = (0, 0)

    def set_camera_info(self, message: Any) -> None:
        self._info = message

    def add_depth(self, message: Any) -> None:
        try:
            self._depths.append((stamp_of(message), DepthImage(message)))
            self._depths_since_frame += 1
        except ValueError as error:
            self._log.throttled("depth", f"skipped a depth image: {error}")

    def forget(self) -> None:
        """No position is owed any more for the frames so far."""
        self._waiting.clear()

    def bearing(self, answer: Answer, header: Any, settings: Settings) -> Vector | None:
        """The unit ray to the target. Its position then comes from `positions`."""
        previous_ns, self._stamp_ns = self._stamp_ns, answer.stamp_ns
        # Where stamps stand still or jump back, only the order of arrival shows what is fresh.
        while answer.stamp_ns <= previous_ns and len(self._depths) > self._depths_since_frame:
            self._depths.popleft()
        self._depths_since_frame = 0
        if not answer.sighting or answer.id != self._target or answer.stamp_ns <= previous_ns:
            self.forget()
        self._target, self._frame_size = answer.id, (answer.image.width, answer.image.height)
        if not answer.sighting or self._info is None:
            return None
        region = answer.sighting.region
        try:
            camera = Camera(self._info, settings.rectified)
            camera.check_size(*self._frame_size)
            ray = camera.ray(region.x, region.y)
        except (ValueError, ArithmeticError) as error:
            self._log.throttled("bearing", f"no bearing or pose: {error}")
            return None
        self._waiting.append(_Sighting(header, answer.stamp_ns, previous_ns, region, ray, camera))
        return ray

    def positions(self, settings: Settings) -> list[Position]:
        """The positions that can be given now: in order, and at most one per frame."""
        found = []
        while self._waiting:
            sighting = self._waiting[0]
            depth, is_final = self._depth_for(sighting, settings)
            if not is_final and len(self._waiting) < _SIGHTINGS_KEPT:
                break
            self._waiting.popleft()
            # A newer frame gives a better estimate from the width than one that waited in vain.
            width = 0.0 if self._waiting else settings.target_width
            try:
                if z := self._z_of(sighting, depth, width):
                    found.append(Position(sighting.header, sighting.ray.times(z / sighting.ray.z)))
            except (ValueError, ArithmeticError) as error:
                self._log.throttled("pose", f"no pose: {error}")
        return found

    def _depth_for(self, sighting: _Sighting, settings: Settings) -> tuple[DepthImage | None, bool]:
        """The nearest depth within tolerance, and whether it is pointless to wait for better."""
        is_silent = (
            not self._depths
            or self._stamp_ns - self._depths[-1][0]
            > _DEPTH_SILENCE_NS + settings.depth_tolerance * SECOND
        )
        if is_silent:
            return None, bool(self._depths or settings.target_width)
        stamp_ns, depth = min(reversed(self._depths), key=lambda d: abs(d[0] - sighting.stamp_ns))
        offset = abs(stamp_ns - sighting.stamp_ns)
        has_passed = self._depths[-1][0] >= sighting.stamp_ns
        if offset > settings.depth_tolerance * SECOND:
            return None, has_passed
        is_last_frames = abs(stamp_ns - sighting.previous_stamp_ns) < offset
        return depth, has_passed or not is_last_frames or len(self._waiting) > 1

    def _z_of(self, sighting: _Sighting, depth: DepthImage | None, width: float) -> float | None:
        if sighting.ray.z <= 0:
            raise ValueError("the target is not in front of the camera")
        if self._depths:
            try:
                return self._measured_z(sighting.region.box(), depth)
            except ValueError as error:
                if not width:
                    raise
                self._log.throttled("width", f"range comes from target_width: {error}")
        return sighting.camera.depth_from_width(sighting.region, width) if width else None

    def _measured_z(self, box: Box, depth: DepthImage | None) -> float:
        if depth is None:
            raise ValueError("no depth image is within depth_tolerance of the frame")
        if (depth.width, depth.height) != self._frame_size:
            raise ValueError(
                "depth is {}x{} and the frames are {}x{}; use depth that is aligned to them".format(
                    depth.width, depth.height, *self._frame_size
                )
            )
        return depth.depth_of(box)
