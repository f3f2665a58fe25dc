"""Room in Fast DDS's shared memory, for a process that publishes frames.

The default segment is smaller than one frame. A frame then overwrites what its subscribers have
not read yet, and the process's small messages are held up with it. The node chooses the profile
itself, since it is also started by `ros2 run` and by its users' own launch files.
"""

from __future__ import annotations

import os
from contextlib import suppress

from ament_index_python.packages import PackageNotFoundError, get_package_share_directory

# From Kilted on, the old name costs a warning.
_IS_RENAMED = os.environ.get("ROS_DISTRO", "") >= "kilted"
PROFILE_VARIABLE = f"{'FASTDDS' if _IS_RENAMED else 'FASTRTPS'}_DEFAULT_PROFILES_FILE"


def make_room_for_frames() -> None:
    """Call it before ROS starts. Whoever has set a variable of Fast DDS keeps their set-up."""
    if not any(name.startswith(("FASTDDS_", "FASTRTPS_")) for name in os.environ):
        with suppress(PackageNotFoundError):  # installed by pip
            share = get_package_share_directory("patchcsk_ros")
            os.environ[PROFILE_VARIABLE] = f"{share}/config/fastdds_own_images.xml"
