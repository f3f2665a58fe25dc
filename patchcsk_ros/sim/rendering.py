"""Colour and depth of textured meshes, by MuJoCo, which is loaded only when it is needed."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from patchcsk_ros.sim.shapes import Shape
from patchcsk_ros.sim.world import FARTHEST, Lens
from patchcsk_ros.tracking.arrays import Floats, Pixels

NEAREST = 0.01
# These need neither a display nor a GPU. Mesa's own threads would only slow such small pictures.
_ENVIRONMENT = {"MUJOCO_GL": "egl", "EGL_PLATFORM": "surfaceless", "LP_NUM_THREADS": "0"}
_FIRST_GROUP = np.array([1, 0, 0, 0, 0, 0], np.uint8)
_MODEL = """<mujoco>
  <statistic extent="1"/>
  <visual>
    <global offwidth="{lens.width}" offheight="{lens.height}"/>
    <quality offsamples="0" shadowsize="0"/>
    <map znear="{near}" zfar="{far}"/>
    <headlight active="0"/>
  </visual>
  <asset>{assets}</asset>
  <worldbody>
    <light directional="true" castshadow="false" ambient=".5 .5 .5" diffuse=".6 .6 .6"/>
    <body mocap="true"><camera xyaxes="1 0 0 0 -1 0" fovy="{degrees}"/></body>
    {bodies}
  </worldbody>
</mujoco>"""


class Pose(NamedTuple):
    rotation: Floats
    position: Floats


@cache
def load_mujoco() -> tuple[Any, Any]:
    """The module, and the process's OpenGL context. Raises ValueError with what to install."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    try:
        import mujoco

        return mujoco, mujoco.GLContext(1, 1)
    except (ImportError, AttributeError, RuntimeError, OSError) as error:
        raise ValueError(
            f"the solid world needs MuJoCo and EGL ({error}); install mujoco with pip, and "
            "libegl1, libegl-mesa0 and libgl1-mesa-dri with apt"
        ) from None


class Renderer:
    """Solids are named by their places in the list that it is made with."""

    def __init__(self, lens: Lens, solids: Sequence[tuple[Shape, Pixels]]) -> None:
        mujoco, self._gl = load_mujoco()
        self._mujoco, self._lens = mujoco, lens
        self._model = model = mujoco.MjModel.from_xml_string(*_described(lens, solids))
        self._data, self._scene = mujoco.MjData(model), mujoco.MjvScene(model, model.ngeom)
        self._owners = np.repeat(np.arange(len(solids)), [len(shape) for shape, _ in solids])
        self._camera, self._options = mujoco.MjvCamera(), mujoco.MjvOption()
        self._camera.type, self._camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, 0
        self._options.geomgroup = _FIRST_GROUP
        self._gl.make_current()
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)

    def place(self, poses: Sequence[Pose], first_body: int = 1) -> None:
        """One for each part of each solid, in their order. Body 0 is the camera."""
        for body, (rotation, position) in enumerate(poses, first_body):
            self._data.mocap_pos[body] = position
            self._mujoco.mju_mat2Quat(self._data.mocap_quat[body], rotation.ravel())
        self._mujoco.mj_kinematics(self._model, self._data)

    def hits(self, solid: int, origin: Floats, rays: Floats) -> list[float]:
        """For each ray that meets this solid, after how many of its own lengths."""
        self._choose([solid])
        model, data, met = self._model, self._data, np.zeros(1, np.int32)
        found = (
            self._mujoco.mj_ray(model, data, origin, ray, _FIRST_GROUP, 1, -1, met) for ray in rays
        )
        return [each for each in found if each > 0]

    def render(self, camera: Pose, light: Floats, shown: Sequence[int]) -> tuple[Pixels, Floats]:
        """BGR, and metres along the optical axis. `camera` is the optical frame."""
        mujoco, model, data, (width, height, _) = self._mujoco, self._model, self._data, self._lens
        self._choose(shown)
        self.place([camera], first_body=0)
        model.light_dir[0] = light
        mujoco.mj_camlight(model, data)
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, data, self._options, None, self._camera, everything, self._scene
        )
        rgb, buffer = np.empty((height, width, 3), np.uint8), np.empty((height, width), np.float32)
        viewport = mujoco.MjrRect(0, 0, width, height)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        mujoco.mjr_render(viewport, self._scene, self._context)
        mujoco.mjr_readPixels(rgb, buffer, viewport, self._context)
        metres = NEAREST / (1 - buffer[::-1].astype(np.float64) * (1 - NEAREST / FARTHEST))
        return cv2.cvtColor(cv2.flip(rgb, 0), cv2.COLOR_RGB2BGR), metres.astype(np.float32)

    def _choose(self, solids: Sequence[int]) -> None:
        self._model.geom_group[:] = ~np.isin(self._owners, solids)


def _described(lens: Lens, solids: Sequence[tuple[Shape, Pixels]]) -> tuple[str, dict[str, bytes]]:
    """MuJoCo's XML, and the files that it names."""
    assets, bodies, files = [], list[str](), {}
    for index, (shape, picture) in enumerate(solids):
        files[f"{index}.png"] = cv2.imencode(".png", picture)[1].tobytes()
        assets.append(f'<texture name="{index}" type="2d" file="{index}.png"/>')
        assets.append(f'<material name="{index}" texture="{index}" specular="0"/>')
        for part in shape:
            name = len(bodies)
            vertex, texcoord, face = (
                " ".join(map(str, each.ravel().tolist())) for each in part[:3]
            )
            assets.append(
                f'<mesh name="{name}" inertia="shell" smoothnormal="true" vertex="{vertex}" '
                f'texcoord="{texcoord}" face="{face}"/>'
            )
            geom = (
                f'<geom type="mesh" mesh="{name}" material="{index}" contype="0" conaffinity="0"/>'
            )
            bodies.append(f'<body mocap="true">{geom}</body>')
    degrees = math.degrees(2 * math.atan(lens.height / 2 / lens.focal_length))
    lists = {"assets": "".join(assets), "bodies": "".join(bodies)}
    return _MODEL.format(lens=lens, near=NEAREST, far=FARTHEST, degrees=degrees, **lists), files
