"""One exact picture of the target, kept for as long as it still fits.

Models that learn on every frame cannot notice what happens slowly. Against a fixed picture, both a
drift of size or roll and a creeping cover add up until they are plain.
"""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.dcf.fit import Fit
from patchcsk_ros.tracking.dcf.sampling import sample_bgr
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.distractors import Witness

_PIXELS = 24
_ALONG = (np.arange(_PIXELS, dtype=np.float32) + 0.5) / _PIXELS - 0.5
_X, _Y = (np.repeat(each.ravel(), 3) for each in np.meshgrid(_ALONG, _ALONG))
# The rim may be background.
_WEIGHTS = np.clip(8 * (0.46 - np.hypot(_X, _Y)), 0, 1)
_WEIGHTS /= _WEIGHTS.sum()
_SIDE_WEIGHTS = _WEIGHTS * (np.array([_X, -_X, _Y, -_Y]) > 0.1)
_INSIDE = np.hypot(*np.meshgrid(_ALONG, _ALONG)) < 0.48
_LINE_COUNTS = 3 * _INSIDE.sum(axis=0)[1:-1]
_LAST_LINES = 4
# Of the 22 lines, those covered and those clear. A cover may be well in before a frame is judged.
_NEW_COVERS, _KNOWN_COVER = ((4, 15), (7, 12)), (4, _LAST_LINES)
_EASE = 1.5
_NOISE_LEVELS = 3.0
_DETAIL_PIXELS = 1.2
_DAMPING = 0.1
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
    _picture: Floats
    _spread: float
    _normalised: Floats
    _weighted: Floats
    _solver: Floats
    _outdated_for: float
    _changed_for: float
    _exact_for: float
    _awaited_until: float

    def __init__(self, frame: Frame, region: Region, parameters: KeyframeParameters) -> None:
        self._parameters = parameters
        self._other_side: Keyframe | None = None
        self.restart(frame, region)

    def correct(self, frame: Frame, region: Region) -> None:
        """A rigid target that is pointed out with other looks may come back with either."""
        if self._exact_for >= self._parameters.proven_seconds and self.refutes(frame, region):
            self._other_side = None  # so that the copies make no chain
            self._other_side = copy.copy(self)
        self.restart(frame, region)

    def restart(self, frame: Frame, region: Region) -> None:
        self.is_covered, self._covered_at, self.exact_at = False, 0.0, 0.0
        self.was_found = False  # by the search, and so perhaps at another size
        self._take(_sample(frame, region), region)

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
        return self._correlation(_sample(frame, region)) < self._parameters.touched_correlation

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
        return bool(self._shortfall(_sample(frame, region), parameters.replaced_correlation))

    def is_awaited(self, time: float) -> bool:
        return time < self._awaited_until

    def refutes(self, frame: Frame, region: Region) -> bool:
        return bool(self._shortfall(_sample(frame, region), self._parameters.refuting_correlation))

    def shows_a_part(self, frame: Frame, region: Region) -> bool:
        (fit,) = _pattern_fits(_sample(frame, region), self._picture, _WEIGHTS[None])
        return fit >= self._parameters.part_pattern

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
        picture, least = _sample(frame, region), parameters.least_correlation
        if is_hidden and not self._shows_a_cover(picture):  # then this is not even a part of it
            least = parameters.uncovered_correlation
        elif is_awaited and not is_hidden:
            least = parameters.awaited_correlation
        return weight * parameters.objection * self._shortfall(picture, least)

    def compare(self, frame: Frame, region: Region, time: float, seconds: float) -> Fit | None:
        """Updates `is_covered`. Where the picture fits, gives the drift that it shows."""
        parameters, picture = self._parameters, _sample(frame, region)
        normalised, _ = _normalised(picture)
        correlation = float(normalised @ self._weighted)
        if correlation >= parameters.exact_correlation:
            self._exact_for, self.exact_at = self._exact_for + seconds, time
        is_outdated = correlation < parameters.outdated_correlation or self.is_covered
        self._outdated_for = (self._outdated_for + min(seconds, _LONGEST_LOOK)) * is_outdated
        has_changed = self.is_covered and self._has_changed_all_over(picture)
        self._changed_for = (self._changed_for + min(seconds, _LONGEST_LOOK)) * has_changed
        # A body that changes its shape would often look covered.
        if self._exact_for >= parameters.rigid_seconds and self._shows_a_cover(picture):
            self.is_covered, self._covered_at, self._outdated_for = True, time, 0.0
        elif correlation >= parameters.anchor_correlation:
            self.is_covered, self.shape, self._awaited_until = False, region, 0.0
            self.was_found = False
            step = parameters.anchor_gain * self._solver @ (self._normalised - normalised)
            x, y, wider, taller, roll = step.clip(-_LARGEST_STEP, _LARGEST_STEP).tolist()
            return Fit((x, y), (1 + wider, 1 + taller), roll)
        elif self._changed_for >= parameters.changed_seconds or self._outdated_for >= (
            parameters.covered_seconds if self.is_covered else parameters.outdated_seconds
        ):
            self.is_covered = False
            self._take(picture, region)
        elif self.was_found and self.is_awaited(time):
            least = max(correlation, parameters.replaced_correlation)
            return self._other_size(frame, region, least)
        elif is_outdated and not self.is_covered and self.is_fresh(time):  # as after a gap
            return self._other_size(frame, region, parameters.outdated_correlation)
        return None

    def relight(self, gain: float) -> None:
        """Its correlations do not depend on the light, but its differences do."""
        self._picture, self._spread = self._picture * np.float32(gain), self._spread * gain

    def _other_size(self, frame: Frame, region: Region, least: float) -> Fit | None:
        fits = {s: self._correlation(_sample(frame, region.scaled(s, s))) for s in _OTHER_SIZES}
        size = max(fits, key=fits.__getitem__)
        return Fit((0, 0), (size, size), 0) if fits[size] > least else None

    def _has_held(self, seconds: float, since: float) -> bool:
        """Whether it has been exact for so long, and last after that time."""
        return self._exact_for >= seconds and self.exact_at > since

    def _held_until_covered(self, seconds: float, since: float) -> bool:
        return self._has_held(seconds, -math.inf if self.is_covered else since)

    def _correlation(self, picture: Floats) -> float:
        return float(_normalised(picture)[0] @ self._weighted)

    def _shortfall(self, picture: Floats, least: float) -> float:
        """Of its correlation, or else that of its pattern alone, which a shadow leaves as it is."""
        if (correlation := self._correlation(picture)) < least:
            correlation = max(correlation, *_pattern_fits(picture, self._picture, _WEIGHTS[None]))
        shortfall, other = max(least - correlation, 0), self._other_side
        return min(shortfall, other._shortfall(picture, least)) if other else shortfall

    def _has_changed_all_over(self, picture: Floats) -> bool:
        """Whether it is itself at large, but nowhere in detail. A cover leaves a part as it was."""
        parameters = self._parameters
        clear = _LAST_LINES * self._levels(parameters.clear_difference * _EASE)
        sides = _profiles(cv2.absdiff(picture, self._picture))
        return (
            all(sum(lines[-_LAST_LINES:]) > clear for lines in sides)
            and self._correlation(picture) >= parameters.least_correlation
            and max(_pattern_fits(picture, self._picture, _SIDE_WEIGHTS))
            < parameters.changed_pattern
        )

    def _levels(self, difference: float) -> float:
        return difference * self._spread + _NOISE_LEVELS

    def _shows_a_cover(self, picture: Floats) -> bool:
        """Whether it has changed utterly along one side, and not at all along the opposite."""
        # A new cover must have a sharp edge, as a shadow or a turn has not. Once it is known, less
        # will do, and a last strip of the target is enough to show that it is there.
        parameters = self._parameters
        splits, ease = ((_KNOWN_COVER,), _EASE) if self.is_covered else (_NEW_COVERS, 1.0)
        covered = self._levels(parameters.covered_difference / ease)
        clear = self._levels(parameters.clear_difference * ease)
        return any(
            sum(lines[:hidden]) > covered * hidden
            and sum(lines[-count:]) < clear * count
            and (self.is_covered or max(lines[-count:]) < 2 * clear)
            for lines in _profiles(cv2.absdiff(picture, self._picture))
            for hidden, count in splits
        )

    def _take(self, picture: Floats, region: Region) -> None:
        """Prepares one Gauss-Newton step for the shift, the two growths and the roll."""
        self._picture, self._outdated_for, self._exact_for = picture, 0.0, 0.0
        self._awaited_until = self._changed_for = 0.0
        self._normalised, self._spread = _normalised(picture)
        self._weighted = self._normalised * _WEIGHTS
        self.shape = region  # where it last fitted
        dy, dx = (
            each.ravel() * _PIXELS / self._spread for each in np.gradient(picture, axis=(0, 1))
        )
        aspect = region.width / region.height
        slopes = np.array([dx, dy, dx * _X, dy * _Y, dy * _X * aspect - dx * _Y / aspect])
        # What normalising takes out of a picture, it takes out of its slopes too.
        by_colour = slopes.reshape(5, -1, 3)
        slopes = (by_colour - (3 * _WEIGHTS[::3] @ by_colour)[:, None]).reshape(5, -1)
        slopes -= np.outer(slopes @ self._weighted, self._normalised)
        weighted = slopes * _WEIGHTS
        self._solver = np.linalg.solve(weighted @ slopes.T + _DAMPING * np.eye(5), weighted)


