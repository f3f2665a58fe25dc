"""The episodes in which no tracker could tell the target from its exact twin."""

from __future__ import annotations

import math

from patchcsk_ros.sim.episode import Episode
from patchcsk_ros.sim.world import Thing, View

HIDDEN_SHARE = 0.5


class Ambiguity:
    """Whether an exact twin has had the chance to take the target's place unseen."""

    def __init__(self, episode: Episode) -> None:
        self._episode, self._last_seen_y = episode, 0.0
        self._both_unseen: set[Thing] = set()

    def arises(self, view: View, seconds: float) -> bool:
        """Both were out of sight, and the twin is back first, or about as near to that place."""
        episode = self._episode
        if not episode.stage.twins:
            return False
        is_live = episode.reaches_the_tracker(seconds)
        twins = {t for t in episode.stage.twins if is_live and view.covered_share(t) < HIDDEN_SHARE}
        is_seen = is_live and view.covered_share(episode.target, episode.stage.twins) < HIDDEN_SHARE
        y = episode.target.path(seconds)[1]
        reach = abs(y - self._last_seen_y) + episode.target.width if is_seen else math.inf
        back = twins & self._both_unseen
        arises = any(abs(twin.path(seconds)[1] - self._last_seen_y) < reach for twin in back)
        self._both_unseen = set() if is_seen else set(episode.stage.twins) - twins
        self._last_seen_y = y if is_seen else self._last_seen_y
        return arises
