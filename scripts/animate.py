"""animate.py [OUT.webp [SEED]]: the README's animation of the simulated robot.

It is one episode of the closed loop among solids, so the real tracker and follower steer. A parcel
rounds a corner, and a board passes in front of it. The seed is one on which the tracker finds the
parcel again, so watch the result after a change to the tracker. It needs MuJoCo.
"""

import math
import sys
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from patchcsk_ros.drawing import Painter
from patchcsk_ros.following.settings import BASE
from patchcsk_ros.sim import shapes
from patchcsk_ros.sim.closed_loop import ClosedLoop
from patchcsk_ros.sim.episode import DEPTH, Episode, Setup
from patchcsk_ros.sim.painting import texture
from patchcsk_ros.sim.robot import Robot
from patchcsk_ros.sim.solid_stage import BOX, CORNER
from patchcsk_ros.sim.solids import Solid, SolidWorld, rotation
from patchcsk_ros.sim.stage import LENS, Props
from patchcsk_ros.sim.world import Lens

SEED, RATE, QUALITY, MOST_BYTES = 24, 15, 40, 10**6
OUTSIDE_WIDTH = 400


def tiles():
    """Calm walls keep the file small."""
    shades = np.random.default_rng(0).integers(205, 240, (8, 8, 1)) - np.array([0, 4, 10])
    picture = np.kron(shades, np.ones((64, 64, 1))).astype(np.uint8)
    picture[::64] = picture[:, ::64] = 165
    return picture


def body(robot, height):
    """A round base, a mast and a camera, which is `height` above the floor."""
    parts = [
        (shapes.cylinder(0.34, 0.1), 0.05 - height),
        (shapes.cylinder(0.04, height), -height / 2),
        (shapes.cuboid(0.07, 0.16, 0.06), 0),
    ]
    shape = tuple(part._replace(vertices=np.add(part.vertices, (0, 0, z))) for (part,), z in parts)
    blue = np.full((4, 4, 3), (200, 110, 40), np.uint8)
    return Solid(blue, 0, 0, lambda _: robot.position, shape, lambda _: rotation(robot.heading))


class OutsideView:
    """The same room from behind the robot's start, at twice the size that is shown."""

    def __init__(self, episode, robot):
        inside, lens = episode.stage.world(), Lens(2 * OUTSIDE_WIDTH, 2 * LENS.height, 800.0)
        solids = [*inside.solids, body(robot, -inside.room.vertices(0)[:, 2].min())]
        self._world, self._eye = SolidWorld(lens, inside.room, inside.light, solids), Robot()
        middle = episode.target.path(5) * 0.5
        self._eye.position = middle + np.array([-2.0, -1.7, 1.3])
        x, y, z = middle - self._eye.position
        self._eye.heading, self._eye.tilt = math.atan2(y, x), math.atan2(-z, math.hypot(x, y))

    def picture(self, seconds):
        large = self._world.view(self._eye, seconds).picture()
        return cv2.resize(large, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def episode_of(seed):
    props = Props([tiles()], [texture(number) for number in range(16)])
    episode = Episode(seed, ["cover"], Setup(True, BASE, DEPTH, BOX, CORNER, props))
    # All generated things have the same colours, and a viewer has to tell them apart.
    _, bystander, board = episode.stage.world().solids
    bystander.picture[:] = bystander.picture[..., [0, 2, 1]]
    board.picture[:] = cv2.cvtColor(board.picture, cv2.COLOR_BGR2GRAY)[..., None] // 4 + 60
    return episode


def frames(seed):
    episode, painter, outside = episode_of(seed), Painter(shows_patches=False), None
    answers = (tick for tick in ClosedLoop(episode).run() if tick.answer)
    for index, tick in enumerate(answers):
        if index % (episode.rate // RATE) == 0:
            outside = outside or OutsideView(episode, tick.robot)
            both = np.hstack([outside.picture(tick.seconds), painter.draw(tick.answer[1])])
            yield PIL.Image.fromarray(cv2.cvtColor(both, cv2.COLOR_BGR2RGB))


def main(out="docs/following.webp", seed=SEED):
    first, *rest = frames(int(seed))
    options = {"duration": round(1000 / RATE), "quality": QUALITY, "minimize_size": True}
    first.save(out, save_all=True, append_images=rest, **options)
    size = Path(out).stat().st_size
    print(f"Wrote {out}: {len(rest) + 1} frames, {size / 1000:.0f} kB.")
    return int(size >= MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
