"""What a target's box says of its range, with its true size or without."""

from __future__ import annotations

from typing import NamedTuple

from patchcsk_ros.pipeline.frame_result import Target
from patchcsk_ros.pipeline.geometry.apparent_size import TURN_ERROR, ApparentSize, Size
from patchcsk_ros.pipeline.geometry.box_errors import size_error
from patchcsk_ros.pipeline.settings import Settings
from patchcsk_ros.tracking.exact import hypot, log


class Look(NamedTuple):
    """Logarithms, as in `Size`. The size `is_measured` unless the settings hold the scale still.

    `given` is the range that `target_width` or `target_height` implies.
    """

    seconds: float
    size: float
    deviation: float = 0.0
    score_error: float = 0.0  # the deviation that the score alone suggests
    is_measured: bool = True
    given: Size | None = None


def look_at(
    target: Target,
    spans: tuple[float, float],
    seconds: float,
    apparent: ApparentSize,
    settings: Settings,
) -> Look:
    """`spans` are the box's width and height at a depth of 1."""
    x, y = map(log, target.scale)
    # One column or row of patches holds that side's size, which then says nothing of range.
    has_x, has_y = settings.U > 1, settings.V > 1
    size = apparent.update(seconds, x if has_x else y, y if has_y else x)
    # The first box's sides, as they would be now if the target had not turned.
    width, height = log(spans[0]) - x + size.level, log(spans[1]) - y + size.level
    sides = (settings.target_height, height), (settings.target_width, width)
    ranges = [log(metres) - side for metres, side in sides if metres]
    given = None
    if ranges:  # where the first box fits only one of the two, the target was already turned
        given = Size(ranges[0], hypot(size.deviation, TURN_ERROR * (ranges[0] - ranges[-1])))
    is_measured = settings.rho > 0 and (has_x or has_y)
    return Look(seconds, width, size.deviation, size_error(target.score), is_measured, given)
