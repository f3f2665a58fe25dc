"""Our nodes as child processes, where there is no `ros2` command."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from ament_index_python.packages import get_package_prefix

from patchcsk_ros.ros.environment import LAUNCHER_VARIABLE, allocator_settings
from patchcsk_ros.ros.parameters import ros_value


def node_command(executable: str, **parameters: object) -> list[str]:
    path = Path(get_package_prefix("patchcsk_ros"), "lib", "patchcsk_ros", executable)
    command = [str(path), "--ros-args"]
    for name, value in parameters.items():
        style = '"' if isinstance(value, str) else None
        text = yaml.safe_dump(
            [ros_value(value)], default_flow_style=True, width=10**6, default_style=style
        )
        command += ["-p", f"{name}:={text.strip()[1:-1]}"]
    return command


@contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    """Runs it with the variables that a launch file would give it."""
    environment = {**os.environ, **allocator_settings(), LAUNCHER_VARIABLE: str(os.getpid())}
    with subprocess.Popen(command, env=environment, stderr=sys.stderr) as child:
        try:
            yield child
        finally:
            child.terminate()
