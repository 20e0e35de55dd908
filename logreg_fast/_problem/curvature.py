"""The Hessian of the loss at one point, from all rows or from a weighted sample of them."""

from dataclasses import dataclass

import numpy as np

from .._kernels import kernels
from .._typing import Floats, Indices
from .design import Design
from .loss import Loss


@dataclass(slots=True)
class Curvature:
    """H = sum_i weights_i B_i (x) x_i x_i', where B_i is the loss's Hessian in row i's scores."""

    design: Design
    loss: Loss
    fitted: Floats
    weights: Floats
    own_weights: Floats | None  # before a sampled row was made to stand for others
    rows: Indices | None  # None for all

    @property
    def n_rows(self) -> float:
        return self.design.n_rows

    def matrix(self) -> Floats:
        """The upper triangle of H, in padded rows."""
        return self.loss.hessian(self.design, self.weights, self.fitted)

    def intercept_block(self) -> Floats:
        return self.loss.intercept_hessian(self.weights, self.fitted)

    def diagonal(self) -> Floats:
        return self.design.transposed_times(self._variances(), squared=True)

    def with_intercept(self) -> Floats:
        """Each output's entries of H between its terms and its intercept; zeros if it has none."""
        if not self.design.has_intercept:
            return np.zeros(self.design.n_terms * self.loss.n_outputs)
        return self.design.transposed_times(self._variances())

    def _variances(self) -> Floats:
        return self.loss.variances(self.fitted) * self.weights[:, None]

    def times(self, vector: Floats) -> Floats:
        n_outputs = self.loss.n_outputs
        link = kernels.Link("curvature", n_outputs, weights=self.weights, fitted=self.fitted)
        return self.design.sweep(link, vector, n_outputs)[1]

    def tilt(self, step: Floats, fitted_now: Floats) -> tuple[float, Floats, bool]:
        """Move the fitted probabilities as H says that `step` would, but keep them inside (0, 1).

        Returns a bound on their divergence from `fitted_now`, the change in the gradient (H step,
        if no move was cut short), and whether any was.
        """
        n_outputs = self.loss.n_outputs
        room = fitted_now if self.rows is None else fitted_now[self.rows]
        if self.own_weights is not None:
            room = room * self.own_weights[:, None]
        was_cut = np.zeros((1, 1))
        link = kernels.Link(
            "tilt", n_outputs, weights=self.weights, fitted=self.fitted, room=room, out=was_cut
        )
        divergence, change = self.design.sweep(link, step, n_outputs)
        return divergence, change, bool(was_cut[0, 0])
