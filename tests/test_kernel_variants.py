"""The tests in numerics/ pass on every instruction set that this processor has."""

import shutil
from pathlib import Path

import pytest
from support import ROOT, run_python

import logreg_fast
from logreg_fast._kernels import VARIANT, supported_variants


@pytest.mark.parametrize("variant", [name for name in supported_variants() if name != VARIANT])
def test_numerics_on_another_variant(variant):
    arguments = ["-m", "pytest", "-x", "-p", "no:cacheprovider", "tests/numerics"]
    result = run_python(*arguments, cwd=ROOT, LOGREG_FAST_KERNELS=variant)
    assert f"logreg_fast kernels: {variant}\n" in result.stdout


def test_the_widest_variant_is_the_default():
    code = "from logreg_fast._kernels import VARIANT; print(VARIANT)"
    assert run_python("-c", code, LOGREG_FAST_KERNELS="").stdout.strip() == supported_variants()[-1]


def test_an_unknown_variant_is_refused():
    result = run_python("-c", "import logreg_fast", check=False, LOGREG_FAST_KERNELS="mmx")
    assert "ImportError: LOGREG_FAST_KERNELS is 'mmx'" in result.stderr


def test_an_unbuilt_source_folder_says_what_to_do(tmp_path):
    binaries = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(
        Path(logreg_fast.__file__).parent,
        tmp_path / "logreg_fast",
        ignore=binaries,
        copy_function=shutil.copy,  # the default needs a call that Wine lacks
    )
    result = run_python("-c", "import logreg_fast", cwd=tmp_path, check=False)
    assert "pip install -e ." in result.stderr
