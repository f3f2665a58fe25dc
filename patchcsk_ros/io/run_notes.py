"""The small file beside a run's CSV: which libraries made it, and of which frames.

It is in the form of pip's constraints, so that the same file pins them.
"""

from __future__ import annotations

import platform
import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import scipy

from patchcsk_ros.io.text import begins_with, read_text

_TITLE = "# What patchcsk track ran on. To pin these libraries: pip install -c THIS_FILE"
_VERSION = re.compile(r"^(?:# )?([\w-]+) ?== ?(\S+?)(?:\.\*)?\s*$", re.MULTILINE)
_PART = re.compile(r"^# Only frames (\d+) to (\d+)", re.MULTILINE)


class Notes(NamedTuple):
    """`part` is None for a run of the whole recording."""

    versions: dict[str, str]
    part: range | None = None


def notes_beside(run: Path) -> Path:
    return run.with_name(run.name + ".versions")


def holds_notes(path: Path) -> bool:
    return begins_with(path, _TITLE)


def write_notes(run: Path, part: range | None) -> None:
    lines = [
        _TITLE,
        f"# python=={'.'.join(platform.python_version_tuple()[:2])}",
        f"# machine=={platform.machine()}",
        f"numpy=={np.__version__}",
        f"opencv-python-headless=={cv2.__version__}.*",  # its wheels add a fourth number
        f"scipy=={scipy.__version__}",
        *([f"# Only frames {part[0]} to {part[-1]} were asked for."] if part else []),
    ]
    notes_beside(run).write_text("\n".join(lines) + "\n")


def read_notes(run: Path) -> Notes:
    """Empty where there are none, as beside a run of release 0.1.0."""
    path = notes_beside(run)
    text = read_text(path) if path.is_file() else ""
    part = _PART.search(text)
    frames = range(int(part[1]), int(part[2]) + 1) if part else None
    return Notes(dict(_VERSION.findall(text)), frames)
