"""The arguments of `patchcsk`."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from patchcsk_ros.tracking.tracker import NOMINAL_RATE

BAD_INPUT = 2
_SOURCE = "a bag, a video or a folder of images"

Add = Callable[..., Any]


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
    for name, declare, summary in (
        ("track", _track, "track through a recording or from a camera, as the node would"),
        ("compare", _compare, "hold a run against an earlier run or ground truth; 1 is a failure"),
        ("frame", _frame, "save one frame with a pixel grid, to read a box off"),
        ("export", _export, "save every frame, for a labelling tool"),
        ("bench", _bench, "score trackers side by side on labelled recordings"),
    ):
        declare(commands.add_parser(name, help=summary, description=summary))
    return parser


def _track(parser: Parser) -> None:
    add = parser.add_argument_group("frames").add_argument
    add("source", nargs="?", type=Path, metavar="SOURCE", help=_SOURCE)
    add("--camera", metavar="DEVICE", help="in its place a live camera, such as 0; Ctrl-C ends it")
    _choose_frames(add)
    add("--camera-info-topic", metavar="NAME", help="the bag's calibration, for the bearing")
    add("--depth-topic", metavar="NAME", help="its depth, aligned to the frames, for the position")
    add("--start", type=_count, default=0, metavar="FRAME", help="the first, counted from 0")
    add("--end", type=_count, metavar="FRAME", help="the last")

    targets = parser.add_argument_group("targets")
    add = targets.add_mutually_exclusive_group().add_argument
    add(
        "--roi",
        action="append",
        metavar="X,Y,W,H",
        help="a box on the first frame, in 0-based pixels; repeat it for several targets",
    )
    add("--pick", action="store_true", help="draw that box in a window")
    add = targets.add_argument
    add("--max-targets", metavar="N", help="how many are tracked at once; wins over --config")
    add("--config", type=Path, metavar="YAML", help="the node's parameter file")
    add("--namespace", metavar="NAME", help="which tracker, where that file or the bag has several")
    add("--roi-topic", metavar="NAME", help="the bag's RegionOfInterest or Detection2D topic")
    add("--detections-topic", metavar="NAME", help="the bag's detector's topic")
    add("--detections", type=Path, metavar="FILE", help="a detector's boxes, as MOTChallenge rows")
    add("--detector-every", type=int, metavar="N", help="give it only one frame in N")
    add("--detector-delay", type=float, metavar="SECONDS", help="make its boxes so late")
    add("--score-divisor", type=float, metavar="D", help="brings its scores to between 0 and 1")

    add = parser.add_argument_group("results").add_argument
    add("--out", type=Path, metavar="CSV", help="where the rows go (default: standard output)")
    add("--show", action="store_true", help="watch in a window")
    add("--video", type=Path, metavar="FILE", help="also write an annotated video")
    add("--mot", type=Path, metavar="FILE", help="also write the boxes as MOTChallenge rows")
    add("--out-bag", type=Path, metavar="DIR", help="also write the node's outputs as a ROS 2 bag")
    _force(add)


def _compare(parser: Parser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN.csv")
    add("reference", type=Path, metavar="REFERENCE", help="a run, or OTB's, VOT's or MOT's rows")
    add("--absent", action="store_true", help="where ground truth has no box, nothing is in sight")
    add("--id", type=int, action="append", metavar="N", help="score only this of MOT's objects")

    add = parser.add_argument_group("limits").add_argument
    missed = "of frames on which a target may have no box with an IoU of 0.5, or steer otherwise"
    add("--max-missed", type=float, metavar="SHARE", help=missed)
    add("--min-auc", type=float, metavar="A", help="the lowest AUC that passes; perfect is 0.952")
    add("--tolerance", type=float, metavar="PX", help="how far any edge of any box may be off")
    wrong = "of frames that may have a box with an IoU under 0.1 (default: %(default)g)"
    add("--max-wrong", type=float, default=0.02, metavar="SHARE", help=wrong)
    changes = "frames on which the pattern of ids may differ (default: %(default)d)"
    add("--max-id-changes", type=_count, default=0, metavar="N", help=changes)

    about = "How far a frame may differ from an earlier run's. With --tolerance 0, each is 0."
    add = parser.add_argument_group("limits on what steers a robot", about).add_argument
    for kind, unit, meaning in (
        ("scale", "SHARE", "of the x or y scale (default: 0.04)"),
        ("roll", "DEGREES", "default: 3"),
        ("bearing", "DEGREES", "default: 1.5"),
        ("position", "SHARE", "of the range (default: 0.04)"),
    ):
        add(f"--{kind}-tolerance", type=float, metavar=unit, help=meaning)

    add = parser.add_argument_group("pictures").add_argument
    add("--plot", type=Path, metavar="PNG", help="write overlap, range and bearing over time")
    add("--picture", type=Path, metavar="PNG", help="write both boxes on the first frame to differ")
    add("--source", type=Path, metavar="SOURCE", help="the recording, for --picture")
    _choose_frames(add)
    _force(add)


def _frame(parser: Parser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help=_SOURCE)
    add("--at", type=_count, default=0, metavar="FRAME", help="counted from 0 (default: 0)")
    add("--out", type=Path, default=Path("frame.png"), metavar="PNG", help="default: frame.png")
    _choose_frames(add)
    _force(add)


def _export(parser: Parser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SOURCE", help=_SOURCE)
    add("folder", type=Path, metavar="FOLDER", help="a new one, for 000001.jpg and so on")
    _choose_frames(add)


def _bench(parser: Parser) -> None:
    add = parser.add_argument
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
    add("--nanotrack", type=Path, nargs=2, metavar=("BACKBONE", "HEAD"), help="v3's ONNX files")


def _choose_frames(add: Add) -> None:
    add("--topic", metavar="NAME", help="the bag's image topic")
    add("--series", metavar="FILE", help="one of the folder's images, where it has several series")


def _force(add: Add) -> None:
    add("--force", action="store_true", help="overwrite what is not an earlier output of ours")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"a whole number from 0 is expected, not {text!r:.40}")
    return min(int(text), 2**60)
