"""`missing` and `min_frequency`: what they need to know of all the rows, and what they decide."""

from collections import Counter
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .._problem.storage import Features
from .._typing import Array, Floats
from . import settings
from .columns import Column, Factor, as_dense
from .missing import first_known, known_sums

MISSING, INFREQUENT = "<missing>", "<infrequent>"  # levels that no text column is likely to have


class Preparation(NamedTuple):
    fills_missing: bool = False
    min_frequency: float | None = None  # a count if it is an integer, and otherwise a share

    @classmethod
    def of(cls, missing: object, min_frequency: Any) -> Preparation | None:
        """None if there is nothing to prepare."""
        fills_missing = settings.one_of(missing, "missing", ("error", "indicator")) == "indicator"
        if min_frequency is None:
            return cls(True) if fills_missing else None
        is_count = isinstance(min_frequency, Integral) and int(min_frequency) >= 1
        is_share = isinstance(min_frequency, Real) and 0 < float(min_frequency) < 1
        if isinstance(min_frequency, bool) or not (is_count or is_share):
            raise ValueError(
                "min_frequency must be None, a whole number of rows, or a share between 0 and 1, "
                f"not {min_frequency!r}."
            )
        return cls(fills_missing, min_frequency)


class Tally(NamedTuple):
    """Of the columns of X, before any is encoded. It adds up over blocks of rows."""

    preparation: Preparation
    n_rows: int
    sums: Floats  # by column: the weighted sum of its known numbers, and the weight of the others
    weight: float
    counts: dict[str, Counter[str]]  # the rows of each level, whatever their weight
    examples: Floats  # by column: one of its numbers, or NaN

    @classmethod
    def of(
        cls,
        preparation: Preparation,
        X: Features | Mapping[str, Column],
        weights: Floats | None,
        n_rows: int,
    ) -> Tally:
        weights, counts = np.ones(n_rows) if weights is None else weights, {}
        width = len(X) if isinstance(X, Mapping) else X.shape[1] * preparation.fills_missing
        sums, examples = np.zeros((2, width)), np.full(width, np.nan)
        if not isinstance(X, Mapping):
            if preparation.fills_missing:
                sums, examples = known_sums(X, weights), first_known(X, weights)
            return cls(preparation, n_rows, sums, float(weights.sum()), {}, examples)
        for j, (name, column) in enumerate(X.items()):
            if isinstance(column, Factor):
                found = np.bincount(column.codes.astype(np.intp) + 1, None, len(column.levels) + 1)
                counts[name] = Counter({MISSING: int(found[0])})
                counts[name].update(dict(zip(column.levels, found[1:].tolist(), strict=True)))
            elif preparation.fills_missing:
                values: Array = as_dense(column).astype(np.float64, copy=False)
                sums[:, j] = known_sums(values[:, None], weights)[:, 0]
                examples[j] = first_known(values[:, None], weights)[0]
        return cls(preparation, n_rows, sums, float(weights.sum()), counts, examples)

    def merged(self, later: Tally) -> Tally:
        counts = {name: ours + later.counts[name] for name, ours in self.counts.items()}
        sums, weight = self.sums + later.sums, self.weight + later.weight
        examples = np.fmax(self.examples, later.examples)
        return Tally(self.preparation, self.n_rows + later.n_rows, sums, weight, counts, examples)

    def means(self) -> Floats:
        """Zero for a column with no value, or with an infinite one, which the fit then refuses."""
        known = self.weight - self.sums[1]
        with np.errstate(all="ignore"):
            means = self.sums[0] / known
            # A constant column must stay constant, whatever rounding did to its sum.
            means = np.where(np.abs(means / self.examples - 1) < 1e-10, self.examples, means)
        return np.where(np.isfinite(means) & (known > 1e-12 * self.weight), means, 0)

    def arrange(self, name: str, levels: list[str]) -> tuple[list[str], list[str]]:
        """A column's levels once its missing values are one and its rare ones pooled; and those."""
        counts, least = self.counts[name], self.preparation.min_frequency or 0
        if counts[MISSING] and MISSING not in levels:
            levels = [*levels, MISSING]
        least *= self.n_rows if least < 1 else 1
        pooled = [level for level in levels if counts[level] < least or level == INFREQUENT]
        if pooled in ([], [INFREQUENT]):
            return levels, []
        is_pooled = set(pooled).__contains__
        return [*(level for level in levels if not is_pooled(level)), INFREQUENT], pooled
