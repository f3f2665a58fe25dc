"""Which files of a folder are one video's frames, and in what order."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from decimal import Decimal
from fnmatch import fnmatch
from pathlib import Path

_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
# With one point it is a decimal, so 12.25 comes before 12.5. With more, it is a date or a time.
_NUMBER = re.compile(r"((?<!\d\.)(?<!\d)\d+\.\d+(?!\.?\d)|\d+)")
_WHOLE_NUMBER = re.compile(r"(\d+)")
_MOST_CAMERAS, _SHARED_FRAMES = 4, 0.9

Series = list[Path]
Parts = dict[Path, tuple[str | Decimal, ...]]  # of each name: text and numbers in turn


def image_files(folder: Path, series: str | None = None) -> Series:
    """The images in a folder, or in OTB's `img` or MOT's `img1` there, in numeric order.

    `series` is the name of one of the wanted files, or a pattern with `*` for all of them.
    """
    inner = next(filter(Path.is_dir, (folder / "img", folder / "img1")), folder)
    parts = _parts_of(list(filter(_is_image, inner.iterdir())))
    files = sorted(parts, key=lambda file: (parts[file], file.name))
    if not files:
        raise ValueError(f"{folder} has no frames: it holds no images and is not a bag")
    if series and "*" in series:
        found = [[file for file in files if fnmatch(file.name, series)]]
    else:
        found = [
            s for s in _series_in(files, parts) if not series or inner / Path(series).name in s
        ]
    if not any(found):
        raise ValueError(f"{inner} has no image that is named {series}")
    if len(found) > 1:
        firsts = [f"{each[0].name} ({len(each)} files)" for each in found[:_MOST_CAMERAS]]
        raise ValueError(
            f"{inner} holds {len(found)} series of images, from {' and '.join(firsts)}; "
            f"choose one, as with --series {found[0][0].name}, or give --series '*' if they are one"
        )
    return found[0]


def _is_image(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and not file.name.startswith(".")


def _parts_of(files: Series) -> Parts:
    def split(file: Path, number: re.Pattern[str]) -> tuple[str | Decimal, ...]:
        parts = number.split(file.stem.lower())
        return tuple(Decimal(part) if index % 2 else part for index, part in enumerate(parts))

    decimal, whole = ({file: split(file, n) for file in files} for n in (_NUMBER, _WHOLE_NUMBER))
    # Where there are both cam0.1 and cam0.10, what follows the point is a counter.
    has_ties = len(set(decimal.values())) < len({(decimal[file], whole[file]) for file in files})
    return whole if has_ties else decimal


def _series_in(files: Series, parts: Parts) -> list[Series]:
    by_text = _grouped(files, lambda file: parts[file][::2])
    is_unpatterned = len(by_text) > max(len(files) / 2, 2)  # such as names with a hash in them
    if is_unpatterned or len(by_text) == len(files):
        return [files]
    return [s for alike in by_text for kind in _by_suffix(alike) for s in _by_camera(kind, parts)]


def _by_suffix(files: Series) -> list[Series]:
    """Only where one name comes in two formats, as a frame and its mask do."""
    is_doubled = len({file.stem for file in files}) < len(files)
    return _grouped(files, lambda file: file.suffix.lower()) if is_doubled else [files]


def _by_camera(files: Series, parts: Parts) -> list[Series]:
    """By a number that takes a few values, each of which has all of the other numbers."""
    numbers = {file: parts[file][1::2] for file in files}
    for place in range(len(numbers[files[0]])):
        cameras = Counter(each[place] for each in numbers.values())
        frames = len({each[:place] + each[place + 1 :] for each in numbers.values()})
        is_few = 1 < len(cameras) <= min(_MOST_CAMERAS, frames - 1)
        if is_few and min(cameras.values()) >= _SHARED_FRAMES * frames:
            return [[f for f in files if numbers[f][place] == camera] for camera in cameras]
    return [files]


def _grouped(files: Series, key: Callable[[Path], Hashable]) -> list[Series]:
    groups = defaultdict(list)
    for file in files:
        groups[key(file)].append(file)
    return list(groups.values())
