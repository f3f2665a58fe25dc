"""Small generated scenes whose true boxes are known."""

import itertools
from functools import cache

import numpy as np

from patchcsk_ros import Box, Tracker
from patchcsk_ros.sim.painting import clutter, paste, texture

START = Box(100, 80, 64, 48)
background = cache(clutter)
pattern = cache(texture)


def picture(*boxes, size=(320, 240), seed=0, extra=()):
    """The target at each of `boxes`, under any `extra` (texture seed, box) pairs."""
    image = background(*size, seed).copy()
    for texture_seed, box in [*((seed, box) for box in boxes), *extra]:
        paste(image, pattern(texture_seed), box)
    return image


def moved(box, x, y=0.0):
    return Box(box.x + x, box.y + y, box.width, box.height)


def drift(count, x=2.0, y=1.0, start=START):
    return [moved(start, x * index, y * index) for index in range(count)]


def noisy(image, sigma, random):
    return (image + random.normal(0, sigma, image.shape)).round().clip(0, 255).astype(np.uint8)


def opening(target, count):
    """The first frames of a real video."""
    return [still.pixels for still in itertools.islice(target.stills(), count)]


def follow(frames, box, config=None, stamps=None):
    """The result for every frame, the first included."""
    tracker, frames = Tracker(config), iter(frames)
    stamps = iter(stamps or ())
    first = tracker.init(next(frames), box, next(stamps, None))
    return [first, *(tracker.update(frame, next(stamps, None)) for frame in frames)]


def states(results):
    return {result.state.value for result in results}
