"""The small file beside a run's CSV: which code made it, and of which frames.

It is in the form of pip's constraints, since the CI recipe of an earlier release gives it to pip.
"""

from __future__ import annotations

import platform
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from patchcsk_ros.io.text import begins_with, read_text

OUR_CODE = "patchcsk_ros"
_TITLE = "# What patchcsk track ran on."
_VERSION = re.compile(r"^(?:# )?([\w-]+) ?== ?(\S+?)(?:\.\*)?\s*$", re.MULTILINE)
_PART = re.compile(r"^# Asked for frames (\d+) to (\d*)", re.MULTILINE)
WHOLE = range(2**62)


class Notes(NamedTuple):
    """`asked` are the frames that were asked for, of which the recording may have had fewer."""

    versions: dict[str, str]
    asked: range


def notes_beside(run: Path) -> Path:
    return run.with_name(run.name + ".versions")


def holds_notes(path: Path) -> bool:
    return begins_with(path, _TITLE)


def frames_between(first: int, last: int | None) -> range:
    return WHOLE[first : None if last is None else last + 1]


def write_notes(run: Path, asked: range) -> None:
    last = "the end" if asked.stop == WHOLE.stop else asked[-1]
    lines = [
        f"{_TITLE} Only {OUR_CODE} needs a pin.",
        f"# {OUR_CODE}=={_our_checksum()}",
        f"# python=={'.'.join(platform.python_version_tuple()[:2])}",
        f"# machine=={platform.machine()}",
        f"numpy=={np.__version__}",
        f"opencv-python-headless=={cv2.__version__}.*",  # its wheels add a fourth number
        *([f"# Asked for frames {asked[0]} to {last}."] if asked != WHOLE else []),
    ]
    notes_beside(run).write_text("\n".join(lines) + "\n")


def _our_checksum() -> str:
    """Of the code that a run's rows depend on. A version number would not tell commits apart."""
    package, checksum = Path(__file__).parents[1], 0
    for part in ("tracking", "pipeline", "io"):
        for file in sorted((package / part).rglob("*")):
            if file.suffix in (".py", ".npz"):
                checksum = zlib.crc32(file.read_bytes(), checksum)
    return f"{checksum:08x}"


def read_notes(run: Path) -> Notes:
    """Empty where there are none, as beside a run of the first release."""
    path = notes_beside(run)
    text = read_text(path) if path.is_file() else ""
    part = _PART.search(text)
    asked = frames_between(int(part[1]), int(part[2]) if part[2] else None) if part else WHOLE
    return Notes(dict(_VERSION.findall(text)), asked)
