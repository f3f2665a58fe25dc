"""A ROS 2 parameter file, read without ROS."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from patchcsk_ros.io.text import read_text

TRACKER_NAME = "patchcsk_tracker"
_KEY = "ros__parameters"
_ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")


def is_ros_own(name: str) -> bool:
    return name.startswith(_ROS_OWN)


def read_parameters(path: Path, several_trackers: bool = False) -> dict[str, Any]:
    """The tracker's values: those under wildcards, then those under its own name."""
    sections = {
        name: values
        for name, values in _read_sections(path).items()
        if name.split("/")[-1] in ("**", "*", TRACKER_NAME)
    }
    if not sections:
        raise ValueError(f"{path} has no {_KEY} under '/**' or '{TRACKER_NAME}'")
    named = [name for name in sections if "*" not in name]
    if len(named) > 1 and not several_trackers:
        raise ValueError(f"{path} configures several trackers ({', '.join(named)}); keep one")
    merged = {}
    for name in sorted(sections, key=lambda name: name in named):
        merged.update(sections[name])
    return {name: value for name, value in merged.items() if not is_ros_own(name)}


def _read_sections(path: Path) -> dict[str, dict[str, Any]]:
    """The values under each node name or pattern."""
    try:
        return dict(_sections(yaml.safe_load(read_text(path)) or {}, "", path))
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def _sections(tree: object, prefix: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(tree, dict):
        raise ValueError(f"{path} has no {_KEY} above the value of '{prefix.lstrip('/')}'")
    for key, branch in tree.items():
        if key == _KEY and isinstance(branch, dict | None):
            yield prefix, {str(name): value for name, value in (branch or {}).items()}
        else:
            yield from _sections(branch, f"{prefix}/{str(key).strip('/')}", path)
