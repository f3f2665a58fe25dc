"""Recent frames, kept so that a box can arrive after the frame it was found in."""

from __future__ import annotations

import itertools
from collections import deque
from dataclasses import dataclass

from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.timeline import SECOND
from patchcsk_ros.tracking.box import Box

MAX_FRAMES = 1000
_ROUNDING_NS = SECOND // 1000
_MAX_MISMATCH_NS = SECOND // 10
_MAX_AHEAD_NS = SECOND


@dataclass(eq=False)
class Moment:
    """A frame, and where the present track was on it, if it was tracking then."""

    image: Image
    stamp_ns: int
    elapsed_ns: int
    tracked_box: Box | None = None


class History:
    def __init__(self) -> None:
        self._moments: deque[Moment] = deque()
        self._bytes = 0

    @property
    def newest(self) -> Moment | None:
        return self._moments[-1] if self._moments else None

    def add(self, moment: Moment) -> None:
        self._moments.append(moment)
        self._bytes += moment.image.nbytes

    def trim(self, seconds: float, megabytes: float) -> None:
        """Drops the oldest frames down to the limits. The newest always stays."""
        moments = self._moments
        while len(moments) > 1 and (
            moments[-1].elapsed_ns - moments[0].elapsed_ns > seconds * SECOND
            or self._bytes > megabytes * 1e6
            or len(moments) > MAX_FRAMES
        ):
            self._bytes -= moments.popleft().image.nbytes

    def forget_boxes_before(self, first: Moment) -> None:
        for moment in itertools.takewhile(lambda each: each is not first, self._moments):
            moment.tracked_box = None

    def since(self, stamp_ns: int) -> list[Moment] | None:
        """The frame that a stamp names and all later ones; None while it is still to come.

        Zero names the newest frame. Raises ValueError for a stamp that no frame will match.
        """
        if not self._moments:
            return None
        oldest, newest = self._moments[0], self._moments[-1]
        if stamp_ns == 0:
            return [newest]
        if (ahead := stamp_ns - newest.stamp_ns) > _MAX_AHEAD_NS:
            raise ValueError(f"its stamp is {ahead / SECOND:.3f} s ahead of the newest frame")
        if ahead > _ROUNDING_NS:
            return None
        if (excess := oldest.stamp_ns - stamp_ns) > _ROUNDING_NS:
            raise ValueError(
                f"it is too old by {excess / SECOND:.3f} s: its stamp is {-ahead / SECOND:.3f} s "
                "behind the newest frame (see history_seconds and history_megabytes)"
            )
        moments = list(self._moments)
        nearest = min(reversed(moments), key=lambda moment: abs(moment.stamp_ns - stamp_ns))
        if (mismatch := abs(nearest.stamp_ns - stamp_ns)) > _MAX_MISMATCH_NS:
            raise ValueError(f"its frame never came; the nearest is {mismatch / SECOND:.3f} s off")
        return moments[moments.index(nearest) :]
