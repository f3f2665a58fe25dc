"""How much of the box, along each side, has none of the target's colours.

When a body turns or changes its shape, the patches read some of that as growth, and then learn the
background that has come into the box. Its colours do not follow them there.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from patchcsk_ros.tracking.arrays import Floats
from patchcsk_ros.tracking.dcf.fit import Fit
from patchcsk_ros.tracking.robust.colours import Area

_LINES = 16
_LONGEST_SECONDS = 0.25


@dataclass(frozen=True)
class SlackParameters:
    rate: float = 0.45  # sides a second by which an edge moves in, if its strip is empty
    filled: float = 0.5  # a strip with this share of the middle's likelihood is not slack
    least_contrast: float = 0.2


def take_in(
    likelihood: Floats, target: Area, seconds: float, parameters: SlackParameters
) -> Fit | None:
    """The step that moves slack edges inward; None if the colours cannot tell."""
    x, y, width, height = target
    across, down = width / _LINES, height / _LINES
    left, top = x - (width - across + 1) / 2, y - (height - down + 1) / 2
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    to_map = np.array([[across, 0, left], [0, down, top]])
    inside = cv2.blur(cv2.warpAffine(likelihood, to_map, (_LINES, _LINES), None, flags), (3, 3))
    # A body touches each side of its box at one point only, so the best of each line counts.
    profiles = [inside.max(axis=axis).tolist() for axis in (0, 1)]
    around = cv2.mean(likelihood)[0]
    middle = min(sum(profile[5:-5]) / (_LINES - 10) for profile in profiles) - around
    if middle < parameters.least_contrast:
        return None
    step = parameters.rate * min(seconds, _LONGEST_SECONDS)
    left, right, top, bottom = (
        step * max(1 - max(line - around, 0) / middle / parameters.filled, 0)
        for profile in profiles
        for line in (profile[1], profile[-2])
    )
    return Fit(((left - right) / 2, (top - bottom) / 2), (1 - left - right, 1 - top - bottom), 0.0)
