"""How each training command ends on bad input."""

from __future__ import annotations

import argparse
from collections.abc import Callable


def run_command(
    parser: argparse.ArgumentParser, train: Callable[[argparse.Namespace], None]
) -> None:
    try:
        train(parser.parse_args())
    except (ValueError, OSError) as error:
        parser.exit(2, f"training: {error}\n")
