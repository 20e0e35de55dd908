"""The table of a paper: odds ratios, with a row for each reference level and the levels' counts."""

from typing import Any

import numpy as np

from .fit import Fit
from .table import Table
from .variables import levels_of

_COLUMNS = ["n", "events", "odds_ratio", "lower", "upper", "p_value"]


def odds_ratio_table(fit: Fit, digits: int) -> Table:
    summary, names, rows, texts = fit.summary, [], [], []
    values = np.dstack(
        [
            np.atleast_2d(each)
            for each in (
                summary.odds_ratio,
                *np.moveaxis(summary.odds_ratio_conf_int, -1, 0),
                summary.p_value,
            )
        ]
    )
    places = {name: place for place, name in enumerate(summary.names)}
    for k, label in enumerate(summary.classes):
        for name, counts in _rows(fit, k + 1):
            names.append(f"{label}: {name}" if len(summary.classes) > 1 else name)
            if name in places:
                rows.append([*counts, *values[k, places[name]]])
                texts.append(_estimate(digits, *values[k, places[name], :3]))
            else:
                is_aliased = name in summary.aliased
                rows.append([*counts, np.nan if is_aliased else 1, np.nan, np.nan, np.nan])
                texts.append("aliased" if is_aliased else "reference")
    columns = dict(zip(_COLUMNS, np.reshape(rows, (-1, len(_COLUMNS))).T, strict=True))
    cells = {
        "n": [_count(each) for each in columns["n"]],
        "Events": [_count(each) for each in columns["events"]],
        f"Odds ratio ({100 * summary.level:g}% CI)": texts,
        "p": [
            "" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}" for p in columns["p_value"]
        ],
    }
    notes = [summary._notes()[0], *fit.notes[1:], *summary._cautions()]
    return Table(
        f"Odds ratios of {summary._event} against {summary.reference}", names, columns, notes, cells
    )


def _rows(fit: Fit, event: int) -> list[tuple[str, Any]]:
    """Each row's name, with its observations and events. Counts ignore sampling weights."""
    data, rows = fit.data, []
    totals = data.row_weights
    if fit.summary.weight_type == "sampling":
        totals = np.sign(totals) * fit.sample.numbers.get("trials", 1)
    events = totals * data.family.class_shares(data.targets)[:, event]
    for part in fit.matrix.parts:
        name = part.term.main_variable
        values: Any = fit.sample.variables.columns.get(name or "")
        levels = levels_of(values)
        labels = [] if levels is None else [f"{name}[{level}]" for level in levels]
        if labels and set(part.names) <= set(labels):
            counts = [np.bincount(values.codes, each, len(labels)) for each in (totals, events)]
            rows += sorted(
                zip(labels, np.transpose(counts), strict=True), key=lambda row: row[0] in part.names
            )
        elif name and values.dtype == bool and len(part.names) == 1:
            rows.append((part.names[0], [totals[values].sum(), events[values].sum()]))
        else:
            rows += [(each, [np.nan, np.nan]) for each in part.names]
    return rows


def _estimate(digits: int, ratio: float, lower: float, upper: float) -> str:
    """Small numbers keep two significant digits."""
    if np.isnan(lower):
        return "no finite estimate"
    a, b, c = (
        f"{x:.{digits}f}" if 10 ** (1 - digits) <= x < 1e6 else f"{x:#.2g}"
        for x in (ratio, lower, upper)
    )
    return f"{a} ({b} to {c})"


def _count(value: float) -> str:
    return "" if np.isnan(value) else f"{value:,.10g}"
