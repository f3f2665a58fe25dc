"""All that is known of one target between two frames."""

from __future__ import annotations

from patchcsk_ros.tracking.appearance.model import Appearance
from patchcsk_ros.tracking.appearance.outline import Outline
from patchcsk_ros.tracking.camera_motion import CameraStep
from patchcsk_ros.tracking.distractors import Distractors
from patchcsk_ros.tracking.extent import Extent
from patchcsk_ros.tracking.memory import Checkpoint, Memory, Usual
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.motion import Motion
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.search import Search
from patchcsk_ros.tracking.track import Track


class Target:
    memory: Memory
    distractors: Distractors
    outline: Outline
    surveyed_at: float
    first_share: float  # of its first box, that was in the frame
    lead: Track  # the one that was reported last
    tracks: list[Track]  # the best first; the lead is among them until it is dropped
    is_reported: bool  # on the last frame
    last_level: float  # its log odds, when it was last reported
    is_contested: bool  # a twin has come in front, so the lead may be on either
    is_rigid: bool  # its keyframe usually fits exactly
    search: Search | None
    usual: Usual
    # Of the last certain frame. The `course` is the lead's filter, which coasts from there.
    course: Motion
    certain_losses: int
    certain_speed: float
    certain_share: float
    # Of the lead.
    occlusion: float
    occluded_for: float  # seconds; they fade once it is in the clear
    unoccluded: Region
    renewed_at: float  # the network's recent template
    fitted_at: float  # the keyframe

    def __init__(self, now: Moment, region: Region) -> None:
        appearance = Appearance(now.frame, region, now.time, now.config)
        self.memory = Memory(now, Checkpoint.of(now, appearance, region, Usual()))
        self.distractors, self.outline = Distractors(), Outline(now.frame, region)
        self.first_share = max(now.share_of(region), 1e-6)
        self.surveys, self.surveyed_at = 0, now.time
        self._start(now, region, appearance, Motion(region, now.parameters))

    def put(self, now: Moment, region: Region) -> None:
        """The target is known to be at `region`. All that has been learned is kept."""
        lead, motion = self.lead, Motion(region, now.parameters)
        # What was learned in doubt may be something else.
        appearance = self.memory.trusted.appearance.copy() if self.search else lead.appearance
        appearance.force(now.frame, region, now.parameters.forced_share, now.time, now.config)
        box = region.box(self.outline.squareness)
        appearance.renew(now.frame, box, is_known=True)
        if appearance.estimate(now.frame, box).log_odds < now.parameters.plain_level:
            appearance.start_over()
        self.memory.trust(now, Checkpoint.of(now, appearance, region, Usual()))
        self.distractors.remove_at(now, region)
        if not self.search and lead.region.sides_to(region) < 1:
            motion.velocity = lead.motion.velocity
        self._start(now, region, appearance, motion)

    def predict(self, now: Moment, seconds: float, camera: CameraStep) -> None:
        for track in self.tracks:
            track.motion.predict(seconds, camera)
            track.region = track.region.scaled(camera.zoom, camera.zoom)
            if camera.is_lost:  # after a cut, the past does not speak for what is in this place
                track.log_odds = min(track.log_odds, now.parameters.report_level)
        for each in self.distractors.known:
            each.motion.predict(seconds, camera)
        self.course.predict(seconds, camera)
        is_hidden = not self.is_reported and (self.is_contested or self.occlusion > 0)
        if is_hidden:  # an occluder can pass for the background
            for motion in (self.course, *[each.motion for each in self.distractors.known]):
                motion.widen(camera.shift * (motion.unseen > seconds))

    def note_certain(self, now: Moment) -> None:
        self.course, self.certain_losses = self.lead.motion.copy(), now.camera.losses
        self.certain_speed, self.certain_share = self.course.speed, now.share_of(self.lead.region)

    def new_track(self, now: Moment, region: Region, origin: Checkpoint) -> Track:
        extent, course = Extent(region, now.parameters, self.outline.squareness), self.course
        gate = course.sides_to(region.centre), course.deviation
        # Off its course, the target's last velocity says nothing.
        motion = course.copy() if gate[0] < 1 + gate[1] else Motion(region, now.parameters)
        track = Track(region, motion, extent, origin.appearance, now.time)
        track.origin, track.gate = origin, gate
        return track

    def _start(self, now: Moment, region: Region, appearance: Appearance, motion: Motion) -> None:
        extent = Extent(region, now.parameters, self.outline.squareness)
        self.lead = Track(region, motion, extent, appearance, now.time)
        self.lead.log_odds = now.parameters.given_level
        self.tracks, self.search, self.usual = [self.lead], None, Usual()
        self.is_reported, self.is_contested, self.last_level = True, False, 0.0
        self.is_rigid = False
        self.occlusion, self.occluded_for, self.unoccluded = -5.0, 0.0, region
        self.renewed_at = self.fitted_at = now.time
        self.note_certain(now)
