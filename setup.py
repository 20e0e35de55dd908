"""Builds the core, and the kernels for each instruction set. The metadata is in pyproject.toml."""

import os
import sysconfig
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

SIMD = "logreg_fast/_kernels/simd"
MSVC = sysconfig.get_platform().startswith("win")
X86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
LIMITED_API = not sysconfig.get_config_var("Py_GIL_DISABLED")
CHECKED = os.environ.get("LOGREG_FAST_CHECKED") == "1"  # see `.ci/prove sanitize`

# No -ffast-math: it would break the rounding step of exp, and the checks for NaN.
COMMON_FLAGS = ["/O2"] if MSVC else ["-O3", "-g0", "-fno-math-errno"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow"] if CHECKED else []
if CHECKED:
    COMMON_FLAGS = ["-O1", "-g1", "-fno-wrapv", "-fno-sanitize-recover=all", *SANITIZERS]

VARIANT_FLAGS = {"cpu": [], "baseline": []}
if X86:
    VARIANT_FLAGS["avx2"] = ["/arch:AVX2"] if MSVC else ["-mavx2", "-mfma"]
    VARIANT_FLAGS["avx512"] = (
        ["/arch:AVX512"] if MSVC else ["-mavx512f", "-mavx512dq", "-mavx512vl", "-mfma"]
    )
else:  # a universal2 build for macOS has an x86-64 half too, which must not look for more
    VARIANT_FLAGS["cpu"] = ["-DLOGREG_FAST_BASELINE_ONLY"]

MODULES = {f"logreg_fast._kernels.{name}": flags for name, flags in VARIANT_FLAGS.items()}
MODULES["logreg_fast._core.core"] = []

extensions = [
    Extension(
        name,
        [name.replace(".", "/") + ".pyx"],
        include_dirs=[SIMD],
        depends=glob(f"{SIMD}/*.h"),
        extra_compile_args=COMMON_FLAGS + flags,
        extra_link_args=SANITIZERS,
        language="c++" if MSVC else "c",
        define_macros=[("Py_LIMITED_API", "0x030E0000")] if LIMITED_API else [],
        py_limited_api=LIMITED_API,
    )
    for name, flags in MODULES.items()
]

setup(
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "wraparound": False,
            "initializedcheck": CHECKED,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    ),
    options={
        "build_ext": {"parallel": True},
        "bdist_wheel": {"py_limited_api": "cp314"} if LIMITED_API else {},
    },
)
