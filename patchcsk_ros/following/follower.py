"""Whether the robot may move at all. In doubt it stops, and says why."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from patchcsk_ros.following.inbox import Inbox, Now, Received
from patchcsk_ros.following.law import Command, ServoLaw
from patchcsk_ros.following.settings import PAN_TILT, FollowerSettings
from patchcsk_ros.pipeline.frame_result import IDLE, STALE

PERIOD = 0.02
_FROZEN_SECONDS = 0.4  # with a frame's way here, the stop comes within half a second
_PATIENCE = 1.0
_QUIET_SECONDS = 30.0


class Follower:
    """It may disable itself, so read `settings.enabled` after every call."""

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
        """`part` is as for `Inbox.add`."""
        self._inbox.add(part, received)
        if part == "bearing":
            self._no_bearing_since = None
        elif part == "id" and self.settings.enabled:
            self._note_id(received)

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
        self._is_frozen = is_frozen

    def command(self, now: Now) -> Command:
        last, self._commanded_at = self._commanded_at or now.steady, now.steady
        if not (self.settings.enabled and self._may_move(now)):
            return self._law.stop()
        if self._inbox.frame is not self._steered_by and not self._is_frozen:
            self._moved_before, self._moved_blindly = self._moved_blindly, 0.0
        self._steered_by = self._inbox.frame
        sighting = self._inbox.sighting(now, self.settings.max_age)
        self._mind_the_pose(now)
        command = self._law.command(sighting, self.settings, min(now.steady - last, 5 * PERIOD))
        if any(command):
            self._moved_blindly += now.steady - last
        return command

    def _may_move(self, now: Now) -> bool:
        max_age = self.settings.max_age
        if self._state == STALE and not self._inbox.frame:
            self._say("standing still: the camera has stopped sending frames", now.steady)
        elif self._is_frozen and self._moved_blindly >= _FROZEN_SECONDS:
            cause = "the picture does not change although the robot should have moved"
            self._say(f"standing still: {cause}; the camera may be frozen", now.steady)
        elif self._inbox.age(now) <= max_age:
            return self._target is not None
        elif bearing := self._inbox.frame.get("bearing"):
            waited = now.steady - bearing.at
            if waited <= max_age < (lateness := bearing.age(now) - waited):
                cause = f"results are {lateness:.2f} s old on arrival; see max_age and clocks"
                self._say(f"standing still: {cause}", now.steady, kind="late")
        return False

    def _note_id(self, received: Received) -> None:
        if self._target is None:
            self._target, self._began_at = received.value, received.at
        elif received.value != self._target or self._was_dropped:
            self._let_go("the target changed")
            return
        if received.at - self._detected_at > _PATIENCE or self._no_bearing_since is None:
            self._no_bearing_since = received.at
        elif received.at - self._no_bearing_since > _PATIENCE:
            cause = "the tracker gives no bearing; see camera_info and rectified"
            self._say(f"standing still: {cause}", received.at)
        self._detected_at = received.at

    def _mind_the_pose(self, now: Now) -> None:
        self._had_pose |= self._inbox.pose is not None
        is_needed = self.settings.target_range and self.settings.mode != PAN_TILT
        if is_needed and not self._had_pose and now.steady - self._began_at > _PATIENCE:
            advice = "no pose has come, so target_range cannot be held; see depth and target_width"
            self._say(advice, now.steady)

    def _let_go(self, cause: str) -> None:
        self._inbox = Inbox()
        if self.settings.enabled:
            self._warn(f"{cause}; set enabled to true to follow the next")
            self.configure(replace(self.settings, enabled=False))

    def _forget_target(self) -> None:
        self._law, self._target = ServoLaw(), None
        self._was_dropped = self._had_pose = False
        self._began_at = self._detected_at = 0.0

    def _say(self, message: str, now: float, kind: str = "") -> None:
        """Each cause has its own silence, so that one cannot hide the next."""
        if now - self._said_at.get(kind or message, -_QUIET_SECONDS) >= _QUIET_SECONDS:
            self._said_at[kind or message] = now
            self._warn(message)
