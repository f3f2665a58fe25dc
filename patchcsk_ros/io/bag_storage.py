"""One file of a bag: SQLite, MCAP or ROS 1's own. Each gives its channels, and their bytes."""

from __future__ import annotations

import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mcap.reader import make_reader
from rosbags import rosbag1
from rosbags.typesys.msg import normalize_msgtype

CDR, ROS1 = "cdr", "ros1"


class Channel(NamedTuple):
    """`definition` is the type's text as in a `.msg` file, or empty where that is not recorded."""

    topic: str
    type: str
    encoding: str
    definition: str


class Stored(NamedTuple):
    channel: Channel
    received_ns: int
    data: bytes


class Storage(Protocol):
    counts: Counter[Channel]
    span_ns: int  # from its first message to its last

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        """In the order in which they were received."""


class SqliteStorage:
    def __init__(self, path: Path) -> None:
        self._address = f"{path.resolve().as_uri()}?immutable=1"
        with self._connected() as database:
            ask = database.execute
            definitions = {}
            if ask("PRAGMA table_info(message_definitions)").fetchall():  # since Iron
                columns = "topic_type, encoded_message_definition"
                found = ask(f"SELECT {columns} FROM message_definitions WHERE encoding = 'ros2msg'")
                definitions = dict(found)
            topics = ask("SELECT id, name, type, serialization_format FROM topics")
            self._channels = {
                key: Channel(name, kind, encoding, definitions.get(kind, ""))
                for key, name, kind, encoding in topics
            }
            self.counts = Counter(dict.fromkeys(self._channels.values(), 0))
            for key, count in ask("SELECT topic_id, COUNT(*) FROM messages GROUP BY topic_id"):
                self.counts[self._channels[key]] += count
            (span,) = ask("SELECT MAX(timestamp) - MIN(timestamp) FROM messages").fetchone()
            self.span_ns = span or 0

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        keys = [str(key) for key, channel in self._channels.items() if channel.topic in topics]
        wanted = f"WHERE topic_id IN ({','.join(keys)}) ORDER BY timestamp, id"
        with self._connected() as database:
            for key, received_ns, data in database.execute(
                f"SELECT topic_id, timestamp, data FROM messages {wanted}"
            ):
                yield Stored(self._channels[key], received_ns, data)

    def _connected(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._address, uri=True))


class McapStorage:
    def __init__(self, path: Path) -> None:
        self._path, self.counts = path, Counter[Channel]()
        with path.open("rb") as file:
            summary = make_reader(file).get_summary()
        self._is_indexed = bool(summary and summary.chunk_indexes)
        if summary and (totals := summary.statistics) and summary.channels:
            for key, channel in summary.channels.items():
                known = _channel(summary.schemas.get(channel.schema_id), channel)
                self.counts[known] += totals.channel_message_counts.get(key, 0)
            self.span_ns = totals.message_end_time - totals.message_start_time
        else:
            times = []
            for channel_read, received_ns, _ in self.messages(None):
                self.counts[channel_read] += 1
                times.append(received_ns)
            self.span_ns = max(times, default=0) - min(times, default=0)

    def messages(self, topics: Collection[str] | None) -> Iterator[Stored]:
        with self._path.open("rb") as file:
            # With no index, sorting would hold them all in memory.
            found = make_reader(file, validate_crcs=True).iter_messages(
                topics, log_time_order=self._is_indexed
            )
            for schema, channel, message in found:
                yield Stored(_channel(schema, channel), message.log_time, message.data)


class Ros1Storage:
    def __init__(self, path: Path) -> None:
        self._path, self.counts = path, Counter[Channel]()
        with rosbag1.Reader(path) as reader:
            self._channels = {
                c.id: Channel(c.topic, c.msgtype, ROS1, c.msgdef.data) for c in reader.connections
            }
            for connection in reader.connections:
                self.counts[self._channels[connection.id]] += connection.msgcount
            self.span_ns = reader.duration

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        with rosbag1.Reader(self._path) as reader:
            wanted = [each for each in reader.connections if each.topic in topics]
            for connection, received_ns, data in reader.messages(wanted) if wanted else ():
                yield Stored(self._channels[connection.id], received_ns, data)


STORAGES: dict[str, type[SqliteStorage | McapStorage | Ros1Storage]] = {
    ".db3": SqliteStorage,
    ".mcap": McapStorage,
    ".bag": Ros1Storage,
}


def with_its_journal(database: Path, journal: Path, folder: Path) -> Path:
    """A copy in `folder` that has the messages which a killed recorder left in SQLite's journal."""
    for file in (database, journal):
        shutil.copyfile(file, folder / file.name)
    with closing(sqlite3.connect(copy := folder / database.name)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return copy


def _channel(schema: Any, channel: Any) -> Channel:
    name, is_text = (
        (schema.name, schema.encoding in ("ros2msg", "ros1msg")) if schema else ("", False)
    )
    kind = normalize_msgtype(name) if "/" in name else name
    definition = schema.data.decode() if is_text else ""
    return Channel(channel.topic, kind, channel.message_encoding, definition)
