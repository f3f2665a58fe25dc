"""A ROS 2 parameter file, read without ROS."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import yaml

from patchcsk_ros.io.text import read_text

TRACKER_NAME = "patchcsk_tracker"
_KEY = "ros__parameters"
_ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")
_WILDCARDS = {"**": "(/[^/]+)*", "*": "/[^/]+"}


def is_ros_own(name: str) -> bool:
    return name.startswith(_ROS_OWN)


def tracker_in(namespace: str) -> str:
    """The node's full name."""
    return "/".join(["", *filter(None, namespace.split("/")), TRACKER_NAME])


def read_parameters(
    path: Path, several_trackers: bool = False, namespace: str | None = None
) -> dict[str, Any]:
    """The tracker's values: those under wildcards, then those under its own name.

    A file for several trackers needs a `namespace`, unless `several_trackers` says to merge them.
    """
    sections = [
        (name, values)
        for name, values in _read_sections(path)
        if name.split("/")[-1] in (*_WILDCARDS, TRACKER_NAME)
    ]
    if not sections:
        raise ValueError(f"{path} has no {_KEY} under '/**' or '{TRACKER_NAME}'")
    names = list(dict.fromkeys(name for name, _ in sections))
    if namespace is not None:
        names = _chosen(names, namespace, path)
    elif not (several_trackers or _are_of_one_tracker(names)):
        listed = ", ".join(filter(_names_a_namespace, names))
        raise ValueError(
            f"{path} configures several trackers ({listed}); choose one with --namespace"
        )
    merged = {}
    for name, values in sorted(sections, key=lambda section: "*" not in section[0]):
        merged.update(values if name in names else {})
    return {name: value for name, value in merged.items() if not is_ros_own(name)}


def _chosen(names: list[str], namespace: str, path: Path) -> list[str]:
    """A namespace that only the common sections fit is taken for a slip, unless it is the root."""
    chosen = [name for name in names if _matches(name, tracker_in(namespace))]
    has_to_be_named = any(map(_names_a_namespace, names)) and namespace.strip("/")
    if not chosen or (has_to_be_named and not any(map(_names_a_namespace, chosen))):
        raise ValueError(
            f"{path} has no section for the namespace {namespace}; its sections: {', '.join(names)}"
        )
    return chosen


def _are_of_one_tracker(names: Collection[str]) -> bool:
    """Whether the tracker that one of them names fits them all, as in `/a/**` and `/a/b/**`."""
    particular = list(filter(_names_a_namespace, names))
    trackers = (tracker_in(name.rpartition("/")[0].replace("/**", "")) for name in particular)
    return not particular or any(all(_matches(n, each) for n in particular) for each in trackers)


def _names_a_namespace(name: str) -> bool:
    """`/patchcsk_tracker` names the root, and `/**/patchcsk_tracker` names none."""
    return "*" not in name or any(part not in _WILDCARDS for part in name.split("/")[1:-1])


def _matches(name: str, node: str) -> bool:
    """As in ROS, `*` stands for one part of a name, and `**` for any number."""
    parts = (_WILDCARDS.get(part, f"/{re.escape(part)}") for part in name.split("/")[1:])
    return bool(re.fullmatch("".join(parts), node))


def _read_sections(path: Path) -> list[tuple[str, dict[str, Any]]]:
    """The values under each node name or pattern."""
    try:
        return list(_sections(yaml.safe_load(read_text(path)) or {}, "", path))
    except yaml.YAMLError as error:
        raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


def _sections(tree: object, prefix: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(tree, dict):
        raise ValueError(f"{path} has no {_KEY} above the value of '{prefix.lstrip('/')}'")
    for key, branch in tree.items():
        if key == _KEY and isinstance(branch, dict | None):
            yield prefix, {str(name): value for name, value in (branch or {}).items()}
        else:
            yield from _sections(branch, f"{prefix}/{str(key).strip('/')}".rstrip("/"), path)
