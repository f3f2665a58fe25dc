"""Whether the robot may move at all. In doubt it stops, and says why."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from patchcsk_ros.following.held_range import HeldRange, Ranges, range_of
from patchcsk_ros.following.inbox import Inbox, Received
from patchcsk_ros.following.law import Command, ServoLaw, Sighting
from patchcsk_ros.following.settings import ARM, PAN_TILT, PERIOD, FollowerSettings
from patchcsk_ros.following.timebase import Now
from patchcsk_ros.pipeline.frame_result import IDLE, STALE

_FROZEN_SECONDS = 0.4  # with a frame's way here, the stop comes within half a second
_PATIENCE = 1.0
_QUIET_SECONDS = 30.0
# Metres to a target that has no pose. One that is much nearer makes the robot swing.
_ASSUMED_RANGE, _ASSUMED_ARM_RANGE = 1.0, 0.3
_ARM_ERROR = 0.1


class Follower:
    """It may disable itself, so read `settings.enabled` after every call."""

    sighting: Sighting | None  # what the last command was steered by
    _target: str | None
    _was_dropped: bool
    _detected_at: float

    def __init__(self, settings: FollowerSettings, warn: Callable[[str], object]) -> None:
        self.settings, self._warn = settings, warn
        self._inbox, self._selection, self._state = Inbox(), "", ""
        self._is_frozen, self._steered_by = False, self._inbox.frame
        # Seconds of commanded motion since the last picture that was new, and before that one.
        self._moved_blindly = self._moved_before = 0.0
        self._commanded_at: float | None = None
        self._no_bearing_since: float | None = None
        self._said_at: dict[str, float] = {}
        self._forget_target()

    def configure(self, settings: FollowerSettings) -> None:
        self.settings = settings
        if not settings.enabled:
            self._forget_target()

    def trust_the_picture(self) -> None:
        """Whoever enables the follower vouches for the camera."""
        self._moved_blindly = self._moved_before = 0.0

    def receive(self, part: str, received: Received) -> None:
        """`part` is an id, a bearing, the x and y scale, a roll, a pose or its z's deviation."""
        if not _is_usable(part, received):
            self._inbox = Inbox()
            return
        if part == "bearing":
            self._no_bearing_since = None
        elif part == "id" and self.settings.enabled and not self._is_the_target(received):
            self._let_go("the target changed")
        elif part == "pose":
            received = received._replace(value=range_of(received.value, self.settings.mode))
        if self._inbox.add(part, received) and self._target is not None:
            self._held.note_scale(self._inbox.frame["scale"])

    def note_selection(self, selection: str) -> None:
        """`selection` differs after every change, and is empty while nothing is selected."""
        earlier, self._selection = self._selection, selection
        if earlier and earlier != selection:
            self._let_go("the target changed")

    def note_state(self, state: str) -> None:
        self._state, self._no_bearing_since = state, None
        if state != "tracking":
            self._inbox = Inbox()
        # A restarted tracker counts its ids from 1 again, so an equal id then proves nothing.
        self._was_dropped |= state == IDLE and self._target is not None

    def note_restart(self) -> None:
        if self._target is not None:
            self._let_go("the tracker has restarted")

    def note_frozen(self, is_frozen: bool) -> None:
        """It comes after the first frame that repeats, which may have passed for new."""
        if is_frozen and not self._is_frozen:
            self._moved_blindly += self._moved_before
        elif self._is_frozen and not is_frozen:
            self.trust_the_picture()
        self._is_frozen = is_frozen

    def command(self, now: Now, fault: str = "") -> Command:
        """`fault` is a cause for standing still that only the caller knows."""
        last = now.seconds if self._commanded_at is None else self._commanded_at
        self._commanded_at, self.sighting = now.seconds, None
        timeout = self.settings.resume_timeout
        if self._target is not None and now.seconds - self._detected_at > max(
            timeout, self.settings.max_age
        ):
            self._let_go(f"the target has not been seen for resume_timeout ({timeout:g} s)")
        if not (self.settings.enabled and self._may_move(now, fault)):
            self._law = ServoLaw()
            return Command()
        if now.is_paused:  # nothing moves meanwhile, so the law goes on where it was
            self._say("standing still: simulated time stands still; see /clock", now)
            return Command()
        if self._inbox.frame is not self._steered_by and not self._is_frozen:
            self._moved_before, self._moved_blindly = self._moved_blindly, 0.0
        self._steered_by, self.sighting = self._inbox.frame, self._sight(now)
        seconds = now.seconds - last
        command = self._law.command(self.sighting, self.settings, min(seconds, 5 * PERIOD))
        self._moved_blindly += seconds * any(command)
        return command

    def _may_move(self, now: Now, fault: str) -> bool:
        max_age = self.settings.max_age
        if fault:
            self._say(f"standing still: {fault}", now)
        elif self._state == STALE and not self._inbox.frame:
            self._say("standing still: the camera has stopped sending frames", now)
        elif self._is_frozen and self._moved_blindly >= _FROZEN_SECONDS:
            cause = "the picture does not change although the robot should have moved"
            self._say(f"standing still: {cause}; the camera may be frozen", now)
        elif self._inbox.age(now) <= max_age:
            return self._target is not None
        elif (
            self._no_bearing_since is not None
            and self._detected_at - self._no_bearing_since > _PATIENCE
        ):
            self._say(
                "standing still: the tracker gives no bearing; see camera_info and rectified", now
            )
        elif bearing := self._inbox.frame.get("bearing"):
            self._explain_age(bearing, now)
        return False

    def _explain_age(self, bearing: Received, now: Now) -> None:
        max_age, waited = self.settings.max_age, now.seconds - bearing.at
        if waited <= max_age < (lateness := bearing.age(now) - waited):
            cause = f"results are {lateness:.2f} s old on arrival; see max_age and clocks"
            self._say(f"standing still: {cause}", now, kind="late")
        elif now.seconds - self._detected_at > max_age:
            cause = f"no result has come for max_age ({max_age:g} s)"
            self._say(f"standing still: {cause}; in a simulator, set use_sim_time", now)

    def _is_the_target(self, identity: Received) -> bool:
        if self._target is None:
            self._target, self._began_at, self._inbox.frame = identity.value, identity.at, {}
        if identity.at - self._detected_at > _PATIENCE or self._no_bearing_since is None:
            self._no_bearing_since = identity.at
        self._detected_at = identity.at
        return identity.value == self._target and not self._was_dropped

    def _sight(self, now: Now) -> Sighting:
        settings, inbox = self.settings, self._inbox
        bearing = inbox.frame["bearing"].value
        if settings.mode == PAN_TILT:
            return Sighting(bearing)
        roll = inbox.fresh("roll", now, settings.max_age)
        return Sighting(bearing, self._ranges(now), roll.value if roll else 0.0)

    def _ranges(self, now: Now) -> Ranges | None:
        settings, is_arm = self.settings, self.settings.mode == ARM
        pose, deviation = (
            self._inbox.fresh(n, now, settings.max_age) for n in ("pose", "deviation")
        )
        assumed = _ASSUMED_ARM_RANGE if is_arm else _ASSUMED_RANGE
        if not (ranges := self._held.ranges(pose, settings.target_range, assumed)):
            cause = "the target has changed its shape too much for its size to give a range"
            self._say(f"keeping its place: {cause}; give it depth, or enable it anew", now)
        elif ranges.is_assumed:
            if settings.target_range and now.seconds - self._began_at > _PATIENCE:
                advice = "no pose has come, so target_range cannot be held"
                self._say(f"{advice}; see depth and target_width", now)
        # An arm works a few centimetres from its target, where a wrong range is a collision.
        elif is_arm and not (
            pose and (deviation.value if deviation else 0) <= _ARM_ERROR * pose.value
        ):
            cause = f"the arm has no pose that is good to {_ARM_ERROR:.0%}"
            self._say(f"keeping its place: {cause}; see depth", now)
            return None
        return ranges

    def _let_go(self, cause: str) -> None:
        self._inbox = Inbox()
        if self.settings.enabled:
            self._warn(f"{cause}; set enabled to true to follow the next")
            self.configure(replace(self.settings, enabled=False))

    def _forget_target(self) -> None:
        self._law, self._held = ServoLaw(), HeldRange()
        self._target = self.sighting = None
        self._was_dropped = False
        self._began_at = self._detected_at = 0.0

    def _say(self, message: str, now: Now, kind: str = "") -> None:
        """Each cause has its own silence, so that one cannot hide the next."""
        if now.seconds - self._said_at.get(kind or message, -math.inf) >= _QUIET_SECONDS:
            self._said_at[kind or message] = now.seconds
            self._warn(message)


def _is_usable(part: str, received: Received) -> bool:
    if part == "id":
        return True
    if part in ("roll", "deviation"):
        return math.isfinite(received.value)
    is_sound = min(received.value) > 0 if part == "scale" else any(received.value)
    return is_sound and math.isfinite(sum(received.value))
