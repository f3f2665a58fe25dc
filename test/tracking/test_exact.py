"""The same pixels give the same results, to the bit, with any library and processor."""

import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from patchcsk_ros import Box, Tracker, TrackerConfig
from patchcsk_ros.evaluation.datasets import find_targets
from support.older_processor import output_on_an_older_processor

# Record these again after any change to the tracker, with
# `PYTHONPATH=test python test/tracking/test_exact.py OTB`.
CHECKSUMS = {"robust": 2291575119, "paper": 2324688773}


def checksum(otb, method):
    """Over video with occlusions, a roll and losses. JPEG's own decoding is exact."""
    numbers = []
    for target in find_targets([Path(otb, name) for name in ("Jogging", "MotorRolling", "Deer")]):
        tracker, stills = Tracker(TrackerConfig(method=method)), target.stills()
        first = next(stills)
        tracker.init(first.pixels, Box(*target.truth[0]), first.stamp)
        for still in stills:
            result = tracker.update(*still)
            numbers += [*result.box, *result.scale, result.roll, result.score]
    return zlib.crc32(np.array(numbers, "<f8").tobytes())


@pytest.mark.parametrize("method", CHECKSUMS)
def test_real_video_gives_the_recorded_bits(sequences, method):
    assert checksum(sequences / "otb", method) == CHECKSUMS[method]


def test_an_older_processors_code_paths_give_them_too(sequences):
    program = f"import runpy; runpy.run_path({__file__!r}, run_name='__main__')"
    assert output_on_an_older_processor(program, sequences / "otb").strip() == str(CHECKSUMS)


if __name__ == "__main__":
    print({method: checksum(sys.argv[1], method) for method in CHECKSUMS})
