import os
from pathlib import Path

import cv2
import pytest

from patchcsk_ros.ros.environment import private_network
from patchcsk_ros.sim.rendering import load_mujoco

os.environ.update(private_network())
# Jazzy then checks message field types, as Humble always does.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
# `patchcsk` sets it too, but FFmpeg reads it only once, and here may have done so before.
os.environ["OPENCV_FFMPEG_LOGLEVEL"] = "-8"
cv2.setNumThreads(1)


def folder_named_by(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def sequences():
    """A folder that holds otb/ and uav123_10fps/."""
    return folder_named_by("PATCHCSK_SEQUENCES")


@pytest.fixture(scope="session")
def videos():
    """A folder that holds drone/, otb/, street/, thermal/ and vot/."""
    return folder_named_by("PATCHCSK_VIDEO")


@pytest.fixture(scope="session")
def crowds():
    """A folder that holds MOT15's ADL-Rundle-6 and TUD-Campus."""
    return folder_named_by("PATCHCSK_MOT")


@pytest.fixture(scope="session")
def released():
    """A folder with one for each release: what users stored with it."""
    return folder_named_by("PATCHCSK_RELEASED")


@pytest.fixture(scope="session")
def recorded_bags():
    return folder_named_by("PATCHCSK_BAGS")


@pytest.fixture(scope="session")
def mujoco():
    try:
        load_mujoco()
    except ValueError as error:
        (pytest.fail if os.environ.get("PATCHCSK_NEEDS_MUJOCO") else pytest.skip)(str(error))
