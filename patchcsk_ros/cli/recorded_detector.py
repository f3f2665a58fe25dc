"""`patchcsk track --detections`"""

from __future__ import annotations

import math
from argparse import Namespace
from collections.abc import Callable

from patchcsk_ros.io.late_detector import LateDetector
from patchcsk_ros.io.mot import detections_by_frame, read_rows


def recorded_detector(options: Namespace, warn: Callable[[str], None]) -> LateDetector | None:
    every, delay, divisor = options.detector_every, options.detector_delay, options.score_divisor
    if not options.detections:
        if (every, delay, divisor) != (None, None, None):
            raise ValueError(
                "--detector-every, --detector-delay and --score-divisor need --detections"
            )
        return None
    if options.detections_topic:
        raise ValueError("give --detections or --detections-topic, not both")
    if every is not None and every < 1:
        raise ValueError(f"--detector-every must be 1 or more, not {every}")
    if delay is not None and not 0 <= delay < math.inf:
        raise ValueError(f"--detector-delay must be 0 or more seconds, not {delay:g}")
    if divisor is not None and not 0 < divisor < math.inf:
        raise ValueError(f"--score-divisor must be above 0, not {divisor:g}")
    rows = read_rows(options.detections)
    if divisor is None and (highest := max(row.score for row in rows)) > 1:
        warn(f"{options.detections} has scores up to {highest:g}; see --score-divisor")
    found = detections_by_frame(rows, divisor or 1.0)
    return LateDetector(
        lambda index: found.get(options.start + index, []), every or 1, delay or 0.0
    )
