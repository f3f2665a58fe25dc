"""One scene for each seed, of any kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from patchcsk_ros.sim.episode import Episode, Setup
from patchcsk_ros.sim.filming import filmed
from patchcsk_ros.sim.stage import SCENE_FAULTS, Props
from training.footage import scene_of
from training.photos import Photo
from training.scenes import camera, recorded
from training.scenes.recorded import Recording
from training.scenes.shots import Shot, Shots
from training.scenes.staged import Staged

RECORDED, STAGED, FILMED = KINDS = "recorded", "staged", "filmed"
_KIND_SHARES = 0.57, 0.35, 0.08
_FIRST_EPISODE = 10**7  # far from those of the benchmarks


class Sources(NamedTuple):
    recordings: Sequence[Recording]
    photos: Sequence[Photo]


class Scene(NamedTuple):
    """`footage` names the video that it shows, if any."""

    name: str
    footage: str
    shots: Shots
    is_rigid: bool = False
    has_twins: bool = False


def scene(sources: Sources, seed: int, kind: str = "") -> Scene:
    random = np.random.default_rng([seed, 4])
    kind = kind or KINDS[random.choice(len(KINDS), p=_KIND_SHARES)]
    return {RECORDED: _recorded, STAGED: _staged, FILMED: _filmed}[kind](sources, seed, random)


def _recorded(sources: Sources, seed: int, random: np.random.Generator) -> Scene:
    # Footage with many targets counts for more, but not for as many times more.
    footages = [scene_of(each.name) for each in sources.recordings]
    counts = np.array([footages.count(each) for each in footages])
    order = np.argsort(random.exponential(counts**0.4))
    recording, *others = (sources.recordings[n] for n in order)
    footage, is_grey, draw = scene_of(recording.name), random.random() < 0.15, random.random()
    played = recorded.stretch(recording, random, is_grey)
    other = next((each for each in others if scene_of(each.name) != footage), None)
    if len(played) < 20 or draw < 0.22:
        return Scene("as recorded", footage, iter(played))
    if draw < 0.3:
        return Scene(
            "held still",
            footage,
            camera.noisy(iter(recorded.held_still(played, random)), 2, random),
        )
    if draw < 0.35:
        return Scene("cropped", footage, recorded.cropped(played, random))
    if draw < 0.47 and other:
        return Scene("absence", footage, recorded.looked_away(played, other, random))
    if draw < 0.68 and other:
        later = recorded.stretch(recording, random, is_grey)
        return Scene("return", footage, recorded.returned(played, later, other, random))
    if draw < 0.81:
        return Scene("crossed", footage, recorded.crossed(played, sources.photos, random))
    return Scene("camera fault", footage, camera.spoiled(iter(played), random, played[-1].seconds))


def _staged(sources: Sources, seed: int, random: np.random.Generator) -> Scene:
    staged = Staged(sources.photos, random)
    shots = staged.shots()
    if staged.kind == "plain" or random.random() < 0.1:
        shots = camera.spoiled(shots, random, staged.seconds)
    return Scene(
        staged.kind,
        "",
        camera.noisy(shots, int(random.integers(5)), random),
        staged.is_rigid,
        staged.has_twins,
    )


def _filmed(sources: Sources, seed: int, random: np.random.Generator) -> Scene:
    is_solid, faults = random.random() < 0.75, random.choice(SCENE_FAULTS, random.integers(2))
    pictures = [sources.photos[n].pixels for n in random.integers(len(sources.photos), size=24)]
    props = (
        Props(pictures, [each[::3, ::3].copy() for each in pictures])
        if random.random() < 0.5
        else None
    )
    episode = Episode(_FIRST_EPISODE + seed, faults.tolist(), Setup(is_solid, props=props))
    shots = (Shot(*each) for each in filmed(episode))
    return Scene(
        "solids" if is_solid else "cards", "", shots, not is_solid, bool(episode.stage.twins)
    )
