"""Rays from pixels, by a `sensor_msgs/CameraInfo`."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from patchcsk_ros.pipeline.geometry.lens import Vector, fisheye_ray, pinhole_ray
from patchcsk_ros.tracking.exact import length
from patchcsk_ros.tracking.region import Region

_LENSES = {
    "plumb_bob": pinhole_ray,
    "rational_polynomial": pinhole_ray,
    "equidistant": fisheye_ray,
    "fisheye": fisheye_ray,
}
_SIDE = re.compile(r"(?<![a-z])(?:left|right|infra[12])(?![a-z])")


class Camera:
    """Raises ValueError, with the remedy, where the calibration cannot give a true ray."""

    def __init__(self, info: Any, rectified: bool | None, frame_id: str = "") -> None:
        """`frame_id` is the images' own."""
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
        self._origin = Vector(0, 0, 0)
        self._rotation: list[list[float]] | None = None
        if (p[3] or p[7]) and _is_the_pairs_frame(frame_id, info):
            self._join_the_pair(p, None if rectified else info.r)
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

    def bearing(self, ray: Vector) -> Vector:
        """A `ray` of this camera, along the axes of the frame that its images name."""
        if self._rotation is None:
            return ray
        return Vector(*(a * ray.x + b * ray.y + c * ray.z for a, b, c in self._rotation))

    def point(self, ray: Vector, z: float) -> Vector:
        """What this camera sees on a `ray` at depth `z`, in that frame."""
        (x, y, z), origin = self.bearing(ray.times(z / ray.z)), self._origin
        return Vector(x + origin.x, y + origin.y, z)

    def spans(self, region: Region) -> tuple[float, float]:
        """Width and height over z, along the own axes of a target that faces the camera."""
        # A tall target may reach past what the lens model covers, so its height is scaled up.
        share = min(region.width / region.height, 1)
        ends = (-0.5, 0), (0.5, 0), (0, -share / 2), (0, share / 2)
        rays = [self.ray(each.x, each.y) for each in (region.shifted(*end) for end in ends)]
        if min(ray.z for ray in rays) <= 0:
            raise ValueError("the target is not in front of the camera")
        left, right, top, bottom = (complex(ray.x / ray.z, ray.y / ray.z) for ray in rays)
        return length(right - left), length(bottom - top) / share

    def _join_the_pair(self, p: list[float], r: Any) -> None:
        if not (p[0] > 0 and p[5] > 0 and math.isfinite(sum(p))):
            raise ValueError("the matrix p of camera_info is invalid")
        self._origin = Vector(-p[3] / p[0], -p[7] / p[5], 0)
        if r is not None and any(r):
            rotation = np.reshape(r, (3, 3))
            if not np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-3):
                raise ValueError("the matrix r of camera_info is no rotation")
            self._rotation = rotation.tolist()


def _is_the_pairs_frame(frame_id: str, info: Any) -> bool:
    """P's baseline leads to the left camera's frame, which by convention both images name.

    Some drivers give the right camera a frame of its own, and leave the baseline in P.
    """
    sides = _SIDE.findall(frame_id.lower())
    is_described = not frame_id or info.header.frame_id in ("", frame_id)
    return is_described and sides[-1:] not in (["right"], ["infra2"])
