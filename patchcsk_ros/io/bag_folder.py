"""What is a bag, and what a ROS 2 bag's folder lists."""

from __future__ import annotations

from pathlib import Path, PurePath
from typing import NamedTuple

import yaml

from patchcsk_ros.io.text import read_text

METADATA, COMPRESSED = "metadata.yaml", ".zstd"
_ROS2_FILES = tuple(kind + packing for kind in (".mcap", ".db3") for packing in ("", COMPRESSED))


class Listing(NamedTuple):
    files: list[Path]
    counts: dict[str, int]  # of each topic's messages


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return any(f.name == METADATA or f.name.endswith(_ROS2_FILES) for f in path.iterdir())
    return path.is_file() and path.name.endswith((".bag", *_ROS2_FILES))


def holds_only_a_bag(folder: Path) -> bool:
    try:
        own = {METADATA, *(file.name for file in read_listing(folder).files)}
    except ValueError:
        return False
    return all(file.name in own and file.is_file() for file in folder.iterdir())


def read_listing(folder: Path) -> Listing:
    if not (folder / METADATA).exists():
        raise ValueError(
            f"{folder} has no {METADATA}, so its recording was cut short; "
            "run `ros2 bag reindex` on it, or name one of its files"
        )
    try:
        about = (yaml.safe_load(read_text(folder / METADATA)) or {})["rosbag2_bagfile_information"]
        files = [folder / PurePath(name).name for name in about["relative_file_paths"]]
        topics = about["topics_with_message_count"] or []
        counts = {each["topic_metadata"]["name"]: int(each["message_count"]) for each in topics}
    except (yaml.YAMLError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise ValueError(f"{folder / METADATA} is damaged, or is not a bag's: {cause}") from None
    return Listing(files, counts)
