"""Tests of terms, of nested models and of linear hypotheses, and profile-likelihood intervals."""

import re
from typing import Any

import numpy as np

from .._inference import sums
from .._inference.distributions import chi_square_tail, critical_value
from .._inference.estimate_table import wald
from .._inference.firth import polished
from .._inference.null_model import null_loss
from .._inference.profile import LikelihoodProfile, Profile
from .._inference.validity import largest_information
from .._inputs.columns import listed
from .._problem.design import Design
from .._problem.objective import unpenalised
from .._problem.observations import Observations
from .._solvers.firth import FirthObjective
from .._solvers.information import generic_weights
from .._solvers.solution import Stopping
from .._solvers.solver import solve
from .._typing import Floats
from .fit import Fit
from .formula import Term
from .table import Table


def _uses_wald(fit: Fit) -> bool:
    return fit.summary.cov not in ("model", "quasi")


def _test_name(fit: Fit) -> str:
    return "Wald" if _uses_wald(fit) else "penalised " * fit.summary.is_firth + "likelihood-ratio"


def _tests(title: str, names: list[str], statistic: Any, df: Any, notes: list[str]) -> Table:
    def tail(value: float, count: int) -> float:
        return np.nan if np.isnan(value) else chi_square_tail(value, count)

    p_value = np.vectorize(tail, [float])(statistic, df)[()]
    return Table(title, names, {"statistic": statistic, "df": df, "p_value": p_value}, notes)


def _chi_square(fit: Fit, columns: list[int]) -> float:
    """The test statistic for the hypothesis that these columns have no effect."""
    summary, data = fit.summary, fit.data
    if not columns:
        return 0
    if _uses_wald(fit):
        is_tested = np.isin(np.arange(len(summary.names)) - summary.has_intercept, columns)
        tested = np.tile(is_tested, len(summary.classes))
        return _wald_statistic(summary.coef.ravel()[tested], summary.covariance[tested][:, tested])
    if summary.is_firth:
        held = np.eye(data.design.n_terms)[columns]
        return _profile(fit).likelihood_ratio(held, np.zeros(len(held)))
    if len(kept := np.setdiff1d(np.arange(data.design.n_columns), columns)):
        start = fit.coefficients[unpenalised(data).coordinates_of(kept)]
        loss = solve(unpenalised(data.take_columns(kept)), Stopping(1e-13, 1000), start).value
    else:
        loss = null_loss(data, data.design.has_intercept)
    return max(0, 2 * (loss - sums.loss(data, fit.coefficients))) / fit.dispersion


def _wald_statistic(values: Floats, covariance: Floats) -> float:
    """NaN if the covariance is singular, as it is with fewer clusters than hypotheses."""
    sizes = np.sqrt(np.diag(covariance))
    correlation, z = covariance / sizes / sizes[:, None], values / sizes
    if not np.isfinite(correlation).all() or np.linalg.eigvalsh(correlation)[0] < 1e-11:
        return np.nan
    return float(z @ np.linalg.solve(correlation, z))


def anova(fit: Fit) -> Table:
    """Type II: each term after all the others but those that contain it, as in car::Anova."""
    terms, statistics = fit.matrix.columns_by_term(), []
    for term, columns in terms:
        higher = [j for other, at in terms if set(term.factors) < set(other.factors) for j in at]
        statistic = _chi_square(fit, [*columns, *higher]) - _chi_square(fit, higher)
        statistics.append(np.nan if _has_stand_in(fit, term) else statistic)
    df = np.array([len(columns) * len(fit.summary.classes) for _, columns in terms], int)
    title, names = f"Type II {_test_name(fit)} tests", [term.name for term, _ in terms]
    notes = fit.notes[:1]
    if any(_has_stand_in(fit, term) for term, _ in terms):
        notes.append("A term has no test if an aliased column of another could take its place")
    return _tests(title, names, np.maximum(statistics, 0), df, notes)


def _has_stand_in(fit: Fit, term: Term) -> bool:
    """Whether an aliased column of another term could replace this term in the smaller model."""
    if fit.aliasing is None:
        return False
    dropped, _, is_involved = fit.aliasing
    terms = fit.matrix.with_all_columns().columns_by_term()
    tested = [j for other, at in terms if set(term.factors) <= set(other.factors) for j in at]
    return bool(is_involved[tested][:, ~np.isin(dropped, tested)].any())


