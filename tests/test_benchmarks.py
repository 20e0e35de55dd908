"""The benchmarks' method. No test here depends on how long anything takes."""

import sys
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT

sys.path.append(str(ROOT))  # last, so that an installed package is not shadowed
if sys.platform != "linux":
    pytest.skip("the benchmarks run on Linux", allow_module_level=True)
pytest.importorskip("benchmarks", reason="the benchmarks are only in a clone")

from benchmarks import publish, race, reference
from benchmarks.objective import objective
from benchmarks.options import race_parser
from benchmarks.races import fit
from benchmarks.results import Result, Row
from benchmarks.search import loosest_adequate
from benchmarks.sweep.recipes import draw
from benchmarks.worker import Contestant
from benchmarks.workloads import Workload


@pytest.fixture
def workload(tmp_path, monkeypatch):
    monkeypatch.setenv("LOGREG_FAST_CACHE", str(tmp_path))
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 4)) * [1, 3, 10, 30]
    return Workload(X, (X[:, 0] > rng.logistic(size=80)).astype(int), n_threads=2)


@pytest.mark.parametrize("start", [1, 1e-2, 1e-8])
@pytest.mark.parametrize("step", [0, 1, 7, 20])
def test_the_search_finds_the_loosest_tolerance(start, step):
    answer = 10 ** (-step / 2)
    assert loosest_adequate(lambda tol: 9e-7 * (tol / answer) ** 2, start) == answer


def test_the_search_tells_an_inaccurate_peer_from_a_slow_one():
    def slow(tol):
        if tol < 1e-2:
            raise TimeoutError
        return tol**2

    assert loosest_adequate(lambda tol: 1e-3, 1) is None
    with pytest.raises(TimeoutError):
        loosest_adequate(slow, 1)


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_the_reference_confirms_only_an_optimum(workload, l1_ratio):
    w = replace(workload, l1_ratio=l1_ratio)
    coef, intercept, _ = fit.fit_ours(w, 1e-7)
    assert reference.optimum(w, (coef, intercept))[1] == "duality gap"
    assert objective(w, (1.1 * coef, intercept)) > objective(w, (coef, intercept))
    assert reference.optimum(w, (1.1 * coef, intercept))[1] == "best value"


def test_a_race_follows_the_method_and_remembers_its_peers(workload):
    def run(*arguments):
        entered = fit.race(workload)
        entered.contestants.append(Contestant("absent", "no_such_library", print))
        chosen = ["-c", "logreg*", "sklearn default", "sklearn newton-cholesky*", "absent"]
        options = race_parser("", "", 60).parse_args([*chosen, *arguments])
        return race.run("fit", "tiny", lambda: entered, options)

    first = run()
    assert first.faults == []
    assert first.basis == "Newton"
    assert first.row().gap <= 1e-6
    assert first.row("logreg_fast default").gap <= 1e-8
    assert first.row("absent").note == "missing"
    names = {row.contestant for row in first.rows}
    assert {"sklearn default", "sklearn newton-cholesky, one thread"} < names
    assert run("--ours-only").rival == replace(first.rival, remembered=True)


def test_a_seed_draws_the_same_problem():
    assert (
        str(draw(8, 7, 10_000)) == "190 x 13 C float32, L2 C=1.2, correlated, heavy-tailed, one-hot"
    )


def test_publishing_rewrites_only_the_rows_that_have_results():
    page = "Text.\n\n| Call | Ours | Peer | Its time | Ratio |\n|---|---:|---|---:|---:|\n"
    kept = "| Another call | 1 | a peer | 2 | 2.0 |\n"
    stale = "| `predict_proba`, one row | 9 | a peer | 9 | 1.0 |\n"
    rows = [Row("logreg_fast", seconds=1e-3), Row("sklearn default", seconds=2e-3)]
    rows += [Row("sklearn", seconds=9e-3), Row("sklearn, one thread", seconds=4e-3)]
    fresh = "| `predict_proba`, one row | 1 | sklearn, one thread | 4 | 4.0 |\n"
    result = Result("predict", "one-row", rows=rows)
    assert (
        publish.rewritten(page + stale + kept, publish.named_rows([result])) == page + fresh + kept
    )
