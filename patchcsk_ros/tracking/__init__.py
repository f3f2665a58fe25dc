"""The algorithm. It knows nothing of ROS, files or clocks.

All but its settings are compiled into one module, as `translation.py` explains. Importing one of
the source files gives its compiled names, so there is no second path.
"""

import sys
import zlib
from importlib import import_module, resources
from types import ModuleType

from patchcsk_ros.tracking.kernels import REMEDY


def _install_compiled_modules() -> None:
    compiled, folder = import_module(f"{__name__}._step"), resources.files(__name__)
    for file, checksum in compiled.CHECKSUMS.items():
        if zlib.crc32(folder.joinpath(file).read_bytes()) != checksum:
            raise ImportError(f"tracking/{file} has changed since it was built. {REMEDY}")
    for name, names in compiled.MODULES.items():
        sys.modules[name] = module = ModuleType(name)
        vars(module).update(names)


_install_compiled_modules()
