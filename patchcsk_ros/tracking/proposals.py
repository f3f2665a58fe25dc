"""Candidates for the target, each measured by every model and then scored."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterator, Sequence

from patchcsk_ros.tracking.appearance.localizer import Candidate
from patchcsk_ros.tracking.appearance.thumbnail import Thumbnail
from patchcsk_ros.tracking.association import Owner, owner_of
from patchcsk_ros.tracking.box import Box, moved
from patchcsk_ros.tracking.cues import cues_of, usual_peak
from patchcsk_ros.tracking.exact import rate_over
from patchcsk_ros.tracking.extent import size_rate
from patchcsk_ros.tracking.memory import Checkpoint
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.network.inference import Estimate
from patchcsk_ros.tracking.region import Region
from patchcsk_ros.tracking.scoring import Classifier
from patchcsk_ros.tracking.search import Search
from patchcsk_ros.tracking.target import Target
from patchcsk_ros.tracking.track import Evidence, Score, Sighting, Track

_FAINTEST_PEAK = 0.01
_ANOTHER_PLACE, _SAME_PLACE = 0.12, 0.3  # in sides
_NEAR_IOU, _ANOTHER_IOU = 0.7, 0.75


class Proposer:
    """It changes nothing of the target but where the search has got to."""

    _now: Moment
    _target: Target

    def __init__(self, now: Moment, target: Target, classifier: Classifier) -> None:
        self._now, self._target, self._classifier = now, target, classifier

    def followed(self, track: Track, tracks: Sequence[Track]) -> Evidence | None:
        """The best place around where a track is expected; None if there is nothing at all."""
        now, p, localizer = self._now, self._now.parameters, track.appearance.localizer
        avoid = self._target.distractors.in_sight(twins_only=True)
        twins = [t for t in tracks if t.evidence and t.evidence.sighting.is_twin(p)]
        avoid += [
            t.expected for t in twins if t.expected.sides_to(track.expected) > 2 * _SAME_PLACE
        ]
        candidate = localizer.find(now.frame, track.expected, avoid)
        if self._is_drawn_away(track, candidate.region):
            candidate = localizer.at(candidate.view, track.expected)
        if candidate.peak < _FAINTEST_PEAK or not self._is_in_frame(candidate.region):
            return None
        found = self.scored(track, candidate, 1 - p.localizer_share)
        box, estimate = found.sighting.box, found.sighting.estimate
        is_agreed = found.score.log_odds > p.carry_level and estimate.is_within(_ANOTHER_PLACE)
        if is_agreed or track is not self._target.lead:
            return found
        # The filter may have lost a pattern that changed fast, or clung to something in front.
        expected = track.extent.box(track.expected)
        if box.iou(expected) < _NEAR_IOU:
            box, estimate = expected, track.appearance.estimate(now.frame, expected)
        growth = rate_over(track.motion.unseen, p.growth_seconds)
        region = self._corrected(track, box, estimate, growth)
        is_another = region.box().iou(found.sighting.parts.region.box()) < _ANOTHER_IOU
        if not (
            is_another
            and estimate.log_odds > p.least_network_level / 2
            and self._is_in_frame(region)
        ):
            return found
        other = self.scored(track, localizer.at(candidate.view, region), 0)
        return other if other.score.log_odds > found.score.log_odds else found

    def searched(self) -> Iterator[tuple[Track, Evidence]]:
        """New tracks: on the target's course, and in the search's next tiles."""
        now, target, p = self._now, self._target, self._now.parameters
        target.search = target.search or Search()
        avoid = target.distractors.in_sight(twins_only=True)
        avoid += [
            t.evidence.sighting.parts.region for t in target.tracks if t.evidence and t.origin
        ]
        for candidate, origin in target.search.candidates(now, target.course, target.memory, avoid):
            if candidate.peak > p.least_peak * usual_peak(origin) and self._is_in_frame(
                candidate.region
            ):
                avoid.append(candidate.region)
                found = self.examined(candidate.region, origin)
                if found:
                    yield found

    def examined(self, region: Region, origin: Checkpoint) -> tuple[Track, Evidence] | None:
        """A new place is first put to the network, which also finds its size."""
        now, p = self._now, self._now.parameters
        origin = self._target.memory.most_like(Thumbnail.of(now.frame, region), origin)
        track, localizer = self._target.new_track(now, region, origin), origin.appearance.localizer
        estimate = track.appearance.estimate(now.frame, track.box)
        if estimate.log_odds < p.least_network_level:
            return None
        if (
            estimate.occlusion < 0
            and origin.appearance.keyframe.fit(now.frame, region) < p.changing_fit
        ):
            track.region = self._corrected(track, track.box, estimate, 1)
        candidate = localizer.find(now.frame, track.region)
        if candidate.region.sides_to(track.region) > _SAME_PLACE:
            candidate = localizer.at(candidate.view, track.region)
        return track, self.scored(track, candidate, 1 - p.localizer_share)

    def pointed_out(self, region: Region) -> tuple[Track, Evidence] | None:
        """A place that something else has found. Its distance and size do not count against it."""
        target, trusted = copy.copy(self._target), self._target.memory.trusted
        target.course, zoom = target.course.copy(), region.side / trusted.region.side
        target.course.place = region.centre
        origin = trusted._replace(
            region=trusted.region.at(region.centre).scaled(zoom, zoom), zoom=self._now.camera.zoom
        )
        target.memory = copy.copy(target.memory)
        target.memory.trusted = origin
        return Proposer(self._now, target, self._classifier).examined(region, origin)

    def scored(self, track: Track, candidate: Candidate, patch_share: float) -> Evidence:
        now, appearance = self._now, track.appearance
        parts = appearance.match(now.frame, candidate.region, patch_share, now.config)
        box, thumbnail = track.extent.box(parts.region), Thumbnail.of(now.frame, parts.region)
        estimate = appearance.estimate(now.frame, box)
        similarity = self._target.memory.similarity(thumbnail)
        comparison = appearance.keyframe.compare(now.frame, parts.region)
        seen = Sighting(candidate, parts, box, estimate, thumbnail, similarity, comparison)
        cues = cues_of(now, self._target, track, seen)
        if owner_of(now, self._target, track, seen)[0] is not Owner.TARGET:
            return Evidence(seen, Score(-math.inf, 0, cues))
        return Evidence(seen, self._classifier.score(cues, box))

    def _is_drawn_away(self, track: Track, peak: Region) -> bool:
        """Whether the keyframe refutes a jump to the localizer's peak, which a twin can cause."""
        frame, p, keyframe = self._now.frame, self._now.parameters, track.appearance.keyframe
        jump = peak.sides_to(track.expected)
        if jump < 2 * _SAME_PLACE:
            return jump > _ANOTHER_PLACE and keyframe.fit(frame, track.expected) > p.anchor_fit
        is_unlike = self._target.is_rigid and keyframe.fit(frame, peak) < p.changing_fit
        return is_unlike or keyframe.fit(frame, track.expected) > p.outdated_fit

    def _corrected(self, track: Track, box: Box, estimate: Estimate, growth: float) -> Region:
        (right, down, wider, taller), rate = estimate.offset, size_rate(self._now.config)
        box = moved(box, (right, down, wider * rate * growth, taller * rate * growth))
        region = track.extent.region(track.region, box)
        return self._now.kept_in(region if rate else track.region.at(region.centre))

    def _is_in_frame(self, region: Region) -> bool:
        least = self._now.parameters.least_in_frame * self._target.first_share
        return self._now.share_of(region) > least
