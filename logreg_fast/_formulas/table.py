"""The table that tests and checks return."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._annotations import pandas
from .._inference import rendering


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """A result of `LogitResult`'s methods. It prints as text, and shows as HTML in a notebook.

    Each column is also an attribute, such as `p_value`. Every format escapes names and levels.

    Attributes
    ----------
    title : str
        What the numbers are.
    names : list of str
        A name for each row.
    columns : dict
        An array for each column; or a number, in a table that can only have one row.
    notes : list of str
        The lines under the table.

    Examples
    --------
    >>> from logreg_fast import logit
    >>> tests = logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}).anova()
    >>> tests.names, tests.p_value.round(2)
    (['x'], array([0.36]))
    """

    title: str
    names: list[str]
    columns: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    _cells: dict[str, list[str]] | None = None  # what to print, if not the columns

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["columns"][name]
        except KeyError:
            raise AttributeError(f"The table has no column {name!r}.") from None

    def to_frame(self) -> pandas.DataFrame:
        """Make a pandas frame of the table.

        Returns
        -------
        pandas.DataFrame
            Indexed by `names`, with all the digits.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> list(logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}).anova().to_frame())
        ['statistic', 'df', 'p_value']
        """
        return pandas.DataFrame(self.columns, pandas.Index(self.names, name="name"))

    def to_html(self) -> str:
        """Write the table as HTML.

        Returns
        -------
        str
            A `table` element, and a paragraph of notes.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}).table().to_html()[:7]
        '<table>'
        """
        return rendering.as_html(self._page())

    def to_markdown(self) -> str:
        """Write the table as Markdown.

        Returns
        -------
        str
            The title, a pipe table and the notes.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> "| x |" in logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}).table().to_markdown()
        True
        """
        page = self._page()
        lines = [" | ".join(map(_in_markdown, row)) for row in (page.header, *page.rows)]
        lines.insert(1, " | ".join([":--", *["--:"] * (len(page.header) - 1)]))
        body = "\n".join(f"| {line} |" for line in lines)
        return "\n\n".join([_in_markdown(page.title), body, *map(_in_markdown, page.notes)])

    def to_latex(self) -> str:
        """Write the table as LaTeX. It needs the package `booktabs`.

        Returns
        -------
        str
            A `table` environment.

        Examples
        --------
        >>> from logreg_fast import logit
        >>> "toprule" in logit("y ~ x", {"x": [1, 2, 3, 4], "y": [0, 1, 0, 1]}).table().to_latex()
        True
        """
        page = self._page()
        header, *rows = (
            " & ".join(map(_in_latex, row)) + r" \\" for row in (page.header, *page.rows)
        )
        lines = [
            *(r"\begin{table}", r"\centering", rf"\caption{{{_in_latex(page.title)}}}"),
            rf"\begin{{tabular}}{{l{'r' * (len(page.header) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"),
            *(rf"\par{{\footnotesize {_in_latex(note)}}}" for note in page.notes),
            r"\end{table}",
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return rendering.as_text(self._page())

    def _repr_html_(self) -> str:
        return self.to_html()

    def _page(self) -> rendering.Page:
        cells = self._cells or {
            name.replace("_", " "): [_cell(name, value) for value in np.ravel(values).tolist()]
            for name, values in self.columns.items()
        }
        rows = [list(row) for row in zip(self.names, *cells.values(), strict=True)]
        return rendering.Page(self.title, ["", *cells], rows, 1, self.notes)


def _cell(column: str, value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return rendering.probability(value) if column == "p_value" else rendering.number(value)


def _in_markdown(text: str) -> str:
    """Escape the text. HTML needs entities, since not every dialect lets a backslash escape it."""
    escaped = re.sub(r"[\\`*_\[\]|~$#]", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # or the \\ before would take them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def _in_latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
