"""`patchcsk`, and how a failure reaches the user."""

from __future__ import annotations

import importlib
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

import cv2

from patchcsk_ros.cli.arguments import BAD_INPUT, build_parser

_OPENCV_QUIET, _FFMPEG_QUIET = 0, "-8"


def run_command(name: str, command: Callable[[], int]) -> int:
    """Runs `command` on one thread, and turns bad input into one line and exit code 2."""
    cv2.setNumThreads(1)
    # Their lines would come before ours, and say less.
    getattr(cv2.utils, "logging", cv2).setLogLevel(_OPENCV_QUIET)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _FFMPEG_QUIET)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        code = command()
        sys.stdout.flush()
        return code
    except KeyboardInterrupt:
        print(f"{name}: interrupted", file=sys.stderr)
        return 130
    except ModuleNotFoundError as error:
        cause = f"this needs the Python package {error.name}; {_advice_on(error.name)}"
    except MemoryError:
        cause = "there is not enough memory for frames of this size"
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        _drop_unwritable_output()
    except ValueError as error:
        cause = str(error)
    print(f"{name}:", " ".join(cause.splitlines()), file=sys.stderr)
    return BAD_INPUT


def _advice_on(package: str | None) -> str:
    if package == "av":
        return "install python3-av with apt, or av with pip in a virtual environment"
    return "install it, and patchcsk_ros, with pip in a virtual environment"


def _drop_unwritable_output() -> None:
    """Python would try it again as it exits, and then end with a traceback and another code."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse(arguments)
    # Each command imports only what it needs.
    module = f"patchcsk_ros.cli.{options.command}"
    return run_command("patchcsk", lambda: importlib.import_module(module).run(options))
