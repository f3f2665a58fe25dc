"""Scenes from labelled video: any stretch, either way, faster, and with something put in front."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.dcf.sampling import to_bgr, to_grey
from patchcsk_ros.tracking.region import Region
from training.photos import Photo
from training.scenes import sprites
from training.scenes.shots import Shot, Shots

_SHOTS, _BEFORE, _AFTER = 130, 45, 70


class Recording(NamedTuple):
    """Its frames are kept decoded, in a file."""

    name: str
    path: Path
    stamps: Sequence[float]
    boxes: Sequence[Box | None]
    hidden: Sequence[float] = ()  # where it is known

    @property
    def frames(self) -> Pixels:
        return np.asarray(np.load(self.path, mmap_mode="r"))


def stretch(recording: Recording, random: np.random.Generator, is_grey: bool) -> list[Shot]:
    frames, boxes, count = recording.frames, recording.boxes, len(recording.boxes)
    step = random.choice([1, 1, 2, 2, 3]) * random.choice([-1, 1])
    rows = range(count)[::step]
    rows = rows[random.integers(max(len(rows) - _SHOTS // 2, len(rows) // 4 + 1)) :]
    whole = Box(0, 0, *frames.shape[2:0:-1])

    def is_a_bad_start(row: int) -> bool:
        box = boxes[row]
        if recording.hidden and recording.hidden[row] > 0.2:
            return True
        return not (box and min(box[2:]) >= 6 and box.intersection(whole).area > 0.95 * box.area)

    played = list(itertools.dropwhile(is_a_bad_start, rows))[:_SHOTS]
    pace = random.choice([1, abs(step)])
    return [
        Shot(
            to_bgr(to_grey(frames[row])) if is_grey else frames[row],
            abs(recording.stamps[row] - recording.stamps[played[0]]) / pace,
            boxes[row],
            recording.hidden[row] if recording.hidden else 0.0,
        )
        for row in played
    ]


def looked_away(shots: Sequence[Shot], other: Recording, random: np.random.Generator) -> Shots:
    """Other footage fills a part of the time: all of the picture, or a part over the target."""
    start = int(len(shots) * random.uniform(0.1, 0.4)) + 1
    stop, frames = start + int(len(shots) * random.uniform(0.1, 0.4)), other.frames
    size, boxes = (
        shots[0].pixels.shape[1::-1],
        [s.box.grown(1.4) for s in shots[start:stop] if s.box],
    )
    area, first, slower = np.s_[:, :], int(random.integers(len(frames))), random.choice([1, 1, 3])
    if boxes and random.random() < 0.45:
        bounds = np.array([box.pixel_bounds(*size) for box in boxes])
        area, slower = (
            np.s_[bounds[:, 1].min() : bounds[:, 3].max(), bounds[:, 0].min() : bounds[:, 2].max()],
            1,
        )
    delay = 0.0
    for index, shot in enumerate(shots):
        if start <= index < stop:
            pixels = shot.pixels.copy()
            pixels[area] = cv2.resize(frames[(first + index) % len(frames)], size)[area]
            delay += (slower - 1) * (shot.seconds - shots[index - 1].seconds)
            shot = Shot(pixels, shot.seconds, None)
        yield shot._replace(seconds=shot.seconds + delay)


def returned(
    before: Sequence[Shot], after: Sequence[Shot], other: Recording, random: np.random.Generator
) -> Shots:
    """The camera looks away for seconds, and back at another time of the same video.

    The target may then be hidden for a while, so that the scene alone does not vouch for a find.
    """
    before, after = before[:_BEFORE], after[:_AFTER]
    yield from before
    frames, size = other.frames, before[0].pixels.shape[1::-1]
    first, away = int(random.integers(len(frames))), int(random.integers(5, 25))
    period = random.uniform(1, 6) / away
    for index in range(1, away + 1):
        pixels = cv2.resize(frames[(first + index) % len(frames)], size)
        yield Shot(pixels, before[-1].seconds + index * period, None)
    hidden = int(random.integers(_AFTER // 2) * (random.random() < 0.4))
    for index, shot in enumerate(after):
        if index < hidden and shot.box:
            shot = Shot(_painted_out(shot.pixels, shot.box), shot.seconds, None)
        yield shot._replace(seconds=shot.seconds + before[-1].seconds + (away + 1) * period)


def _painted_out(pixels: Pixels, box: Box) -> Pixels:
    left, top, right, bottom = box.grown(1.3).pixel_bounds(*pixels.shape[1::-1])
    painted = pixels.copy()
    painted[top:bottom, left:right] = pixels[min(top, len(pixels) - 1)].mean(axis=0)
    return painted


def crossed(shots: Sequence[Shot], photos: Sequence[Photo], random: np.random.Generator) -> Shots:
    """A thing, a piece of the scene or a copy of the target passes in front."""
    meeting = int(len(shots) * random.uniform(0.3, 0.6))
    met, first = shots[meeting].box, shots[0].box
    if not (met and first):
        yield from shots
        return
    draw, place = random.random(), Region.of(met).scaled(*random.uniform((0.5, 0.9), (2, 2.2)))
    sprite = (
        sprites.any_thing(photos, random)
        if draw < 0.45
        else sprites.piece(shots[0].pixels[::-1], random)
    )
    if draw > 0.85:
        left, top, right, bottom = first.pixel_bounds(*shots[0].pixels.shape[1::-1])
        sprite, place = (
            sprites.card(shots[0].pixels[top:bottom, left:right][:, ::-1]),
            Region.of(met),
        )
    pace = (
        max(random.uniform(0.03, 0.2), 2.2 / meeting)
        * met.width
        * np.exp(1j * random.normal(0, 0.5))
        * random.choice([-1, 1])
    )
    for index, shot in enumerate(shots):
        pixels, mask = shot.pixels.copy(), np.zeros(shot.pixels.shape[:2], np.uint8)
        if index:
            sprites.paint(
                pixels, sprite, place.at(place.centre + pace * (index - meeting)), mask, 1
            )
        left, top, right, bottom = (shot.box or met).grown(0.9).pixel_bounds(*mask.shape[::-1])
        yield Shot(
            pixels,
            shot.seconds,
            shot.box,
            max(float(mask[top:bottom, left:right].mean()), shot.hidden),
        )


def held_still(shots: Sequence[Shot], random: np.random.Generator) -> list[Shot]:
    """Its first picture stands for a while, so that the target seems rigid until it moves."""
    count = int(random.integers(8, 45))
    still = [shots[0]._replace(seconds=index / 30) for index in range(count)]
    return still + [
        shot._replace(seconds=shot.seconds + count / 30) for shot in shots[: _SHOTS * 2 // 3]
    ]


def cropped(shots: Sequence[Shot], random: np.random.Generator) -> Shots:
    """With an edge of the picture close beside the first box, or through it."""
    first, (height, width) = shots[0].box, shots[0].pixels.shape[:2]
    assert first
    reach = random.uniform(-0.3, 0.6) * first.width
    left, right = max(int(first.x - reach), 0), min(int(first.x + first.width + reach), width)
    left, right = (left, width) if random.random() < 0.5 else (0, right)
    for shot in shots:
        box = shot.box and shot.box._replace(x=shot.box.x - left)
        is_inside = box and Region.of(box).share_in(right - left, height) > 0.3
        yield shot._replace(pixels=shot.pixels[:, left:right], box=box if is_inside else None)
