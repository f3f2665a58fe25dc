"""Targets whose boxes overlap: the one behind stops learning, and no two share an object."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.pipeline.affinity import overlaps
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.box import Box


@dataclass
class _Crossing:
    lead: float  # of the first track's patches over the second's, where both boxes lie
    apart_at: float


class Crossings:
    def __init__(self) -> None:
        self._known: dict[tuple[Track, Track], _Crossing] = {}

    def resolve(self, tracks: Sequence[Track], seconds: float) -> None:
        """Between measuring and learning. In a tie, the earlier of `tracks` wins."""
        for track in tracks:
            track.is_duplicate = False
        earlier, self._known = self._known, {}
        if len(seen := [track for track in tracks if track.is_tracking]) < 2:
            return
        boxes = [track.box for track in seen]
        ious = overlaps(boxes, boxes)
        for a, b in np.argwhere(ious > TUNING.crossing_iou).tolist():
            if a >= b:
                continue
            pair, is_same = (seen[a], seen[b]), bool(ious[a, b] >= TUNING.same_iou)
            # Where one turns up right on the other, the one that was there has the better claim.
            claim = np.sign(seen[a].seen_at - seen[b].seen_at) or float(is_same)
            crossing = self._known[pair] = earlier.get(pair) or _Crossing(claim, seconds)
            is_settled = seconds - crossing.apart_at > TUNING.duplicate_seconds
            if not is_settled:
                lead = _fit(seen[a], boxes[b]) - _fit(seen[b], boxes[a])
                crossing.lead = TUNING.lead_memory * crossing.lead + lead
            behind = pair[int(crossing.lead >= 0)]
            behind.tracker.forget()
            behind.is_duplicate |= is_same
            if not is_same:
                crossing.apart_at = seconds
            elif is_settled:
                behind.tracker.disown()


def _fit(track: Track, other: Box) -> float:
    """The mean confidence of its patches, by how much of each lies under the other box."""
    parts = [(p.box.intersection(other).area, p.confidence) for p in track.result.patches]
    total = math.fsum(area * confidence for area, confidence in parts)
    return total / (math.fsum(area for area, _ in parts) or 1)
