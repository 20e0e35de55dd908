"""scikit-learn's several ways to ask for a penalty or a solver, reduced to what they mean."""

import math

from . import settings

UNSET = "deprecated"  # scikit-learn's default for `penalty`
# Each leads to the same optimum, by whichever method suits the data.
_OPTIMISERS = ("auto", "lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga")
_RATIO_OF = {"l2": 0.0, "l1": 1.0}


def wants_descent(solver: object, lr: object = None, n_iters: object = None) -> bool:
    if solver not in (*_OPTIMISERS, "gd"):
        raise ValueError(f"solver must be 'gd' or one of {_OPTIMISERS}, not {solver!r}.")
    has_schedule = lr is not None or n_iters is not None
    if has_schedule and solver not in ("auto", "gd"):
        raise ValueError(f"lr and n_iters belong to solver='gd', and contradict solver={solver!r}.")
    return has_schedule or solver == "gd"


def lasso_share(penalty: object, l1_ratio: object) -> float:
    """The `l1_ratio` that the two arguments agree on."""
    ratio = 0.0 if l1_ratio is None else settings.positive(l1_ratio, "l1_ratio", zero=True)
    if ratio > 1:
        raise ValueError(f"l1_ratio must lie between 0 and 1, not {l1_ratio!r}.")
    if penalty == "elasticnet" and l1_ratio is None:
        raise ValueError("penalty='elasticnet' needs an l1_ratio.")
    if penalty in (UNSET, "elasticnet"):
        return ratio
    if penalty not in (None, "none", *_RATIO_OF):
        raise ValueError(f"penalty must be 'l2', 'l1', 'elasticnet' or None, not {penalty!r}.")
    named = _RATIO_OF.get(str(penalty), 0.0)
    if ratio not in (0, named):  # zero is the default, so it contradicts nothing
        raise ValueError(f"penalty={penalty!r} contradicts l1_ratio={l1_ratio!r}. Give only one.")
    return named


def inverse_strength(penalty: object, C: object, by_descent: bool) -> float:
    """The `C` that the two arguments agree on."""
    given = None if C is None else settings.positive(C, "C", infinity=True)
    if penalty in (None, "none"):
        if given not in (None, 1, math.inf):  # 1 is scikit-learn's default
            raise ValueError(f"penalty={penalty!r} contradicts C={C!r}. Give only one.")
        return math.inf
    return given or (math.inf if by_descent and penalty == UNSET else 1.0)
