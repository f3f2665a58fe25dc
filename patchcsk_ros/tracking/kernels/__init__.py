"""The tracker's arithmetic, compiled by Cython. It gives the same bits on every processor.

`setup.py` joins these files into one module, and builds that once for each width of vector. A
vector always spans independent results, and every sum has a fixed order, so the builds agree.
"""

import zlib
from importlib import import_module, resources
from types import ModuleType
from typing import TYPE_CHECKING

REMEDY = "Run `colcon build` or `pip install .` again, or `python setup.py build_ext --inplace`."


def builds() -> list[ModuleType]:
    """Those that this processor can run, from the narrowest vectors to the widest."""
    try:
        baseline = import_module(f"{__name__}._baseline")
        wider = ["avx2", "avx512"][: baseline.wider_builds()]
        found = [baseline, *(import_module(f"{__name__}._{name}") for name in wider)]
    except ModuleNotFoundError as error:
        if not str(error.name).startswith(__name__):
            raise
        raise ImportError(f"the tracker's kernels are not built. {REMEDY}") from error
    files = sorted(resources.files(__name__).iterdir(), key=lambda file: file.name)
    sources = b"".join(f.read_bytes() for f in files if f.name.endswith((".py", ".pxi", ".h")))
    if {build.CHECKSUM for build in found} != {zlib.crc32(sources)}:
        raise ImportError(f"the tracker's kernels have changed since they were built. {REMEDY}")
    return found


if TYPE_CHECKING:
    from patchcsk_ros.tracking.kernels.buffers import *
    from patchcsk_ros.tracking.kernels.colours import *
    from patchcsk_ros.tracking.kernels.convolution import *
    from patchcsk_ros.tracking.kernels.csk import *
    from patchcsk_ros.tracking.kernels.elementary import *
    from patchcsk_ros.tracking.kernels.features import *
    from patchcsk_ros.tracking.kernels.fft import *
    from patchcsk_ros.tracking.kernels.fit import *
    from patchcsk_ros.tracking.kernels.light import *
    from patchcsk_ros.tracking.kernels.localizer import *
    from patchcsk_ros.tracking.kernels.memory_filter import *
    from patchcsk_ros.tracking.kernels.network import *
    from patchcsk_ros.tracking.kernels.patches import *
    from patchcsk_ros.tracking.kernels.perceptron import *
    from patchcsk_ros.tracking.kernels.phase_correlation import *
    from patchcsk_ros.tracking.kernels.picture import *
    from patchcsk_ros.tracking.kernels.sampling import *
    from patchcsk_ros.tracking.kernels.scalars import *
    from patchcsk_ros.tracking.kernels.shifts import *
    from patchcsk_ros.tracking.kernels.smoothing import *
    from patchcsk_ros.tracking.kernels.sums import *
    from patchcsk_ros.tracking.kernels.thumbnails import *
else:
    globals().update({name: each for name, each in vars(builds()[-1]).items() if name[0] != "_"})
