"""Running `patchcsk` in this process."""

import csv
import io
from typing import NamedTuple

import cv2

from patchcsk_ros.cli.main import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    def is_refusal(self, cause):
        return self.code == 2 and self.err.count("\n") == 1 and cause in self.err


def patchcsk(capfd, *arguments):
    try:
        code = main([str(argument) for argument in arguments])
    except SystemExit as stop:
        code = stop.code
    return Outcome(code, *capfd.readouterr())


def boxes_of(rows):
    return [[float(row[name]) for name in ("x", "y", "width", "height")] for row in rows]


def write_folder(folder, frames):
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, 1):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder
