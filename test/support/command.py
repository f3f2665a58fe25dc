"""Running `patchcsk`."""

import csv
import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import cv2

from patchcsk_ros.cli.main import main

IS_OLDEST_OPENCV = cv2.__version__.startswith("4.5.")
_MANUAL = (Path(__file__).parents[2] / "docs/replay.md").read_text()
# The options of the documented gate for CI.
(RECIPE,) = map(shlex.split, re.findall(r"- run: patchcsk compare \S+ \S+(.*)", _MANUAL))


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    def is_refusal(self, cause):
        # OpenCV 4.5 has no way to quieten FFmpeg.
        lines = re.sub(r"(?m)^\[.*\n", "", self.err) if IS_OLDEST_OPENCV else self.err
        return self.code == 2 and lines.count("\n") == 1 and cause in lines


def patchcsk(capfd, *arguments):
    try:
        code = main([str(argument) for argument in arguments])
    except SystemExit as stop:
        code = stop.code
    return Outcome(code, *capfd.readouterr())


def command_line(*arguments):
    return [sys.executable, "-m", "patchcsk_ros", *map(str, arguments)]


def patchcsk_apart(*arguments, **options):
    """In a process of its own."""
    environment = {name: value for name, value in os.environ.items() if "FFMPEG" not in name}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": environment, **options}
    done = subprocess.run(command_line(*arguments), text=True, timeout=300, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


def boxes_of(rows):
    return [[float(row[name]) for name in ("x", "y", "width", "height")] for row in rows]


def write_folder(folder, frames):
    folder.mkdir(parents=True)
    for number, frame in enumerate(frames, 1):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder
