"""What a video file says about itself. OpenCV, which decodes it, does not tell."""

from __future__ import annotations

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

import av

av.logging.set_level(av.logging.PANIC)  # apt's PyAV would print FFmpeg's lines before ours


def check_whole(path: Path, decoded: float, slack: float) -> None:
    """Raises ValueError unless the `decoded` seconds are all the picture that the file is to have.

    A trimmed file holds more than it shows, and the sound may go on after the picture.
    """
    with _opened(path) as container:
        video, first = container.streams.video[0], (container.start_time or 0) / av.time_base
        ends = _ends_of_streams(container)
        promised = (container.duration or 0) / av.time_base
        if container.format.name == "avi" and video.average_rate:
            # FFmpeg shortens such a file's duration to what is there, but not its count.
            promised = float(video.frames / video.average_rate)
        shown_from = max(float((video.start_time or 0) * video.time_base), 0)
        stated = float(video.duration * video.time_base) if video.duration else math.inf
        picture = min(ends.get(video.index, 0) - shown_from, stated)
    # Containers differ in whether their duration counts from 0 or from their first packet.
    if max(ends.values(), default=0) - min(first, 0) < promised - slack:
        raise ValueError(f"{path} is cut short: it ends after {decoded:.2f} of {promised:.2f} s")
    if decoded < picture - slack:
        raise ValueError(f"{path} is damaged: only {decoded:.2f} of {picture:.2f} s can be decoded")


def comment_of(path: Path) -> str:
    """Empty for a file that is no video."""
    with suppress(av.FFmpegError), _opened(path) as container:
        tags = {name.lower(): str(value) for name, value in container.metadata.items()}
        return tags.get("comment", "")
    return ""


def _opened(path: Path) -> Any:
    return av.open(str(path.resolve()), metadata_errors="replace")


def _ends_of_streams(container: Any) -> dict[int, float]:
    """In seconds, by each stream's index."""
    ends: dict[int, float] = {}
    with suppress(av.FFmpegError):  # then that is where it ends
        for packet in container.demux():
            if (time := packet.dts if packet.pts is None else packet.pts) is not None:
                end = float((time + (packet.duration or 0)) * packet.time_base)
                ends[packet.stream.index] = max(end, ends.get(packet.stream.index, end))
    return ends
