"""Scenes of several objects, in which the target leaves and returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros import Box, Detection
from patchcsk_ros.evaluation import mot_bench
from patchcsk_ros.io.mot import detections_by_frame, read_rows
from patchcsk_ros.sim.painting import clutter
from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.region import Region
from training.layers import Layer
from training.photos import Pose, posed, tinted_like
from training.scenes import sprites
from training.scenes.mix import Sources
from training.scenes.recorded import Recording

TARGET = 0
_WIDTH, _HEIGHT = 400, 260
_AWAY_RATE = 5  # frames a second, once the target has been away for a second; that saves time

Random = np.random.Generator
Looks = Callable[[float], Layer]
Way = Callable[[float], complex]


class Crowd(NamedTuple):
    """One frame. `found` has a real detector's boxes, where there is one."""

    pixels: Pixels
    seconds: float
    boxes: Mapping[int, Box]
    hidden: Mapping[int, float]  # the share of each
    found: Sequence[Detection] | None = None


class _Plan(NamedTuple):
    """Of a staged scene with so many `objects`. The target `leaves` for `away` seconds."""

    rate: int
    leaves: float
    away: float
    end: float
    objects: int


class Street(NamedTuple):
    """A MOTChallenge sequence from a camera that stands still."""

    frames: Sequence[Pixels]
    rate: float
    people: Sequence[Mapping[int, Box]]
    found: Mapping[int, Sequence[Detection]]
    empty: Pixels

    @classmethod
    def read(cls, folder: Path) -> Street:
        frames = [still.pixels for still in mot_bench.stills_of(folder)]
        truth, rows = read_rows(folder / "gt/gt.txt"), read_rows(folder / "det/det.txt")
        people = [{r.id: r.box for r in truth if r.frame == n} for n in range(len(frames))]
        found = detections_by_frame(rows, max(row.score for row in rows))
        empty = np.median(frames[:: len(frames) // 25 + 1], axis=0).astype(np.uint8)
        return cls(frames, mot_bench.rate_of(folder), people, found, empty)


def walked(street: Street, person: int, random: Random) -> Iterator[Crowd]:
    """The video runs either way. The person may be painted out for a while, and others go on."""
    present = [n for n, boxes in enumerate(street.people) if person in boxes]
    step = int(random.choice([2, 3]) * random.choice([-1, 1]))
    starts = len(present) * 2 // 3 if random.random() < 0.7 else 3  # often as they walk in
    start = int(random.choice(present[:: np.sign(step)][:starts]))
    seen = int(random.integers(5, 30))
    out = int(random.integers(30)) * (random.random() < 0.75)
    home = max(out - int(random.exponential(12)), 0)
    steps = [0, *[step] * (seen + out), *[-step] * home, *[step] * 25]
    last_away, is_real, seconds = seen + out + home, random.random() < 0.55, 0.0
    for index, number in enumerate((start + np.cumsum(steps)).tolist()):
        if not 0 <= number < len(street.frames):
            return
        pixels, found = street.frames[number], street.found.get(number, [])
        boxes = {TARGET if n == person else n: box for n, box in street.people[number].items()}
        if (is_away := seen < index <= last_away) and TARGET in boxes:
            gone, pixels = boxes.pop(TARGET).grown(1.2), pixels.copy()
            left, top, right, bottom = gone.pixel_bounds(*pixels.shape[1::-1])
            pixels[top:bottom, left:right] = street.empty[top:bottom, left:right]
            found = [d for d in found if d.box.intersection(gone).area < 0.7 * d.box.area]
        hidden = {n: mot_bench.hidden_share(box, boxes.values()) for n, box in boxes.items()}
        yield Crowd(pixels, seconds, boxes, hidden, found if is_real else None)
        seconds += abs(step) / street.rate * (1.5 if is_away else 1)


def staged(sources: Sources, random: Random, is_brief: bool) -> Iterator[Crowd]:
    """Sprites wander and cross. Others come and go, some just where the target has vanished.

    A brief scene is over soon after the target leaves, and has exact boxes as a simulator gives.
    """
    rate, leaves, away, end, count = (_brief_plan if is_brief else _plan)(random)
    (looks, has_twins), side = _family(sources, count, is_brief, random), random.uniform(28, 60)
    looks.append(_one(sources, "patterns", random))  # an occluder, which no detector reports
    speeds = [0, 0, 0.4, 1] if is_brief else [0, 0.4, 1, 2.5]
    speed, stretch = random.choice(speeds) * side, math.exp(random.normal(-0.1, 0.25))
    shape, ways = Region(0, 0, side * stretch, side / stretch), list[Way]()
    for number in range(count + 1):
        place = complex(*random.uniform(0.12, 0.88, 2) * (_WIDTH, _HEIGHT))
        if number and random.random() < 0.5:  # it meets the target, often just as that leaves
            meets = random.choice([leaves, random.uniform(leaves, end)])
            way = _way(0j, max(speed, side * (has_twins or random.random() < 0.7)), random)
            place = ways[TARGET](meets) + complex(*random.normal(0, 0.4 * side, 2)) - way(meets)
            ways.append(_shifted(way, place))
        else:
            ways.append(_way(place, speed, random))
    gaps = [(leaves, leaves + away), *(_gap(leaves, end, has_twins, random) for _ in ways[1:])]
    is_swapped = away > 0.5 and count > 1 and not has_twins and random.random() < 0.35
    if is_swapped:  # another takes the target's place from one frame to the next
        beside = complex(*random.normal(0, 0.2 * side, 2))
        ways[1], gaps[1] = _shifted(ways[TARGET], beside), (-1, leaves)
    gaps[-1] = (-1, 0.3 if random.random() < 0.3 else end)
    back = _way(complex(*random.uniform(0.12, 0.88, 2) * (_WIDTH, _HEIGHT)), speed, random)
    is_elsewhere = is_swapped or random.random() < 0.55
    back, growth = (back, random.normal(0, 0.4)) if is_elsewhere else (ways[TARGET], 0)
    sizes, order = np.exp(random.normal(0, 0.15, count + 1)), random.permutation(count).tolist()
    pan, wall = _way(0j, random.choice([0, 0, 50]), random), _wall(sources, random)
    flicker, is_grey, seconds = random.choice([0, 0, 0.1, 0.25]), random.random() < 0.08, 0.0
    while seconds < end:
        shift, is_back = pan(seconds), away and seconds > leaves + away
        image = cv2.getRectSubPix(
            wall, (_WIDTH, _HEIGHT), (_WIDTH - shift.real, _HEIGHT - shift.imag)
        )
        mask, boxes, areas = np.zeros(image.shape[:2], np.uint8), {}, {}
        for n in (n for n in [*order, count] if not gaps[n][0] < seconds <= gaps[n][1]):
            way, size = (back, math.exp(growth)) if n == TARGET and is_back else (ways[n], sizes[n])
            region = shape.at(way(seconds) + shift).scaled(size, size)
            sprites.paint(image, looks[n](seconds), region, mask, n + 1)
            if n < count and region.share_in(_WIDTH, _HEIGHT) > 0.4:
                boxes[n], areas[n] = region.box(), np.count_nonzero(mask == n + 1)
        hidden = {n: 1 - np.count_nonzero(mask == n + 1) / max(areas[n], 1) for n in boxes}
        image = cv2.convertScaleAbs(image, alpha=1 + flicker * math.sin(0.8 * seconds))
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if is_grey else image
        exact = [Detection(box) for n, box in boxes.items() if hidden[n] < 0.5]
        boxes = {n: box for n, box in boxes.items() if hidden[n] < 0.95}
        yield Crowd(image, seconds, boxes, hidden, exact if is_brief else None)
        seconds += 1 / (_AWAY_RATE if leaves + 1 < seconds < leaves + away else rate)


def _plan(random: Random) -> _Plan:
    rate, leaves = int(random.choice([10, 10, 15, 30])), random.uniform(0.1, 2.5)
    away = math.exp(random.uniform(-2.5, 2.3)) * (random.random() < 0.75)
    count = int(random.choice([1, 2, 2, 3, 4, 5, 7]))
    return _Plan(rate, leaves, away, leaves + away + (2 if away else 4), count)


def _brief_plan(random: Random) -> _Plan:
    rate, leaves = int(random.choice([15, 30, 30])), random.uniform(0.1, 1.1) ** 2
    away, count = random.uniform(0.05, 1.1), int(random.choice([1, 2, 2, 2, 3]))
    return _Plan(rate, leaves, away, leaves + away + 0.4, count)


def _way(start: complex, speed: float, random: Random) -> Way:
    rates, phases = random.uniform(0.6, 1.8, 2), random.uniform(0, math.tau, 2)
    reach = speed / rates * (1, 0.4) * random.uniform(0.3, 1, 2)
    return lambda t: start + complex(*(reach * (np.sin(rates * t + phases) - np.sin(phases))))


def _shifted(way: Way, shift: complex) -> Way:
    return lambda t: way(t) + shift


def _tinted(looks: Looks, like: Layer) -> Looks:
    return lambda t: tinted_like(looks(t), like)


def _gap(leaves: float, end: float, is_twin: bool, random: Random) -> tuple[float, float]:
    """When another object is absent. No cue tells a twin that comes while the target is away."""
    draw, start = random.random(), random.uniform(0.3, end)
    if is_twin or draw < 0.3:
        return 0, 0
    comes = leaves + random.choice([0, random.exponential(1)])
    return (-1, comes) if draw < 0.8 else (start, start + 2 * draw)


def _wall(sources: Sources, random: Random) -> Pixels:
    if random.random() < 0.3:
        return clutter(2 * _WIDTH, 2 * _HEIGHT, int(random.integers(10**6, 10**7)))
    photo = sources.photos[random.integers(len(sources.photos))]
    wall: Pixels = cv2.resize(photo.pixels, (2 * _WIDTH, 2 * _HEIGHT))
    return wall


def _family(
    sources: Sources, count: int, is_brief: bool, random: Random
) -> tuple[list[Looks], bool]:
    """The looks of so many objects, and whether some are twins."""
    shares = [0.7, 0.1, 0.2] if is_brief else [0.4, 0.1, 0.5]
    kind = str(random.choice(["patterns", "cutouts", "video"], p=shares))
    looks, draw = [_one(sources, kind, random) for _ in range(count)], random.random()
    if draw < (0.25 if is_brief else 0.15):
        return [looks[TARGET]] * min(count, 3) + looks[3:], True
    if draw < 0.4:
        first = looks[TARGET](0)
        looks[1:] = [_tinted(own, first) for own in looks[1:]]
    return looks, False


def _one(sources: Sources, kind: str, random: Random) -> Looks:
    if kind == "patterns":
        card = sprites.pattern(random)
        return lambda _: card
    if kind == "cutouts":
        photo, pose = (
            sources.photos[random.integers(len(sources.photos))],
            Pose().wandered(1, random),
        )
        return lambda t: posed(photo, Pose(math.sin(3 * t) * pose.bends, math.sin(t) * pose.roll))
    return _filmed(sources.recordings[random.integers(len(sources.recordings))], random)


def _filmed(recording: Recording, random: Random) -> Looks:
    """A real target as a card, so that its looks change as they did in its video."""
    frames, shown = recording.frames, [(n, box) for n, box in enumerate(recording.boxes) if box]
    first, pace = random.uniform(0, 2 * len(shown)), random.uniform(4, 25)

    def looks(seconds: float) -> Layer:
        place = int(first + pace * seconds) % (2 * len(shown))
        number, box = shown[min(place, 2 * len(shown) - 1 - place)]
        left, top, right, bottom = box.pixel_bounds(*frames.shape[2:0:-1])
        return sprites.card(frames[number, top:bottom, left:right])

    return looks