def compare(first: Fit, second: Fit) -> Table:
    small, large = sorted((first, second), key=_count_coefficients)
    _require_same_rows(small, large)
    df = _count_coefficients(large) - _count_coefficients(small)
    if df and _has_columns_of(large, small):
        extra = [j for j, name in enumerate(large.matrix.names) if name not in small.matrix.names]
        statistic = _chi_square(large, extra)
    elif df and not (_uses_wald(large) or large.summary.is_firth) and _spans(large, small):
        gain = large.summary.log_likelihood - small.summary.log_likelihood
        statistic = max(0, 2 * gain) / large.dispersion
    else:
        raise ValueError(
            "The models must be nested, and one must be larger. With a robust covariance, fixed "
            "effects or firth, the larger must have each term of the smaller as it is written."
        )
    texts = [each.matrix.formula.text for each in (small, large)]
    return _tests(f"A {_test_name(large)} test", texts[1:], statistic, df, [f"Against {texts[0]}"])


def _count_coefficients(fit: Fit) -> int:
    return fit.summary.coef.size + fit.summary._n_absorbed


def _require_same_rows(a: Fit, b: Fit) -> None:
    if not np.array_equal(a.sample.rows, b.sample.rows):
        raise ValueError(
            f"The models were fitted to different rows, {len(a.sample.rows):,} and "
            f"{len(b.sample.rows):,} of them. Drop the incomplete rows first, and fit both again."
        )
    ours, theirs = ({"response": f.sample.y} | f.sample.numbers for f in (a, b))
    for name in ours | theirs:
        if not np.array_equal(ours.get(name, ()), theirs.get(name, ())):
            raise ValueError(f"The models differ in their {name}.")
    if (a.summary.is_firth, a.summary.cov) != (b.summary.is_firth, b.summary.cov):
        raise ValueError("The models differ in cov, clusters or firth.")


def _has_columns_of(large: Fit, small: Fit) -> bool:
    """Whether the larger model has each column of the smaller, with the same name and values."""
    ours, theirs = (each.matrix.formula for each in (small, large))
    if ours.has_intercept != theirs.has_intercept or ours.absorbed != theirs.absorbed:
        return False
    places = {name: j for j, name in enumerate(large.matrix.names)}
    if not places.keys() >= set(small.matrix.names):
        return False
    if not small.matrix.width:
        return True
    # Equal names are not enough: `bs(x, df=k)` gives other columns for each k.
    designs = [Design(each.X, None, False, each.data.threads) for each in (small, large)]
    weights = np.zeros(large.matrix.width)
    shared = [places[name] for name in small.matrix.names]
    weights[shared] = generic_weights(len(shared)) / _column_sizes(designs[0])
    sums_by_row = designs[0].times(weights[shared], 1), designs[1].times(weights, 1)
    return bool(np.allclose(*sums_by_row, rtol=1e-10, atol=1e-10))


def _column_sizes(design: Design) -> Floats:
    """The root mean square of each column."""
    return np.sqrt(np.diag(design.gram(np.ones(design.n_rows)))[: design.n_columns] / design.n_rows)


def _spans(large: Fit, small: Fit) -> bool:
    """Whether a generic combination of the smaller model's columns is one of the larger's."""
    if large.sample.groups or small.sample.groups:
        return False
    sizes, data = np.sqrt(np.diag(sums.gram(small.data))), large.data
    target = small.data.design.times(generic_weights(len(sizes)) / sizes, 1)
    products, shift = (
        data.design.transposed_times(data.row_weights[:, None] * target),
        data.design.has_intercept,
    )
    nearest = np.roll(largest_information(data).solve(np.roll(products, shift) / 4), -shift)
    return bool(
        (data.row_weights * (data.design.times(nearest, 1) - target)[:, 0] ** 2).sum() < 1e-12
    )


def coefficient_names(fit: Fit) -> list[str]:
    summary = fit.summary
    if len(summary.classes) == 1:
        return list(summary.names)
    return [f"{label}: {name}" for label in summary.classes for name in summary.names]