def _sample(frame: Frame, region: Region) -> Floats:
    pixels = sample_bgr(frame, region, _PIXELS, _PIXELS, averaged=2).astype(np.float32)
    blurred: Floats = cv2.GaussianBlur(pixels, (3, 3), 0)
    return blurred


def _profiles(values: Floats) -> list[list[float]]:
    """The means of its lines within the inscribed ellipse, from each side in turn."""
    inside = values.sum(axis=2) * _INSIDE
    rows, columns = ((inside.sum(axis=axis)[1:-1] / _LINE_COUNTS).tolist() for axis in (1, 0))
    return [rows, rows[::-1], columns, columns[::-1]]


def _pattern_fits(a: Floats, b: Floats, weights: Floats) -> list[float]:
    """The correlations of their detail, for each row of `weights`."""
    x, y = _pattern(a), _pattern(b)
    shared, x_power, y_power = np.array([x * y, x * x, y * y]) @ weights.T
    fits: list[float] = (shared / np.sqrt(x_power * y_power + 1e-9)).tolist()
    return fits


def _pattern(picture: Floats) -> Floats:
    """Its detail, with the same contrast everywhere."""
    detail = picture - cv2.GaussianBlur(picture, (0, 0), _DETAIL_PIXELS)
    contrast = np.sqrt(cv2.GaussianBlur(detail * detail, (0, 0), _DETAIL_PIXELS) + 1)
    pattern: Floats = (detail / contrast).ravel()
    return pattern


def _normalised(picture: Floats) -> tuple[Floats, float]:
    """With each colour's weighted mean taken off and a spread of 1; and the spread that it had."""
    pixels = picture.reshape(-1, 3)
    centred = (pixels - 3 * _WEIGHTS[::3] @ pixels).ravel()
    spread = math.sqrt(float((centred * centred) @ _WEIGHTS)) + 1e-3
    return centred / spread, spread
