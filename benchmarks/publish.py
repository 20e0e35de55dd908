"""Rewrite the tables and charts of docs/benchmarks.md and docs/sweep.md from files of results.

A row that the files have no ratio for stays as it is, and so does the prose.
"""

import argparse
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from . import charts, report, results
from .report import milliseconds, number, ratio
from .results import Result
from .suites import IN_EVERY_LAYOUT
from .worker import OURS

type Cells = dict[str, str]  # by column; the first names the row

CALLS = {
    "descent cancer": "1,000 steps of gradient descent on 455 x 30, with costs",
    "predict one-row": "`predict_proba`, one row",
    **{f"predict {name}": f"`predict_proba`, `{name}`" for name in ("tall", "fashion", "imdb")},
    "cv adult-l1": "5 folds x 10 values of C, L2, on `adult-l1`'s data",
    "frames census": "From the census frame (8 text columns) to a fit",
    "frames census-row": "`predict_proba` on a frame of one row",
    "frames category": "A fit of a 200,000 x 30 frame and one category of 500 levels",
    "inference flights-summary": "Unpenalised fit and `summary` on `flights`",
    "inference firth": "Firth's fit on 100,000 x 30",
    "many stack": "`fit_many` on a stack of 4,000 models of 150 x 7",
    "many cancer-bootstrap": "`fit_many` on 1,000 resamples of `cancer`",
    "many text-labels": "128 labels of 24,229 x 24,955 sparse text",
    "many variants": "`scan` of 20,000 variants in 5,000 people, with 10 covariates",
    **{
        f"threads {w}": f"1,000 fits of `{w}` from two Python threads" for w in ("births", "cancer")
    },
}


def rewritten(page: str, rows: Iterable[tuple[str, Cells]]) -> str:
    for table, cells in rows:
        match = re.search(rf"^{re.escape(table)}.*\n(\|.*\n)+", page, re.MULTILINE)
        if not match:
            raise SystemExit(f"The page has no table that starts with {table!r}.")
        page = page[: match.start()] + _updated(match[0], cells) + page[match.end() :]
    return page


def _updated(table: str, cells: Cells) -> str:
    """A Markdown table with these cells written into it. A row's description is kept."""
    header, rules, *body = ([c.strip() for c in s.split("|")[1:-1]] for s in table.splitlines())
    rows = {line[0]: dict(zip(header, line, strict=True)) for line in body}
    row = rows.setdefault(cells[header[0]], {})
    row |= cells | ({"Problem": row["Problem"]} if "Problem" in row else {})
    added = [column for column in cells if column not in header]
    header += added
    lines = [header, *([row.get(column, "") for column in header] for row in rows.values())]
    text = [f"| {' | '.join(line)} |" for line in lines]
    return "\n".join([text[0], f"|{'|'.join(rules + ['---:'] * len(added))}|", *text[1:], ""])


