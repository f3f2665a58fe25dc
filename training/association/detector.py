"""A simulated detector, with faults that are drawn for each scene."""

from __future__ import annotations

import math

import numpy as np

from patchcsk_ros import Box, Detection
from patchcsk_ros.tracking.box import moved
from training.association.crowds import TARGET, Crowd


class Detector:
    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._jitter = random.choice([0, 0.02, 0.05, 0.05, 0.08])
        self._most_hidden = random.choice([0.4, 0.5, 0.7, 0.7, 1, 1])
        self._miss_rate, self._false_rate = random.choice([0, 0, 0, 0.05, 0.1, 0.3], 2)
        # For a while, it may be bad at the target. It may also keep seeing one thing in error.
        start = max(random.uniform(-1, 3), 0) if random.random() < 0.12 else math.inf
        self._blind = start, start + random.exponential(1)
        self._ghost = random.normal(0, (1.2, 0.6, 0.2, 0.2)) if random.random() < 0.25 else None
        self._first: Box | None = None

    def detect(self, crowd: Crowd) -> list[Detection]:
        if crowd.found is not None:
            return list(crowd.found)
        random, boxes = self._random, list[Box]()
        self._first = self._first or crowd.boxes[TARGET]
        for number, box in crowd.boxes.items():
            is_blind = number == TARGET and self._blind[0] < crowd.seconds < self._blind[1]
            is_missed = is_blind or random.random() < self._miss_rate
            if not is_missed and crowd.hidden[number] <= self._most_hidden:
                is_cut = random.random() < 0.03 + crowd.hidden[number] * self._miss_rate
                boxes.append(box._replace(height=box.height * 0.6) if is_cut else box)
        if self._ghost is not None:
            boxes.append(moved(self._first, self._ghost))
        if random.random() < self._false_rate:
            boxes.append(moved(self._first, random.normal(0, (2, 1, 0.3, 0.3))))
        return [Detection(moved(box, random.normal(0, self._jitter, 4))) for box in boxes]
