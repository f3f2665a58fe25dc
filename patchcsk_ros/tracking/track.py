"""A track is one hypothesis of where the target is, with a sequential test of whether it is."""

from __future__ import annotations

import math
from typing import NamedTuple

from patchcsk_ros.tracking.appearance.keyframe import Comparison
from patchcsk_ros.tracking.appearance.localizer import Candidate
from patchcsk_ros.tracking.appearance.model import Appearance, Parts
from patchcsk_ros.tracking.appearance.thumbnail import Thumbnail
from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.box import Box
from patchcsk_ros.tracking.exact import exp, log, rate_over
from patchcsk_ros.tracking.extent import Extent
from patchcsk_ros.tracking.memory import Checkpoint
from patchcsk_ros.tracking.motion import Motion
from patchcsk_ros.tracking.network.inference import Estimate
from patchcsk_ros.tracking.parameters import Parameters
from patchcsk_ros.tracking.region import Region

_PEAK_SECONDS, _DROP_SECONDS, _SLIGHT_DROP = 0.15, 1.0, 0.2


class Sighting(NamedTuple):
    """A candidate, as each model has measured it. The network was asked about `box`."""

    candidate: Candidate
    parts: Parts
    box: Box
    estimate: Estimate
    thumbnail: Thumbnail
    similarity: float  # to the gallery
    comparison: Comparison

    def is_twin(self, parameters: Parameters) -> bool:
        """Whether it looks just as the target does, outline and all."""
        is_exact = self.comparison.fit > parameters.exact_fit
        is_alike = is_exact or self.similarity > parameters.twin_correlation
        return is_alike and self.estimate.log_odds > 0

    @property
    def log_peak(self) -> float:
        return log(max(self.candidate.peak, 0) + 0.05)


class Score(NamedTuple):
    """The log odds that a sighting is the target, and that something hides the target."""

    log_odds: float
    occlusion: float
    cues: Floats


class Evidence(NamedTuple):
    sighting: Sighting
    score: Score


class Track:
    """`region` is the patches'. One that the search has found is judged by its `origin`."""

    region: Region
    motion: Motion
    extent: Extent
    appearance: Appearance
    born_at: float
    origin: Checkpoint | None  # until it has passed its probation
    gate: tuple[float, float]  # at birth: its distance from the course, and the deviation
    is_ambiguous: bool
    log_odds: float
    reported_for: float
    unreported_for: float
    evidence: Evidence | None  # the latest
    log_peak: float  # of late
    drop: float  # the sum of the recent sudden drops in that

    def __init__(
        self, region: Region, motion: Motion, extent: Extent, appearance: Appearance, time: float
    ) -> None:
        self.region, self.motion, self.extent, self.appearance = region, motion, extent, appearance
        self.born_at, self.gate, self.is_ambiguous = time, (0.0, 0.0), False
        self.origin = self.evidence = None
        self.log_odds = self.reported_for = self.unreported_for = self.log_peak = self.drop = 0.0

    @property
    def box(self) -> Box:
        return self.extent.box(self.region)

    @property
    def expected(self) -> Region:
        return self.region.at(self.motion.place)

    def drop_with(self, sighting: Sighting) -> float:
        drop = max(self.log_peak - sighting.log_peak - _SLIGHT_DROP, 0) if self.evidence else 0
        return self.drop + drop

    def weigh(self, evidence: Evidence, seconds: float, p: Parameters) -> None:
        """The sequential test: the log odds fall at once, and rise slowly."""
        sighting, score, earlier = evidence.sighting, evidence.score, self.log_odds
        self.drop = self.drop_with(sighting) * exp(-seconds / _DROP_SECONDS)
        seconds = seconds if self.evidence else math.inf  # a new track has no past
        self.log_peak += (sighting.log_peak - self.log_peak) * rate_over(seconds, _PEAK_SECONDS)
        mean = earlier + (score.log_odds - earlier) * rate_over(seconds, p.test_seconds)
        self.log_odds, self.evidence = min(mean, score.log_odds + p.test_slack), evidence
        is_in_place = self.motion.sides_to(sighting.parts.region.centre) < p.fast_sides
        if sighting.comparison.fit > p.exact_fit and is_in_place and not self.origin:
            self.log_odds = max(self.log_odds, earlier)  # the same picture is no new evidence
