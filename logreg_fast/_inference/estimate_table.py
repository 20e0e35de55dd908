"""A table of estimates with their standard errors, tests and confidence intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._annotations import pandas
from .._help import public_names
from .._typing import Array, Floats
from . import rendering
from .distributions import critical_value, two_sided_p


@dataclass(frozen=True, repr=False, eq=False)
class EstimateTable:
    """Arrays have an entry for each of `names`; with several `classes`, a row of them for each."""

    names: Array
    classes: Array
    std_err: Floats
    z: Floats
    p_value: Floats
    conf_int: Floats  # the last axis has the lower and the upper end
    level: float

    __dir__ = public_names

    def to_frame(self) -> pandas.DataFrame:
        """Make a pandas frame of the table.

        Returns
        -------
        pandas.DataFrame
            Indexed by name, or with several classes by class and name. The name of its columns
            says which class is the event.

        Examples
        --------
        >>> from logreg_fast import LogisticRegression
        >>> X, y = [[1], [2], [3], [4]], [0, 1, 0, 1]
        >>> summary = LogisticRegression(C=float("inf")).fit(X, y).summary(X, y)
        >>> summary.to_frame().loc["x0", ["coef", "std_err"]].round(2).to_dict()
        {'coef': 0.91, 'std_err': 1.09}
        """
        import pandas as pd

        index = pd.MultiIndex.from_product([self.classes, self.names], names=["class", "name"])
        columns = {name: values.ravel() for name, values in self._columns().items()}
        frame = pd.DataFrame(columns, index if len(self.classes) > 1 else index.droplevel("class"))
        return frame.rename_axis(columns=self._subject)

    def __repr__(self) -> str:
        return rendering.as_text(self._page())

    def _repr_html_(self) -> str:
        return rendering.as_html(self._page())

    @property
    def _event(self) -> str:
        return "each class" if len(self.classes) > 1 else str(self.classes[0])

    @property
    def _subject(self) -> str:
        """The quantity that is estimated, such as "log-odds of yes against no"."""
        raise NotImplementedError

    def _columns(self) -> dict[str, Floats]:
        return {
            "std_err": self.std_err,
            "z": self.z,
            "p_value": self.p_value,
            "lower": self.conf_int[..., 0],
            "upper": self.conf_int[..., 1],
        }

    def _page(self) -> rendering.Page:
        raise NotImplementedError

    def _laid_out(self, title: str, notes: list[str]) -> rendering.Page:
        labels = {"": list(self.names) * len(self.classes)}
        if len(self.classes) > 1:
            labels = {"class": [str(c) for c in self.classes for _ in self.names]} | labels
        cells = labels | {
            name.replace("odds_ratio_", "OR ").replace("_", " "): list(
                map(rendering.probability if name == "p_value" else rendering.number, values.flat)
            )
            for name, values in self._columns().items()
        }
        rows = [list(row) for row in zip(*cells.values(), strict=True)]
        return rendering.Page(title, list(cells), rows, len(labels), notes)


def wald(values: Floats, std_err: Floats, level: float, df: float = math.inf) -> dict[str, Any]:
    """Wald tests and intervals, as a table's fields. A finite `df` selects Student's t."""
    z, margin = values / std_err, critical_value(level, df) * std_err
    return {
        "std_err": std_err,
        "z": z,
        "p_value": two_sided_p(z, df),
        "conf_int": np.stack([values - margin, values + margin], axis=-1),
        "level": level,
    }