def named_rows(found: list[Result]) -> Iterator[tuple[str, Cells]]:
    """The start of a table's header, and cells for one of its rows."""
    for r in (result for result in found if result.default_ratio):
        ours, theirs = r.row(f"{OURS} default"), r.row("sklearn default")
        cells = {"Ours": milliseconds(ours), "scikit-learn": milliseconds(theirs)}
        cells["Ratio"] = ratio(theirs, ours)
        if r.suite == "fit":
            cells["Its gap"] = number(theirs.gap, ".0e")
            yield "| Default fit", {"Default fit": f"`{r.case}`"} | cells
        if r.suite == "search":
            cells["Its held-out loss"] = number(theirs.gap, "+.1%")
            yield "| Default search", {"Default search": f"`{r.case}`"} | cells
    for r in (result for result in found if result.ratio):
        ours, rival = r.row(), r.rival
        time, name = {"Ours": milliseconds(ours)}, {"Workload": f"`{r.case}`"}
        default = {"Default": milliseconds(r.row(f"{OURS} default"))}
        duel = {"Its time": milliseconds(rival), "Ratio": ratio(rival, ours)}
        if r.suite == "fit":
            cells = name | {"Problem": r.problem} | time | duel
            cells["Fastest peer"] = report.peer_name(rival)
            cells["Our memory"] = number(ours.peak_mb, ".0f")
            cells["Its memory"] = number(rival.peak_mb, ".0f")
            yield "| Workload | Problem", cells
        if r.suite == "fit" and r.case in IN_EVERY_LAYOUT:
            for layout in "float32", "Fortran order":
                multiple = ratio(r.row(f"{OURS} {layout.split()[0]}"), ours)
                yield "| Layout", {"Layout": layout, f"`{r.case}`": multiple}
        if r.suite in ("paths", "small-paths"):
            cells = name | time | default
            for peer in "adelie", "glmnet":
                theirs = milliseconds(row := r.row(peer))
                cells[peer] = f"{theirs} ({ratio(row, ours)}x)" if theirs else "not timed"
            yield "| Workload | Ours", cells
        if call := CALLS.get(f"{r.suite} {r.case}"):
            table = "Many models" if r.suite == "many" else "Call"
            yield f"| {table} | Ours", {table: call, "Peer": report.peer_name(rival)} | time | duel
        if r.suite == "descent":
            lists = r.row("Python lists")
            duel = {"Its time": milliseconds(lists), "Ratio": ratio(lists, ours)}
            yield "| Call | Ours", {"Call": "The same", "Peer": "A loop over lists"} | time | duel


def sweep_rows(found: list[Result]) -> Iterator[tuple[str, Cells]]:
    """The same for the drawn problems. Each has a row, whether or not it has a ratio."""
    for suite in sorted({result.suite for result in found if _is_drawn_fit(result)}):
        sweep = [result for result in found if result.suite == suite]
        for name, value in report.sweep_statistics(sweep).items():
            yield "| Drawn fits", {"Drawn fits": name, f"Seed {suite.split('-')[1]}": value}
    for r in found:
        ours, rival = r.row(), r.rival
        cells = {"Problem": r.problem, "Ours": milliseconds(ours)}
        if r.suite.startswith("scaling-"):
            cells["Problem"] += f"; ten times the {r.suite.removeprefix('scaling-')}"
            cells["Growth in time"] = ratio(rival, ours)
            cells["Memory"] = f"{ours.peak_mb:,.0f} to {rival.peak_mb:,.0f}"
            yield "| Scaled", {"Scaled": r.case} | cells
        if match := re.fullmatch(r"seed-(\d+)-(\w+)", r.suite):
            cells |= {"Fastest peer": report.peer_name(rival), "Ratio": ratio(rival, ours)}
            if not r.ratio:
                cells["Fastest peer"] = (r.faults or [r.basis or "no answer to race to"])[0]
            draw = f"{match[1]}/{r.case}"
            if _is_drawn_fit(r):
                default, theirs = r.row(f"{OURS} default"), r.row("sklearn default")
                cells["Default ratio"] = ratio(theirs, default)
                cells["Its gap"] = number(theirs.gap, ".0e")
                yield "| Draw |", {"Draw": draw} | cells
            else:
                yield "| Call and draw", {"Call and draw": f"`{match[2]}` {draw}"} | cells


def _is_drawn_fit(result: Result) -> bool:
    return bool(re.fullmatch(r"seed-\d+-fit", result.suite))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.publish", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--docs", type=Path, default=Path("docs"), help="the folder of the pages")
    options = parser.parse_args()
    if absent := [str(file) for file in options.files if not file.exists()]:
        parser.error(f"there is no file {', '.join(absent)}")
    merged = {(r.suite, r.case): r for file in options.files for r in results.load(file)}
    found = [*merged.values()]
    for name, rows in ("benchmarks", named_rows(found)), ("sweep", sweep_rows(found)):
        page = options.docs / f"{name}.md"
        page.write_text(rewritten(page.read_text(), rows))
    if fits := [result for result in found if result.suite == "fit"]:
        charts.both_races(options.docs / "images/benchmarks.png", fits, are_named=True)
    if sweep := [result for result in found if _is_drawn_fit(result) and result.ratio]:
        charts.both_races(options.docs / "images/sweep.png", sweep, are_named=False)
