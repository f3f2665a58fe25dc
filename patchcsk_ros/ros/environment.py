"""Environment variables for the processes that we start."""

from __future__ import annotations

import os
import socket

LAUNCHER_VARIABLE = "PATCHCSK_LAUNCHER_PID"
# With these, glibc keeps a frame's memory for the next, and does not fault it in again.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(256 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20)}
_DOMAINS = range(30, 102)  # those above would use ports from Linux's ephemeral range
_FIRST_CLAIM_PORT = 22119  # as ROS's own domain_coordinator has it


def allocator_settings() -> dict[str, str]:
    """Those that the user has not set. glibc reads them only as a process starts."""
    return {name: value for name, value in _ALLOCATOR.items() if name not in os.environ}


def private_network() -> dict[str, str]:
    """Variables that keep DDS on this machine, in a domain of this process's own."""
    is_humble = os.environ.get("ROS_DISTRO") == "humble"
    return {
        "ROS_DOMAIN_ID": str(_claim_domain()),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        **({"ROS_LOCALHOST_ONLY": "1"} if is_humble else {}),
    }


def _claim_domain() -> int:
    """By holding a port until the process ends, so that runs side by side never meet."""
    claim = socket.socket()
    for step in range(len(_DOMAINS)):
        domain = _DOMAINS[(os.getpid() + step) % len(_DOMAINS)]
        try:
            claim.bind(("127.0.0.1", _FIRST_CLAIM_PORT + domain))
        except OSError:
            continue
        claim.detach()
        return domain
    raise ValueError("every DDS domain for tests and demos is in use")
