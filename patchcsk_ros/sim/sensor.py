"""A colour and depth camera with noise, and the ways in which it fails."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from patchcsk_ros.options import Options, choice, flag, number
from patchcsk_ros.sim.world import Lens, Thing, View
from patchcsk_ros.tracking.arrays import Floats, Pixels

_SPARE_ROWS = 64
_EDGE_STEP = 0.04  # of the range, from one pixel to the next
_SHADOW_PIXELS = 3
_BLOT_PIXELS, _BLOT_SHARE = 6, 0.03


@dataclass(frozen=True)
class Conditions(Options):
    paused: bool = flag(False, "Stop the camera, while the world goes on")
    frozen: bool = flag(False, "Send the last picture again and again, with new stamps")
    light: float = number(1.0, "Times the usual brightness", 0, 10)
    depth_image: str = choice(
        "The depth image: none, sound, with holes or the wall where the target is, or frozen",
        "none",
        "sound",
        "holes",
        "wall",
        "frozen",
    )


class Noise(NamedTuple):
    """Deviations: in grey levels, and as shares of the range for each pixel and each image."""

    picture: float = 2.0
    depth: float = 0.005
    whole_depth: float = 0.002
    depth_bias: float = 0.0  # no deviation, but the share by which every image is off
    hole_share: float = 0.05
    has_rough_edges: bool = False  # in depth, as a stereo camera's has

    @classmethod
    def none(cls) -> Noise:
        return cls(picture=0, depth=0, whole_depth=0, hole_share=0)


class Capture(NamedTuple):
    """`view` is the one that the pixels show."""

    view: View
    pixels: Pixels
    millimetres: NDArray[np.uint16] | None


class Sensor:
    def __init__(self, lens: Lens, noise: Noise, seed: int = 0) -> None:
        self._random, self._noise = np.random.default_rng(seed), noise
        shape = lens.height + _SPARE_ROWS, lens.width
        self._grain = self._random.normal(0, noise.picture, (*shape, 3)).round().astype(np.int16)
        self._gains = self._random.normal(1000, 1000 * noise.depth, shape).astype(np.float32)
        self._gains[self._random.random(shape) < noise.hole_share] = 0
        self._rows, self._start = lens.height, 0
        self._last: Capture | None = None

    def capture(self, view: View, target: Thing, conditions: Conditions) -> Capture | None:
        if conditions.paused:
            return None
        if not (conditions.frozen and self._last):
            self._start = (self._start + int(self._random.integers(1, _SPARE_ROWS))) % _SPARE_ROWS
            rows = slice(self._start, self._start + self._rows)
            pixels = cv2.addWeighted(
                view.picture(), conditions.light, self._grain[rows], 1, 0, dtype=cv2.CV_8U
            )
            self._last = Capture(
                view, pixels, self._depth(view, target, conditions.depth_image, rows)
            )
        return self._last

    def _depth(
        self, view: View, target: Thing, kind: str, rows: slice
    ) -> NDArray[np.uint16] | None:
        if kind == "none":
            return None
        if kind == "frozen" and self._last:
            return self._last.millimetres
        metres = view.depth(left_out=target if kind == "wall" else None)
        behind = view.depth(left_out=target) if kind == "holes" else metres
        is_bar = (metres != behind) & (np.arange(metres.shape[1]) % 5 < 3)
        # With holes the target is like a chair, between whose bars the wall still shows.
        metres = np.where(
            is_bar, 0, self._roughened(behind) if self._noise.has_rough_edges else behind
        )
        gain = np.float32(self._random.normal(1 + self._noise.depth_bias, self._noise.whole_depth))
        return (metres * self._gains[rows] * gain + np.float32(0.5)).astype(np.uint16)

    def _roughened(self, metres: Floats) -> Floats:
        """Edges wobble, mix the two sides' depths and cast a shadow, and blots drop out."""
        random, (height, width) = self._random, metres.shape
        near, far = cv2.erode(metres, None), cv2.dilate(metres, None)
        is_edge = far > near * (1 + _EDGE_STEP)
        mix = random.uniform(-1, 2, np.count_nonzero(is_edge)).clip(0, 1)
        rough = metres.copy()
        rough[is_edge] = near[is_edge] + mix * (far - near)[is_edge]
        # The second camera cannot see what lies just left of something nearer.
        beside = cv2.erode(metres, np.ones((1, _SHADOW_PIXELS + 1), np.uint8), anchor=(0, 0))
        rough[metres > beside * (1 + 2 * _EDGE_STEP)] = 0
        blots = random.random((height // _BLOT_PIXELS, width // _BLOT_PIXELS), np.float32)
        rough[cv2.resize(blots, (width, height), interpolation=cv2.INTER_NEAREST) < _BLOT_SHARE] = 0
        return rough
