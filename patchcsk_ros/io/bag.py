"""Messages from a ROS 1 or ROS 2 bag, in their recorded order."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Connection, MessageDefinitionFormat
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from patchcsk_ros.io.message_types import typestore
from patchcsk_ros.pipeline.timeline import SECOND


class Record(NamedTuple):
    topic: str
    received_ns: int
    message: Any


class Bag:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_ros1 = path.is_file() and path.suffix == ".bag"
        if path.is_dir() and not (path / "metadata.yaml").exists():
            raise ValueError(
                f"{path} has no metadata.yaml, so its recording was cut short; "
                "run `ros2 bag reindex` on it, or name one of its files"
            )
        with self._explaining_damage():
            self._reader = rosbag1.Reader(path) if self._is_ros1 else rosbag2.Reader(path)
            self._reader.open()

    def close(self) -> None:
        self._reader.close()

    def topics(self, *types: str) -> list[str]:
        return sorted({c.topic for c in self._reader.connections if c.msgtype in types})

    def count(self, topic: str) -> int:
        return sum(c.msgcount for c in self._reader.connections if c.topic == topic)

    def rate(self, topic: str) -> float:
        """The mean rate of a topic, within what a video file can hold."""
        seconds = max(self._reader.duration, 1) / SECOND
        return min(max((self.count(topic) - 1) / seconds, 1.0), 240.0)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        connections = [c for c in self._reader.connections if c.topic in topics]
        read, promised = 0, sum(c.msgcount for c in connections)
        with self._explaining_damage():
            decoders = {c.id: self._decoder(c) for c in connections}
            for connection, received_ns, data in self._reader.messages(connections):
                message = decoders[connection.id](data, connection.msgtype)
                yield Record(connection.topic, received_ns, message)
                read += 1
        if read < promised:
            raise ValueError(f"{self.path} is cut short: it has {read} of its {promised} messages")

    def _decoder(self, connection: Connection) -> Callable[[bytes, str], object]:
        # Only these topics' definitions are parsed, so a strange type elsewhere does no harm.
        if connection.msgdef.format is MessageDefinitionFormat.MSG and connection.msgdef.data:
            store = get_typestore(Stores.EMPTY)
            store.register(get_types_from_msg(connection.msgdef.data, connection.msgtype))
        else:
            store = typestore()
        return store.deserialize_ros1 if self._is_ros1 else store.deserialize_cdr

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise
        except Exception as error:  # each storage and codec under rosbags has errors of its own
            raise ValueError(f"{self.path} is cut short, damaged or not a bag: {error}") from error
