"""Flat scenes of sprites, with what real video seldom shows: twins, slow occluders, vanishing."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from patchcsk_ros.sim.painting import clutter
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.region import Region
from training.layers import UNIT, Layer
from training.photos import Photo, Pose, posed
from training.scenes import sprites
from training.scenes.shots import Shot, Shots

_WIDTH, _HEIGHT = 400, 260
_MIDDLE = complex(_WIDTH, _HEIGHT) / 2

Way = Callable[[float], complex]


@dataclass(frozen=True)
class Actor:
    """`region` is None while it is not there."""

    sprite: Callable[[float], Layer]
    region: Callable[[float], Region | None]


class Staged:
    def __init__(
        self, photos: Sequence[Photo], random: np.random.Generator, kind: str = ""
    ) -> None:
        self._photos, self._random = photos, random
        self.kind = kind or str(
            random.choice(list(EVENTS), p=np.array([*EVENTS.values()]) / sum(EVENTS.values()))
        )
        self.seconds, self._rate = random.uniform(4, 6), int(random.choice([30, 30, 30, 15, 10]))
        self._at = random.uniform(0.05, 2.2)
        self.is_rigid, self._is_generated = random.random(2) < (0.75, 0.35)
        side, stretch = random.uniform(20, 62), math.exp(random.normal(0, 0.22))
        self._start = Region(0, 0, side * stretch, side / stretch).at(
            _MIDDLE + complex(*random.normal(0, 25, 2))
        )
        self._pan = self._wandering(random.choice([0, 0, 15, 70]))
        self._way = self._wandering(random.choice([0, 0, 20, 60]))
        self._gap, self.has_twins = (0.0, 0.0), False
        self._behind: list[Actor] = []
        self._in_front: list[Actor] = []
        self._target = Actor(self._looks(), self._moving())
        getattr(self, f"_{self.kind}")()

    def shots(self) -> Shots:
        wall, (gap_start, gap_stop) = self._wall(), self._gap
        for index in range(round(self.seconds * self._rate)):
            seconds = index / self._rate
            if gap_start < seconds < gap_stop:
                continue
            pan = self._pan(seconds)
            image = cv2.getRectSubPix(
                wall, (_WIDTH, _HEIGHT), (_WIDTH - pan.real, _HEIGHT - pan.imag)
            )
            mask, shown, whole = np.zeros(image.shape[:2], np.uint8), None, 0
            for actor in (*self._behind, self._target, *self._in_front * bool(index)):
                if region := actor.region(seconds):
                    region = region.at(region.centre + pan)
                    sprites.paint(image, actor.sprite(seconds), region, mask, actor is self._target)
                    if actor is self._target and region.share_in(_WIDTH, _HEIGHT) > 0.3:
                        shown, whole = region.box(0.7), cv2.countNonZero(mask)
            yield Shot(image, seconds, shown, 1 - cv2.countNonZero(mask) / whole if whole else 0.0)

    def _wall(self) -> Pixels:
        random, size = self._random, (2 * _WIDTH, 2 * _HEIGHT)
        if (draw := random.random()) < 0.25:
            return clutter(*size, int(random.integers(10**6, 10**7)))
        picture = self._photos[random.integers(len(self._photos))].pixels
        wall: Pixels = cv2.resize(picture if draw < 0.9 else cv2.resize(picture, (2, 2)), size)
        return wall

    def _looks(self) -> Callable[[float], Layer]:
        random = self._random
        if self.is_rigid:
            sprite = self._card()
            return lambda _: sprite
        photo, rate = self._photos[random.integers(len(self._photos))], random.uniform(1, 8)
        still_for = random.choice([0, 1.5])
        a, b = (Pose().wandered(random.uniform(0.2, 1.1), random) for _ in range(2))

        def sprite_at(seconds: float) -> Layer:
            seconds = max(seconds - still_for, 0)
            cos, sin = math.cos(rate * seconds), math.sin(0.7 * rate * seconds)
            return posed(photo, Pose(cos * a.bends + sin * b.bends, sin * b.roll, cos * a.shear))

        return sprite_at

    def _card(self) -> Layer:
        """Generated patterns all have one palette, which makes them look-alikes of each other."""
        return (
            sprites.pattern(self._random)
            if self._is_generated
            else sprites.any_card(self._photos, self._random)
        )

    def _other(self) -> Layer:
        random, draw = self._random, self._random.random()
        if draw < 0.25:
            return sprites.look_alike(self._target.sprite(0), random)
        return self._card() if draw < 0.7 else sprites.any_thing(self._photos, random)

    def _wandering(self, speed: float) -> Way:
        random = self._random
        rates, phases = random.uniform(0.6, 1.8, 2), random.uniform(0, math.tau, 2)
        reach = speed / rates * (1, 0.5) * random.uniform(0.5, 1, 2)
        return lambda t: complex(*(reach * (np.sin(rates * t + phases) - np.sin(phases))))

    def _moving(self) -> Callable[[float], Region]:
        growth, spin = self._random.normal(0, (0.12, 0.3)) * (self._random.random(2) < (0.3, 0.12))
        start, way = self._start, self._way
        return lambda t: (
            start.at(start.centre + way(t)).scaled(*[math.exp(growth * t)] * 2).turned(spin * t)
        )

    def _passing(
        self, sizes: Sequence[float], speed: float, pause: float = 0
    ) -> Callable[[float], Region]:
        """It is over the target for `pause`, and clear of it at the start. `speed` is in sides."""
        random, start, way = self._random, self._start, self._way
        heading = cmath.exp(
            1j * (random.choice([0, 0, 1, 2, 2, 3]) * math.pi / 2 + random.normal(0, 0.15))
        )
        shape, off = start.scaled(*sizes), 1j * heading * random.normal(0, 0.1) * start.side
        clear = max(shape.width + start.width, shape.height + start.height) / start.side / 2 + 0.1
        at, pace = max(self._at, 0.4) + clear / speed, speed * start.side * heading
        self.seconds = min(max(self.seconds, at + pause + clear / speed + 1), 16)
        is_abreast = random.random() < 0.5

        def region(seconds: float) -> Region:
            since = seconds - at - min(max(seconds - at, 0), pause)
            return shape.at(start.centre + way(seconds if is_abreast else at) + off + pace * since)

        return region

    def _plain(self) -> None:
        self.seconds = 3

    def _cut_off(self) -> None:
        """By an edge or a corner of the picture, across which it drifts."""
        random, start = self._random, self._start
        edges = random.integers(0, 2, 2) * (_WIDTH, _HEIGHT)
        inward = np.where(edges, -1, 1) * random.uniform(0, 0.4, 2) * (start.width, start.height)
        is_cut = [(True, False), (False, True), (True, True)][random.integers(3)]
        self._start = start.at(complex(*np.where(is_cut, edges + inward, (start.x, start.y))))
        self._pan, self._way = self._wandering(0), self._wandering(random.uniform(5, 30))
        self._target, self.seconds = replace(self._target, region=self._moving()), 2

    def _rolling(self) -> None:
        """A ball lies still, and then its whole picture changes as it rolls about."""
        random, at, picture = self._random, self._at, self._card().pixels
        start, way = (
            self._start.scaled(1, self._start.width / self._start.height),
            self._wandering(90),
        )
        spin = random.uniform(0.5, 2) / start.side

        def rolled(seconds: float) -> complex:
            return way(max(seconds - at, 0))

        self._target = Actor(
            lambda t: sprites.ball(picture, spin * rolled(t)),
            lambda t: start.at(start.centre + rolled(t)),
        )
        self.is_rigid, self.seconds = False, at + 2.5

    def _tumbling(self) -> None:
        """The camera follows a body that rolls and bends, so the scenery sweeps by behind it."""
        random, photo = self._random, self._photos[self._random.integers(len(self._photos))]
        bends = [Pose().wandered(random.uniform(0.6, 1.6), random).bends for _ in range(40)]
        pace, spin = random.uniform(0.7, 2.3), random.normal(0, 1.8)
        self._pan, own = self._wandering(random.uniform(0, 160)), self._wandering(90)
        self._way = lambda t: own(t) - self._pan(t)
        region, self.is_rigid, self.seconds = self._moving(), False, 4

        def sprite(seconds: float) -> Layer:
            knot, share = divmod(pace * seconds, 1)
            before, after = bends[int(knot) : int(knot) + 2]
            return posed(photo, Pose(before + share * (after - before), spin * seconds))

        def stretched(seconds: float) -> Region:
            *_, width, height = sprite(seconds).source
            there, zoom = region(seconds), region(seconds).side / 44
            return Region(there.x, there.y, zoom * width, zoom * height)

        self._target = Actor(sprite, stretched)
        if random.random() < 0.4:
            self._vanishing()

    def _occluder(self) -> None:
        random, sprite = self._random, self._other()
        sizes = (
            random.uniform(1, 1.9, 2) if random.random() < 0.8 else (random.uniform(0.15, 0.5), 4)
        )
        speed = math.exp(random.uniform(-2.5, 1.5))
        self._in_front.append(
            Actor(lambda _: sprite, self._passing(list(sizes), speed, random.choice([0, 0, 1.3])))
        )

    def _twin(self) -> None:
        random = self._random
        is_in_front = random.random() < 0.6
        size = random.uniform(1, 1.3) ** (random.choice([1, 2.5]) if is_in_front else -1)
        twin = Actor(self._twin_looks(), self._passing([size, size], random.uniform(0.8, 4)))
        (self._in_front if is_in_front else self._behind).append(twin)
        if random.random() < 0.3:
            self._occluder()

    def _twin_looks(self) -> Callable[[float], Layer]:
        self.has_twins = True
        sprite, lag = self._target.sprite, self._random.uniform(0, 3)
        return lambda seconds: sprite(seconds + lag)

    def _in_line(self, widths: float, speed: float) -> Actor:
        return Actor(self._twin_looks(), lambda t: self._start.shifted(speed * t + widths, 0))

    def _shelf(self) -> None:
        random, start = self._random, self._start
        self._way, self._target = (lambda _: 0j), replace(self._target, region=lambda _: start)
        spacing = random.uniform(1.2, 3)
        for place in random.choice([-2, -1, 1, 2], random.integers(1, 5), replace=False).tolist():
            self._behind.append(self._in_line(spacing * place, 0))
        (self._occluder if random.random() < 0.7 else self._vanishing)()

    def _conveyor(self) -> None:
        random, start = self._random, self._start
        spacing, speed = (
            random.uniform(1.2, 4),
            random.uniform(80, 200) * random.choice([-1, 1]) / start.width,
        )
        belt = [self._in_line(spacing * place, speed) for place in range(-20, 21)]
        self._target, self._behind = belt.pop(20), belt

    def _swarm(self) -> None:
        start, self.seconds = self._start, 7
        for angle in self._random.uniform(0, math.tau, 2):
            place, way = start.centre + cmath.rect(1.8 * start.side, angle), self._wandering(90)
            actor = Actor(self._twin_looks(), lambda t, p=place, w=way: start.at(p + w(t)))  # type: ignore[misc]
            (self._in_front if angle < math.pi else self._behind).append(actor)

    def _vanishing(self) -> None:
        """It comes back farther off the longer it was away. Something else may come meanwhile."""
        random, at, region, start = self._random, self._at, self._target.region, self._start
        away = math.exp(random.uniform(-1.5, 1.2))
        heading = cmath.exp(1j * random.normal(0, 0.4)) * random.choice([-1, 1])
        way = (
            heading
            * min(random.choice([0, 1, 1]) * random.uniform(0, 4.5 * away) * start.side, 150)
            * (self.kind != "shelf")
        )
        if away > 1 and self.kind != "shelf" and random.random() < 0.5:
            way = complex(*random.uniform(-0.4, 0.4, 2) * (_WIDTH, _HEIGHT))
        size, self.seconds = math.exp(random.normal(0, 0.2 * min(away, 1.3))), at + away + 2

        def with_a_gap(seconds: float) -> Region | None:
            there = region(seconds)
            if seconds < at or not there:
                return there
            return there.at(there.centre + way).scaled(size, size) if seconds > at + away else None

        self._target = replace(self._target, region=with_a_gap)
        if (draw := random.random()) < 0.7:
            other = self._other()
            is_twin = draw > 0.55
            since = 0 if is_twin else at + random.uniform(0, 0.4) * min(away, 1)
            place = start.at(
                start.centre
                - heading * (random.uniform(130, 170) if is_twin else random.uniform(0, 110))
            )
            drift = self._wandering(random.choice([0, 30]))
            looks = self._twin_looks() if is_twin else lambda _: other
            self._behind.append(
                Actor(looks, lambda t: place.at(place.centre + drift(t)) if t >= since else None)
            )

    def _turning(self) -> None:
        """A parcel that is first seen face on. Each face narrows as the next one widens."""
        random, region, at = self._random, self._target.region, self._at
        faces = [self._card().pixels for _ in range(4)]
        rate, way = random.uniform(0.3, 0.9), random.choice([-1, 1])

        def widths(seconds: float) -> tuple[int, float, float]:
            face, angle = divmod(rate * max(seconds - at, 0), math.pi / 2)
            return int(face), math.cos(angle), math.sin(angle)

        def sprite(seconds: float) -> Layer:
            face, *shares = widths(seconds)
            sizes = [(max(round(64 * share), 1), 64) for share in shares]
            shown = [cv2.resize(faces[(face + n) % 4], sizes[n]) for n in range(2)]
            both = np.hstack(shown[::way])
            return Layer(both, Box(0, 0, *both.shape[1::-1]), UNIT)

        def widened(seconds: float) -> Region | None:
            there = region(seconds)
            return there and there.scaled(sum(widths(seconds)[1:]), 1)

        self._target, self.is_rigid, self.seconds = Actor(sprite, widened), False, at + 4

    def _outage(self) -> None:
        """It has come nearer, or gone off, by the time that there are frames again."""
        random, at, region = self._random, self._at, self._target.region
        self._gap, size = (at, at + random.uniform(0.5, 2)), math.exp(random.normal(0, 0.35))
        self.seconds = self._gap[1] + 1.5

        def resized(seconds: float) -> Region | None:
            there = region(seconds)
            return there.scaled(size, size) if there and seconds > at else there

        self._target = replace(self._target, region=resized)

    def _blinking(self) -> None:
        random, region, lamp = self._random, self._moving(), sprites.lamp(self._random)
        lit, dark, size = *random.uniform(0.08, 0.6, 2), random.uniform(10, 24) / self._start.side
        self._target = Actor(
            lambda _: lamp,
            lambda t: region(t).scaled(size, size) if t % (lit + dark) < lit else None,
        )

    def _leaving(self) -> None:
        """By an edge. It comes back by that one, or by the opposite as in a panorama."""
        random, start, at = self._random, self._start, self._at / 2
        speed, wraps = random.uniform(100, 260) * random.choice([-1, 1]), random.random() < 0.5
        span = _WIDTH + random.uniform(1.2, 4) * start.width

        def region(seconds: float) -> Region:
            x = start.x + speed * max(seconds - at, 0) - _WIDTH / 2 + span / 2
            x = x % span if wraps else span - abs(x % (2 * span) - span)
            return start.at(complex(x + _WIDTH / 2 - span / 2, start.y))

        self._target = replace(self._target, region=region)


EVENTS = {
    "plain": 1.3,
    "cut_off": 1,
    "rolling": 0.8,
    "tumbling": 1.8,
    "occluder": 4.5,
    "twin": 1.5,
    "shelf": 0.6,
    "conveyor": 0.3,
    "swarm": 0.4,
    "vanishing": 3,
    "turning": 1.2,
    "outage": 0.7,
    "blinking": 1,
    "leaving": 0.7,
}
