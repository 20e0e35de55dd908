"""Classes with no weight, which a fit leaves out as if their rows were absent."""

from typing import NamedTuple

import numpy as np

from .._problem.family import Family, family_for, restricted_targets
from .._problem.observations import Observations
from .._typing import Floats, Indices

# The best logit of an absent class is -inf. This far below the others, its probability rounds to 0.
_ABSENT_DEFICIT = 1000.0


class PresentClasses(NamedTuple):
    """Maps between all the classes and those that a solver sees, along an array's last axis.

    Two present classes share one output, the log-odds of the second, as they would on their own.
    """

    indices: Indices
    n_classes: int

    @property
    def family(self) -> Family:
        """That of the solver's problem."""
        return family_for(len(self.indices))

    def restrict(self, values: Floats) -> Floats:
        """From a value for each class to one for each of the solver's outputs."""
        return self.family.from_class_logits(values.take(self.indices, axis=-1))

    def expand_slopes(self, values: Floats) -> Floats:
        """The inverse of `restrict`. An absent class gets the mean, which is never the largest."""
        values = self.family.class_logits(values)
        every: Floats = values.mean(axis=-1, keepdims=True).repeat(self.n_classes, axis=-1)
        every[..., self.indices] = values
        return every

    def expand_logits(self, values: Floats) -> Floats:
        """The same for logits or intercepts, which must also rule out the absent classes."""
        deficits = np.full(self.n_classes, _ABSENT_DEFICIT)
        deficits[self.indices] = 0
        logits: Floats = self.expand_slopes(values) - deficits
        return logits

    def certain_logits(self) -> Floats:
        """Those that give all the probability to the only class that is present."""
        return family_for(self.n_classes).from_class_logits(self.expand_logits(np.zeros(1)))


def with_only(data: Observations, present: PresentClasses) -> Observations:
    """The rows of absent classes get any label, since they have no weight."""
    family, targets = restricted_targets(data.family, data.targets, present.indices)
    offsets = None if data.offsets is None else present.restrict(data.offsets)
    fewer = Observations(data.design, family, targets, data.weights, offsets)
    fewer.first_row = data.first_row
    fewer.is_absent = ~np.isin(data.labels, present.indices)
    return fewer
