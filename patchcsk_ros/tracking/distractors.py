"""Other objects that look like the target. They are followed cheaply, by a thumbnail each."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from patchcsk_ros.tracking.appearance.keyframe import Keyframe
from patchcsk_ros.tracking.appearance.thumbnail import Surroundings, Thumbnail
from patchcsk_ros.tracking.moment import Moment
from patchcsk_ros.tracking.motion import Motion
from patchcsk_ros.tracking.region import Region

_LEAST_REACH, _MOST_REACH = 0.25, 1.0  # in sides, around where one is expected


class Distractor:
    """A twin is so like the target that only motion can tell the two apart."""

    shape: Region
    motion: Motion
    thumbnail: Thumbnail
    similarity: float  # to the target
    is_twin: bool
    is_shared: bool  # it may have changed places with the target, which is then ambiguous
    relevant_at: float  # when it was last seen, or last made the target ambiguous

    def __init__(
        self, now: Moment, region: Region, thumbnail: Thumbnail, similarity: float
    ) -> None:
        self.shape, self.motion = region, Motion(region, now.parameters)
        self.thumbnail, self.similarity, self.relevant_at = thumbnail, similarity, now.time
        self.is_twin, self.is_shared = similarity > now.parameters.twin_correlation, False

    @property
    def region(self) -> Region:
        size = self.motion.side / self.shape.side
        return self.shape.at(self.motion.place).scaled(size, size)

    def see(self, now: Moment, region: Region, target_claim: float) -> None:
        """`target_claim` is the log likelihood that the target would be there."""
        p, lead = now.parameters, self.motion.nearness(region) - target_claim
        is_back = self.is_twin and self.motion.unseen > p.least_gap_seconds
        self.is_shared |= is_back and lead < p.clear_margin
        self.motion.update(region)
        self.relevant_at = now.time


class Distractors:
    """`twins` counts all that there have been."""

    def __init__(self) -> None:
        self.known: list[Distractor] = []
        self.twins = 0

    def in_sight(self, twins_only: bool = False) -> list[Region]:
        return [d.region for d in self.known if not d.motion.unseen and d.is_twin >= twins_only]

    def shared(self) -> Distractor | None:
        shared = [d for d in self.known if d.is_shared]
        return shared[0] if shared else None

    def open_to(self, now: Moment, region: Region) -> list[Distractor]:
        """Those that could be at `region`, since they are not in sight elsewhere."""
        return [d for d in self.known if d.motion.unseen or not now.are_apart(d.region, region)]

    def add(
        self,
        now: Moment,
        region: Region,
        thumbnail: Thumbnail,
        similarity: float,
        is_shared: bool = False,
    ) -> None:
        p = now.parameters
        is_twin = is_shared or similarity > p.twin_correlation
        if any(not now.are_apart(region, each) for each in self.in_sight(is_twin)):
            return
        self.known = [d for d in self.known if d.is_twin or now.are_apart(d.region, region)]
        # A twin that has been out of sight is more likely back than joined by another.
        missing = [d for d in self.known if d.is_twin and d.motion.unseen and is_twin]
        missing = [
            d
            for d in missing
            if d.motion.is_in_gate(region.centre) and now.share_of(d.region) > 0.5
        ]
        if missing:
            back = max(missing, key=lambda d: d.motion.nearness(region))
            is_shared |= back.is_shared
            self.known.remove(back)
        self.twins += is_twin and not missing
        self.known.append(Distractor(now, region, thumbnail, similarity))
        self.known[-1].is_shared, self.known[-1].is_twin = is_shared, is_twin
        if len(self.known) > p.distractors:
            self.known.remove(
                min(self.known, key=lambda d: (d.is_twin, d.relevant_at, d.similarity))
            )

    def remove_at(self, now: Moment, region: Region) -> None:
        self.known = [d for d in self.known if now.are_apart(d.region, region)]

    def follow(
        self, now: Moment, keyframe: Keyframe, target_claim: Callable[[Region], float]
    ) -> None:
        """Each takes its best match, unless the target or another has as good a claim to it."""
        p, taken = now.parameters, list[Region]()
        self.known = [d for d in self.known if now.time - d.relevant_at < p.distractor_seconds]
        for each in sorted(self.known, key=lambda d: d.motion.unseen):
            expected = each.region
            if now.share_of(expected) < 0.5:
                continue
            reach = min(_LEAST_REACH + 2 * each.motion.deviation, _MOST_REACH)
            around = Surroundings.of(now.frame, expected, 1 + 2 * reach)
            correlation, place = around.match(each.thumbnail, expected.centre, reach)
            found = expected.at(place)
            if each.is_twin:  # it has the target's picture, which also gives its size
                fit, aligned = keyframe.aligned(now.frame, found, p.aligning_steps)
                if fit > p.twin_correlation:
                    correlation, found = fit, aligned
            if correlation < p.distractor_correlation or touches(now, found, taken):
                continue
            claim = target_claim(found)
            if each.motion.nearness(found) - claim > p.margin:
                each.see(now, found, claim)
                each.thumbnail = each.thumbnail if each.is_twin else Thumbnail.of(now.frame, found)
                taken.append(found)


def touches(now: Moment, region: Region, others: Iterable[Region]) -> bool:
    near = (other for other in others if region.sides_to(other) < 2)
    return any(region.box().iou(other.box()) > now.parameters.touching_iou for other in near)
