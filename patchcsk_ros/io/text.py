"""Reading a user's text file, and the rows in it."""

from __future__ import annotations

import csv
import re
from pathlib import Path
from typing import NamedTuple

_NUMBER = re.compile(r"[-+.,]?\d|nan$", re.IGNORECASE)
_ANY_DELIMITER, _FEWEST_FIELDS = re.compile(r"\s*[,;]\s*|\s+"), 4
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)")  # but not a spreadsheet's error


class Line(NamedTuple):
    """`where` names the file and the line, for a message. `empty_cells` precede `fields`."""

    where: str
    text: str
    fields: list[str]
    empty_cells: int

    @property
    def is_numeric(self) -> bool:
        """Mostly, so that a first row with one bad cell is not taken for a heading."""
        return 2 * sum(bool(_NUMBER.match(field)) for field in self.fields) > len(self.fields)

    def numbers(self) -> list[float]:
        """Empty unless every field is one."""
        try:
            return list(map(number_in, self.fields))
        except ValueError:
            return []

    def is_not(self, expected: str) -> ValueError:
        """It names the first field that is no number, if any."""
        for place, field in enumerate(self.fields, 1):
            if not self._replace(fields=[field]).numbers():
                return ValueError(f"{self.where}: field {place} is {field!r:.40}, not a number")
        return ValueError(f"{self.where}: expected {expected}, not {self.text!r:.60}")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None


def begins_with(path: Path, text: str) -> bool:
    """The file may be binary, and huge."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(text)) == text.encode()


def lines_in(whole: str, path: Path) -> list[Line]:
    """All but comments, each split by its own delimiter: published ground truth mixes them."""
    lines = []
    for number, raw in enumerate(whole.splitlines(), 1):
        if not _COMMENT.match(text := raw.strip()):
            row = text.strip(" \t,;")
            if len(fields := fields_of(row, _delimiter_of(text))) < _FEWEST_FIELDS:
                fields = fields_of(_ANY_DELIMITER.sub(",", row), ",")
            while fields and not fields[-1]:
                fields.pop()
            empty_cells = len(raw.partition(row)[0].replace(" ", "")) if row else 0
            lines.append(Line(f"{path}, line {number}", text, fields, empty_cells))
    return lines


def _delimiter_of(line: str) -> str:
    """Beside any other, a comma between digits is a decimal point."""
    if re.search(r",\s|\s,", line) and ";" not in line:
        return ","
    return next((each for each in ";\t| " if each in line), ",")


def fields_of(line: str, delimiter: str) -> list[str]:
    """Line by line, so that a stray quote spoils only its own."""
    try:
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # a field of many kilobytes
        return [line]
    return [field.strip() for field in fields]


def number_in(field: str) -> float:
    return float(field.replace(",", "."))
