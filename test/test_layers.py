"""Imports point one way, and only the ros package knows ROS."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "patchcsk_ros"
ORDER = [
    "options",
    "tracking",
    "pipeline",
    "multi_tracker",
    "following",
    "drawing",
    "io",
    "sim",
    "evaluation",
    "cli",
    "ros",
]
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if not path.name.startswith("__")]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def test_no_layer_imports_one_above_it():
    upward = [
        (path.name, name)
        for path in MODULES
        for name in imports(path)
        if name.startswith("patchcsk_ros.")
        and ORDER.index(name.split(".")[1]) > ORDER.index(layer_of(path))
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("words", "allowed"),
    [
        (("rclpy", "_msgs", "_srvs", "cv_bridge", "launch"), {"ros"}),
        (("rosbags", "mcap", "zstandard"), {"io"}),
        (("pathlib",), {"io", "evaluation", "cli", "ros"}),
        (("logging",), {"multi_tracker", "ros"}),
        (("trackeval", "norfair", "supervision"), {"evaluation"}),
    ],
)
def test_outside_libraries_stay_in_their_layers(words, allowed):
    modules = [p for p in MODULES if p.name != "translation.py"]  # only the build runs that
    users = {layer_of(p) for p in modules for name in imports(p) if any(w in name for w in words)}
    assert users == allowed


def test_only_the_benchmark_the_nodes_a_camera_and_a_window_read_a_clock():
    clocked = [path for path in MODULES if "time" in imports(path)]
    others = {path.name for path in clocked if layer_of(path) not in ("evaluation", "ros")}
    assert others == {"live.py", "window.py"}
