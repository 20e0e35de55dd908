"""What may be asked of the data: results that add up over rows, wherever the rows are."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from .._core.core import Shape
from .._parallel.threads import Threads
from .._typing import Floats, Indices
from .family import Family

if TYPE_CHECKING:
    from .observations import Observations

type Curvatures = Any  # what rebuilds the rows' Hessians; only its maker looks inside


class Hessian(Protocol):
    """The Hessian H of the loss at one point, from all rows or from a weighted sample of them."""

    @property
    def n_rows(self) -> float: ...

    def matrix(self) -> Floats:
        """The upper triangle, in padded rows."""

    def intercept_block(self) -> Floats:
        """The same for the intercepts alone."""

    def variance_sums(self, squared: bool) -> Floats:
        """The diagonal or, unless `squared`, each output's entries with its intercept."""

    def times(self, vector: Floats) -> Floats: ...

    def dual_point(self, step: Floats, curvatures: Curvatures) -> tuple[float, Floats, bool]:
        """Move the probabilities behind `curvatures` as H says that `step` would, within (0, 1).

        Returns a bound on their KL divergence, the change in the gradient, and whether any move
        was clipped. See docs/theory.md.
        """


def add(left: Any, right: Any) -> Any:
    """The sum of two numbers or arrays, or of two tuples of them entry by entry."""
    if isinstance(left, tuple):
        entries = [add(*pair) for pair in zip(left, right, strict=True)]
        return left._make(entries) if hasattr(left, "_make") else tuple(entries)
    return left + right


class Rows(Protocol):
    """The data term of the objective, sum_i s_i loss(y_i, x_i W + offset_i)."""

    @property
    def design(self) -> Shape: ...

    @property
    def family(self) -> Family: ...

    @property
    def threads(self) -> Threads: ...

    @property
    def has_offsets(self) -> bool: ...

    @property
    def class_weights(self) -> Floats:
        """The total weight of each class."""

    @property
    def total_weight(self) -> float: ...

    @property
    def least_weight(self) -> float:
        """The least weight of a row that has any."""

    @property
    def n_counted(self) -> int:
        """The number of such rows."""

    def reduce[T](
        self, function: Callable[..., T], *args: Any, combine: Callable[[T, T], T] = add
    ) -> T:
        """function(observations, *args) for each block of rows, combined in order."""

    def filtered(self, function: Callable[..., Observations | None], *args: Any) -> Rows | None:
        """Each block replaced by function(observations, *args). None stands for no rows."""

    def transformed(self, function: Callable[..., Observations], *args: Any) -> Rows:
        """The same, for a function that keeps some rows."""

    def on_fewer_rows[T](self, function: Callable[..., T], *args: Any) -> T:
        """function(observations, *args) for a spread of about one row in eight, or fewer."""

    def take_columns(self, columns: Indices) -> Rows:
        """A compact copy of some columns, with the intercept."""

    def evaluate(self, coefficients: Floats) -> tuple[float, Floats, Curvatures]:
        """The loss, its gradient, and the rows' curvatures."""

    def hessian(
        self, curvatures: Curvatures, n_samples: float = math.inf, damping: float = 0
    ) -> Hessian:
        """From about `n_samples` rows picked by their curvature, which grows by `damping`."""
