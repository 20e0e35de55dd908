"""How many threads this process may keep busy."""

import math
import os
import sys
from contextlib import suppress
from functools import cache
from typing import Any

# joblib sets these in its workers, and people set them to quieten NumPy.
_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_MEMBERSHIP = "/proc/self/cgroup"
_CGROUPS = "/sys/fs/cgroup"


def available_threads() -> int:
    """The cores that this process may use, within its quota and the limits for BLAS and OpenMP."""
    cores = os.process_cpu_count() or 1
    settings = (os.environ.get(name, "").partition(",")[0].strip() for name in _LIMITS)
    limits = [int(setting) for setting in settings if setting.isdecimal()]
    if sys.modules.get("threadpoolctl"):
        limits += [library.get_num_threads() for library in _native_libraries()]
    return min([cores, *_quotas(), *filter(None, limits)])


@cache
def _native_libraries() -> list[Any]:
    # threadpoolctl only sets the limits of native libraries, so we follow what it set for them.
    # OpenMP counts too: NumPy's BLAS on macOS, Accelerate, has no limit to read.
    return list(sys.modules["threadpoolctl"].ThreadpoolController().lib_controllers)


@cache
def _quotas() -> list[int]:
    """The CPU quotas, in cores rounded up, of this process's control group and those above it.

    A container may see its own group at the root, and none of the folders on the path to it.
    """
    quotas = []
    for line in _read(_MEMBERSHIP).splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers:  # cgroup v2
            root, files = _CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, files = f"{_CGROUPS}/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        steps = path.rstrip("/").split("/")
        for depth in range(len(steps)):
            folder = root + "/".join(steps[: depth + 1])
            words = " ".join(_read(f"{folder}/{name}") for name in files).split()
            if len(words) == 2 and all(map(str.isdecimal, words)):  # no quota is "max" or -1
                quotas.append(math.ceil(int(words[0]) / int(words[1])))
    return quotas


def _read(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return ""
