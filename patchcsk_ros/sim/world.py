"""Flat cards that move in front of a wall, and how a robot's camera sees them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.sim.painting import paste
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box

Path = Callable[[float], Floats]  # where in the world, at a time in seconds

_NEAREST, FARTHEST = 0.2, 60.0


class Lens(NamedTuple):
    width: int
    height: int
    focal_length: float

    @property
    def matrix(self) -> Floats:
        f = self.focal_length
        return np.array([[f, 0, (self.width - 1) / 2], [0, f, (self.height - 1) / 2], [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Card:
    """It always faces the camera. Its sides are in metres."""

    picture: Pixels
    width: float
    height: float
    path: Path

    def beside(self, picture: Pixels, width: float, height: float, offset: Path) -> Card:
        """Another card, whose path is this one's plus an offset."""
        return Card(picture, width, height, lambda seconds: self.path(seconds) + offset(seconds))


class Placed(NamedTuple):
    card: Card
    box: Box
    point: Floats  # its middle, in the optical frame


class Wall(NamedTuple):
    """Across the world at `x`, with its picture mirrored without end."""

    picture: Pixels
    x: float


class View:
    """What the camera has before it at one moment. `placed` runs from far to near."""

    def __init__(
        self, lens: Lens, robot: Robot, wall: Wall, cards: Iterable[Card], seconds: float
    ) -> None:
        self._lens, self._wall, self._from = lens, wall, robot.position
        self._rays = robot.axes().T @ np.linalg.inv(lens.matrix)  # from pixels, in the world
        self.placed = []
        # By the world's x, so that two cards never pass through each other as the camera turns.
        for card in sorted(cards, key=lambda card: -card.path(seconds)[0]):
            x, y, z = (point := robot.sees(card.path(seconds))).tolist()
            if z > _NEAREST:
                zoom = lens.focal_length / z
                centre = lens.width / 2 + zoom * x, lens.height / 2 + zoom * y
                box = Box.around(*centre, zoom * card.width, zoom * card.height)
                if box.intersection(Box(0, 0, lens.width, lens.height)).area > 1:
                    self.placed.append(Placed(card, box, point))

    def of(self, card: Card) -> Placed | None:
        """None while it is outside the picture."""
        return next((each for each in self.placed if each.card is card), None)

    def covered_share(self, card: Card, but_for: Iterable[Card] = ()) -> float:
        """By the one card that covers most of it."""
        if not (own := self.of(card)):
            return 1.0
        cards = [each.card for each in self.placed]
        nearer = (p for p in self.placed[cards.index(card) + 1 :] if p.card not in but_for)
        return max((own.box.intersection(p.box).area / own.box.area for p in nearer), default=0.0)

    def picture(self) -> Pixels:
        wall, (forward, left, up) = self._wall, self._rays
        ahead, zoom = wall.x - self._from.real, self._lens.focal_length / wall.x
        middle_y, middle_x = np.array(wall.picture.shape[:2]) / 2
        columns = (middle_x - zoom * self._from.imag) * forward - zoom * ahead * left
        to_wall = np.array([columns, middle_y * forward - zoom * ahead * up, forward])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        image: Pixels = cv2.warpPerspective(
            wall.picture, to_wall, self._lens[:2], None, flags, cv2.BORDER_REFLECT
        )
        for card, box, _ in self.placed:
            paste(image, card.picture, box)
        return image

    def depth(self, left_out: Card | None = None) -> Floats:
        """(h, w), in metres along the optical axis."""
        lens, ahead = self._lens, self._wall.x - self._from.real
        per_column, per_row, constant = (self._rays[0] / ahead).astype(np.float32)
        columns, rows = np.arange(lens.width, dtype="f"), np.arange(lens.height, dtype="f")
        nearness = per_column * columns + (per_row * rows + constant)[:, None]
        depth: Floats = 1 / np.maximum(nearness, np.float32(1 / FARTHEST))
        for card, box, point in self.placed:
            if card is not left_out:
                left, top, right, bottom = box.pixel_bounds(lens.width, lens.height)
                depth[top:bottom, left:right] = point[2]
        return depth
