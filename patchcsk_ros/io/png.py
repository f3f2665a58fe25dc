"""Pictures that we write, with a tag by which they are known as ours."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SOFTWARE = "patchcsk"
_HEAD_BYTES = 200


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise ValueError(f"the picture {path} must end in .png")


def save_figure(figure: Figure, path: Path) -> None:
    figure.savefig(path, format="png", bbox_inches="tight", metadata={"Software": _SOFTWARE})


def holds_our_picture(path: Path) -> bool:
    with path.open("rb") as file:
        return f"tEXtSoftware\0{_SOFTWARE}".encode() in file.read(_HEAD_BYTES)
