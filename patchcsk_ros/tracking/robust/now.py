"""What every step of the default method is given about the present."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame


class Now(NamedTuple):
    """`time` is in seconds since the first box."""

    frame: Frame
    time: float
    config: TrackerConfig
