"""How each training command ends on bad input."""

from __future__ import annotations

import argparse
import multiprocessing
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")
_work: Callable[[int], Any]


def on_all_cores(work: Callable[[int], Outcome], seeds: Sequence[int]) -> list[Outcome]:
    """The processes inherit `work`, since the pictures that it holds are too large to send."""
    global _work
    _work = work
    with multiprocessing.get_context("fork").Pool() as pool:
        return pool.map(_do, seeds, chunksize=4)


def _do(seed: int) -> Any:
    return _work(seed)


def run_command(
    parser: argparse.ArgumentParser, train: Callable[[argparse.Namespace], None]
) -> None:
    try:
        train(parser.parse_args())
    except (ValueError, OSError) as error:
        parser.exit(2, f"training: {error}\n")
