"""A video file's frames, decoded by PyAV so that they are the same on every machine."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import av

from patchcsk_ros.io.footage import Footage, Shot, plausible_rate
from patchcsk_ros.io.video_frames import Orientation, image_of, orientation_of
from patchcsk_ros.pipeline.images.limits import FrameError, FrameSizeError, check_frame_size
from patchcsk_ros.pipeline.timeline import SECOND

av.logging.set_level(av.logging.PANIC)  # apt's PyAV would print FFmpeg's lines before ours

# MJPEG and the codecs before H.264 leave the inverse DCT's rounding to the decoder.
_EXACT = {"flags": "+bitexact", "idct": "simple"}
_COUNT_SLACK = 2


def read_video(path: Path, start: int = 0) -> Footage:
    """Raises ValueError where there are no frames; `shots` does so where the file is cut short.

    `shots` begins at frame `start`.
    """
    video = _Video(path)
    shots = video.shots()
    first = next(shots)  # it tells the orientation
    shots = islice(chain([first], shots), start, None)
    return Footage(shots, video.length, video.rate, video.pixel_aspect)


def comment_of(path: Path) -> str:
    """Empty for a file that is no video."""
    with suppress(av.FFmpegError), _opened(path) as container:
        tags = {name.lower(): str(value) for name, value in container.metadata.items()}
        return tags.get("comment", "")
    return ""


class _Video:
    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise ValueError(f"{path} does not exist")
        try:
            self._path, self._container = path, _opened(path)
            self._stream = stream = self._container.streams.video[0]
        except PermissionError:
            raise
        except (av.FFmpegError, IndexError):
            cause = "it is cut short, or is not a video or a bag"
            raise ValueError(f"{path} has no frames: {cause}") from None
        if not (decoder := stream.codec_context):
            raise ValueError(f"{path} has no frames that are read: PyAV lacks its codec")
        # With more threads, the picture that hides a damaged part depends on their timing.
        decoder.options, decoder.thread_count = dict(_EXACT), 1
        self._seconds = (self._container.duration or 0) / av.time_base
        self._ends: dict[int, int] = {}  # of each stream so far, in its own time base
        self._sound_start = 0.0  # before 0 by its encoder's delay
        self._lost = 0  # packets that gave no frame, and have no row yet
        self._orientation: Orientation | None = None
        self.rate = plausible_rate(float(stream.average_rate or stream.guessed_rate or 0))
        self.length = stream.frames or max(round(self._seconds * self.rate), 0)

    @property
    def pixel_aspect(self) -> Fraction:
        stored = Fraction(self._stream.sample_aspect_ratio or 1)
        return 1 / stored if self._orientation and self._orientation.is_swapped else stored

    def shots(self) -> Iterator[Shot]:
        period = round(SECOND / self.rate)
        count, stamp_ns = 0, -period
        with self._container:
            if self._stream.codec_context.width:
                self._check_size(self._stream.codec_context)
            for frame in self._frames():
                self._check_size(frame)
                shown_ns = self._stamp_of(frame)
                # Frames are decoded out of order, so only the stamps show which one was lost.
                while self._lost and count and shown_ns - stamp_ns > 1.5 * period:
                    stamp_ns, self._lost = stamp_ns + period, self._lost - 1
                    yield Shot(stamp_ns, FrameError("the video is damaged there"))
                self._lost *= count > 0  # a stream may begin between key frames
                stamp_ns = shown_ns if shown_ns > max(stamp_ns, -1) else stamp_ns + period
                self._orientation = self._orientation or orientation_of(frame, self._stream)
                count += 1
                yield Shot(stamp_ns, image_of(frame, self._orientation))
            if count == 0:
                codec = self._stream.codec_context.name
                raise ValueError(f"{self._path} has no frames that the decoder {codec} can read")
            # The length may be an estimate, or include frames that are trimmed off.
            if count < self.length - _COUNT_SLACK:
                self._check_whole((stamp_ns + period) / SECOND)

    def _frames(self) -> Iterator[Any]:
        decoder = self._stream.codec_context
        for packet in self._packets():
            try:
                yield from decoder.decode(packet)
            except MemoryError:
                raise
            except av.FFmpegError:
                self._lost += 1
        self._lost = 0  # a cut in the last packet is reported as a cut
        with suppress(av.FFmpegError):
            yield from decoder.decode(None)

    def _packets(self) -> Iterator[Any]:
        """The video's. It notes how far each stream has come."""
        # PyAV raises IndexError at the end of a file in which a new stream began on the way.
        with suppress(av.FFmpegError, IndexError):
            for packet in self._container.demux():
                index = packet.stream.index
                if (time := packet.dts if packet.pts is None else packet.pts) is not None:
                    end = time + (packet.duration or 0)
                    self._ends[index] = max(end, self._ends.get(index, end))
                    if time < 0 and packet.stream.type == "audio":
                        self._sound_start = min(self._sound_start, float(time * packet.time_base))
                if index == self._stream.index and packet.size:
                    yield packet

    def _stamp_of(self, frame: Any) -> int:
        """From the stream's start, or -1 where the file has none."""
        if frame.pts is None:
            return -1
        ticks = frame.pts - (self._stream.start_time or 0)
        return round(Fraction(ticks * SECOND * self._stream.time_base))

    def _check_size(self, picture: Any) -> None:
        try:
            check_frame_size(picture.width, picture.height)
        except FrameSizeError as error:
            raise FrameSizeError(f"{self._path}: {error}") from None

    def _check_whole(self, decoded: float) -> None:
        """Raises ValueError unless the `decoded` seconds are all the picture that was recorded.

        A trimmed file holds more than it shows, and the sound may go on after the picture.
        """
        path, container, video = self._path, self._container, self._stream
        ends = {i: float(end * container.streams[i].time_base) for i, end in self._ends.items()}
        promised, slack = self._seconds, (_COUNT_SLACK + 0.5) / self.rate
        if container.format.name == "avi":
            # FFmpeg shortens such a file's duration to what is there, but not its count.
            promised = video.frames / self.rate
        elif all(stream.duration for stream in container.streams):
            # FFmpeg 4 counts the frames that are trimmed off in the file's duration, but not here.
            each = (((s.start_time or 0) + s.duration) * s.time_base for s in container.streams)
            promised = min(promised, float(max(each)))
        shown_from = max(float((video.start_time or 0) * video.time_base), 0)
        stated = float(video.duration * video.time_base) if video.duration else math.inf
        picture = min(ends.get(video.index, 0) - shown_from, stated)
        # Containers differ in whether their duration counts from 0 or from their first packet.
        first = min((container.start_time or 0) / av.time_base, self._sound_start)
        if max(ends.values(), default=0) - first < promised - slack:
            part = f"{decoded:.2f} of {promised:.2f} s"
            raise ValueError(f"{path} is cut short: it ends after {part}")
        if decoded < picture - slack:
            part = f"{decoded:.2f} of {picture:.2f} s"
            raise ValueError(f"{path} is damaged: only {part} can be decoded")


def _opened(path: Path) -> Any:
    try:
        return av.open(str(path.resolve()))
    except UnicodeDecodeError:  # of a tag; PyAV 19 bears that, and has no such option
        return av.open(str(path.resolve()), metadata_errors="replace")