def contrast(fit: Fit, hypotheses: Any, joint: bool) -> Table:
    from formulaic.errors import FormulaicError
    from formulaic.utils.constraints import LinearConstraints

    summary, names = fit.summary, coefficient_names(fit)
    if isinstance(hypotheses, list | tuple) and all(isinstance(each, str) for each in hypotheses):
        hypotheses = ",".join(hypotheses)
    if isinstance(hypotheses, str):  # formulaic reads "= -" as one operator
        hypotheses = re.sub(r"=\s*-(?=[^`]*(`[^`]*`[^`]*)*$)", "= 0 -", hypotheses)
    try:
        parsed = LinearConstraints.from_spec(hypotheses, names)
    except (FormulaicError, KeyError, RuntimeError, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise ValueError(
            f"The hypotheses cannot be read: {cause}. They must be linear in "
            f"{listed(map(repr, names))}. Put a name with spaces or a colon in backticks."
        ) from None
    L, values = np.asarray(parsed.constraint_matrix, float), np.ravel(parsed.constraint_values)
    if not (L.any(axis=1).all() and np.isfinite(L).all()):
        raise ValueError("Each hypothesis must involve a coefficient, and be finite.")
    is_finite = np.isfinite(coef := summary.coef.ravel())
    estimate = np.where(L[:, ~is_finite].any(axis=1), np.nan, L @ np.where(is_finite, coef, 0))
    covariance = L @ np.nan_to_num(summary.covariance) @ L.T
    labels = [
        f"{_spelled(row, names)} = {value + 0:g}" for row, value in zip(L, values, strict=True)
    ]
    if joint:
        if np.linalg.matrix_rank(L) < len(L):
            raise ValueError("A hypothesis follows from the others, or contradicts them. Drop it.")
        statistic = _wald_statistic(estimate - values, covariance)
        return _tests("A Wald test", [", ".join(labels)], statistic, len(L), [])
    df = summary.df_resid if summary.cov == "quasi" else np.inf
    tests = wald(estimate - values, np.sqrt(np.diag(covariance)) + 0 * estimate, summary.level, df)
    lower, upper = tests["conf_int"].T + values
    columns = {"estimate": estimate} | {name: tests[name] for name in ("std_err", "z", "p_value")}
    notes = [f"Each estimate is of the left side, with a {100 * summary.level:g}% interval"]
    return Table(
        "Wald tests of linear hypotheses", labels, columns | {"lower": lower, "upper": upper}, notes
    )


def _spelled(row: Floats, names: list[str]) -> str:
    parts = (
        f"{'-+'[int(w > 0)]} {f'{abs(w):g} ' * int(abs(w) != 1)}{n}"
        for w, n in zip(row, names, strict=True)
        if w
    )
    return " ".join(parts).removeprefix("+ ")


def _profile(fit: Fit) -> Profile:
    data: Observations = fit.data
    if fit.summary.is_firth:
        objective = FirthObjective(data)
        return Profile(objective, polished(objective, objective.evaluate(fit.coefficients)))
    return LikelihoodProfile(data, fit.coefficients, np.diag(fit.estimate.covariance) > 0)


def profile_intervals(fit: Fit, terms: Any) -> Table:
    fit.require("A profile", no_groups=True)
    if _uses_wald(fit):
        raise ValueError("A profile trusts the likelihood, so it takes no robust covariance.")
    summary, estimate, profile = fit.summary, fit.estimate, _profile(fit)
    wanted = summary.names if terms is None else fit.matrix.names_of(terms)
    chosen = np.tile(np.isin(summary.names, wanted), len(summary.classes))
    coef, z = summary.coef.ravel()[chosen], critical_value(summary.level) * fit.dispersion**0.5
    ends = np.full((2, len(coef)), np.nan)
    assert estimate.transform is not None
    for k, direction in enumerate(estimate.transform[chosen]):
        if np.isfinite(coef[k]):
            ends[:, k] = [coef[k] + s * profile.interval_end(direction, s * z) for s in (-1, 1)]
    names = np.array(coefficient_names(fit))[chosen].tolist()
    title = f"{100 * summary.level:g}% profile-likelihood intervals"
    return Table(title, names, {"coef": coef, "lower": ends[0], "upper": ends[1]})
