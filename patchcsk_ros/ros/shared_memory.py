"""Room in Fast DDS's shared memory, for a process that publishes frames.

Its own segment is smaller than one frame. On a busy machine, a frame then overwrites what its
subscribers have not read yet, and the process's small messages are lost or held up with it.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory

_FOLDER = Path("/dev/shm")
_NEEDED = 2**27  # twice the profile's segment; Docker's default is half of this


def make_room_for_frames() -> None:
    """Call it before ROS starts. Whoever has set up Fast DDS in any way keeps that."""
    has_variable = any(name.startswith(("FASTDDS_", "FASTRTPS_")) for name in os.environ)
    has_file = any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
    has_room = _FOLDER.is_dir() and shutil.disk_usage(_FOLDER).free >= _NEEDED
    if has_room and not (has_variable or has_file):
        name = "FASTDDS" if os.environ.get("ROS_DISTRO", "") >= "kilted" else "FASTRTPS"
        with suppress(PackageNotFoundError):  # installed by pip, outside any workspace
            share = get_package_share_directory("patchcsk_ros")
            os.environ[f"{name}_DEFAULT_PROFILES_FILE"] = f"{share}/config/fastdds_large_images.xml"
