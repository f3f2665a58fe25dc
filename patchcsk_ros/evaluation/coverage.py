"""Whether the covariances of position and velocity are true, in a closed-loop episode."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from patchcsk_ros.pipeline.geometry.kinematics import kinematics_of
from patchcsk_ros.pipeline.geometry.lens import Vector
from patchcsk_ros.sim.closed_loop import ClosedLoop
from patchcsk_ros.sim.episode import Episode
from patchcsk_ros.tracking.arrays import Floats

_BOUND = 7.815  # of the squared Mahalanobis distance, for 95% in three dimensions


class Errors(NamedTuple):
    """Of one position: in metres and m/s, and whether each is within its 95% bound."""

    position: float
    is_position_within: bool
    velocity: float
    is_velocity_within: bool
    is_turning: bool


def errors_in(episode: Episode) -> list[Errors]:
    velocities, errors = {}, []
    for tick in ClosedLoop(episode).run():
        if tick.view:
            velocities[tick.seconds] = tick.robot.sees_moving(episode.target.path, tick.seconds)
        if tick.answer and tick.answer[1].positions:
            shot, position = tick.answer[0], tick.answer[1].positions[-1]
            if true := shot.capture.view.of(episode.target):
                known = kinematics_of(position.fixes)
                errors.append(
                    Errors(
                        *_judged(position.point, true.point, known.position_covariance),
                        *_judged(
                            known.velocity, velocities[shot.seconds], known.velocity_covariance
                        ),
                        episode.stage.is_turning(shot.seconds),
                    )
                )
    return errors


def _judged(estimate: Vector, truth: Floats, covariance: Floats) -> tuple[float, bool]:
    error = np.subtract(estimate, truth)
    return float(np.linalg.norm(error)), bool(error @ np.linalg.solve(covariance, error) < _BOUND)
