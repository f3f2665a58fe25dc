"""Room in Fast DDS's shared memory, for a process that publishes frames.

Its own segment is smaller than one frame. On a busy machine, a frame then overwrites what its
subscribers have not read yet, and the process's small messages are lost or held up with it.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory

_FOLDER = Path("/dev/shm")
_NEEDED = 2**27  # twice the profile's segment; Docker's default is half of this
_KILTED_RMW = 9


def make_room_for_frames() -> None:
    """Call it before ROS starts. Whoever has set up Fast DDS in any way keeps that."""
    has_variable = any(name.startswith(("FASTDDS_", "FASTRTPS_")) for name in os.environ)
    has_file = any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))
    has_room = _FOLDER.is_dir() and shutil.disk_usage(_FOLDER).free >= _NEEDED
    if has_room and not (has_variable or has_file):
        with suppress(PackageNotFoundError):  # installed by pip, or there is no Fast DDS
            share = get_package_share_directory("patchcsk_ros")
            os.environ[_profile_variable()] = f"{share}/config/fastdds_large_images.xml"


def _profile_variable() -> str:
    """From Kilted on, the old name costs a warning. Not every installation sets ROS_DISTRO."""
    manifest = ElementTree.parse(f"{get_package_share_directory('rmw_fastrtps_cpp')}/package.xml")
    is_renamed = int(manifest.findtext("version", "").split(".")[0]) >= _KILTED_RMW
    return "FASTDDS_DEFAULT_PROFILES_FILE" if is_renamed else "FASTRTPS_DEFAULT_PROFILES_FILE"
