"""Many models in one call, against a loop, batched NumPy, one-against-rest and plink2."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..cache import Array
from ..judge import TIGHT, Agreement, Optimum
from ..objective import objective
from ..peers import MAX_ITER, SKLEARN
from ..race import Race, on_one_thread_too, with_default
from ..worker import CORES, OURS, Contestant, call_once
from ..workloads import Workload
from .fit import OUR_START, tolerance

SOLVERS = ("newton-cholesky", "newton-cg", "lbfgs")


def _entry(name: str, module: str, call: Any, start: float | None, threads: int) -> Contestant:
    return Contestant(name, module, partial(partial, call), start, threads)


def stack(n_models: int, n_rows: int, n_columns: int) -> Race:
    """Unpenalised fits. NumPy takes six Newton steps, and the coefficients must agree to 1e-3."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_models, n_rows, n_columns))
    slopes = rng.standard_normal((n_models, n_columns, 1)) / np.sqrt(n_columns)
    y = ((X @ slopes)[:, :, 0] > rng.logistic(size=(n_models, n_rows))).astype(np.int64)
    ours = _entry(OURS, OURS, _our_stack, OUR_START, CORES)
    theirs = on_one_thread_too(partial(_entry, "batched NumPy", "numpy", _numpy_stack, None), CORES)
    judge = Agreement(call_once(ours, (X, y), TIGHT).result, 1e-3)
    return Race((X, y), with_default(ours) + theirs, judge, f"{n_models:,} x {X.shape[1:]}")


def _our_stack(data: tuple[Array, Array], tol: float | None) -> Array:
    from logreg_fast import fit_many

    return fit_many(*data, C=np.inf, **tolerance(tol)).coefs[:, 0]


def _numpy_stack(data: tuple[Array, Array], _: float | None) -> Array:
    X, y = np.concatenate([data[0], np.ones((*data[1].shape, 1))], axis=2), data[1][:, :, None]
    w, flipped = np.zeros((len(X), X.shape[2], 1)), X.swapaxes(1, 2)
    for _ in range(6):
        p = 1 / (1 + np.exp(-(X @ w)))
        w -= np.linalg.solve(flipped @ (X * (p * (1 - p))), flipped @ (p - y))
    return w[:, :-1, 0]


def bootstrap(n_models: int, w: Workload) -> Race:
    """A peer fits each resample by its counts, in a loop."""
    counts = np.random.default_rng(0).multinomial(
        len(w.y), np.full(len(w.y), 1 / len(w.y)), n_models
    )
    ours, theirs = _entry(OURS, OURS, _our_bootstrap, OUR_START, CORES), []
    for solver in SOLVERS:
        peer = partial(_entry, f"sklearn {solver}", SKLEARN, partial(_loop, solver), 1e-4)
        theirs += on_one_thread_too(peer, CORES)[::-1]
    judge = Optimum(_objectives([replace(w, weights=each) for each in counts]), ours, (w, counts))
    return Race((w, counts), with_default(ours) + theirs, judge, f"{n_models:,} resamples of {w}")


def _our_bootstrap(data: tuple[Workload, Array], tol: float | None) -> Any:
    from logreg_fast import fit_many

    w, counts = data
    models = fit_many(w.X, w.y, sample_weight=counts, C=w.C, **tolerance(tol))
    return models.coefs, models.intercepts


def _loop(solver: str, data: tuple[Workload, Array], tol: float) -> Any:
    from sklearn.linear_model import LogisticRegression

    w, counts = data
    options = {"C": w.C, "solver": solver, "tol": tol, "max_iter": MAX_ITER}
    models = [LogisticRegression(**options).fit(w.X, w.y, each) for each in counts]
    return [each.coef_ for each in models], [each.intercept_ for each in models]


def _objectives(problems: list[Workload]) -> Callable[[Any], list[float]]:
    return lambda found: [objective(w, model) for w, *model in zip(problems, *found, strict=True)]


