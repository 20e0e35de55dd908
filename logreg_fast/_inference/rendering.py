"""A table with a title and notes, as text and as HTML."""

from typing import NamedTuple


class Page(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    n_labels: int  # the first columns, which hold names
    notes: list[str]


def number(value: float) -> str:
    """Four significant digits."""
    return f"{value:#.4g}".removesuffix(".")


def probability(value: float) -> str:
    """Three significant digits. A p value that underflows is shown as a bound, not as zero."""
    return "<1e-300" if value < 1e-300 else f"{value:#.3g}"


def as_text(page: Page) -> str:
    table = [page.header, *([_on_one_line(cell) for cell in row] for row in page.rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    header, *body = (
        "  ".join(
            cell.ljust(width) if place < page.n_labels else cell.rjust(width)
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in table
    )
    rule = "-" * len(header)
    return "\n".join([page.title, rule, header, rule, *body, rule, *page.notes])


def as_html(page: Page) -> str:
    from html import escape  # not at import: it loads a table of 2,000 entities

    def line(cells: list[str], tag: str) -> str:
        labels = (f'<th style="text-align:left">{escape(c)}</th>' for c in cells[: page.n_labels])
        values = (f"<{tag}>{escape(cell)}</{tag}>" for cell in cells[page.n_labels :])
        return f"<tr>{''.join(labels)}{''.join(values)}</tr>"

    body = "\n".join(line(row, "td") for row in page.rows)
    return (
        f"<table>\n<caption>{escape(page.title)}</caption>\n"
        f"<thead>{line(page.header, 'th')}</thead>\n<tbody>\n{body}\n</tbody>\n</table>\n"
        f"<p>{'<br>'.join(map(escape, page.notes))}</p>"
    )


def _on_one_line(cell: str) -> str:
    return cell if cell.isprintable() else repr(cell)[1:-1]
