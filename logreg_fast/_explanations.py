"""The work behind a model's `encode`, `contributions` and display in a notebook."""

import numpy as np

from ._inference import rendering
from ._parallel.threads import Threads
from ._problem.design import Design
from ._problem.storage import Csr, Features, as_one_csr, dense_rows
from ._typing import Array, Floats, Indices

_MOST_VALUES = 2_000_000_000  # of a dense result: 16 GB
_MOST_SHOWN = 10  # coefficients


def as_stored_values(X: Features) -> Csr:
    design = Design(X, None, False, Threads(1))
    return as_one_csr(design.without_codes().X)


def as_dense_matrix(X: Features, rows: Indices | None = None) -> Floats:
    """A dense matrix of doubles with these rows of X, or with all of them."""
    if isinstance(X, np.ndarray):
        return np.asarray(X if rows is None else X[rows], np.float64)
    stored = as_one_csr(
        Design(X, None, False, Threads(1), rows).take_columns(np.arange(X.shape[1])).X
    )
    return dense_rows(stored, np.arange(stored.shape[0]))


def summed_by_source(X: Features, factors: Floats, sources: Indices, n_sources: int) -> Floats:
    """Sum factors[j] * X[:, j] over the encoded columns j that come from each original column."""
    n_rows = X.shape[0]
    if isinstance(X, np.ndarray) and len(sources) == n_sources:
        products: Floats = X * factors
        return products
    stored = as_stored_values(X)
    rows, entries = stored.entries_of(np.arange(n_rows))
    columns = stored.columns[entries]
    cells, values = rows * n_sources + sources[columns], stored.values[entries] * factors[columns]
    return np.bincount(cells, values, n_rows * n_sources).astype(float).reshape(n_rows, n_sources)


def require_room(shape: tuple[int, ...], advice: str) -> None:
    if np.prod(shape, dtype=float) > _MOST_VALUES:
        raise ValueError(
            f"The result would have shape {shape}, and may have {_MOST_VALUES:,} values. {advice}"
        )


def describe(title: str, coef: Floats, names: list[str] | None, classes: Array) -> rendering.Page:
    """A table of the largest coefficients."""
    sizes = np.abs(coef).ravel()
    places = np.argpartition(-sizes, min(_MOST_SHOWN, len(sizes)) - 1)[:_MOST_SHOWN]
    rows = []
    places = places[sizes[places] > 0]
    for place in places[np.lexsort((places, -sizes[places]))].tolist():
        output, column = divmod(place, coef.shape[1])
        label, name = classes[output - len(coef)], f"x{column}" if names is None else names[column]
        rows.append([name, str(label), rendering.number(coef[output, column])])
    counts = f"The largest {len(rows)} of {np.count_nonzero(coef):,} coefficients that are not zero"
    return rendering.Page(title, ["column", "class", "coefficient"], rows, 2, [counts])
