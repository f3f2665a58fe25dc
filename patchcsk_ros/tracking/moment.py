"""What every part of a step is given about the present."""

from __future__ import annotations

from patchcsk_ros.tracking.camera_motion import CameraMotion
from patchcsk_ros.tracking.config import TrackerConfig
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region


class Moment:
    """`time` is in seconds since the first box."""

    time: float
    camera: CameraMotion
    parameters: Parameters

    def __init__(
        self,
        frame: Frame,
        time: float,
        camera: CameraMotion,
        config: TrackerConfig,
        parameters: Parameters,
    ) -> None:
        self.frame, self.time, self.camera = frame, time, camera
        self.config, self.parameters = config, parameters

    def share_of(self, region: Region) -> float:
        """How much of it is in the frame."""
        return region.share_in(self.frame.width, self.frame.height)

    def are_apart(self, one: Region, other: Region) -> bool:
        """Whether they are too far from each other to be one object."""
        return one.sides_to(other) > self.parameters.apart_sides

    def kept_in(self, region: Region) -> Region:
        return region.kept_in(self.frame.width, self.frame.height)
