"""Playing a recording through the pipeline, every frame and in order."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from patchcsk_ros.io.footage import Footage
from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.pipeline import feed
from patchcsk_ros.pipeline.frame_result import FrameResult
from patchcsk_ros.pipeline.images.limits import FrameError
from patchcsk_ros.pipeline.pipeline import Pipeline


class Step(NamedTuple):
    """A frame of the recording. `result` is None if it was skipped."""

    stamp_ns: int
    received_ns: int
    frame_id: str
    result: FrameResult | None


def replay_footage(
    footage: Footage, pipeline: Pipeline, detector: LateDetector | None = None
) -> Iterator[Step]:
    for stamp_ns, image in footage.shots:
        for found, found_ns in detector.answers_before(stamp_ns) if detector else ():
            pipeline.requests.consider(found, found_ns)
        if isinstance(image, FrameError):
            feed.refuse_frame(pipeline, image)
            yield Step(stamp_ns, stamp_ns, "", None)
        else:
            yield Step(stamp_ns, stamp_ns, "", pipeline.process(image, stamp_ns))
