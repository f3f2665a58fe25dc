"""What may not be taken for a rigid target, however well it scores.

Another picture shows against the keyframe. An exact twin shows only by where it has been.
"""

from __future__ import annotations

from collections.abc import Iterable

from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.copies import Confirm
from patchcsk_ros.tracking.robust.distractors import Witness
from patchcsk_ros.tracking.robust.identity import Identity, IdentityParameters
from patchcsk_ros.tracking.robust.keyframe import Keyframe
from patchcsk_ros.tracking.robust.motion import Velocities
from patchcsk_ros.tracking.robust.scene_change import SceneChange
from patchcsk_ros.tracking.robust.twins import Twin, TwinParameters


class Impostors:
    def __init__(
        self,
        frame: Frame,
        region: Region,
        keyframe: Keyframe,
        twin: TwinParameters,
        identity: IdentityParameters,
        confirm: Confirm,
    ) -> None:
        self.twin, self._identity = (
            Twin(frame, region, keyframe, twin, confirm),
            Identity(region, identity),
        )
        self._keyframe, self._identity_parameters = keyframe, identity

    @property
    def may_have_swapped(self) -> bool:
        """Then no later frame will say which is the target."""
        return self._identity.is_lost

    def threaten(self, target: Region) -> bool:
        return self._keyframe.is_covered or self.twin.is_beside(target) or self._identity.is_watched

    def note_report(self, region: Region, time: float) -> None:
        self._identity.note_box(region, time)

    def note_given(self, region: Region, time: float) -> None:
        """Whoever gives a box says which of two it is."""
        if self.twin.may_be_at(region, time):
            self.twin.forget()
        if self._identity.is_lost:
            self._identity = Identity(region, self._identity_parameters)

    def check(self, seen: Witness) -> None:
        """Each box that is judged and reported."""
        self._identity.check(seen, self.twin)

    def learn(self, seen: Witness, velocities: Velocities, time: float) -> None:
        """Only a frame that shows the target exactly says anything of its copies."""
        if self._keyframe.was_exact(time) and self._keyframe.exact_at == seen.time:
            self.twin.look_around(seen)
            self._identity.vouch(seen, velocities)

    def may_explain(self, change: SceneChange, last: Witness, time: float) -> bool:
        """Whether what was found across a change of the whole picture may be another thing."""
        if change.is_recoloured:  # by the edges of its cover
            return self._keyframe.was_half_hidden(last)
        return self._keyframe.is_covered or self.twin.may_be_at(change.region, time)

    def may_be_detected(
        self, frame: Frame, places: Iterable[Region], time: float, is_seen: bool
    ) -> bool:
        """Whether a detector's box away from the track may be one. It is around one of `places`."""
        if self.may_have_swapped or self.twin.is_about(time):
            return True
        return self._keyframe.is_awaited(time) and (
            is_seen or all(self._keyframe.refutes(frame, place) for place in places)
        )
