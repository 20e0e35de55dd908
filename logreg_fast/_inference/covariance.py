"""Sandwich estimates of the covariance, as R's sandwich package defines them (Zeileis, 2006).

HC0 is from White (1980), HC1 to HC3 from MacKinnon and White (1985), the sum over clusters from
Liang and Zeger (1986), and the linearisation for sampling weights from Binder (1983).
"""

from typing import NamedTuple

import numpy as np

from .._inputs.containers import as_array
from .._inputs.labels import find_missing
from .._problem.design import Design
from .._problem.family import Binomial
from .._problem.observations import Observations
from .._problem.rows import Rows
from .._problem.squares import symmetric
from .._typing import ArrayLike, Floats, Indices
from . import sums
from .likelihood import Maximum
from .weighting import Weighting

_KINDS = ("model", "HC0", "HC1", "HC2", "HC3", "cluster", "quasi")
_LEVERAGE_POWERS = {"HC2": 1, "HC3": 2}


class CovarianceType(NamedTuple):
    kind: str
    # Each row's cluster, counted from 0, and the number with any weight. Two ways have a third
    # entry, for their intersection, as in vcovCL.
    clusters: tuple[tuple[Indices, int], ...] = ()

    @property
    def n_clusters(self) -> int:
        return min((count for _, count in self.clusters), default=0)

    def __str__(self) -> str:
        counts = " and ".join(f"{count:,}" for _, count in self.clusters[:2])
        return f"{self.kind}, {counts} clusters" if counts else self.kind


def read_covariance_type(
    cov: object, clusters: ArrayLike | None, data: Rows, weighting: Weighting
) -> CovarianceType:
    if not isinstance(cov, str) or cov not in _KINDS:
        raise ValueError(f"cov must be one of {', '.join(map(repr, _KINDS))}, not {cov!r}.")
    if cov in _LEVERAGE_POWERS and (clusters is not None or not isinstance(data.family, Binomial)):
        raise ValueError(f"cov={cov!r} is for two classes and no clusters. Use 'HC0' or 'HC1'.")
    if cov == "quasi" and (clusters is not None or weighting.is_sampling):
        raise ValueError("cov='quasi' takes no clusters or sampling weights. Use 'HC0' or 'HC1'.")
    if clusters is None:
        if cov == "cluster":
            raise ValueError("cov='cluster' needs clusters, a label for each row.")
        # Sampling weights give only a pseudo-likelihood, so they need a sandwich, as in svyglm.
        return CovarianceType("linearised" if cov == "model" and weighting.is_sampling else cov)
    if not isinstance(data, Observations):
        raise ValueError("clusters needs X in memory, not in a Dask collection.")
    if getattr(clusters, "shape", ())[1:] == (2,):
        ways = [_number_clusters(labels, data) for labels in as_array(clusters).T]
        ways.append(_number_clusters(ways[0][0] * data.design.n_rows + ways[1][0], data))
    else:
        ways = [_number_clusters(clusters, data)]
    return CovarianceType("HC1" if cov == "HC1" else "cluster", tuple(ways))


def _number_clusters(clusters: ArrayLike, data: Observations) -> tuple[Indices, int]:
    """Each row's cluster, and how many clusters have any weight."""
    if isinstance(clusters, list | tuple):  # NumPy would unpack tuples, and turn 1 into '1'
        clusters = np.fromiter(clusters, np.object_)
    labels = as_array(clusters)
    if labels.shape != (data.design.n_rows,):
        raise ValueError(
            f"clusters must have one label for each of the {data.design.n_rows} rows, but has "
            f"shape {labels.shape}."
        )
    for missing in (
        find_missing(labels),
        np.ma.getmaskarray(clusters) if np.ma.isMA(clusters) else None,
    ):
        if missing is not None and np.any(missing):
            raise ValueError(f"clusters has a missing label in row {np.argmax(missing)}.")
    if labels.dtype == object:  # they may have no order
        seen: dict[object, int] = {}
        codes = np.array([seen.setdefault(label, len(seen)) for label in labels], np.int64)
    else:
        codes = np.unique(labels, return_inverse=True)[1].astype(np.int64)
    count = int(np.count_nonzero(np.bincount(codes, data.weights)))
    if count < 2:
        raise ValueError("clusters has only one label, and a covariance needs at least two.")
    return codes, count


def estimate_covariance(
    data: Rows, maximum: Maximum, cov_type: CovarianceType, weighting: Weighting
) -> Floats:
    bread, n_obs = maximum.covariance, weighting.n_obs
    if cov_type.kind in ("model", "quasi"):  # `tabulate` applies the dispersion
        return bread
    meat = _meat(data, maximum, cov_type, weighting.is_sampling)
    if cov_type.kind == "linearised":
        meat *= n_obs / (n_obs - 1)
    elif cov_type.kind == "HC1":
        n_free = np.count_nonzero(np.diag(bread))
        if n_obs <= n_free:
            raise _too_few_observations(cov_type)
        meat *= (n_obs - bool(cov_type.clusters)) / (n_obs - n_free)
    sandwich: Floats = bread @ meat @ bread
    if (np.diag(sandwich) < 1e-12 * np.diag(bread)).any():
        raise ValueError(
            "A robust standard error is zero, as when columns of X only tell the clusters apart, "
            "or two ways have few clusters. Drop those columns, or use other clusters."
        )
    return (sandwich + sandwich.T) / 2


def _meat(data: Rows, maximum: Maximum, cov_type: CovarianceType, is_sampling: bool) -> Floats:
    if cov_type.clusters:
        meats = [_cluster_meat(data, maximum, *way) for way in cov_type.clusters]
        return meats[0] if len(meats) == 1 else meats[0] + meats[1] - meats[2]
    if cov_type.kind not in _LEVERAGE_POWERS:
        return data.reduce(sums.score_products, maximum.coefficients, is_sampling)
    meat, n_saturated = data.reduce(
        sums.inflated_score_products,
        maximum.coefficients,
        is_sampling,
        maximum.covariance,
        _LEVERAGE_POWERS[cov_type.kind],
    )
    if n_saturated:
        raise _too_few_observations(cov_type)
    return meat


def _cluster_meat(data: Rows, maximum: Maximum, clusters: Indices, count: int) -> Floats:
    n_labels = int(clusters.max()) + 1
    scores = data.reduce(sums.cluster_scores, maximum.coefficients, clusters, n_labels)
    factors = np.full(n_labels, count / (count - 1))
    return symmetric(Design(scores, None, False, data.threads).gram(factors))


def _too_few_observations(cov_type: CovarianceType) -> ValueError:
    return ValueError(
        f"There are too few observations for cov={cov_type.kind!r}. If the weights are "
        "frequencies, do not scale them down; or use 'HC0'."
    )
