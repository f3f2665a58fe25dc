"""Bearings and positions of targets, with depth that may come before or after its frame."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple

from patchcsk_ros.pipeline.frame_result import FrameResult, Position
from patchcsk_ros.pipeline.geometry.camera import Camera
from patchcsk_ros.pipeline.geometry.depth import DepthImage
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.table import Table
from patchcsk_ros.pipeline.timeline import SECOND, stamp_of
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.region import Region

_DEPTHS_KEPT = 8
_SIGHTINGS_KEPT = 30
_DEPTH_SILENCE_NS = SECOND // 2


class _Sighting(NamedTuple):
    header: Any
    stamp_ns: int
    previous_stamp_ns: int
    region: Region
    ray: Vector
    camera: Camera
    selection: int | None  # the table's count, if the target was selected


class Locator:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._info: Any = None
        self._depths: deque[tuple[int, DepthImage]] = deque(maxlen=_DEPTHS_KEPT)
        self._waiting: dict[Track, deque[_Sighting]] = {}
        self._depths_since_frame = 0
        self._stamp_ns = -1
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

    def locate(
        self, result: FrameResult, header: Any, table: Table, settings: Settings
    ) -> FrameResult:
        """`result` with each target's bearing, and all positions that can be given by now."""
        previous_ns, self._stamp_ns = self._stamp_ns, result.stamp_ns
        if result.stamp_ns <= previous_ns:
            self.forget()
            # Where stamps stand still or jump back, only the order of arrival shows what is fresh.
            while len(self._depths) > self._depths_since_frame:
                self._depths.popleft()
        self._depths_since_frame = 0
        self._frame_size = result.image.width, result.image.height
        rays = {}
        if camera := self._camera(settings) if result.in_sight else None:
            for target in result.in_sight:
                if ray := self._ray(camera, target.region):
                    rays[target.id] = ray
                    stamps = self._stamp_ns, previous_ns
                    selection = table.selections if target.is_selected else None
                    sighting = _Sighting(header, *stamps, target.region, ray, camera, selection)
                    self._waiting.setdefault(table[target.id], deque()).append(sighting)
        positions = self.positions(table, settings)
        if not rays:
            return replace(result, positions=tuple(positions))
        points = {each.id: each.point for each in positions if each.stamp_ns == result.stamp_ns}
        targets = (
            replace(target, bearing=rays.get(target.id), position=points.get(target.id))
            for target in result.targets
        )
        return replace(result, targets=tuple(targets), positions=tuple(positions))

    def positions(self, table: Table, settings: Settings) -> list[Position]:
        """Those that can be given now: in order, and at most one per target and frame."""
        self._waiting = {t: self._waiting[t] for t in table if t in self._waiting and t.is_tracking}
        found = []
        for track, waiting in self._waiting.items():
            while waiting:
                depth, is_final = self._depth_for(waiting, settings)
                if not is_final and len(waiting) < _SIGHTINGS_KEPT:
                    break
                sighting = waiting.popleft()
                # A newer frame gives a better estimate from the width than one that waited in vain.
                if point := self._point(sighting, depth, 0.0 if waiting else settings.target_width):
                    whose = track.id, sighting.selection == table.selections
                    found.append(Position(sighting.header, sighting.stamp_ns, *whose, point))
        return found

    def _camera(self, settings: Settings) -> Camera | None:
        if self._info is None:
            return None
        try:
            camera = Camera(self._info, settings.rectified)
            camera.check_size(*self._frame_size)
        except (ValueError, ArithmeticError) as error:
            self._log.throttled("bearing", f"no bearing or pose: {error}")
            return None
        return camera

    def _ray(self, camera: Camera, region: Region) -> Vector | None:
        try:
            return camera.ray(region.x, region.y)
        except (ValueError, ArithmeticError) as error:
            self._log.throttled("bearing", f"no bearing or pose: {error}")
            return None

    def _point(self, sighting: _Sighting, depth: DepthImage | None, width: float) -> Vector | None:
        try:
            z = self._z_of(sighting, depth, width)
        except (ValueError, ArithmeticError) as error:
            self._log.throttled("pose", f"no pose: {error}")
            return None
        return sighting.ray.times(z / sighting.ray.z) if z else None

    def _depth_for(
        self, waiting: deque[_Sighting], settings: Settings
    ) -> tuple[DepthImage | None, bool]:
        """The depth nearest to the first that waits, and whether it is pointless to wait on."""
        sighting = waiting[0]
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
        return depth, has_passed or not is_last_frames or len(waiting) > 1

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
