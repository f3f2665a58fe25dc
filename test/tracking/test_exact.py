"""The same pixels give the same results, to the bit, with any library and processor."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

from patchcsk_ros import Box, Tracker, TrackerConfig
from patchcsk_ros.evaluation.datasets import find_targets

# Record these again after any change to the tracker, with `python test/tracking/test_exact.py OTB`.
CHECKSUMS = {"robust": 1126256452, "paper": 2324688773}
OLD_PROCESSOR = {
    "OPENCV_IPP": "sse42",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX2",
    "OPENBLAS_CORETYPE": "Nehalem",
    "NPY_DISABLE_CPU_FEATURES": "AVX2 FMA3 AVX512F AVX512CD AVX512_SKX",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F",
}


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
    command = [sys.executable, __file__, sequences / "otb"]
    run = subprocess.run(command, env=os.environ | OLD_PROCESSOR, capture_output=True, text=True)
    assert run.stdout.strip() == str(CHECKSUMS), run.stderr


if __name__ == "__main__":
    print({method: checksum(sys.argv[1], method) for method in CHECKSUMS})
