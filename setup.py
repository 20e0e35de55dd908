"""Builds the kernels once for each instruction set. The metadata is in pyproject.toml."""

import sysconfig
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = "logreg_fast/_kernels"
MSVC = sysconfig.get_platform().startswith("win")
X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
LIMITED_API = not sysconfig.get_config_var("Py_GIL_DISABLED")

# No -ffast-math: it would break the rounding step of exp, and the checks for NaN.
COMMON_FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-fno-math-errno"]
VARIANT_FLAGS = {"cpu": [], "baseline": []}
if X86:
    VARIANT_FLAGS["avx2"] = ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"]
    VARIANT_FLAGS["avx512"] = (
        ["/arch:AVX512"] if MSVC else ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma"]
    )

extensions = [
    Extension(
        f"logreg_fast._kernels.{name}",
        [f"{KERNELS}/{name}.pyx"],
        include_dirs=[KERNELS],
        depends=glob(f"{KERNELS}/*.h"),
        extra_compile_args=COMMON_FLAGS + flags,
        language="c++" if MSVC else "c",
        define_macros=[("Py_LIMITED_API", "0x030B0000")] if LIMITED_API else [],
        py_limited_api=LIMITED_API,
    )
    for name, flags in VARIANT_FLAGS.items()
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "initializedcheck": False,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    ),
    options={
        "build_ext": {"parallel": True},
        "bdist_wheel": {"py_limited_api": "cp311"} if LIMITED_API else {},
    },
)
