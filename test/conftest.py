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

# What --quick leaves out: these files, the tests that need these fixtures, and these tests.
SLOW_FILES = [
    "ros",
    "training",
    "cli/test_live.py",
    "evaluation/test_accuracy.py",
    "sim/test_episodes.py",
    "sim/test_solid_episodes.py",
    "tracking/test_field_cases.py",
    "tracking/test_same_target.py",
    "tracking/test_whole_object.py",
]
SLOW_FIXTURES = {"sequences", "videos", "crowds", "released", "mujoco"}
SLOW_TESTS = {
    "test_a_crowd_keeps_its_ids_with_a_slow_late_detector",
    "test_a_disk_that_fills_on_the_way_leaves_no_run_that_passes",
    "test_a_huge_deep_frame_is_annotated_within_a_gigabyte",
    "test_a_longer_bag_takes_no_more_memory",
    "test_a_run_that_is_spoilt_on_over_a_tenth_of_its_frames_fails",
    "test_a_still_target_under_noise_is_steady_for_3000_frames",
    "test_all_cores_give_what_one_gives",
    "test_an_intact_video_is_tracked_and_the_same_one_cut_is_not",
    "test_the_loop_centres_a_moving_target_and_holds_its_size",
}

collect_ignore = []


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only quick tests that need no ROS")


def pytest_configure(config):
    if config.getoption("quick"):
        collect_ignore.extend(SLOW_FILES)


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        slow = [item for item in items if is_slow(item)]
        config.hook.pytest_deselected(items=slow)
        items[:] = [item for item in items if not is_slow(item)]


def is_slow(item):
    return item.originalname in SLOW_TESTS or not SLOW_FIXTURES.isdisjoint(item.fixturenames)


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
