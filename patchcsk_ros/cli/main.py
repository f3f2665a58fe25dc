"""The arguments of `patchcsk`, and how a failure reaches the user."""

from __future__ import annotations

import argparse
import importlib
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import NoReturn

import cv2

from patchcsk_ros.tracking.tracker import NOMINAL_RATE

BAD_INPUT = 2


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, f"{self.prog}: {message} (see --help)\n")

    def parse(self, arguments: Sequence[str] | None) -> argparse.Namespace:
        """Also accepts `--roi -5,10,40,40`, which argparse would take for two options."""
        words: list[str] = []
        for word in sys.argv[1:] if arguments is None else arguments:
            if words[-1:] == ["--roi"] and re.match(r"-[\d.]", word):
                words[-1] += f"={word}"
            else:
                words.append(word)
        return self.parse_args(words)


def build_parser() -> Parser:
    parser = Parser(prog="patchcsk", description="Track, compare and benchmark without ROS.")
    commands = parser.add_subparsers(dest="command", required=True)

    summary = "track through a bag, a video or a folder of images, as the node would"
    add = commands.add_parser("track", help=summary, description=summary).add_argument
    add("source", type=Path, metavar="SOURCE")
    add(
        "--roi",
        action="append",
        metavar="X,Y,W,H",
        help="a box on the first frame, in 0-based pixels; repeat it for several targets",
    )
    add("--max-targets", metavar="N", help="how many are tracked at once; wins over --config")
    add("--detections", type=Path, metavar="FILE", help="a detector's boxes, as MOTChallenge rows")
    add("--detector-every", type=int, metavar="N", help="give it only one frame in N")
    add("--detector-delay", type=float, metavar="SECONDS", help="make its boxes so late")
    add("--score-divisor", type=float, metavar="D", help="brings its scores to between 0 and 1")
    add("--topic", metavar="NAME", help="the bag's image topic")
    add("--roi-topic", metavar="NAME", help="its RegionOfInterest or Detection2D topic")
    add("--detections-topic", metavar="NAME", help="its detector's topic")
    add("--config", type=Path, metavar="YAML", help="the node's parameter file")
    add("--out", type=Path, metavar="CSV", help="where the rows go (default: standard output)")
    add("--mot", type=Path, metavar="FILE", help="also write the boxes as MOTChallenge rows")
    add("--video", type=Path, metavar="FILE", help="also write an annotated video")
    add("--out-bag", type=Path, metavar="DIR", help="also write a ROS 2 bag of the detections")

    summary = (
        "hold a run against ground truth or an earlier run; exit 0, 1 (worse) or 2 (bad input)"
    )
    add = commands.add_parser("compare", help=summary, description=summary).add_argument
    add("run", type=Path, metavar="RUN.csv")
    add("reference", type=Path, metavar="REFERENCE")
    add("--min-auc", type=float, metavar="A", help="the lowest AUC that passes; perfect is 0.952")
    add("--tolerance", type=float, metavar="PX", help="how far any edge of any box may be off")

    summary = (
        "score trackers side by side on labelled videos, folders of images or MOTChallenge folders"
    )
    add = commands.add_parser("bench", help=summary, description=summary).add_argument
    add("folders", type=Path, nargs="+", metavar="FOLDER")
    add("--trackers", nargs="+", metavar="NAME", help="default: all that are installed")
    add("--report", type=Path, metavar="DIR", help="write report.md and its pictures here")
    add("--against", type=Path, metavar="DIR", help="an earlier report: is the change only noise?")
    add("--reversed", action="store_true", help="also play each video backward")
    add("--starts", type=int, default=1, metavar="N", help="start at N evenly spaced frames")
    add("--held-out", type=Path, metavar="FILE", help="report the targets that it names apart")
    add("--skip", type=Path, metavar="FILE", help="leave out the targets that it names")
    add(
        "--rate",
        type=float,
        default=NOMINAL_RATE,
        metavar="HZ",
        help="of folders of images (default: %(default)g)",
    )
    add("--score-divisor", type=float, metavar="D", help="for MOTChallenge scores that exceed 1")
    add("--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    add("--nanotrack", type=Path, nargs=2, metavar=("BACKBONE", "HEAD"), help="its ONNX files")
    return parser


@contextmanager
def _libraries_silenced() -> Iterator[None]:
    """FFmpeg, libpng and OpenCV write their own lines to descriptor 2; this keeps only ours."""
    sys.stderr.flush()
    with (
        open(os.dup(2), "w", buffering=1, errors="replace") as ours,
        open(os.devnull, "w") as nowhere,
    ):
        os.dup2(nowhere.fileno(), 2)
        try:
            with redirect_stderr(ours):
                yield
        finally:
            os.dup2(ours.fileno(), 2)


def run_command(name: str, command: Callable[[], int]) -> int:
    """Runs `command` on one thread, and turns bad input into one line and exit code 2."""
    cv2.setNumThreads(1)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with _libraries_silenced():
            return command()
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        return 130
    except ModuleNotFoundError as error:
        cause = f"this needs the Python package {error.name}; install it with pip"
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except ValueError as error:
        cause = str(error)
    print(f"{name}:", " ".join(cause.splitlines()), file=sys.stderr)
    return BAD_INPUT


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse(arguments)
    # Each command imports only what it needs.
    module = f"patchcsk_ros.cli.{options.command}"
    return run_command("patchcsk", lambda: importlib.import_module(module).run(options))