def labels(w: Workload, n_labels: int | None = None) -> Race:
    """A label for each of the commonest classes. The peer fits them in a process for each core."""
    Y = w.y[:, None] == np.argsort(-np.bincount(w.y), kind="stable")[:n_labels]
    ours = _entry(OURS, OURS, _our_labels, OUR_START, CORES)
    theirs = [
        _entry(f"sklearn {solver}", SKLEARN, partial(_one_against_rest, solver), 1e-5, 1)
        for solver in SOLVERS[1:]
    ]
    doubles = w.in_double()
    judge = Optimum(_objectives([replace(doubles, y=y.astype(int)) for y in Y.T]), ours, (w, Y))
    return Race((w, Y), with_default(ours) + theirs, judge, f"{Y.shape[1]} labels of {w}")


def _our_labels(data: tuple[Workload, Array], tol: float | None) -> Any:
    from logreg_fast import MultiLabelLogisticRegression

    model = MultiLabelLogisticRegression(C=data[0].C, **tolerance(tol)).fit(data[0].X, data[1])
    return model.coef_[:, None], model.intercept_[:, None]


def _one_against_rest(solver: str, data: tuple[Workload, Array], tol: float) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    each = LogisticRegression(C=data[0].C, solver=solver, tol=tol, max_iter=MAX_ITER)
    models = OneVsRestClassifier(each, n_jobs=CORES).fit(data[0].X, data[1]).estimators_
    return [each.coef_ for each in models], [each.intercept_ for each in models]


def variants(n_variants: int, n_people: int, n_covariates: int) -> Race:
    """The coefficients must agree to a hundredth of a standard error. Writing plink2's input files
    is not timed."""
    rng = np.random.default_rng(0)
    frequencies = np.geomspace(0.0005, 0.5, n_variants)[rng.permutation(n_variants)]
    G = np.array([rng.binomial(2, each, n_people) for each in frequencies], np.int8)
    G[G.sum(axis=1) == 0, 0] = 1
    Z = rng.standard_normal((n_people, n_covariates)).round(6)
    y = (Z.sum(axis=1) / 4 - 1.5 > rng.logistic(size=n_people)).astype(int)
    data, ours = (G.T, y, Z), _entry(OURS, OURS, partial(_our_scan, "coef"), None, CORES)
    errors = _entry(OURS, OURS, partial(_our_scan, "std_err"), None, CORES)
    judge = Agreement(
        call_once(ours, data, None).result, call_once(errors, data, None).result / 100
    )
    version = shutil.which("plink2") and subprocess.getoutput("plink2 --version").split()[1]
    peer = Contestant("plink2", "subprocess", _plink, None, CORES, version or "")
    problem = f"{n_variants:,} variants, {n_people:,} people, {n_covariates} covariates"
    return Race(data, [ours, peer], judge, problem)


def _our_scan(attribute: str, data: tuple[Array, Array, Array], _: float | None) -> Array:
    from logreg_fast import scan

    return getattr(scan(data[0], data[1], covariates=data[2]), attribute)


def _plink(data: tuple[Array, Array, Array]) -> Callable[[Any], Array]:
    G, y, Z = data
    codes = np.array([3, 2, 0], np.uint8)[np.pad(G.T, [(0, 0), (0, -len(y) % 4)])]
    packed = sum(codes[:, k::4] << 2 * k for k in range(4))
    Path("g.bed").write_bytes(b"\x6c\x1b\x01" + np.asarray(packed, np.uint8).tobytes())
    Path("g.bim").write_text("".join(f"1 v{j} 0 {j + 1} A C\n" for j in range(G.shape[1])))
    Path("g.fam").write_text("".join(f"p{i} p{i} 0 0 0 {1 + y[i]}\n" for i in range(len(y))))
    lines = (f"p{i} p{i} {' '.join(map(str, row))}\n" for i, row in enumerate(Z))
    Path("z.txt").write_text("".join(lines))
    command = "plink2 --bfile g --covar z.txt --out o --glm firth-fallback hide-covar omit-ref"

    def call(_: Any) -> Array:
        options = ["cols=beta", "--threads", str(CORES)]
        subprocess.run([*command.split(), *options], check=True, capture_output=True)
        rows = Path("o.PHENO1.glm.logistic.hybrid").read_text().splitlines()[1:]
        return np.array([row.split()[-1].replace("NA", "nan") for row in rows], float)

    return call
