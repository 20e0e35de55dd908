import os
import signal

import pytest
from scipy.sparse import csr_array

from logreg_fast._kernels import VARIANT

pytest.register_assert_rewrite("support")
os.environ["MPLBACKEND"] = "agg"  # the docs draw figures, which should open no window


def pytest_report_header():
    return f"logreg_fast kernels: {VARIANT}"


@pytest.fixture(params=[2, 3], ids="{}-classes".format)
def n_classes(request):
    """A test that takes this runs on each loss."""
    return request.param


@pytest.fixture(params=["rows", "columns", "sparse"])
def store(request):
    """Puts a dense X into one of the main layouts. A test that takes this runs on each."""
    return {
        "rows": lambda X: X.copy(order="C"),
        "columns": lambda X: X.copy(order="F"),
        "sparse": csr_array,
    }[request.param]


@pytest.fixture(autouse=True, scope="session")
def ctrl_c_interrupts():
    """A shell starts background jobs with Ctrl-C ignored, and Python would keep it so."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
