"""Examples: a first template, a recent one, and samples in which the target is to be found."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box, moved, offset_between
from patchcsk_ros.tracking.network import inputs
from training import faults, layers
from training.figures import VIEWS, Side
from training.footage import CROP_BOX, Clip, scene_of
from training.layers import UNIT, Layer
from training.overlays import overlay
from training.photos import Photo, Pose, posed, tinted_like

SAMPLES = 3  # for each pair of templates
VIDEO, SOLID, PART, PHOTO = KINDS = "video", "solid", "part", "photo"
_KIND_SHARES = np.array([0.38, 0.33, 0.09, 0.2])
_ABSENT_SHARE, _LOOSE_SHARE, _OVERLAY_SHARE = 0.24, 0.03, 0.06
_MOST_DRIFT, _PLAINLY_HIDDEN = 0.55, 0.15


Item = TypeVar("Item")
View = tuple[list[Layer], Box]


class Group(NamedTuple):
    """`labels` are NaN where the target is not to be seen."""

    channels: Floats  # (2 + SAMPLES, rows, columns, channels)
    labels: Floats  # (SAMPLES, 5): the offset, and 1 if something hides a part of the target
    stretches: Floats  # (SAMPLES,): see `Network.estimate`


class Material(NamedTuple):
    clips: Sequence[Clip]
    figures: Sequence[list[Side]]
    photos: Sequence[Photo]

    @property
    def kinds(self) -> Sequence[str]:
        return KINDS if self.photos else KINDS[:-1]


class Story(NamedTuple):
    """The scenes of the two templates and the samples, and a way to make one without the target.

    In each, the target's true box is the unit square about the origin.
    """

    scenes: list[list[Layer]]
    without_target: Callable[[], list[Layer]]
    # Where the user's box is against the true one. A box on a part is to stay on that part.
    habit: Box = UNIT
    texture: Pixels | None = None  # the target's
    drift: Box | None = None  # where patches would have gone by the time of the recent template
    aspects: Sequence[float] = (0,) * (2 + SAMPLES)  # of the true box in each scene, as logarithms


def group_channels(samples: Sequence[Pixels]) -> Floats:
    """The first two are the templates."""
    colours = [inputs.colours_of(each) for each in samples[:2]]
    templates = [inputs.channels(s, c, c) for s, c in zip(samples, colours, strict=False)]
    return np.stack(templates + [inputs.channels(s, *colours) for s in samples[2:]])


class Examples:
    def __init__(self, material: Material, seed: Sequence[int]) -> None:
        self._clips, self._figures, self._photos = material
        self._kinds, self._random = material.kinds, np.random.default_rng(seed)

    def group(self, kind: str = "") -> Group:
        random = self._random
        shares = _KIND_SHARES[: len(self._kinds)]
        kind = kind or KINDS[random.choice(len(shares), p=shares / shares.sum())]
        story = (self._video, self._solid, self._part, self._photo)[KINDS.index(kind)]()
        if kind != PART and random.random() < _LOOSE_SHARE:
            story = story._replace(
                habit=self._jittered(UNIT.grown(random.uniform(1.2, 2)), 0.5), drift=None
            )
        first, recent, *later = story.scenes
        true, mixing, unrest = (
            story.habit,
            faults.palette(random),
            random.choice([0, 0.3, 0.3, 1.5]),
        )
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
        if random.random() < _OVERLAY_SHARE:
            views = self._overlaid(views)
        samples = [faults.spoiled(layers.seen(*view), mixing, unrest, random) for view in views]
        aspects = np.add([math.log(box.width / box.height) for _, box in views], story.aspects)
        return Group(group_channels(samples), labels, (aspects[2:] - aspects[0]).astype(np.float32))

    def _overlaid(self, views: list[View]) -> list[View]:
        """Patches cling to an overlay, so it mostly lies in the box and not on the target."""
        random, marks = self._random, overlay(self._random)
        places = [self._jittered(box, random.choice([0, 0, 0, 3])) for _, box in views]
        is_shown = random.random(len(views)) < 0.8
        return [
            ([*scene, marks._replace(place=place)] if shown else scene, box)
            for (scene, box), place, shown in zip(views, places, is_shown, strict=True)
        ]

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

        first = near(min(seconds, random.choice([2, 8, 1000])))
        gap = min(seconds, random.choice([0.8, 0.8, 0.8, 5]))  # the last is for an absence
        crops = [clip.crops[n] for n in (first, recent, *(near(gap) for _ in range(SAMPLES)))]
        habit = self._jittered(UNIT, 0.8) if random.random() < 0.3 else UNIT
        scenes = [[Layer(crop.pixels, CROP_BOX, UNIT)] for crop in crops]
        aspects = [crop.aspect for crop in crops]
        return Story(scenes, lambda: self._elsewhere_in(clip), habit, aspects=aspects)

    def _elsewhere_in(self, clip: Clip) -> list[Layer]:
        """Another place of this video, or the target of another."""
        random = self._random
        if clip.distractors and random.random() < 0.4:
            return [Layer(clip.distractors[random.integers(len(clip.distractors))], CROP_BOX, UNIT)]
        if self._photos and random.random() < 0.2:
            return [self._background(), *[self._thing(UNIT)] * (random.random() < 0.5)]
        pixels, box = clip.frames[random.integers(len(clip.frames))]
        box = box or clip.frames[0].box
        if box and random.random() < 0.7:
            way = random.uniform(0.9, 2.5) * np.exp(1j * random.uniform(0, math.tau))
            way *= max(1, 0.9 / max(abs(way.real), abs(way.imag)))
            beside = moved(box, np.array([way.real, way.imag, 0, 0]))
            if Box(0, 0, *pixels.shape[1::-1]).holds(*beside.centre):
                return [Layer(pixels, beside, UNIT)]
        drawn = (self._clip() for _ in range(3))
        others = [each for each in drawn if scene_of(each.name) != scene_of(clip.name)]
        if not others:
            return [self._background()]
        return [
            Layer(others[0].crops[random.integers(len(others[0].crops))].pixels, CROP_BOX, UNIT)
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

        scenes = [[*backdrop(view), layers.sprite(sides[view], texture, UNIT)] for view in views]
        if random.random() < 0.3:
            scenes[0][0] = self._background()

        def without_target() -> list[Layer]:
            others = [self._thing(self._jittered(UNIT, 1))] if random.random() < 0.6 else []
            return backdrop(recent) + others

        aspects = [math.log(sides[view].box.width / sides[view].box.height) for view in views]
        story = Story(scenes, without_target, texture=texture, aspects=aspects)
        if first or random.random() < 0.4:
            return story
        to_remnant = offset_between(sides[views[1]].box, sides[views[1]].remnant)
        share = random.uniform(0.3, 1) * min(1, _MOST_DRIFT / (np.abs(to_remnant).max() + 1e-9))
        remnant = moved(UNIT, to_remnant)
        return story._replace(drift=Box(*(UNIT + share * np.subtract(remnant, UNIT)).tolist()))

    def _photo(self) -> Story:
        """An object that bends, rolls and turns round, before its own scenery or another."""
        random, photo = self._random, self._any(self._photos)
        suppleness, drift = random.choice([0.3, 0.7, 1.2]), random.choice([0.02, 0.3, 1.5])
        first = Pose().wandered(0.3, random)
        recent = first.wandered(suppleness, random)
        poses = [first, recent, *(recent.wandered(suppleness / 2, random) for _ in range(SAMPLES))]
        background = photo.scenery if random.random() < 0.45 else self._background()
        sprites, neighbour = [posed(photo, pose) for pose in poses], []
        if random.random() < 0.3:
            other = photo if random.random() < 0.4 else self._any(self._photos)
            neighbour = [posed(other, first.wandered(1, random), self._beside())]

        def backdrop() -> list[Layer]:
            place = moved(UNIT, random.normal(0, (drift, drift, 0.05, 0.05)))
            return [background._replace(place=place), *neighbour]

        def without_target() -> list[Layer]:
            other = posed(self._any(self._photos), first)
            other = tinted_like(other, sprites[0]) if random.random() < 0.6 else other
            return backdrop() + [other] * (random.random() < 0.75)

        scenes = [[*backdrop(), sprite] for sprite in sprites]
        if random.random() < 0.3:
            scenes[0][0] = self._background()
        aspects = [math.log(each.source.width / each.source.height) for each in sprites]
        turned = random.normal(0, 0.15 * suppleness) * (np.arange(len(poses)) > 0)
        return Story(scenes, without_target, aspects=(turned + aspects).tolist())

    def _part(self) -> Story:
        """It narrows as what it is on turns, and is still not to grow to the whole."""
        turned = self._random.normal(0, self._random.choice([0.02, 0.3]))
        return self._flat_part()._replace(aspects=[0, *[turned] * (1 + SAMPLES)])

    def _flat_part(self) -> Story:
        """A face, a label on a parcel or a poster on a wall."""
        random, kind = self._random, self._random.random()
        sides = random.uniform(0.3, 0.75, 2)
        part = Box.around(*((1 - sides) * random.uniform(-0.5, 0.5, 2)).tolist(), *sides.tolist())
        if kind < 0.4:
            return self._video(seconds=0.25)._replace(habit=part)
        wall = self._background(is_plain=False)
        if kind < 0.7:
            thing = self._thing(UNIT)
            scenes = [
                [wall._replace(place=self._jittered(UNIT, 2)), thing] for _ in range(2 + SAMPLES)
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
        if self._photos and self._random.random() < 0.35:
            return posed(self._any(self._photos), Pose(), place)
        if self._random.random() < 0.3:
            return layers.board(self._texture()[:48, :48], place)
        return layers.sprite(self._figure()[self._random.integers(VIEWS)], self._texture(), place)

    def _background(self, is_plain: bool | None = None) -> Layer:
        random = self._random
        if random.random() < 0.15 if is_plain is None else is_plain:
            greys = random.normal(random.uniform(40, 220), 12, (2, 1, 1)) + random.normal(0, 10, 3)
            walls = greys.clip(0, 255).astype(np.uint8).repeat(64, axis=0).repeat(2, axis=1)
            return Layer(walls, Box(0, random.uniform(20, 70), 1, 32), UNIT)
        pixels = self._picture()
        sides = np.exp(random.normal(0, 0.3, 2)) * random.uniform(16, 70)
        centre = random.uniform(0.1, 0.9, 2) * pixels.shape[1::-1]
        return Layer(pixels, Box.around(*centre.tolist(), *sides.tolist()), UNIT)

    def _texture(self) -> Pixels:
        pictures = [
            self._picture() if draw < 0.6 else self._any(self._clip().crops).pixels[36:-36, 36:-36]
            for draw in self._random.random(4)
        ]
        return layers.texture(pictures, self._random)

    def _picture(self) -> Pixels:
        if self._photos and self._random.random() < 0.5:
            return self._any(self._photos).pixels
        return self._any(self._clip().frames).pixels

    def _clip(self) -> Clip:
        return self._any(self._clips)

    def _figure(self) -> list[Side]:
        return self._any(self._figures)

    def _any(self, several: Sequence[Item]) -> Item:
        return several[self._random.integers(len(several))]
