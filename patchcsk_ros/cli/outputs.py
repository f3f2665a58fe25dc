"""Keeping outputs away from inputs, and from whatever else the user has."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from patchcsk_ros.io.bag_folder import holds_only_a_bag


class Output(NamedTuple):
    """`is_ours` says whether a file there is an earlier output. It is None for a bag."""

    path: Path
    is_ours: Callable[[Path], bool] | None


def check_outputs(outputs: Iterable[Output], inputs: Iterable[Path | None], force: bool) -> None:
    """Raises ValueError for one that would replace an input, another output, or a stranger."""
    taken = [path for path in inputs if path]
    for output in outputs:
        path = output.path
        if path.exists() and not (path.is_file() or path.is_dir()) and output.is_ours:
            continue  # a device or a pipe holds nothing
        for other in taken:
            if _is_same(path, other) or _is_part_of(output, other) or _holds(path, other):
                raise ValueError(f"writing {path} would overwrite {other}; choose another name")
        if not path.resolve().parent.is_dir():
            raise ValueError(f"cannot write {path}: the folder {path.parent} does not exist")
        if path.exists():
            _check_replacing(output, force)
        taken.append(path)


def _check_replacing(output: Output, force: bool) -> None:
    path, is_ours = output
    if not is_ours:
        if not (path.is_dir() and holds_only_a_bag(path)):
            raise ValueError(f"{path} exists already, and is not just a bag; choose another name")
        if not force:
            raise ValueError(f"{path} exists already; give --force to replace that bag")
    elif path.is_dir():
        raise ValueError(f"{path} is a folder; choose a file's name")
    elif path.stat().st_size and not (force or is_ours(path)):
        raise ValueError(
            f"{path} is not an earlier output of patchcsk; give --force to overwrite it"
        )


def _is_same(a: Path, b: Path) -> bool:
    return a.samefile(b) if a.exists() and b.exists() else a.resolve() == b.resolve()


def _holds(folder: Path, other: Path) -> bool:
    return folder.resolve() in other.resolve().parents


def _is_part_of(output: Output, folder: Path) -> bool:
    """Whether it is a file in an input folder, other than an earlier output kept there."""
    path, is_ours = output
    if not (path.is_file() and folder.is_dir()):
        return False
    is_inside = any(path.samefile(file) for file in folder.rglob("*") if file.is_file())
    return is_inside and not (is_ours and is_ours(path))
