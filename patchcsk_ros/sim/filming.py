"""An episode as a video with true boxes. The robot is steered by the truth, not by a tracker."""

from __future__ import annotations

from collections.abc import Iterator

from patchcsk_ros.following.held_range import Ranges, range_of
from patchcsk_ros.following.law import Command, ServoLaw, Sighting
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.sim.episode import SECONDS, Episode
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.sensor import Conditions, Sensor
from patchcsk_ros.sim.stage import LENS
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box


def filmed(episode: Episode) -> Iterator[tuple[Pixels, float, Box | None, float]]:
    """Each frame, its time, the part of the target's box that is in it, and the hidden share."""
    world, robot, law = episode.stage.world(), Robot(episode.lag), ServoLaw()
    sensor, settings, period = (
        Sensor(LENS, episode.noise, episode.seed),
        episode.follower,
        1 / episode.rate,
    )
    goal = settings.target_range
    for index in range(round(SECONDS / period)):
        view, command = world.view(robot, index * period, episode.hidden(index * period)), Command()
        if true := view.of(episode.target):
            distance = range_of(true.point, settings.mode)
            goal = goal or distance
            command = law.command(
                Sighting(Vector(*true.point), Ranges(distance, goal)), settings, period
            )
        capture = sensor.capture(view, episode.target, Conditions())
        assert capture
        yield (
            capture.pixels,
            index * period,
            true.box.intersection(Box(0, 0, *LENS[:2])) if true else None,
            view.covered_share(episode.target),
        )
        robot.advance(command, period)
