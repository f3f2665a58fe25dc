"""One file of a bag: SQLite, MCAP or ROS 1's own. Each gives its channels, and their bytes."""

from __future__ import annotations

import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import apsw
from mcap.reader import make_reader
from rosbags import rosbag1, rosbag2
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


class RosbagsStorage:
    """The forms that `rosbags` reads whole: SQLite, and ROS 1's own."""

    def __init__(self, path: Path) -> None:
        self._path, self.counts = path, Counter[Channel]()
        with closing(self._opened()) as reader:
            self._channels = {each.id: _channel_of(each) for each in reader.connections}
            for connection in reader.connections:
                self.counts[self._channels[connection.id]] += connection.msgcount
            self.span_ns = reader.duration

    def messages(self, topics: Collection[str]) -> Iterator[Stored]:
        with closing(self._opened()) as reader:
            wanted = [each for each in reader.connections if each.topic in topics]
            for connection, received_ns, data in reader.messages(wanted) if wanted else ():
                yield Stored(self._channels[connection.id], received_ns, data)

    def _opened(self) -> rosbag1.Reader | rosbag2.Reader:
        reader = (rosbag1 if self._path.suffix == ".bag" else rosbag2).Reader(self._path)
        apsw.connection_hooks.append(_hide_missing_definitions)
        try:
            reader.open()
        finally:
            apsw.connection_hooks.remove(_hide_missing_definitions)
        return cast("rosbag1.Reader | rosbag2.Reader", reader)


class McapStorage:
    """By MCAP's own library, since `rosbags` refuses ROS 1's messages in it."""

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


STORAGES: dict[str, type[RosbagsStorage | McapStorage]] = {
    ".db3": RosbagsStorage,
    ".mcap": McapStorage,
    ".bag": RosbagsStorage,
}


def with_its_journal(database: Path, journal: Path, folder: Path) -> Path:
    """A copy in `folder` that has the messages which a killed recorder left in SQLite's journal."""
    for file in (database, journal):
        shutil.copyfile(file, folder / file.name)
    with closing(apsw.Connection(str(copy := folder / database.name))) as connection:
        connection.pragma("wal_checkpoint", "TRUNCATE")
    return copy


def _hide_missing_definitions(database: apsw.Connection) -> None:
    """`rosbags` refuses a whole bag over one type whose definition the recorder did not find."""
    columns = "id, topic_type, encoding, encoded_message_definition, type_description_hash"
    database.execute(f"CREATE TEMP TABLE message_definitions ({columns})")
    if database.table_exists("main", "message_definitions"):
        known = f"SELECT {columns} FROM main.message_definitions WHERE encoding = 'ros2msg'"
        database.execute(f"INSERT INTO temp.message_definitions {known}")


def _channel_of(connection: Any) -> Channel:
    encoding = getattr(connection.ext, "serialization_format", ROS1)
    return Channel(connection.topic, connection.msgtype, encoding, connection.msgdef.data)


def _channel(schema: Any, channel: Any) -> Channel:
    name, is_text = (
        (schema.name, schema.encoding in ("ros2msg", "ros1msg")) if schema else ("", False)
    )
    kind = normalize_msgtype(name) if "/" in name else name
    definition = schema.data.decode() if is_text else ""
    return Channel(channel.topic, kind, channel.message_encoding, definition)
