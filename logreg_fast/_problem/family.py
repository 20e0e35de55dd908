"""The distributions of a row's target. What differs between them is decided by the family.

labelled.py has those whose rows have one label, and shares.py those whose rows count trials.
"""

from functools import lru_cache

from .._typing import Array, Indices
from .labelled import Binomial, Multinomial
from .shares import BinomialShares, MultinomialShares

__all__ = ["Binomial", "Family", "family_for", "family_with_outputs", "restricted_targets"]

type Family = Binomial | Multinomial


@lru_cache
def family_for(n_classes: int, has_shares: bool = False) -> Family:
    if has_shares:
        return BinomialShares() if n_classes == 2 else MultinomialShares(n_classes)
    return Binomial() if n_classes == 2 else Multinomial(n_classes)


@lru_cache
def family_with_outputs(n_outputs: int) -> Family:
    """That of a model whose `coef_` has so many rows."""
    return Binomial() if n_outputs == 1 else Multinomial(n_outputs)


def restricted_targets(family: Family, targets: Array, classes: Indices) -> tuple[Family, Array]:
    """For only these classes. A row of any other must have no weight, and gets any target."""
    fewer = family_for(len(classes), family.has_shares)
    if not family.has_shares:
        return fewer, fewer.targets_of(classes[:-1].searchsorted(family.labels_of(targets)))
    counts = family.class_shares(targets)[:, classes]
    return fewer, fewer.targets_of_counts(counts, counts.sum(axis=1))
