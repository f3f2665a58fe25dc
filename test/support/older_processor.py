"""Running Python on the code paths that the libraries have for a processor without AVX2."""

import os
import subprocess
import sys

_ENVIRONMENT = {
    "OPENCV_IPP": "sse42",
    "OPENCV_CPU_DISABLE": "AVX512-SKX,AVX2",
    "OPENBLAS_CORETYPE": "Nehalem",
    "NPY_DISABLE_CPU_FEATURES": "AVX2 FMA3 AVX512F AVX512CD AVX512_SKX",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F",
}
# No variable does this for FFmpeg or OpenCV's baseline. Both then run their plain C.
_PROLOGUE = """
import ctypes, av, cv2
ctypes.CDLL(av._core.__file__).av_force_cpu_flags(0)
cv2.setUseOptimized(False)
"""


def output_on_an_older_processor(program, *arguments):
    command = [sys.executable, "-c", _PROLOGUE + program, *map(str, arguments)]
    paths = {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=os.environ | _ENVIRONMENT | paths, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()
