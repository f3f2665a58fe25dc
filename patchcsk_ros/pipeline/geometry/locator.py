"""Bearings and positions of targets, with depth that may come before or after its frame."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from patchcsk_ros.pipeline.frame_result import FrameResult, Position, Target
from patchcsk_ros.pipeline.geometry.apparent_size import ApparentSize
from patchcsk_ros.pipeline.geometry.box_errors import centre_error
from patchcsk_ros.pipeline.geometry.camera import Camera
from patchcsk_ros.pipeline.geometry.depth import DepthImage, Surface
from patchcsk_ros.pipeline.geometry.kinematics import FIXES_KEPT, Fix
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.pipeline.geometry.look import Look, look_at
from patchcsk_ros.pipeline.geometry.ranging import RangeFilter
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.table import Table
from patchcsk_ros.pipeline.timeline import SECOND, stamp_of
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.tracking.exact import exp

_DEPTHS_KEPT = 8
MOST_WAITING_FRAMES = 30  # for their depth, for each target
_DEPTH_SILENCE_NS = SECOND // 2


class _Sighting(NamedTuple):
    header: Any
    stamp_ns: int
    previous_stamp_ns: int
    seconds: float
    target: Target
    ray: Vector
    camera: Camera
    selection: int | None  # the table's count, if the target was selected


@dataclass
class _Located:
    """What is kept for one target."""

    waiting: deque[_Sighting] = field(default_factory=deque)
    size: ApparentSize = field(default_factory=ApparentSize)
    ranges: RangeFilter = field(default_factory=RangeFilter)
    fixes: deque[Fix] = field(default_factory=lambda: deque(maxlen=FIXES_KEPT))


class Locator:
    def __init__(self, log: Log) -> None:
        self._log = log
        self._info: Any = None
        self._depths: deque[tuple[int, DepthImage]] = deque(maxlen=_DEPTHS_KEPT)
        self._located: dict[Track, _Located] = {}
        self._depths_since_frame = 0
        self._stamp_ns = -1
        self._frame_size = (0, 0)

    def set_camera_info(self, message: Any) -> None:
        self._info = message

    def add_depth(self, message: Any) -> None:
        try:
            earlier = self._depths[-1][1] if self._depths else None
            self._depths.append((stamp_of(message), DepthImage(message, earlier)))
            self._depths_since_frame += 1
        except ValueError as error:
            self._log.throttled("depth", f"skipped a depth image: {error}")

    @property
    def is_waiting(self) -> bool:
        """Whether depth that comes now may still give a position."""
        return any(located.waiting for located in self._located.values())

    def forget(self) -> None:
        """No position is owed any more for the frames so far."""
        for located in self._located.values():
            located.waiting.clear()

    def locate(
        self, result: FrameResult, header: Any, seconds: float, table: Table, settings: Settings
    ) -> FrameResult:
        """`result` with each target's bearing, and all positions that can be given by now."""
        previous_ns, self._stamp_ns = self._stamp_ns, result.stamp_ns
        if result.stamp_ns < previous_ns:  # the time of the last fix was wrong
            for located in self._located.values():
                located.fixes.clear()
        if result.stamp_ns <= previous_ns:
            self.forget()
            # Where stamps stand still or jump back, only the order of arrival shows what is fresh.
            while len(self._depths) > self._depths_since_frame:
                self._depths.popleft()
        self._depths_since_frame = 0
        self._frame_size = result.image.width, result.image.height
        if self._info is None:
            return result
        rays = {}
        if camera := self._camera(settings, header) if result.in_sight else None:
            for target in result.in_sight:
                if ray := self._ray(camera, target):
                    rays[target.id] = camera.bearing(ray)
                    times = self._stamp_ns, previous_ns, seconds
                    selection = table.selections if target.is_selected else None
                    sighting = _Sighting(header, *times, target, ray, camera, selection)
                    if (track := table[target.id]) not in self._located:
                        self._located[track] = _Located()
                    self._located[track].waiting.append(sighting)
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
        self._located = {track: self._located[track] for track in table if track in self._located}
        found = []
        for track, located in self._located.items():
            waiting = located.waiting
            if not track.is_tracking:
                waiting.clear()
            while waiting:
                depth, is_final = self._depth_for(waiting, settings)
                if not is_final and len(waiting) < MOST_WAITING_FRAMES:
                    break
                sighting = waiting.popleft()
                try:
                    fix = self._fix(sighting, depth, located, settings)
                except (ValueError, ArithmeticError) as error:
                    self._log.throttled(f"pose {error!s:.12}", f"no pose: {error}")
                    continue
                if fix:
                    located.fixes.append(fix)
                    when = sighting.header, sighting.stamp_ns
                    whose = track.id, sighting.selection == table.selections
                    found.append(Position(*when, *whose, fix.point, tuple(located.fixes)))
        return found

    def _camera(self, settings: Settings, header: Any) -> Camera | None:
        try:
            camera = Camera(self._info, settings.rectified, header.frame_id if header else "")
            camera.check_size(*self._frame_size)
        except (ValueError, ArithmeticError) as error:
            self._log.throttled("bearing", f"no bearing or pose: {error}")
            return None
        return camera

    def _ray(self, camera: Camera, target: Target) -> Vector | None:
        try:
            return camera.ray(target.region.x, target.region.y)
        except (ValueError, ArithmeticError) as error:
            self._log.throttled("bearing", f"no bearing or pose: {error}")
            return None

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
            return None, bool(self._depths or settings.has_target_size)
        stamp_ns, depth = min(reversed(self._depths), key=lambda d: abs(d[0] - sighting.stamp_ns))
        offset = abs(stamp_ns - sighting.stamp_ns)
        has_passed = self._depths[-1][0] >= sighting.stamp_ns
        if offset > settings.depth_tolerance * SECOND:
            return None, has_passed
        is_last_frames = abs(stamp_ns - sighting.previous_stamp_ns) < offset
        return depth, has_passed or not is_last_frames or len(waiting) > 1

    def _fix(
        self, sighting: _Sighting, depth: DepthImage | None, located: _Located, settings: Settings
    ) -> Fix | None:
        # A newer frame gives a better estimate from the size than one that waited in vain.
        has_size = settings.has_target_size and not located.waiting
        if not (self._depths or has_size):
            return None
        target, camera = sighting.target, sighting.camera
        spans = camera.spans(target.region)
        look, surface = look_at(target, spans, sighting.seconds, located.size, settings), None
        located.ranges.note_sighting(look)
        if self._depths:
            try:
                surface = self._surface_of(target, depth, located.ranges, look)
                located.size.anchor()
            except ValueError as error:
                if not has_size:
                    raise
                self._log.throttled("width", f"range comes from the target's size: {error}")
        if located.ranges.is_settling(look):
            located.fixes.clear()
            return None
        level, deviation = surface[:2] if surface else located.ranges.by_size(look, min(spans))
        point, pixel = camera.point(sighting.ray, exp(level)), spans[0] / target.region.width
        across = centre_error(target) * pixel * target.region.side
        return Fix(look.seconds, point, pixel, across, deviation, is_from_depth=surface is not None)

    def _surface_of(
        self, target: Target, depth: DepthImage | None, ranges: RangeFilter, look: Look
    ) -> Surface:
        if depth is None:
            raise ValueError("no depth image is within depth_tolerance of the frame")
        if (depth.width, depth.height) != self._frame_size:
            raise ValueError(
                "depth is {}x{} and the frames are {}x{}; use depth that is aligned to them".format(
                    depth.width, depth.height, *self._frame_size
                )
            )
        return ranges.measure(depth.around(target.region.box()), look)
