"""The last check on a rigid target: is the box that came out of a break still on the same thing?

A box that has fitted without a break is. So is one that comes out of a break where it went in, at
the same size. Any other is only as long as no second candidate shows: a copy of the target that
cannot be accounted for may be the target itself, and no later frame will say which is which.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

from patchcsk_ros.tracking.arrays import Pixels
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.robust.copies import best_near, copy_beside, has_copy_at, looks_of
from patchcsk_ros.tracking.robust.distractors import Witness, is_same_place
from patchcsk_ros.tracking.robust.motion import Velocities
from patchcsk_ros.tracking.robust.twins import Twin

# Shares of the target's width and height.
_IN_PLACE, _STEP, _APART, _OWN = 0.3, 0.4, 0.7, 0.6
_SAME_SIZE = 0.1  # as a logarithm


@dataclass(frozen=True)
class IdentityParameters:
    # Correlations of thumbnails.
    broken: float = 0.8
    whole: float = 0.95
    gap_seconds: float = 0.25
    unseen_seconds: float = 0.7  # after which its old place proves nothing
    watch_seconds: float = 3.0  # of frames with a box
    scan_seconds: float = 0.09


class _Proof(NamedTuple):
    witness: Witness
    looks: Pixels
    velocities: Velocities

    def has_in_place(self, seen: Witness) -> bool:
        then, elapsed = self.witness, seen.time - self.witness.time
        home = then.region.centre + seen.camera - then.camera
        places = then.region.centre, home, home + self.velocities.over_background * elapsed
        is_there = any(is_same_place(then.region.at(p), seen.region, _IN_PLACE) for p in places)
        return is_there and _is_same_size(then.region, seen.region)

    def has_seen_apart(self, copy: Region, seen: Witness) -> bool:
        """Whether that copy stood in the same place then, on the background or from the target."""
        then = self.witness
        shifts = [seen.camera - then.camera]
        if _is_same_size(then.region, seen.region):  # else the two may have changed places
            shifts.append(seen.region.centre - then.region.centre)
        places = (copy.at(copy.centre - shift) for shift in shifts)
        return any(has_copy_at(self.looks, then, place) for place in places) or not then.is_intact


class Identity:
    def __init__(self, region: Region, parameters: IdentityParameters) -> None:
        self.is_lost = False
        self._parameters, self._shown, self._shown_at = parameters, region, 0.0
        self._proof: _Proof | None = None
        self._watch_left = self._scanned_at = 0.0
        self._is_unproved = False  # coming back to its place no longer ends the watch

    @property
    def is_watched(self) -> bool:
        return self._watch_left > 0

    def note_box(self, region: Region, time: float) -> None:
        """Each one that is reported."""
        parameters = self._parameters
        elapsed, longest = time - self._shown_at, parameters.gap_seconds
        is_step = is_same_place(self._shown, region, _STEP) and _is_same_size(self._shown, region)
        if self.is_watched:
            self._watch_left -= min(elapsed, longest)
            self._proof = self._proof if self.is_watched else None
        if elapsed > longest or not is_step:
            self._watch()
            self._is_unproved |= elapsed > parameters.unseen_seconds
        self._shown, self._shown_at = region, time

    def vouch(self, whole: Witness, velocities: Velocities) -> None:
        """`whole` shows a target that has proved rigid, exactly."""
        if not self.is_watched:
            self._proof = _Proof(whole, looks_of(whole.frame, whole.region), velocities)
            self._is_unproved = False

    def check(self, seen: Witness, twin: Twin) -> None:
        """Each box that is judged and reported."""
        if not (proof := self._proof):
            return
        parameters = self._parameters
        fit, _ = best_near(proof.looks, seen.frame, seen.region, 1.0)
        if fit < parameters.broken and not self.is_watched:
            self._watch()
        if not self.is_watched:
            return
        is_in_place = proof.has_in_place(seen)
        self._is_unproved |= fit >= parameters.whole and not is_in_place
        if is_in_place and not self._is_unproved:
            if fit >= parameters.whole:
                self._watch_left = 0.0
        elif seen.time - self._scanned_at >= parameters.scan_seconds:
            self._scanned_at = seen.time
            self.is_lost = self._has_a_rival(proof, seen, twin)

    def _watch(self) -> None:
        self._watch_left = self._parameters.watch_seconds * bool(self._proof)

    def _has_a_rival(self, proof: _Proof, seen: Witness, twin: Twin) -> bool:
        around = proof.witness.region.at(seen.region.centre)
        copy = copy_beside(proof.looks, seen.frame, around, _APART, twin.confirm)
        if not copy or is_same_place(seen.region, copy, _OWN):
            return False
        is_known = twin.has_stayed_known(copy, seen.time - proof.witness.time)
        return not (is_known or proof.has_seen_apart(copy, seen))


def _is_same_size(a: Region, b: Region) -> bool:
    return abs(math.log(a.side / b.side)) < _SAME_SIZE
