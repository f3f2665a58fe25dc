"""Every tuned number of the default method, as one value: an experiment is a changed copy."""

from __future__ import annotations

from dataclasses import dataclass, field

from patchcsk_ros.tracking.network.parameters import NetworkParameters
from patchcsk_ros.tracking.robust.appearance import AppearanceParameters
from patchcsk_ros.tracking.robust.camera import CameraParameters
from patchcsk_ros.tracking.robust.coefficients import FINDING, FOLLOWING
from patchcsk_ros.tracking.robust.confidence import ConfidenceParameters, Logistic
from patchcsk_ros.tracking.robust.distractors import DistractorParameters
from patchcsk_ros.tracking.robust.glance import GlanceParameters
from patchcsk_ros.tracking.robust.identity import IdentityParameters
from patchcsk_ros.tracking.robust.keyframe import KeyframeParameters
from patchcsk_ros.tracking.robust.loose_box import LooseBoxParameters
from patchcsk_ros.tracking.robust.memory import MemoryParameters
from patchcsk_ros.tracking.robust.redetection import RedetectionParameters
from patchcsk_ros.tracking.robust.scene_change import SceneChangeParameters
from patchcsk_ros.tracking.robust.slack import SlackParameters
from patchcsk_ros.tracking.robust.twins import TwinParameters
from patchcsk_ros.tracking.robust.whereabouts import WhereaboutsParameters


@dataclass(frozen=True)
class Parameters:
    appearance: AppearanceParameters = field(default_factory=AppearanceParameters)
    camera: CameraParameters = field(default_factory=CameraParameters)
    confidence: ConfidenceParameters = field(default_factory=ConfidenceParameters)
    glance: GlanceParameters = field(default_factory=GlanceParameters)
    keyframe: KeyframeParameters = field(default_factory=KeyframeParameters)
    loose_box: LooseBoxParameters = field(default_factory=LooseBoxParameters)
    slack: SlackParameters = field(default_factory=SlackParameters)
    memory: MemoryParameters = field(default_factory=MemoryParameters)
    distractors: DistractorParameters = field(default_factory=DistractorParameters)
    twin: TwinParameters = field(default_factory=TwinParameters)
    identity: IdentityParameters = field(default_factory=IdentityParameters)
    whereabouts: WhereaboutsParameters = field(default_factory=WhereaboutsParameters)
    redetection: RedetectionParameters = field(default_factory=RedetectionParameters)
    scene_change: SceneChangeParameters = field(default_factory=SceneChangeParameters)
    network: NetworkParameters = field(default_factory=NetworkParameters)
    following: Logistic = FOLLOWING  # judges the box that continues the track
    finding: Logistic = FINDING  # judges a candidate of the search
