"""A run as MOTChallenge rows."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from patchcsk_ros.io.mot import format_row
from patchcsk_ros.pipeline.frame_result import Target

_NAMED_FROM = 100_000
_OUR_ROW = re.compile(rb"\d+,\d+(,-?\d+\.\d{3}){5},-1,-1,-1\n")


def holds_our_rows(path: Path) -> bool:
    """By their decimals: labels and a detector's boxes are seldom written just so."""
    with path.open("rb") as file:
        return all(map(_OUR_ROW.fullmatch, iter(lambda: file.readline(200), b"")))


class MotWriter:
    """Its ids are numbers: a counted id stays, and names are numbered from 100,000."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._numbers: dict[str, int] = {}

    def write(self, frame: int, targets: Iterable[Target]) -> None:
        for target in targets:
            self._file.write(format_row(frame, self._number(target.id), target.box, target.score))

    def _number(self, name: str) -> int:
        if name.isdecimal() and name == str(int(name)) and int(name) < _NAMED_FROM:
            return int(name)
        return self._numbers.setdefault(name, _NAMED_FROM + len(self._numbers))
