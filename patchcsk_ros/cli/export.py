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
from patchcsk_ros.pipeline.images.limits import FrameError

_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 95]


def run(options: Namespace) -> int:
    folder: Path = options.folder
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{folder} exists already; the frames need a new or empty folder")
    painter, pixels, number = Painter(), np.zeros((16, 16, 3), np.uint8), 0
    with Recording(options.source, options.topic, options.series) as recording:
        footage = recording.footage()
        folder.mkdir(exist_ok=True)
        shots = tqdm(footage.shots, total=footage.length, unit="frame", disable=None)
        for number, (_, image) in enumerate(shots, 1):
            if isinstance(image, FrameError):  # labelling tools count files, so it keeps its place
                tqdm.write(f"patchcsk: warning: {number:06}.jpg is black: {image}", sys.stderr)
            pixels = (
                np.zeros_like(pixels) if isinstance(image, FrameError) else painter.plain(image)
            )
            (folder / f"{number:06}.jpg").write_bytes(cv2.imencode(".jpg", pixels, _QUALITY)[1])
    print(f"Wrote {number} frames to {folder}, numbered from 1 as in MOTChallenge rows.")
    return 0
