from glob import glob

from setuptools import find_packages, setup

NAME = "patchcsk_ros"

setup(
    name=NAME,
    version="0.1.0",
    description="A fast CPU object tracker for ROS 2 that says when it has lost its target.",
    maintainer="The patchcsk_ros project",
    maintainer_email="maintainers@patchcsk-ros.invalid",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={
        NAME: ["py.typed"],
        f"{NAME}.io": ["interfaces/*/*.msg"],
        f"{NAME}.tracking.network": ["weights.npz"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/config", glob("config/*")),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
    ],
    install_requires=[
        "av",
        "matplotlib",
        "mcap",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "Pillow",
        "PyYAML",
        "rosbags>=0.11",
        "scipy",
        "tqdm",
        "zstandard",
    ],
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
