"""One exact picture of the target, kept for as long as it still fits.

Models that learn on every frame cannot notice what happens slowly. Against a fixed picture, both a
drift of size or roll and a creeping cover add up until they are plain.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.dcf.fit import Fit
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.distractors import Witness
from patchcsk_ros.tracking.robust.picture import Picture, view_of

_LAST_LINES = 4
# Of the 22 lines, those covered and those clear. A cover may be well in before a frame is judged.
_NEW_COVERS, _KNOWN_COVER = ((4, 15), (7, 12)), (4, _LAST_LINES)
_EASE = 1.5
_LARGEST_STEP = 0.07
_LONGEST_LOOK = 0.25  # seconds for which one frame can speak
_OTHER_SIZES = (0.8, 0.9, 1.11, 1.25)


@dataclass(frozen=True)
class KeyframeParameters:
    exact_correlation: float = 0.98
    rigid_seconds: float = 0.3  # of an exact fit, before a cover is believed
    covered_seconds: float = 2.0  # for which it is believed without being seen
    changed_seconds: float = 0.2  # of a change all over, which was then no cover
    # Correlations of its pattern: under the first at every side; and where half of it shows.
    changed_pattern: float = 0.7
    part_pattern: float = 0.45
    anchor_correlation: float = 0.93
    least_correlation: float = 0.6
    objection: float = 10.0  # log odds for each unit of correlation below that
    objection_after_seconds: float = 0.15  # of an exact fit
    objection_seconds: float = 1.0  # over which it fades, unless there is a cover
    hidden_seconds: float = 15.0  # for which a cover keeps it up
    uncovered_correlation: float = 0.85
    # A target that was exact for so long, up to its loss, is expected back as it was for a while.
    proven_seconds: float = 0.8
    sudden_seconds: float = 1.0
    awaited_seconds: float = 5.0
    awaited_correlation: float = 0.8
    refuting_correlation: float = 0.7
    replaced_correlation: float = 0.3
    just_now_seconds: float = 0.5
    touched_correlation: float = 0.96
    anchor_gain: float = 0.8
    outdated_correlation: float = 0.75
    outdated_seconds: float = 0.5
    # Mean differences from the picture, as shares of its own spread.
    covered_difference: float = 0.7
    clear_difference: float = 0.1


class Keyframe:
    _picture: Picture
    _outdated_for: float
    _changed_for: float
    _exact_for: float
    _awaited_until: float

    def __init__(self, frame: Frame, region: Region, parameters: KeyframeParameters) -> None:
        self._parameters = parameters
        self._other_side: Picture | None = None
        self.restart(frame, region)
        self.fit = 1.0  # its correlation with the last frame that was compared
        self.is_given = True  # whether it shows a box that was given

    def correct(self, frame: Frame, region: Region) -> None:
        """A rigid target that is pointed out with other looks may come back with either."""
        if self._exact_for >= self._parameters.proven_seconds and self.refutes(frame, region):
            self._other_side = self._picture
        self.restart(frame, region)
        self.is_given = True

    def restart(self, frame: Frame, region: Region) -> None:
        self.is_covered, self._covered_at, self.exact_at = False, 0.0, 0.0
        self.was_found = False  # by the search, and so perhaps at another size
        self._take(view_of(frame, region), region)

    def was_exact(self, time: float) -> bool:
        """Whether the target has proved rigid, and has fitted exactly a moment ago."""
        seconds = self._parameters.rigid_seconds
        return self._has_held(seconds, time - seconds)

    def is_fresh(self, time: float) -> bool:
        """Whether the target was exact just now, or until it was covered."""
        parameters = self._parameters
        return self._held_until_covered(
            parameters.rigid_seconds, time - parameters.just_now_seconds
        )

    def is_touched(self, frame: Frame, region: Region) -> bool:
        return self._correlation(frame, region) < self._parameters.touched_correlation

    def was_half_hidden(self, witness: Witness) -> bool:
        parameters = self._parameters
        since = witness.time - parameters.sudden_seconds
        if not (self._held_until_covered(parameters.rigid_seconds, since) and witness.is_intact):
            return False
        return self.refutes(witness.frame, witness.region)

    def note_interval(self, seconds: float) -> None:
        """Between two frames. Time without frames has shown no change."""
        self.exact_at += max(seconds - _LONGEST_LOOK, 0)

    def has_been_replaced(self, frame: Frame, region: Region, time: float) -> bool:
        """Whether a rigid target has nothing left in common with what it was a moment ago."""
        parameters = self._parameters
        since = time - parameters.sudden_seconds
        if self.is_covered or not self._has_held(parameters.proven_seconds, since):
            return False
        return bool(self._shortfall(view_of(frame, region), parameters.replaced_correlation))

    def is_awaited(self, time: float) -> bool:
        return time < self._awaited_until

    def refutes(self, frame: Frame, region: Region) -> bool:
        return bool(self._shortfall(view_of(frame, region), self._parameters.refuting_correlation))

    def shows_a_part(self, frame: Frame, region: Region) -> bool:
        return self._picture.pattern_fit(view_of(frame, region)) >= self._parameters.part_pattern

    def note_loss(self, last_seen_at: float, time: float) -> None:
        parameters = self._parameters
        since = last_seen_at - parameters.sudden_seconds
        if self._held_until_covered(parameters.proven_seconds, since):
            self._awaited_until = time + parameters.awaited_seconds

    def objection(self, frame: Frame, region: Region, time: float) -> float:
        """Log odds against `region`: what has just been exactly itself must still look so."""
        parameters = self._parameters
        is_hidden = self.is_covered and time - self._covered_at < parameters.hidden_seconds
        is_awaited = self.is_awaited(time)
        fading = 1 - (time - self.exact_at) / parameters.objection_seconds
        weight = 1.0 if is_hidden or is_awaited else fading
        if weight <= 0 or self._exact_for < parameters.objection_after_seconds:
            return 0.0
        view, least = view_of(frame, region), parameters.least_correlation
        if is_hidden and not self._shows_a_cover(view):  # then this is not even a part of it
            least = parameters.uncovered_correlation
        elif is_awaited and not is_hidden:
            least = parameters.awaited_correlation
        return weight * parameters.objection * self._shortfall(view, least)

    def compare(self, frame: Frame, region: Region, time: float, seconds: float) -> Fit | None:
        """Updates `is_covered`. Where the picture fits, gives the drift that it shows."""
        parameters, view = self._parameters, view_of(frame, region)
        self.fit = correlation = self._picture.correlation(view)
        if correlation >= parameters.exact_correlation:
            self._exact_for, self.exact_at = self._exact_for + seconds, time
        is_outdated = correlation < parameters.outdated_correlation or self.is_covered
        self._outdated_for = (self._outdated_for + min(seconds, _LONGEST_LOOK)) * is_outdated
        has_changed = self.is_covered and self._has_changed_all_over(view)
        self._changed_for = (self._changed_for + min(seconds, _LONGEST_LOOK)) * has_changed
        # A body that changes its shape would often look covered.
        if self._exact_for >= parameters.rigid_seconds and self._shows_a_cover(view):
            self.is_covered, self._covered_at, self._outdated_for = True, time, 0.0
        elif correlation >= parameters.anchor_correlation:
            self.is_covered, self.shape, self._awaited_until = False, region, 0.0
            self.was_found = False
            step = self._picture.drift(view, parameters.anchor_gain)
            x, y, wider, taller, roll = step.clip(-_LARGEST_STEP, _LARGEST_STEP).tolist()
            return Fit((x, y), (1 + wider, 1 + taller), roll)
        elif self._changed_for >= parameters.changed_seconds or self._outdated_for >= (
            parameters.covered_seconds if self.is_covered else parameters.outdated_seconds
        ):
            self.is_covered = False
            self._take(view, region)
        elif self.was_found and self.is_awaited(time):
            least = max(correlation, parameters.replaced_correlation)
            return self._other_size(frame, region, least)
        elif is_outdated and not self.is_covered and self.is_fresh(time):  # as after a gap
            return self._other_size(frame, region, parameters.outdated_correlation)
        return None

    def relight(self, gain: float) -> None:
        self._picture.relight(gain)

    def _other_size(self, frame: Frame, region: Region, least: float) -> Fit | None:
        fits = {s: self._correlation(frame, region.scaled(s, s)) for s in _OTHER_SIZES}
        size = max(fits, key=fits.__getitem__)
        return Fit((0, 0), (size, size), 0) if fits[size] > least else None

    def _has_held(self, seconds: float, since: float) -> bool:
        """Whether it has been exact for so long, and last after that time."""
        return self._exact_for >= seconds and self.exact_at > since

    def _held_until_covered(self, seconds: float, since: float) -> bool:
        return self._has_held(seconds, -math.inf if self.is_covered else since)

    def _correlation(self, frame: Frame, region: Region) -> float:
        return self._picture.correlation(view_of(frame, region))

    def _shortfall(self, view: Floats, least: float) -> float:
        sides = filter(None, (self._picture, self._other_side))
        return min(side.shortfall(view, least) for side in sides)

    def _has_changed_all_over(self, view: Floats) -> bool:
        """Whether it is itself at large, but nowhere in detail. A cover leaves a part as it was."""
        parameters = self._parameters
        clear = _LAST_LINES * self._picture.levels(parameters.clear_difference * _EASE)
        sides = self._picture.differences(view)
        return (
            all(sum(lines[-_LAST_LINES:]) > clear for lines in sides)
            and self._picture.correlation(view) >= parameters.least_correlation
            and self._picture.best_side_fit(view) < parameters.changed_pattern
        )

    def _shows_a_cover(self, view: Floats) -> bool:
        """Whether it has changed utterly along one side, and not at all along the opposite."""
        # A new cover must have a sharp edge, as a shadow or a turn has not. Once it is known, less
        # will do, and a last strip of the target is enough to show that it is there.
        parameters = self._parameters
        splits, ease = ((_KNOWN_COVER,), _EASE) if self.is_covered else (_NEW_COVERS, 1.0)
        covered = self._picture.levels(parameters.covered_difference / ease)
        clear = self._picture.levels(parameters.clear_difference * ease)
        return any(
            sum(lines[:hidden]) > covered * hidden
            and sum(lines[-count:]) < clear * count
            and (self.is_covered or max(lines[-count:]) < 2 * clear)
            for lines in self._picture.differences(view)
            for hidden, count in splits
        )

    def _take(self, view: Floats, region: Region) -> None:
        self._picture, self.is_given = Picture(view, region.width / region.height), False
        self._outdated_for = self._exact_for = self._awaited_until = self._changed_for = 0.0
        self.shape = region  # where it last fitted
