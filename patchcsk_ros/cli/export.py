"""`patchcsk export`"""

from __future__ import annotations

import sys
from argparse import Namespace
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from patchcsk_ros.cli.recording import Recording
from patchcsk_ros.drawing import Painter
from patchcsk_ros.io.footage import Footage
from patchcsk_ros.pipeline.images.limits import FrameError, FrameSizeError

_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 95]


def run(options: Namespace) -> int:
    folder: Path = options.folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} exists already; the frames need a new or empty folder")
    written: list[Path] = []
    with Recording(options.source, options.topic, options.series) as recording:
        footage = recording.footage()
        folder.mkdir(exist_ok=True)
        try:
            _write_frames(footage, folder, written)
        except FrameError:
            for file in written:  # a part of the frames would pass for all of them
                file.unlink()
            raise
    print(f"Wrote {len(written)} frames to {folder}, numbered from 1 as in MOTChallenge rows.")
    return 0


def _write_frames(footage: Footage, folder: Path, written: list[Path]) -> None:
    """Raises FrameError for a frame over the size limit, or if most frames are broken."""
    painter, pixels, broken = Painter(), np.zeros((16, 16, 3), np.uint8), 0
    for _, image in tqdm(footage.shots, total=footage.length, unit="frame", disable=None):
        file = folder / f"{len(written) + 1:06}.jpg"
        if isinstance(image, FrameSizeError):
            raise FrameError(f"frame {len(written)} cannot be exported: {image}")
        if isinstance(image, FrameError):  # labelling tools count files, so it keeps its place
            tqdm.write(f"patchcsk: warning: {file.name} is black: {image}", sys.stderr)
            pixels, broken = np.zeros_like(pixels), broken + 1
        else:
            pixels = painter.plain(image)
        file.write_bytes(cv2.imencode(".jpg", pixels, _QUALITY)[1])
        written.append(file)
    if 2 * broken > len(written):
        raise FrameError(f"{broken} of {len(written)} frames cannot be read, as said above")
