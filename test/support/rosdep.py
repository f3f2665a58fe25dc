"""This Python as rosdep would leave it: without the packages that only pip installs."""

import re
import sys
from pathlib import Path

# apt's OpenCV is there, but not under pip's name.
_PIP_ONLY = re.compile(
    r"(av|mcap|rosbags|zstandard|apsw|ruamel|mujoco|glfw|OpenGL|trackeval|onnx\w*|sklearn)\b.*"
    r"|opencv_.*-info"
)


def write_site(folder):
    """With `folder` on its PYTHONPATH, a process has copies of its libraries that lack them."""
    copies = {}
    for number, original in enumerate(filter(Path.is_dir, map(Path, sys.path))):
        entries = list(original.absolute().iterdir())
        kept = [entry for entry in entries if not _PIP_ONLY.fullmatch(entry.name)]
        if kept != entries:
            copy = folder / str(number)
            copy.mkdir()
            for entry in kept:
                (copy / entry.name).symlink_to(entry)
            copies[str(original)] = str(copy)
    (folder / "sitecustomize.py").write_text(
        f"import sys\nsys.path[:] = [{copies!r}.get(each, each) for each in sys.path]\n"
    )
    return folder
