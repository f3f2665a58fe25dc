"""What a camera does to a whole scene. Each fault sets in at some time, and may end again."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.region import Region
from training.overlays import overlay
from training.scenes.shots import Shot, Shots
from training.scenes.sprites import paint

Random = np.random.Generator
# It is given each shot and the seconds since it set in. None drops the shot.
Fault = Callable[[Shot, float], "Shot | None"]


def spoiled(shots: Shots, random: Random, seconds: float) -> Shots:
    kinds, shares = zip(*_FAULTS.items(), strict=True)
    make = kinds[random.choice(len(kinds), p=np.divide(shares, sum(shares)))]
    fault, start = make(random), random.uniform(0.1, 0.6) * seconds
    start *= make not in (_overlay, _flicker) or random.random() < 0.4
    for shot in shots:
        if changed := fault(shot, shot.seconds - start) if shot.seconds >= start else shot:
            yield changed


def noisy(shots: Shots, sigma: int, random: Random) -> Shots:
    for shot in shots:
        noise = _noise(shot.pixels.shape, sigma)[random.integers(64) :][: len(shot.pixels)]
        yield shot._replace(pixels=cv2.add(shot.pixels, noise, dtype=cv2.CV_8U))


@lru_cache(maxsize=8)
def _noise(shape: tuple[int, ...], sigma: int) -> Pixels:
    noise: Pixels = (
        np.random.default_rng(0)
        .normal(0, sigma, (shape[0] + 64, *shape[1:]))
        .round()
        .astype(np.int8)
    )
    return noise


def _recolouring(change: Callable[[Pixels, float], Pixels]) -> Fault:
    return lambda shot, since: shot._replace(pixels=change(shot.pixels, since))


def _exposure(random: Random) -> Fault:
    gains, period = (
        (random.uniform(0.2, 0.8), random.uniform(1, 1.6)),
        random.choice([0.1, 0.2, 1, 9]),
    )
    return _recolouring(lambda p, t: cv2.convertScaleAbs(p, alpha=gains[int(t / period) % 2]))


def _white_balance(random: Random) -> Fault:
    swing, rate = random.uniform(0.15, 0.4) * random.permutation([1, 0, -1]), random.uniform(2, 8)
    return _recolouring(lambda p, t: cv2.transform(p, np.diag(1 + swing * math.sin(rate * t))))


def _night_mode(random: Random) -> Fault:
    grey, dip = np.tile(random.dirichlet((1, 1, 2)), (3, 1)), random.uniform(0.25, 1)
    table = (255 * np.linspace(0, 1, 256) ** random.uniform(0.6, 1.1)).astype(np.uint8)
    return _recolouring(
        lambda p, t: cv2.convertScaleAbs(
            cv2.LUT(cv2.transform(p, grey), table), alpha=min(dip + 3 * t, 1)
        )
    )


def _flicker(random: Random) -> Fault:
    depth, bands, rate = random.uniform((0.25, 1, 2), (0.6, 5, 14))

    def change(pixels: Pixels, since: float) -> Pixels:
        rows = np.linspace(0, bands, len(pixels)) + rate * since
        return _lit(pixels, (1 - depth * np.sin(np.pi * rows) ** 2)[:, None])

    return _recolouring(change)


def _shadow(random: Random) -> Fault:
    light, speed, last = random.uniform((0.3, 0.1, 0.4), (0.7, 0.6, 1.5))

    def change(pixels: Pixels, since: float) -> Pixels:
        edge = min(0.2 + speed * since, last)
        return _lit(
            pixels,
            np.interp(np.linspace(0, 1, pixels.shape[1]), (edge, edge + 0.015), (light, 1))[None],
        )

    return _recolouring(change)


def _lit(pixels: Pixels, light: np.typing.ArrayLike) -> Pixels:
    levels = cv2.cvtColor((255 * np.asarray(light)).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    lit: Pixels = cv2.multiply(
        pixels,
        cv2.resize(levels, pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST),
        scale=1 / 255,
    )
    return lit


def _overlay(random: Random) -> Fault:
    marks, places = overlay(random), list[Region]()

    def fault(shot: Shot, _: float) -> Shot:
        if not places and shot.box:
            places.append(
                Region.of(shot.box).shifted(*random.normal(0, random.choice([0.1, 1]), 2))
            )
        pixels = shot.pixels.copy()
        for place in places:
            whole = marks._replace(source=marks.source.grown(2))
            paint(
                pixels,
                whole,
                Region(place.x, place.y, 2 * place.side, 2 * place.side),
                np.zeros(pixels.shape[:2], np.uint8),
                0,
            )
        return shot._replace(pixels=pixels)

    return fault


def _dropped_frames(random: Random) -> Fault:
    gap = random.choice([0.15, 0.3, 0.6, 2])
    return lambda shot, since: None if since < gap else shot


def _shake(random: Random) -> Fault:
    seconds, reach = random.uniform(0.1, 1), random.uniform(0.01, 0.05)

    def fault(shot: Shot, since: float) -> Shot:
        if since > seconds:
            return shot
        way = random.normal(0, reach * len(shot.pixels), 2)
        shaken = _shifted(shot, way, 1)
        return shaken._replace(
            pixels=cv2.blur(shaken.pixels, (np.abs(way) * 1.5 // 2 * 2 + 1).astype(int).tolist())
        )

    return fault


def _bump(random: Random) -> Fault:
    """The picture may be blank for a while, and then has moved or zoomed."""
    blank, way = random.choice([0, 0, 0.3, 1]), random.normal(0, 0.13, 2)
    zoom = 2 ** random.uniform(-1.1, 1.1) if random.random() < 0.45 else 1

    def fault(shot: Shot, since: float) -> Shot:
        if since < blank:
            return Shot(shot.pixels // np.uint8(64), shot.seconds, None)
        return _shifted(shot, way * len(shot.pixels) * (zoom == 1), zoom)

    return fault


def _shifted(shot: Shot, way: np.typing.ArrayLike, zoom: float) -> Shot:
    size = shot.pixels.shape[1::-1]
    start = np.add(way, np.multiply(size, (1 - zoom) / 2))
    pixels = cv2.warpAffine(
        shot.pixels, np.c_[zoom * np.eye(2), start], size, borderMode=cv2.BORDER_REPLICATE
    )
    box = shot.box and Box(*(zoom * np.array(shot.box) + (*start, 0, 0)).tolist())
    is_inside = box and Region.of(box).share_in(*size) > 0.3
    return shot._replace(pixels=pixels, box=box if is_inside else None)


_FAULTS: dict[Callable[[Random], Fault], float] = {
    _exposure: 1.5, _white_balance: 1, _night_mode: 1, _flicker: 2, _shadow: 1, _overlay: 3,
    _dropped_frames: 1.5, _shake: 1, _bump: 2.5,
}  # fmt: skip
