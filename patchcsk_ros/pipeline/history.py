"""Recent frames, kept so that a box can arrive after the frame it was found in."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass

from patchcsk_ros.pipeline.images.layouts import Image
from patchcsk_ros.pipeline.timeline import ROUNDING_NS, SECOND

MAX_FRAMES = 1000
_MAX_MISMATCH_NS = SECOND // 10
_MAX_AHEAD_NS = SECOND


@dataclass(frozen=True, eq=False)
class StampedFrame:
    """`number` counts the frames that were admitted."""

    image: Image
    stamp_ns: int
    elapsed_ns: int
    number: int

    @property
    def seconds(self) -> float:
        return self.elapsed_ns / SECOND


class History:
    def __init__(self) -> None:
        self._frames: deque[StampedFrame] = deque()
        self._bytes = 0

    @property
    def newest(self) -> StampedFrame | None:
        return self._frames[-1] if self._frames else None

    def __len__(self) -> int:
        return len(self._frames)

    def add(self, frame: StampedFrame) -> None:
        self._frames.append(frame)
        self._bytes += frame.image.nbytes

    def clear(self) -> None:
        self._frames.clear()
        self._bytes = 0

    def trim(self, seconds: float, megabytes: float) -> None:
        """Drops the oldest frames down to the limits. The newest always stays."""
        frames = self._frames
        while len(frames) > 1 and (
            frames[-1].elapsed_ns - frames[0].elapsed_ns > seconds * SECOND
            or self._bytes > megabytes * 1e6
            or len(frames) > MAX_FRAMES
        ):
            self._bytes -= frames.popleft().image.nbytes

    def since(self, stamp_ns: int | None) -> list[StampedFrame] | None:
        """The frame that a stamp names and all later ones; None while it is still to come.

        No stamp names the newest frame. Raises ValueError for a stamp that no frame will match.
        """
        if not self._frames:
            return None
        oldest, newest = self._frames[0], self._frames[-1]
        if stamp_ns is None:
            return [newest]
        if (ahead := stamp_ns - newest.stamp_ns) > _MAX_AHEAD_NS:
            raise ValueError(f"its stamp is {ahead / SECOND:.3f} s ahead of the newest frame")
        if ahead > ROUNDING_NS:
            return None
        if (excess := oldest.stamp_ns - stamp_ns) > ROUNDING_NS:
            raise ValueError(
                f"it is too old by {excess / SECOND:.3f} s: its stamp is {-ahead / SECOND:.3f} s "
                "behind the newest frame (see history_seconds and history_megabytes)"
            )
        frames = list(self._frames)
        nearest = min(reversed(frames), key=lambda frame: abs(frame.stamp_ns - stamp_ns))
        if (mismatch := abs(nearest.stamp_ns - stamp_ns)) > _MAX_MISMATCH_NS:
            raise ValueError(f"its frame never came; the nearest is {mismatch / SECOND:.3f} s off")
        return frames[frames.index(nearest) :]
