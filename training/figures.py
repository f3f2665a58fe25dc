"""Random solids, ray-traced from several sides. They get their pictures only when they are used.

Each is a union of polyhedra, elliptic cylinders and ellipsoids. Neither
the shapes nor the renderer are those of the solid scenes that the network is scored on.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box

VIEWS = 10
_PIXELS = 80
_MOST_BODIES = 7
_PARCEL_SHARE = 0.14  # cuboids that start face on, whose other faces are hardest to foresee
_GRID = (np.indices((_PIXELS, _PIXELS), np.float32)[::-1].reshape(2, -1) + 0.5) / _PIXELS * 2 - 1


class Side(NamedTuple):
    """One view. Its four channels are a place in a texture, the shading and the opacity.

    `remnant` is around what is left of the first view's surface, where patches would stay.
    """

    surface: Pixels
    box: Box
    remnant: Box


class _Body(NamedTuple):
    """In its own frame: within `planes`, and within the unit circle of its first `round_axes`."""

    radii: Floats
    attitude: Floats
    place: Floats
    planes: Floats
    round_axes: int
    swing: float


def figure(seed: int) -> list[Side]:
    """The views of one solid as it turns, in steps of uneven size."""
    random = np.random.default_rng([seed, 3])
    is_parcel = random.random() < _PARCEL_SHARE
    bodies = _bodies(random)
    while is_parcel and (len(bodies) > 1 or bodies[0].round_axes or len(bodies[0].planes) > 6):
        bodies = _bodies(random)
    reach = 1.03 * max(float(np.linalg.norm(b.place)) + _reach(b) for b in bodies)
    axis = (
        random.normal(0, 1, 3)
        * [(0, 1, 0), (1, 0, 0), (0, 0, 1), (1, 1, 1)][random.choice(4, p=(0.6, 0.1, 0.1, 0.2))]
    )
    elevation = _rotation((random.choice([0, 0.2, 0.4, 1.3]) * random.random(), 0, 0))
    start = _rotation((0, random.uniform(0, math.tau) * (random.random() < 0.5), 0))
    if is_parcel:
        start, elevation = np.eye(3), elevation if random.random() < 0.3 else np.eye(3)
    angles = np.cumsum([0, *random.uniform(0.03, 0.5, VIEWS - 1)])
    light, ambient = random.normal((0, -0.7, -1), 0.6), random.uniform(0.3, 0.9)
    distance, sides = reach * random.choice([2.5, 5, 20]), []
    first_sight = (elevation @ start)[2]  # in the solid's own frame
    for angle in angles:
        turn = elevation @ _rotation(angle * axis / np.linalg.norm(axis)) @ start
        posed = [_swung(body, random) for body in bodies]
        light = light + random.normal(0, 0.15, 3)
        lighting = light / np.linalg.norm(light), ambient
        sides.append(_traced(posed, turn, distance, reach, lighting, turn @ first_sight))
    return sides


def _bodies(random: np.random.Generator) -> list[_Body]:
    count = 1 if random.random() < 0.55 else int(random.integers(2, _MOST_BODIES))
    swing, trunk = random.choice([0, 0.25, 0.6]), np.exp(random.normal(0, 0.3, 3))
    bodies = []
    for index in range(count):
        round_axes = int(random.choice([0, 0, 0, 2, 2, 3]))
        planes = np.eye(3)[round_axes:]
        planes = np.concatenate([planes, -planes]) + random.normal(0, 0.03, (2 * len(planes), 3))
        if not round_axes and random.random() < 0.35:
            cuts = random.normal(0, 1, (6, 3))
            planes = np.concatenate([planes, cuts / np.linalg.norm(cuts, axis=1, keepdims=True)])
        radii, attitude, place = (
            trunk,
            _rotation((math.pi / 2 * (random.random() < 0.8), 0, 0)),
            np.zeros(3),
        )
        if index:
            radii = np.exp(random.normal((-0.9, -0.9, -0.3), 0.35))
            attitude, place = (
                _rotation(random.normal(0, 1.5, 3)),
                random.uniform(-0.9, 0.9, 3) * trunk[[0, 2, 1]],
            )
        bodies.append(_Body(radii, attitude, place, planes, round_axes, swing * bool(index)))
    return bodies


def _reach(body: _Body) -> float:
    rounded = body.radii[: body.round_axes].max(initial=0)
    return float(math.hypot(rounded, *body.radii[body.round_axes :]))


def _swung(body: _Body, random: np.random.Generator) -> _Body:
    swing = _rotation(random.normal(0, 0.5, 3) * body.swing)
    return body._replace(attitude=swing @ body.attitude, place=swing @ body.place)


def _traced(
    bodies: list[_Body],
    turn: Floats,
    distance: float,
    reach: float,
    lighting: tuple[Floats, float],
    first_sight: Floats,
) -> Side:
    slope = reach / math.sqrt(distance**2 - reach**2)
    rays = np.concatenate([_GRID * np.float32(slope), np.ones_like(_GRID[:1])])
    nearest, surface = np.full(_PIXELS**2, np.inf, np.float32), np.zeros((_PIXELS**2, 4), np.uint8)
    (light, ambient), was_seen = lighting, np.zeros(_PIXELS**2, np.uint8)
    for index, body in enumerate(bodies):
        to_body = (turn @ body.attitude / body.radii).T.astype(np.float32)
        origin, along = (
            to_body @ ((0, 0, -distance) - turn @ body.place).astype(np.float32),
            to_body @ rays,
        )
        depth, normals = _entry(body, origin, along)
        hit = np.flatnonzero(depth < nearest)
        nearest[hit], points, normals = (
            depth[hit],
            origin + (depth[hit] * along[:, hit]).T,
            normals[hit],
        )
        facing = normals @ to_body
        facing /= np.linalg.norm(facing, axis=1, keepdims=True)
        lit, was_seen[hit] = (facing @ light).clip(0), facing @ first_sight < -0.3
        places = _texture_places(points, normals, body.round_axes, index)
        surface[hit] = np.c_[places, 255 * (ambient + (1 - ambient) * lit), np.full(len(hit), 255)]
    surface = surface.reshape(_PIXELS, _PIXELS, 4)
    x, y, width, height = cv2.boundingRect(surface[..., 3].copy())
    inside = np.s_[y : y + height, x : x + width]
    remnant = Box(*cv2.boundingRect(was_seen.reshape(_PIXELS, _PIXELS)[inside].copy()))
    box = Box(0, 0, width, height)
    return Side(surface[inside].copy(), box, remnant if remnant.area else box)


def _entry(body: _Body, origin: Floats, rays: Floats) -> tuple[Floats, Floats]:
    """How far along each ray it enters the body, or infinity, and the normal there."""
    planes = body.planes.astype(np.float32)
    enters, leaves = np.zeros(rays.shape[1], np.float32), np.full(rays.shape[1], np.inf, np.float32)
    normals = np.zeros((rays.shape[1], 3), np.float32)
    if len(planes):
        closing = planes @ rays
        crossings = (1 - planes @ origin)[:, None] / np.where(closing == 0, 1e-9, closing)
        entries = np.where(closing < 0, crossings, 0)
        enters, normals = entries.max(axis=0), planes[entries.argmax(axis=0)]
        leaves = np.where(closing < 0, np.inf, crossings).min(axis=0)
    if axes := body.round_axes:
        start, way = origin[:axes], rays[:axes]
        square, half = (way * way).sum(axis=0) + 1e-12, start @ way
        room = half**2 - square * (start @ start - 1)
        near, far = ((sign * np.sqrt(room.clip(0)) - half) / square for sign in (-1, 1))
        on_it = near > enters
        normals[on_it] = (origin + (near * rays).T[on_it]) * (np.arange(3) < axes)
        enters, leaves = np.maximum(enters, near), np.minimum(leaves, np.where(room > 0, far, 0))
    return np.where((enters < leaves) & (enters > 0), enters, np.inf), normals


def _texture_places(points: Floats, normals: Floats, round_axes: int, body: int) -> Floats:
    """In a texture of four by four tiles. Each row is for some of the bodies, and wraps round."""
    x, y, z = points.T
    facing = np.abs(normals).argmax(axis=1)
    around = np.arctan2(y, x) / math.tau + 0.5
    if not round_axes:
        tile = facing + 2 * (normals[np.arange(len(facing)), facing] > 0)
        around = (tile + np.where(facing == 0, y, x).clip(-1, 1) / 2 + 0.5) / 4 % 1
    down = np.where((facing == 2) & (round_axes < 3), y, z).clip(-1, 1) / 2 + 0.5
    return np.column_stack([around * 255, (body % 4 + down) / 4 * 255])


def _rotation(vector: Floats | tuple[float, float, float]) -> Floats:
    turned: Floats = cv2.Rodrigues(np.array(vector, float))[0]
    return turned
