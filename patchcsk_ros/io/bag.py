"""Messages from a ROS 1 or ROS 2 bag, in their recorded order."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from errno import EINVAL
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from patchcsk_ros.io.bag_folder import COMPRESSED, read_listing
from patchcsk_ros.io.bag_storage import CDR, ROS1, STORAGES, Channel, Storage, with_its_journal
from patchcsk_ros.io.message_types import typestore
from patchcsk_ros.pipeline.timeline import SECOND

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"  # no CDR message begins so


class Record(NamedTuple):
    topic: str
    received_ns: int
    message: Any


class Bag:
    def __init__(self, path: Path) -> None:
        self.path, self._unpacked = path, tempfile.TemporaryDirectory()
        listing = read_listing(path) if path.is_dir() else None
        self._storages = [self._open(file) for file in (listing.files if listing else [path])]
        self._counts = Counter[Channel]()
        for storage in self._storages:
            self._counts.update(storage.counts)
        self._promised = listing.counts if listing else {}
        self._firsts: dict[str, Any] = {}

    def close(self) -> None:
        self._unpacked.cleanup()

    @property
    def types(self) -> list[str]:
        return sorted({channel.type for channel in self._counts})

    def topics(self, *types: str) -> list[str]:
        return sorted({channel.topic for channel in self._counts if channel.type in types})

    def count(self, topic: str) -> int:
        return sum(count for channel, count in self._counts.items() if channel.topic == topic)

    def rate(self, topic: str) -> float:
        """The mean rate of a topic, within what a video file can hold."""
        seconds = max(sum(storage.span_ns for storage in self._storages), 1) / SECOND
        return min(max((self.count(topic) - len(self._storages)) / seconds, 1.0), 240.0)

    def first(self, topic: str) -> Any:
        """That topic's first message, or None."""
        if topic not in self._firsts:
            self._firsts[topic] = next((record.message for record in self.records([topic])), None)
        return self._firsts[topic]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        # Only these topics' definitions are parsed, so a strange type elsewhere does no harm.
        decoders = {c: self._decoder(c) for c in self._counts if c.topic in topics}
        promised = sum(max(self.count(t), self._promised.get(t, 0)) for t in set(topics))
        read = 0
        with self._explaining_damage():
            for storage in self._storages:
                for channel, received_ns, data in storage.messages(topics):
                    if channel.encoding == CDR and data[:4] == _ZSTD_MAGIC:
                        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
                    yield Record(channel.topic, received_ns, decoders[channel](data))
                    read += 1
        if read < promised:
            raise ValueError(f"{self.path} is cut short: it has {read} of its {promised} messages")

    def _open(self, file: Path) -> Storage:
        plain = file.with_suffix("") if file.suffix == COMPRESSED else file
        if plain.suffix not in STORAGES:
            raise ValueError(f"{file} is in a form that is not read; SQLite and MCAP are")
        with self._explaining_damage():
            if plain != file:
                plain = Path(self._unpacked.name, plain.name)
                with file.open("rb") as packed, plain.open("wb") as unpacked:
                    zstandard.ZstdDecompressor().copy_stream(packed, unpacked)
            elif (journal := Path(f"{file}-wal")).exists() and journal.stat().st_size:
                plain = with_its_journal(file, journal, Path(self._unpacked.name))
            # rosbags would read a #, a ? or a % in the path as part of a URL.
            link = Path(tempfile.mkdtemp(dir=self._unpacked.name), f"bag{plain.suffix}")
            link.symlink_to(plain.resolve(strict=True))
            return STORAGES[plain.suffix](link)

    def _decoder(self, channel: Channel) -> Callable[[bytes], object]:
        if channel.encoding not in (CDR, ROS1):
            kind = f"is encoded as {channel.encoding!r:.40}, which is not read"
            raise ValueError(f"{channel.topic} in {self.path} {kind}; CDR and ROS 1's own are")
        with self._explaining_damage():
            store = _store_of(channel.type, channel.definition, channel.encoding)
        decode = store.deserialize_ros1 if channel.encoding == ROS1 else store.deserialize_cdr
        return partial(decode, typename=channel.type)

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each storage and codec has errors of its own
            # A seek to before a short file's start is the file's fault, and the rest the machine's.
            if isinstance(error, OSError) and error.errno not in (None, EINVAL):
                raise
            cause = " ".join(str(error).split()) or type(error).__name__
            raise ValueError(f"{self.path} is cut short, damaged or not a bag: {cause}") from error


@cache
def _store_of(kind: str, definition: str, encoding: str) -> Any:
    if not definition.strip():
        return get_typestore(Stores.ROS1_NOETIC) if encoding == ROS1 else typestore()
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, kind))
    return store
