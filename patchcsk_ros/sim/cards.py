"""A world of flat cards that always face the camera, in front of a wall."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.sim.painting import paste
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.world import FARTHEST, Lens, Placed, Thing, View, World, far_to_near
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box

_NEAREST = 0.05


class Wall(NamedTuple):
    """Across the world at `x`, with its picture mirrored without end."""

    picture: Pixels
    x: float


class CardWorld(World):
    def __init__(self, lens: Lens, wall: Wall, cards: Sequence[Thing]) -> None:
        self._lens, self._wall, self._cards = lens, wall, cards

    def view(self, robot: Robot, seconds: float, hidden: Sequence[Thing] = ()) -> View:
        cards = (card for card in self._cards if card not in hidden)
        return _CardView(self._lens, robot, self._wall, cards, seconds)


class _CardView(View):
    def __init__(
        self, lens: Lens, robot: Robot, wall: Wall, cards: Iterable[Thing], seconds: float
    ) -> None:
        self._lens, self._wall, self._from = lens, wall, robot.position
        self._rays = robot.axes().T @ np.linalg.inv(lens.matrix)  # from pixels, in the world
        self.placed = []
        for card in far_to_near(cards, seconds):
            x, y, z = (point := robot.sees(card.path(seconds))).tolist()
            if z > _NEAREST:
                zoom = lens.focal_length / z
                centre = lens.width / 2 + zoom * x, lens.height / 2 + zoom * y
                if lens.shows(box := Box.around(*centre, zoom * card.width, zoom * card.height)):
                    self.placed.append(Placed(card, box, point))

    def picture(self) -> Pixels:
        wall, (forward, left, up), (x, y, z) = self._wall, self._rays, self._from
        ahead, zoom = wall.x - x, self._lens.focal_length / wall.x
        middle_y, middle_x = np.array(wall.picture.shape[:2]) / 2
        columns = (middle_x - zoom * y) * forward - zoom * ahead * left
        rows = (middle_y - zoom * z) * forward - zoom * ahead * up
        to_wall, flags = np.array([columns, rows, forward]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image: Pixels = cv2.warpPerspective(
            wall.picture, to_wall, self._lens[:2], None, flags, cv2.BORDER_REFLECT
        )
        for each in self.placed:
            paste(image, each.thing.picture, each.box)
        return image

    def depth(self, left_out: Thing | None = None) -> Floats:
        lens, ahead = self._lens, self._wall.x - self._from[0]
        per_column, per_row, constant = (self._rays[0] / ahead).astype(np.float32)
        columns, rows = np.arange(lens.width, dtype="f"), np.arange(lens.height, dtype="f")
        nearness = per_column * columns + (per_row * rows + constant)[:, None]
        depth: Floats = 1 / np.maximum(nearness, np.float32(1 / FARTHEST))
        for each in self.placed:
            if each.thing is not left_out:
                left, top, right, bottom = each.box.pixel_bounds(lens.width, lens.height)
                depth[top:bottom, left:right] = each.point[2]
        return depth
