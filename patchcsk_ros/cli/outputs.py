"""Keeping outputs away from inputs."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from patchcsk_ros.io.run_csv import holds_a_run
from patchcsk_ros.io.run_mot import holds_our_rows


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None], mot: Path | None = None
) -> None:
    """Raises ValueError if an output would replace an input, a file of one, or another output.

    `mot` is the one that may replace earlier MOTChallenge rows of ours.
    """
    taken = [path for path in inputs if path]
    for output in filter(None, outputs):
        for other in taken:
            if _is_same(output, other) or _is_part_of(output, other):
                raise ValueError(f"writing {output} would overwrite {other}; choose another name")
        is_ours = holds_our_rows if output == mot else holds_a_run
        is_text = output.suffix.lower() in (".txt", ".yaml", ".yml")
        if is_text and output.is_file() and output.stat().st_size and not is_ours(output):
            raise ValueError(f"{output} is not an earlier run; writing would overwrite it")
        if not output.absolute().parent.is_dir():
            raise ValueError(f"cannot write {output}: the folder {output.parent} does not exist")
        taken.append(output)


def _is_same(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


def _is_part_of(output: Path, folder: Path) -> bool:
    """Whether `output` is a file in an input folder, other than an earlier run kept there."""
    if not (output.is_file() and folder.is_dir()):
        return False
    is_inside = any(output.samefile(file) for file in folder.rglob("*") if file.is_file())
    return is_inside and not holds_a_run(output)
