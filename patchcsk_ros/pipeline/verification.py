"""The sequential test of whether a tracker's box is still on its target."""

from __future__ import annotations

from collections.abc import Sequence

from patchcsk_ros.pipeline.appearance import view_of
from patchcsk_ros.pipeline.association import tracked_on
from patchcsk_ros.pipeline.cues import Layout
from patchcsk_ros.pipeline.history import StampedFrame
from patchcsk_ros.pipeline.objects import KnownObject
from patchcsk_ros.pipeline.scoring import PairClassifier
from patchcsk_ros.pipeline.track import Track
from patchcsk_ros.pipeline.tuning import TUNING
from patchcsk_ros.tracking.exact import rate_over
from patchcsk_ros.tracking.frame import Frame
from patchcsk_ros.tracking.result import Reason


def verify(
    classifier: PairClassifier,
    tracks: Sequence[Track],
    objects: Sequence[KnownObject],
    frame: StampedFrame,
    image: Frame,
) -> None:
    """Scores each track's box on the newest frame as if the detector had given it."""
    layout = Layout(objects, [view_of(image, track.box, frame.seconds) for track in tracks])
    for column, (track, view) in enumerate(zip(tracks, layout.views, strict=True)):
        cues = layout.cues(objects.index(track.known), column, tracked_on(track, frame, view))
        found = classifier.log_odds(cues, track.known, view)
        rate = rate_over(frame.seconds - track.tested_at, TUNING.test_seconds)
        track.log_odds += rate * (found - track.log_odds)
        track.tested_at = frame.seconds
        if track.log_odds >= (TUNING.resume_level if track.rejection else TUNING.report_level):
            track.rejection = Reason.NONE
        elif cues.neighbour_overlap > TUNING.crossing_iou:
            track.rejection = Reason.AMBIGUOUS
        else:
            track.rejection = Reason.LOW_SCORE
