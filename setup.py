import copy
import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import zlib
from glob import glob
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

NAME = "patchcsk_ros"
TRACKING = Path(NAME, "tracking")
KERNELS = TRACKING / "kernels"
# Each build's name, the floats in one of its vectors, and its instructions.
BUILDS = {"baseline": (4, [])}
if platform.machine() == "x86_64":
    BUILDS["avx2"] = 8, ["-mavx2"]
    BUILDS["avx512"] = 16, [f"-mavx512{part}" for part in ("f", "bw", "dq", "vl")]
# The first two keep each operation's own rounding, whatever CFLAGS asks for.
FLAGS = ["-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv", "-g0"]
DIRECTIVES = (
    "language_level=3, infer_types=True, cdivision=True, binding=False, auto_pickle=False, "
    "always_allow_keywords=False"
)


def joined_step():
    return runpy.run_path(str(TRACKING / "translation.py"))["joined"](TRACKING)


def joined_kernels(lanes):
    """All kernels as one module, so that they call each other in C.

    Cython has no constants in pure Python, so each file's numbers are written where they are used.
    """
    sources = sorted(p for p in KERNELS.iterdir() if p.suffix in (".py", ".pxi", ".h"))
    checksum = zlib.crc32(b"".join(path.read_bytes() for path in sources))
    parts = [f"# cython: {DIRECTIVES}", (KERNELS / "primitives.pxi").read_text("utf-8")]
    for path in sources:
        if path.suffix == ".py" and path.stem != "__init__":
            text = path.read_text("utf-8")
            text = re.sub(rf"^from {NAME}\S* import (\([^)]*\)|.*)", "", text, flags=re.M)
            constant = re.compile(r"^(_[A-Z_0-9]+) = (-?\d[\w.-]*)(?:  #.*)?$", re.M)
            numbers = [*constant.findall(text), ("LANES", lanes), ("BATCH", 16)]
            text = constant.sub("", text)
            for name, number in numbers:
                text = re.sub(rf"\b{name}\b", f"({number})", text)
            parts.append(text)
    return "\n".join([*parts, f"CHECKSUM = {checksum}\n"])


class BuildKernels(build_ext):
    def build_extensions(self):
        for is_there, what, package in (
            (shutil.which(self.compiler.compiler_so[0]), "a C compiler", "build-essential"),
            (Path(sysconfig.get_path("include"), "Python.h").exists(), "Python.h", "python3-dev"),
            (find_spec("Cython"), "Cython", "cython3"),
        ):
            if not is_there:
                sys.exit(f"{NAME} needs {what}. On Debian or Ubuntu: sudo apt install {package}")
        self.parallel = self.parallel or True
        super().build_extensions()

    def build_extension(self, extension):
        # Generated files stay in the build folder, which no other build shares.
        name = extension.name.rpartition("._")[2]
        # Cython names a module by its file, and pickle finds the classes by that name.
        joined = Path(self.build_temp, f"{extension.name}.pyx")
        built_with = f"# {import_module('Cython').__version__} {extension.extra_compile_args}\n"
        text = (joined_step() if name == "step" else joined_kernels(BUILDS[name][0])) + built_with
        translated = joined.with_suffix(".c")
        if not (translated.exists() and joined.read_text("utf-8") == text):
            joined.parent.mkdir(parents=True, exist_ok=True)
            translated.unlink(missing_ok=True)
            joined.write_text(text, "utf-8")
            # Cython 3 warns of an exception clause that Cython 0.29 needs.
            run = subprocess.run([sys.executable, "-m", "cython", joined], capture_output=True)
            if run.returncode:
                translated.unlink(missing_ok=True)
                sys.exit(f"{run.stderr.decode()}Cython could not translate {joined}")
        extension = copy.copy(extension)
        extension.sources = [str(translated)]
        super().build_extension(extension)

    def copy_file(self, source, target, *_, **__):
        """In one step, since another build or a running node may be using the same source tree."""
        partial = f"{target}.{os.getpid()}.so"
        shutil.copy(source, partial)
        os.replace(partial, target)
        return target, True


PIP_REQUIREMENTS = [
    "apsw",
    "av>=12",
    "matplotlib",
    "mcap",
    "numpy>=1.21",
    "opencv-python-headless>=4.5",
    "Pillow",
    "PyYAML",
    "rosbags>=0.11.9",
    "scipy",
    "tqdm",
    "zstandard",
]
# Only colcon and bloom run these commands. There package.xml names the dependencies, and one that
# rosdep does not install would end any node in which something imports pkg_resources.
IS_IN_A_WORKSPACE = not {"develop", "install"}.isdisjoint(sys.argv)

setup(
    name=NAME,
    version="0.2.0",
    description="A fast CPU object tracker for ROS 2 that says when it has lost its target.",
    maintainer="The patchcsk_ros project",
    maintainer_email="maintainers@patchcsk-ros.invalid",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: ["py.typed"],
        f"{NAME}.io": ["interfaces/*/*.msg"],
        f"{NAME}.pipeline": ["pair_classifier.npz"],
        f"{NAME}.tracking": ["classifier.npz"],
        f"{NAME}.tracking.kernels": ["primitives.*"],
        f"{NAME}.tracking.network": ["weights.npz"],
    },
    ext_modules=[
        Extension(
            f"{NAME}.tracking._step",
            sources=[],
            define_macros=[("CYTHON_CCOMPLEX", "0")],  # C's own would call the compiler's library
            extra_compile_args=[*FLAGS, "-O1"],  # it builds sooner, and has little arithmetic
        ),
        *(
            Extension(
                f"{NAME}.tracking.kernels._{name}",
                sources=[],
                include_dirs=[str(KERNELS)],
                define_macros=[("LANES", str(lanes))],
                extra_compile_args=[*FLAGS, "-O3", *instructions],
            )
            for name, (lanes, instructions) in BUILDS.items()
        ),
    ],
    cmdclass={"build_ext": BuildKernels},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/config", glob("config/*")),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
    ],
    install_requires=[] if IS_IN_A_WORKSPACE else PIP_REQUIREMENTS,
    extras_require={"solid": ["mujoco>=3.3.7"], "test": ["hypothesis", "pytest"]},
    entry_points={
        "console_scripts": [
            f"patchcsk = {NAME}.cli.main:main",
            f"camera_node = {NAME}.ros.examples.camera_node:main",
            f"follower_node = {NAME}.ros.examples.follower_node:main",
            f"joint_watchdog_node = {NAME}.ros.examples.joint_watchdog_node:main",
            f"simulator_node = {NAME}.ros.examples.simulator_node:main",
            f"tracker_node = {NAME}.ros.tracker_node:main",
        ]
    },
)
