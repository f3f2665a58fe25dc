"""A world of solid things in a room, under directional light."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from patchcsk_ros.sim.rendering import NEAREST, Pose, Renderer
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.shapes import PANELS, Shape, cuboid
from patchcsk_ros.sim.world import Lens, Placed, Thing, View, World, far_to_near
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box

Attitude = Callable[[float], Floats]  # a rotation (3, 3), at a time in seconds

_STRIDE_SECONDS = 1.4
_BOARD_THICKNESS = 0.05  # of its shorter side
_MIDDLE = np.linspace(-0.25, 0.25, 6)  # samples of the middle 0.6 of a box


def rotation(yaw: float = 0.0, pitch: float = 0.0) -> Floats:
    """About z, and then about the world's y."""
    turned: Floats = cv2.Rodrigues((0.0, pitch, 0.0))[0] @ cv2.Rodrigues((0.0, 0.0, yaw))[0]
    return turned


@dataclass(frozen=True, eq=False)
class Solid(Thing):
    shape: Shape
    attitude: Attitude = lambda _: np.eye(3)

    def poses(self, seconds: float) -> list[Pose]:
        """Of each part."""
        attitude, place, poses = self.attitude(seconds), self.path(seconds), []
        for part in self.shape:
            swung = rotation(pitch=part.swing * math.sin(math.tau * seconds / _STRIDE_SECONDS))
            poses.append(
                Pose(attitude @ swung, place + attitude @ (part.joint - swung @ part.joint))
            )
        return poses

    def vertices(self, seconds: float) -> Floats:
        placed = zip(self.shape, self.poses(seconds), strict=True)
        return np.concatenate([part.vertices @ turn.T + place for part, (turn, place) in placed])


def board(card: Thing) -> Solid:
    """A thin solid with the card's picture on its front."""
    shape = cuboid(_BOARD_THICKNESS * min(card.width, card.height), card.width, card.height)
    return Solid(np.tile(card.picture, (1, PANELS, 1)), card.width, card.height, card.path, shape)


class SolidWorld(World):
    """`light` is the direction in which it shines, in the room."""

    def __init__(self, lens: Lens, room: Solid, light: Floats, solids: Sequence[Solid]) -> None:
        self.lens, self.room, self.light, self.solids = lens, room, light, solids
        self.renderer = Renderer(lens, [(each.shape, each.picture) for each in (room, *solids)])

    def view(self, robot: Robot, seconds: float, hidden: Sequence[Thing] = ()) -> View:
        return _SolidView(self, copy.copy(robot), seconds, hidden)


class _SolidView(View):
    def __init__(
        self, world: SolidWorld, robot: Robot, seconds: float, hidden: Sequence[Thing]
    ) -> None:
        self._world, self._robot, self._seconds, self._hidden = world, robot, seconds, hidden
        self._solids = world.room, *world.solids
        self._poses = [pose for solid in self._solids for pose in solid.poses(seconds)]
        world.renderer.place(self._poses)
        shown = far_to_near((solid for solid in world.solids if solid not in hidden), seconds)
        self.placed = [placed for thing in shown if (placed := self._placed(thing))]

    def picture(self) -> Pixels:
        return self._whole[0]

    def depth(self, left_out: Thing | None = None) -> Floats:
        return (self._render([*self._hidden, left_out]) if left_out else self._whole)[1]

    @cached_property
    def _whole(self) -> tuple[Pixels, Floats]:
        return self._render(self._hidden)

    def _render(self, hidden: Sequence[Thing]) -> tuple[Pixels, Floats]:
        world, robot = self._world, self._robot
        world.renderer.place(self._poses)
        shown = [index for index, solid in enumerate(self._solids) if solid not in hidden]
        light = world.room.attitude(self._seconds) @ world.light
        return world.renderer.render(Pose(robot.axes().T, robot.position), light, shown)

    def _placed(self, thing: Thing) -> Placed | None:
        lens, robot, index = self._world.lens, self._robot, self._solids.index(thing)
        seen = robot.sees(self._solids[index].vertices(self._seconds))
        if not len(seen := seen[seen[:, 2] > NEAREST]):
            return None
        slopes = seen[:, :2] / seen[:, 2:]
        low, high = slopes.min(axis=0), slopes.max(axis=0)
        middle, sides = (low + high) / 2, high - low
        centre = np.array(lens[:2]) / 2 + lens.focal_length * middle
        if not lens.shows(
            box := Box.around(*centre.tolist(), *(lens.focal_length * sides).tolist())
        ):
            return None
        across, down = np.meshgrid(*(middle + np.outer(_MIDDLE, sides)).T)
        rays = np.c_[across.ravel(), down.ravel(), np.ones(across.size)] @ robot.axes()
        own_z = robot.sees(thing.path(self._seconds))[2]
        z = float(np.median(self._world.renderer.hits(index, robot.position, rays) or own_z))
        return Placed(thing, box, z * np.array([*middle, 1]), own_z - z)
