"""Environment variables for the processes that we start."""

from __future__ import annotations

import os

LAUNCHER_VARIABLE = "PATCHCSK_LAUNCHER_PID"


def private_network() -> dict[str, str]:
    """Variables that keep DDS on this machine, in a domain of this process's own."""
    is_humble = os.environ.get("ROS_DISTRO") == "humble"
    return {
        # Domains above 101 would use ports from Linux's ephemeral range.
        "ROS_DOMAIN_ID": str(30 + os.getpid() % 72),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
        **({"ROS_LOCALHOST_ONLY": "1"} if is_humble else {}),
    }
