"""A card that wanders before a wall."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros.sim.cards import CardWorld, Wall
from patchcsk_ros.sim.stage import LENS, Pictures, Stage, wandering
from patchcsk_ros.sim.world import Thing, World
from patchcsk_ros.tracking.arrays import Pixels


class CardStage(Stage[Thing]):
    def __init__(self, random: np.random.Generator, pictures: Pictures) -> None:
        super().__init__(random, pictures)
        self.range, is_by_the_wall = random.uniform(1.3, 2.4), random.random() < 0.25
        # Slowly enough for a robot with the default limits to keep up.
        path, farthest = wandering(
            random, self.range, [0.02 if is_by_the_wall else 0.15, 0.35, 0.06]
        )
        picture, side = pictures.thing(), self.range * random.uniform(0.13, 0.24)
        stretch = math.sqrt(min(max(picture.shape[1] / picture.shape[0], 0.4), 2.5))
        self.target = Thing(picture, side * stretch, side / stretch, path)
        self._free_behind = random.uniform(0.08, 0.2) if is_by_the_wall else random.uniform(0.8, 3)
        self._wall = wall = Wall(pictures.wall(), float(farthest[0] + self._free_behind))
        place = np.array([wall.x - 0.02, farthest[1] + random.choice([-0.5, 0.5]), 0.25 * wall.x])
        self.bystander = Thing(pictures.thing(), side, side, lambda _: place)

    def world(self) -> World:
        return CardWorld(LENS, self._wall, [self.target, self.bystander, *self._passing])

    def _screen(self, picture: Pixels, width: float, height: float) -> Thing:
        return Thing(picture, width, height, self.target.path)
