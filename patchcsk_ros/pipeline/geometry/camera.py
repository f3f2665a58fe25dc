"""Rays from pixels, by a `sensor_msgs/CameraInfo`."""

from __future__ import annotations

import math
from typing import Any

from patchcsk_ros.pipeline.geometry.lens import Vector, fisheye_ray, pinhole_ray
from patchcsk_ros.tracking.region import Region

_LENSES = {
    "plumb_bob": pinhole_ray,
    "rational_polynomial": pinhole_ray,
    "equidistant": fisheye_ray,
    "fisheye": fisheye_ray,
}


class Camera:
    """Raises ValueError, with the remedy, where the calibration cannot give a true ray."""

    def __init__(self, info: Any, rectified: bool | None) -> None:
        k, p, d = ([float(value) for value in values] for values in (info.k, info.p, info.d))
        if k[0] == 0:
            raise ValueError("the camera is uncalibrated (k[0] is 0); calibrate it")
        lens = _LENSES.get(info.distortion_model)
        if rectified is None and (any(d) or lens is fisheye_ray):
            raise ValueError(
                "the camera has distortion, and no message says whether the image is rectified; "
                "set the parameter rectified to true or false"
            )
        if not rectified and ((any(d) and lens is None) or any(d[12:])):
            raise ValueError(
                f"the distortion model '{info.distortion_model}' with {len(d)} coefficients is "
                "not supported; track on the rectified image"
            )
        matrix = (*p[0:3], *p[5:7]) if rectified else (*k[0:3], *k[4:6])
        self._fx, self._skew, self._cx, self._fy, self._cy = matrix
        self._lens = pinhole_ray if rectified or lens is None else lens
        self._coefficients = [] if rectified else d
        if not (self._fx > 0 and self._fy > 0 and math.isfinite(sum([*matrix, *d]))):
            raise ValueError(f"the matrix {'p' if rectified else 'k'} of camera_info is invalid")
        self._binning = info.binning_x or 1, info.binning_y or 1
        self._offset = info.roi.x_offset, info.roi.y_offset
        self._size = (
            (info.roi.width or info.width) / self._binning[0],
            (info.roi.height or info.height) / self._binning[1],
        )

    def check_size(self, width: int, height: int) -> None:
        expected_width, expected_height = self._size
        if abs(width - expected_width) >= 1 or abs(height - expected_height) >= 1:
            raise ValueError(
                f"camera_info describes a {expected_width:g}x{expected_height:g} image, "
                f"but the frames are {width}x{height}; use the camera_info of this image topic"
            )

    def ray(self, x: float, y: float) -> Vector:
        """The unit ray through a point in box coordinates."""
        # Calibration puts whole numbers at the centres of unbinned pixels.
        down = (y * self._binning[1] + self._offset[1] - 0.5 - self._cy) / self._fy
        right = x * self._binning[0] + self._offset[0] - 0.5 - self._cx - self._skew * down
        return self._lens(complex(right / self._fx, down), self._coefficients)

    def depth_from_width(self, region: Region, metres: float) -> float:
        """The z of a target that is `metres` wide along its own axis, and faces the camera."""
        left, right = (self.ray(*region.shifted(half, 0)[:2]) for half in (-0.5, 0.5))
        if min(left.z, right.z) <= 0:
            raise ValueError("the target is not in front of the camera")
        return metres / math.dist(*((ray.x / ray.z, ray.y / ray.z) for ray in (left, right)))
