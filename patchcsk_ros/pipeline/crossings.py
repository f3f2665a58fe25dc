"""Targets whose boxes overlap: the one behind stops learning, and no two share an object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from patchcsk_ros.pipeline.affinity import overlaps
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.result import TrackResult

_CROSSING_IOU = 0.2  # also keeps a part, such as a face, from counting as behind its whole
SAME_IOU = 0.6
_DISOWN_SECONDS = 0.3
_LEAD_MEMORY = 0.9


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
        results = [track.result for track in seen]
        ious = np.triu(overlaps(*[[result.box for result in results]] * 2), 1)
        for a, b in np.argwhere(ious > _CROSSING_IOU).tolist():
            pair = seen[a], seen[b]
            # Where one turns up right on the other, the one that was there has the better claim.
            claim = np.sign(seen[a].seen_at - seen[b].seen_at) or float(ious[a, b] > SAME_IOU)
            crossing = self._known[pair] = earlier.get(pair) or _Crossing(claim, seconds)
            if seconds - crossing.apart_at <= _DISOWN_SECONDS:  # after that, the verdict stands
                lead = _fit(results[a], results[b].box) - _fit(results[b], results[a].box)
                crossing.lead = _LEAD_MEMORY * crossing.lead + lead
            behind = pair[int(crossing.lead >= 0)]
            behind.tracker.forget()
            if ious[a, b] < SAME_IOU:
                crossing.apart_at = seconds
                continue
            behind.is_duplicate = True
            if seconds - crossing.apart_at > _DISOWN_SECONDS:
                behind.tracker.disown()


def _fit(result: TrackResult, other: Box) -> float:
    """The mean confidence of the patches, by how much of each lies under the other box."""
    shares = [patch.box.intersection(other).area for patch in result.patches]
    total = sum(share * p.confidence for share, p in zip(shares, result.patches, strict=True))
    return total / (sum(shares) or 1)
