"""NanoTrack v3 on ONNX Runtime, as a peer. Its two files are the user's to supply."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats, Pixels
from patchcsk_ros.tracking.box import Box

_TEMPLATE_PIXELS, _SEARCH_PIXELS, _CELLS, _STRIDE = 127, 255, 15, 16
_WINDOW_INFLUENCE, _SIZE_PENALTY, _SIZE_RATE = 0.455, 0.138, 0.348  # as published
_LEAST_SIDE = 10
_PLACES = (np.indices((_CELLS, _CELLS))[::-1].reshape(2, -1) - _CELLS // 2) * _STRIDE
_WINDOW = np.outer(np.hanning(_CELLS), np.hanning(_CELLS)).ravel()


class Networks:
    """Raises ValueError for files that are not NanoTrack v3's, or where ONNX Runtime is missing."""

    def __init__(self, backbone: Path, head: Path) -> None:
        try:
            import onnx
            import onnxruntime
        except ImportError:
            raise ValueError("NanoTrack needs two packages: pip install onnx onnxruntime") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            # The file fixes the search window's size, and the template is smaller.
            model = onnx.load(backbone)
            del model.graph.value_info[:]
            for end in (model.graph.input[0], model.graph.output[0]):
                for name, side in zip("hw", end.type.tensor_type.shape.dim[2:], strict=True):
                    side.dim_param = f"{end.name}_{name}"
            files = model.SerializeToString(), head.read_bytes()
            self._backbone, self._head = (onnxruntime.InferenceSession(f, options) for f in files)
            sides = _TEMPLATE_PIXELS, _SEARCH_PIXELS
            self.compare(*(self.features(np.zeros((n, n, 3), np.uint8)) for n in sides))
        except Exception as error:  # their errors have no base class in common
            files_named = f"{backbone} and {head}"
            raise ValueError(
                f"cannot load NanoTrack v3 from {files_named}: {error!s:.200}"
            ) from None

    def features(self, pixels: Pixels) -> Any:
        return _run(self._backbone, pixels.transpose(2, 0, 1)[None].astype(np.float32))[0]

    def compare(self, template: Any, search: Any) -> tuple[Floats, Floats]:
        """For each cell: its score, and its distances to the left, top, right and bottom."""
        logits, distances = _run(self._head, template, search)
        background, target = logits.reshape(2, _CELLS**2)
        return (1 + np.tanh((target - background) / 2)) / 2, distances.reshape(4, _CELLS**2)


class NanoTrack:
    def __init__(self, networks: Networks, frame: Pixels, box: Box) -> None:
        self._networks, self._padding = networks, cv2.mean(frame)
        self._centre, self._size = np.array(box.centre), np.array(box[2:])
        self._template = self._features(frame, _TEMPLATE_PIXELS)

    def update(self, frame: Pixels) -> tuple[Box, float]:
        zoom, search = self._zoom(), self._features(frame, _SEARCH_PIXELS)
        scores, distances = self._networks.compare(self._template, search)
        sizes = (distances[:2] + distances[2:]) / zoom
        shifts = (_PLACES + (distances[2:] - distances[:2]) / 2) / zoom
        changes = (
            _context(*sizes) / _context(*self._size),
            sizes[0] / sizes[1] * self._size[1] / self._size[0],
        )
        scores = scores * np.exp(-_SIZE_PENALTY * (np.exp(np.abs(np.log(changes)).sum(axis=0)) - 1))
        best = int(np.argmax(scores + _WINDOW_INFLUENCE * (_WINDOW - scores)))
        limits = frame.shape[1::-1]
        self._centre = (self._centre + shifts[:, best]).clip(0, limits)
        self._size += _SIZE_RATE * scores[best] * (sizes[:, best] - self._size)
        self._size = self._size.clip(_LEAST_SIDE, limits)
        return Box.around(*self._centre.tolist(), *self._size.tolist()), float(scores[best])

    def _zoom(self) -> float:
        return float(_TEMPLATE_PIXELS / _context(*self._size))

    def _features(self, frame: Pixels, side: int) -> Any:
        zoom = self._zoom()
        x, y = (side - 1) / 2 - zoom * (self._centre - 0.5)
        to_sample = np.array([[zoom, 0, x], [0, zoom, y]])
        return self._networks.features(
            cv2.warpAffine(frame, to_sample, (side, side), borderValue=self._padding)
        )


def _context(width: Any, height: Any) -> Any:
    """The side of the template's square."""
    margin = (width + height) / 2
    return np.sqrt((width + margin) * (height + margin))


def _run(session: Any, *arrays: Any) -> Any:
    return session.run(
        None, {each.name: array for each, array in zip(session.get_inputs(), arrays, strict=True)}
    )
