"""An episode through the tracker's pipeline and the follower, joined as their nodes are."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from patchcsk_ros.following.follower import Follower
from patchcsk_ros.following.inbox import Received
from patchcsk_ros.following.law import Command, Sighting
from patchcsk_ros.following.settings import ARM, PERIOD
from patchcsk_ros.following.timebase import Now
from patchcsk_ros.io.late_detector import LateDetector, jittered
from patchcsk_ros.pipeline.detections import Detection
from patchcsk_ros.pipeline.frame_result import FrameResult
from patchcsk_ros.pipeline.geometry.kinematics import kinematics_of
from patchcsk_ros.pipeline.images.layouts import PackedImage
from patchcsk_ros.pipeline.log import Log
from patchcsk_ros.pipeline.pipeline import Pipeline
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.sim.episode import BAD_STAMPS, RESTART, SECONDS, Episode
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.sensor import Capture, Sensor
from patchcsk_ros.sim.stage import LENS
from patchcsk_ros.sim.world import View
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box

STEP = 1 / 150  # frames and commands both fall on these steps
_EPOCH_NS = 1_700_000_000 * SECOND
_CLASS, _DETECTOR_SECONDS = "thing", 0.2
_DOWN_SECONDS = 0.5
_STAMP_ERRORS = (-3600.0, -2.0, 0.3, 3.0, 3600.0)


class Shot(NamedTuple):
    """A capture, when it was sent, and how it is stamped."""

    capture: Capture
    seconds: float
    stamp_ns: int


class Tick(NamedTuple):
    """One step. There is an `answer` if the tracker has just given one."""

    seconds: float
    view: View | None  # of this moment, where a frame is due
    answer: tuple[Shot, FrameResult] | None
    sighting: Sighting | None  # what the command was steered by
    command: Command
    robot: Robot
    is_enabled: bool


class ClosedLoop:
    def __init__(self, episode: Episode) -> None:
        self.warnings: list[str] = []
        self._episode, self._random = episode, np.random.default_rng([episode.seed, 2])
        self._robot, self._sensor = Robot(episode.lag), Sensor(LENS, episode.noise, episode.seed)
        self._world = episode.stage.world()
        self._follower = Follower(episode.follower, self.warnings.append)
        self._under_way: deque[tuple[float, Shot]] = deque()
        self._views: list[View] = []
        self._starts, self._answered_at = 0, 0.0
        self._pipeline: Pipeline | None = None

    def run(self) -> Iterator[Tick]:
        command, frame_steps = Command(), round(1 / self._episode.rate / STEP)
        for step in range(round(SECONDS / STEP)):
            seconds = step * STEP
            view = self._shoot(seconds) if step % frame_steps == 0 else None
            answer = self._track(seconds)
            if step % round(PERIOD / STEP) == 0:
                command = self._follower.command(Now(seconds, _clock_ns(seconds)))
            sighting, is_enabled = self._follower.sighting, self._follower.settings.enabled
            yield Tick(seconds, view, answer, sighting, command, self._robot, is_enabled)
            self._robot.advance(command, STEP)

    def _shoot(self, seconds: float) -> View:
        episode = self._episode
        view = self._world.view(self._robot, seconds, episode.hidden(seconds))
        if capture := self._sensor.capture(view, episode.target, episode.conditions(seconds)):
            stamp_ns = _clock_ns(seconds)
            if episode.fault_at(seconds, BAD_STAMPS) and len(self._views) % 12 == 0:
                wrong = [0, *(_clock_ns(seconds + error) for error in _STAMP_ERRORS)]
                stamp_ns = wrong[self._random.integers(len(wrong))]
            self._under_way.append(
                (seconds + episode.delay(seconds), Shot(capture, seconds, stamp_ns))
            )
        return view

    def _track(self, seconds: float) -> tuple[Shot, FrameResult] | None:
        shot = None
        while self._under_way and self._under_way[0][0] <= seconds:  # only the newest is kept
            _, shot = self._under_way.popleft()
        if (restart := self._episode.fault_at(seconds, RESTART)) and self._starts == 1:
            self._pipeline = None
            shot = shot if seconds - restart.start > _DOWN_SECONDS else None
        if not shot:
            if (
                self._pipeline
                and seconds - self._answered_at > self._pipeline.settings.stale_timeout
            ):
                self._pipeline.mark_stale()
                self._follower.note_state(self._pipeline.state)
            return None
        pipeline = self._pipeline = self._pipeline or self._start(shot.capture.view)
        if not (result := self._feed(pipeline, shot)):
            return None
        self._answered_at = seconds
        self._tell_the_follower(pipeline, result, seconds)
        return shot, result

    def _start(self, view: View) -> Pipeline:
        """A restarted tracker is given another object, which is again its id 1."""
        episode, self._starts = self._episode, self._starts + 1
        placed = view.of(episode.target if self._starts == 1 else episode.stage.bystander)
        settings = Settings(
            initial_roi=placed.box if placed else Box(20, 20, 40, 40),
            target_class=_CLASS if episode.has_detector else "",
        ).changed(episode.known_size)
        every = round(_DETECTOR_SECONDS * episode.rate)
        self._detector, self._views = LateDetector(self._detect, every, _DETECTOR_SECONDS), []
        pipeline = Pipeline(
            settings, Log(lambda _: None, self.warnings.append), episode.is_simulated_time
        )
        pipeline.locator.set_camera_info(_camera_info(episode.centre_error))
        return pipeline

    def _feed(self, pipeline: Pipeline, shot: Shot) -> FrameResult | None:
        view, pixels, millimetres = shot.capture
        self._views.append(view)
        if self._episode.has_detector:
            for found, stamp_ns in self._detector.answers_before(_clock_ns(shot.seconds)):
                pipeline.requests.consider(found, stamp_ns)
        if millimetres is not None:
            pipeline.add_depth(_depth_message(millimetres, shot.stamp_ns))
        return pipeline.process(PackedImage(pixels, pixels.nbytes), shot.stamp_ns)

    def _detect(self, index: int) -> list[Detection]:
        view, stage = self._views[index], self._episode.stage
        kind = (stage.target, *stage.lookalikes, *stage.twins)
        return [
            Detection(jittered(box, self._random), _CLASS, 0.9)
            for thing, box, *_ in view.placed
            if thing in kind and view.covered_share(thing) < 0.5
        ]

    def _tell_the_follower(self, pipeline: Pipeline, result: FrameResult, seconds: float) -> None:
        follower, table = self._follower, pipeline.table
        follower.note_selection(f"{self._starts} {table.selections}" if table.selected else "")
        if seen := result.sighting:
            parts = {"id": seen.id, "scale": seen.scale, "roll": seen.roll, "bearing": seen.bearing}
            for part, value in parts.items():
                follower.receive(part, Received(value, result.stamp_ns, seconds))
        for position in result.positions:
            follower.receive("pose", Received(position.point, position.stamp_ns, seconds))
            if follower.settings.mode == ARM:
                deviation = math.sqrt(kinematics_of(position.fixes).position_covariance[2, 2])
                follower.receive("deviation", Received(deviation, position.stamp_ns, seconds))
        follower.note_state(pipeline.state)
        follower.note_frozen(pipeline.is_frozen())


def _clock_ns(seconds: float) -> int:
    return _EPOCH_NS + round(seconds * SECOND)


def _camera_info(centre_error: Floats) -> Any:
    matrix = LENS.matrix
    matrix[:2, 2] += centre_error
    return SimpleNamespace(
        width=LENS.width,
        height=LENS.height,
        k=matrix.ravel(),
        p=np.c_[matrix, np.zeros(3)].ravel(),
        d=[],
        distortion_model="plumb_bob",
        binning_x=0,
        binning_y=0,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    )


def _depth_message(millimetres: Any, stamp_ns: int) -> Any:
    sec, nanosec = divmod(stamp_ns, SECOND)
    return SimpleNamespace(
        header=SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec)),
        width=LENS.width,
        height=LENS.height,
        encoding="16UC1",
        is_bigendian=0,
        step=millimetres.strides[0],
        data=millimetres.tobytes(),
    )
