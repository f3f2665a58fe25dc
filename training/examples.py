"""Examples: a first template, a recent one, and samples in which the target is to be found."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box, moved, offset_between
from patchcsk_ros.tracking.network import inputs
from training import faults, layers
from training.figures import VIEWS, Side
from training.footage import CROP_BOX, Clip
from training.layers import Layer

SAMPLES = 3  # for each pair of templates
VIDEO, SOLID, PART = KINDS = "video", "solid", "part"
_KIND_SHARES = 0.43, 0.47, 0.1
_ABSENT_SHARE, _LOOSE_SHARE = 0.2, 0.04
_MOST_DRIFT, _PLAINLY_HIDDEN = 0.55, 0.15
_UNIT = Box(-0.5, -0.5, 1, 1)


class Group(NamedTuple):
    """`labels` are NaN where the target is not to be seen."""

    channels: Floats  # (2 + SAMPLES, rows, columns, channels)
    labels: Floats  # (SAMPLES, 5): the offset, and 1 if something hides a part of the target


class Story(NamedTuple):
    """The scenes of the two templates and the samples, and a way to make one without the target.

    In each, the target's true box is the unit square about the origin.
    """

    scenes: list[list[Layer]]
    without_target: Callable[[], list[Layer]]
    # Where the user's box is against the true one. A box on a part is to stay on that part.
    habit: Box = _UNIT
    texture: Pixels | None = None  # the target's
    drift: Box | None = None  # where patches would have gone by the time of the recent template


def group_channels(samples: Sequence[Pixels]) -> Floats:
    """The first two are the templates."""
    colours = [inputs.colours_of(each) for each in samples[:2]]
    templates = [inputs.channels(s, c, c) for s, c in zip(samples, colours, strict=False)]
    return np.stack(templates + [inputs.channels(s, *colours) for s in samples[2:]])


class Examples:
    def __init__(
        self, clips: Sequence[Clip], figures: Sequence[list[Side]], seed: Sequence[int]
    ) -> None:
        self._clips, self._figures, self._random = clips, figures, np.random.default_rng(seed)

    def group(self, kind: str = "") -> Group:
        random = self._random
        kind = kind or KINDS[random.choice(3, p=_KIND_SHARES)]
        story = {VIDEO: self._video, SOLID: self._solid, PART: self._part}[kind]()
        if kind != PART and random.random() < _LOOSE_SHARE:
            story = story._replace(
                habit=self._jittered(_UNIT.grown(random.uniform(1.2, 2)), 0.5), drift=None
            )
        first, recent, *later = story.scenes
        true, mixing, unrest = story.habit, faults.palette(random), random.choice([0, 0.3, 1.5])
        # A tracker's error lasts, so the recent template often has the same one as the samples.
        drift = story.drift or self._jittered(true, random.choice([0, 0, 1, 1.3]))
        views = [(first, true), (recent, self._jittered(drift, 0.3))]
        astray = story.without_target() if random.random() < 0.06 else None
        if astray:  # the tracker had slid off by then
            views[1] = astray, true
        elif random.random() < 0.15:  # as at the start
            views[1] = views[0]
        labels = np.full((SAMPLES, 5), np.nan, np.float32)
        for index, scene in enumerate(later):
            start, spread = ((drift, 0.4), (drift, 0.7), (true, 1), (true, 2))[random.integers(4)]
            box = self._jittered(start, spread)
            if random.random() >= _ABSENT_SHARE:
                front = self._in_front(story)
                hidden = sum(each.place.intersection(true).area for each in front) / true.area
                labels[index] = *offset_between(box, true), min(hidden / _PLAINLY_HIDDEN, 1)
                scene = [*scene, *front]
            elif random.random() < 0.4:
                scene = [*scene, self._occluder(story, random.uniform(0.75, 1.2))]
            else:
                scene = astray or story.without_target()
            views.append((scene, box))
        samples = [faults.spoiled(layers.seen(*view), mixing, unrest, random) for view in views]
        return Group(group_channels(samples), labels)

    def _video(self, seconds: float = math.inf) -> Story:
        """`seconds` is how far the templates may be from each other."""
        random, clip = self._random, self._clip()
        rate = (len(clip.crops) - 1) / (clip.crops[-1].seconds - clip.crops[0].seconds)
        recent = int(random.integers(len(clip.crops)))

        def near(seconds: float) -> int:
            reach = int(min(seconds * rate, len(clip.crops)))
            return int(
                random.integers(max(recent - reach, 0), min(recent + reach + 1, len(clip.crops)))
            )

        first, gap = near(min(seconds, random.choice([2, 8, 1000]))), min(seconds, 0.8)
        crops = (clip.crops[n] for n in (first, recent, *(near(gap) for _ in range(SAMPLES))))
        habit = self._jittered(_UNIT, 0.8) if random.random() < 0.3 else _UNIT
        scenes = [[Layer(crop.pixels, CROP_BOX, _UNIT)] for crop in crops]
        return Story(scenes, lambda: self._elsewhere_in(clip), habit)

    def _elsewhere_in(self, clip: Clip) -> list[Layer]:
        """Another place of this video, or the target of another."""
        random = self._random
        pixels, box = clip.frames[random.integers(len(clip.frames))]
        box = box or clip.frames[0].box
        if box and random.random() < 0.7:
            way = random.uniform(0.9, 2.5) * np.exp(1j * random.uniform(0, math.tau))
            way *= max(1, 0.9 / max(abs(way.real), abs(way.imag)))
            beside = moved(box, np.array([way.real, way.imag, 0, 0]))
            if Box(0, 0, *pixels.shape[1::-1]).holds(*beside.centre):
                return [Layer(pixels, beside, _UNIT)]
        others = [
            each for each in (self._clip() for _ in range(3)) if each.name[:5] != clip.name[:5]
        ]
        if not others:
            return [self._background()]
        return [
            Layer(others[0].crops[random.integers(len(others[0].crops))].pixels, CROP_BOX, _UNIT)
        ]

    def _solid(self) -> Story:
        random, sides, texture = self._random, self._figure(), self._texture()
        first = 0 if random.random() < 0.7 else int(random.integers(VIEWS))
        recent = int(random.integers(VIEWS))
        views = [first, recent, *(recent + random.integers(-1, 2, SAMPLES)).clip(0, VIEWS - 1)]
        if random.random() < 0.12:  # it does not turn
            views = [first] * len(views)
        background, drift = self._background(), random.choice([0.02, 0.3, 1.5])
        neighbour = [self._thing(self._beside())] if random.random() < 0.25 else []
        if random.random() < 0.12:
            neighbour = [layers.sprite(sides[random.integers(VIEWS)], texture, self._beside())]

        def backdrop(view: int) -> list[Layer]:
            """Stretched as the target's box is, so that a turn leaves it alone."""
            zoom_x, zoom_y = np.divide(sides[first].box[2:], sides[view].box[2:]).tolist()
            x, y = random.normal(0, drift, 2).tolist()
            place = Box.around(x, y, zoom_x, zoom_y)
            return [background._replace(place=place), *neighbour]

        scenes = [[*backdrop(view), layers.sprite(sides[view], texture, _UNIT)] for view in views]
        if random.random() < 0.3:
            scenes[0][0] = self._background()

        def without_target() -> list[Layer]:
            others = [self._thing(self._jittered(_UNIT, 1))] if random.random() < 0.6 else []
            return backdrop(recent) + others

        story = Story(scenes, without_target, texture=texture)
        if first or random.random() < 0.4:
            return story
        to_remnant = offset_between(sides[views[1]].box, sides[views[1]].remnant)
        share = random.uniform(0.3, 1) * min(1, _MOST_DRIFT / (np.abs(to_remnant).max() + 1e-9))
        remnant = moved(_UNIT, to_remnant)
        return story._replace(drift=Box(*(_UNIT + share * np.subtract(remnant, _UNIT)).tolist()))

    def _part(self) -> Story:
        """A face, a label on a parcel or a poster on a wall."""
        random, kind = self._random, self._random.random()
        sides = random.uniform(0.3, 0.75, 2)
        part = Box.around(*((1 - sides) * random.uniform(-0.5, 0.5, 2)).tolist(), *sides.tolist())
        if kind < 0.4:
            return self._video(seconds=0.25)._replace(habit=part)
        wall = self._background(is_plain=False)
        if kind < 0.7:
            thing = self._thing(_UNIT)
            scenes = [
                [wall._replace(place=self._jittered(_UNIT, 2)), thing] for _ in range(2 + SAMPLES)
            ]
            return Story(scenes, lambda: [self._background()], part)
        return Story([[wall]] * (2 + SAMPLES), lambda: [self._background()])

    def _in_front(self, story: Story) -> list[Layer]:
        """What hides a part of the target. The box is still to be that of the whole."""
        random, true, kind = self._random, story.habit, self._random.random()
        if kind < 0.14:
            return [self._occluder(story, random.uniform(0.05, 0.5))]
        cover = moved(true, random.normal((0, 0, -0.3, 0), (0.7, 0.6, 0.6, 0.4)))
        is_slight = cover.intersection(true).area < 0.45 * true.area
        return [self._thing(cover)] if kind < 0.24 and is_slight else []

    def _occluder(self, story: Story, share: float) -> Layer:
        """One that has come in over this share of the target. It may have the target's colours."""
        random = self._random
        sizes, axis = random.uniform(1.2, 2.2, 2), int(random.integers(2))
        shift = random.uniform(-0.4, 0.4, 2) * (sizes - 1)
        shift[axis] = random.choice([-1, 1]) * ((sizes[axis] + 1) / 2 - share)
        place = moved(story.habit, np.r_[shift, np.log(sizes)])
        if story.texture is not None and random.random() < 0.35:
            return layers.board(story.texture[::-1][:64, :64].copy(), place)
        return self._thing(place if share < 0.6 else place.grown(1.15))

    def _jittered(self, box: Box, spread: float) -> Box:
        shared, *own = self._random.normal(0, spread, 5).clip(-2.5 * spread, 2.5 * spread)
        offset = np.multiply(own, (0.09, 0.09, 0.11, 0.11)) + np.multiply(shared, (0, 0, 0.1, 0.1))
        return moved(box, offset.clip(-0.55, 0.55))

    def _beside(self) -> Box:
        way = self._random.uniform(0.7, 1.4) * np.exp(1j * self._random.uniform(0, math.tau))
        return self._jittered(Box.around(way.real, way.imag, 1, 1), 1.5)

    def _thing(self, place: Box) -> Layer:
        if self._random.random() < 0.3:
            return layers.board(self._texture()[:48, :48], place)
        return layers.sprite(self._figure()[self._random.integers(VIEWS)], self._texture(), place)

    def _background(self, is_plain: bool | None = None) -> Layer:
        random = self._random
        if random.random() < 0.15 if is_plain is None else is_plain:
            greys = random.normal(random.uniform(40, 220), 12, (2, 1, 1)) + random.normal(0, 10, 3)
            walls = greys.clip(0, 255).astype(np.uint8).repeat(64, axis=0).repeat(2, axis=1)
            return Layer(walls, Box(0, random.uniform(20, 70), 1, 32), _UNIT)
        frames = self._clip().frames
        pixels = frames[random.integers(len(frames))].pixels
        sides = np.exp(random.normal(0, 0.3, 2)) * random.uniform(16, 70)
        centre = random.uniform(0.1, 0.9, 2) * pixels.shape[1::-1]
        return Layer(pixels, Box.around(*centre.tolist(), *sides.tolist()), _UNIT)

    def _texture(self) -> Pixels:
        random, pictures = self._random, []
        for clip in (self._clip() for _ in range(4)):
            frame, crop = (
                each[random.integers(len(each))].pixels for each in (clip.frames, clip.crops)
            )
            pictures.append(frame if random.random() < 0.5 else crop[36:-36, 36:-36])
        return layers.texture(pictures, random)

    def _clip(self) -> Clip:
        return self._clips[self._random.integers(len(self._clips))]

    def _figure(self) -> list[Side]:
        return self._figures[self._random.integers(len(self._figures))]
