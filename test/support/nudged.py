"""The default tracker from first boxes that differ by a trace, so that luck averages out.

On hard video, a hundredth of a pixel or another CPU's rounding can decide whether a run survives.
"""

from functools import partial

from patchcsk_ros import Tracker
from patchcsk_ros.evaluation import peers


def _start(pixels, first, box):
    return peers.ours(Tracker)(first, box._replace(x=box.x + pixels))


def nudged(count):
    return {str(index): partial(_start, 0.01 * index) for index in range(count)}
