"""Text that is really numbers or dates, and would get a coefficient for each of its values."""

import re

_SAMPLE = 200
_MANY = 20
_BLANKS = frozenset(["", "?", "-", ".", "na", "n/a", "#n/a", "nan", "null", "none", "missing"])
_BEFORE, _AFTER = r"[-+\u2212$€£¥(\s]*", r"[$€£¥%)\s]*"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d{{4}}-(0\d|1[0-2])"
    rf"|(\d\d?[- ])?{_MONTH}[- ](\d\d?, )?\d{{2,4}}"
)
_CLOCK = r"\d\d?:\d\d[-+:.\d apmzutc]*"
# Dates come first, since 31.01.2024 passes for a number with separators.
_PATTERNS = {
    "dates or times": rf"({_DAY})([t ]{_CLOCK})?|{_CLOCK}",
    "numbers": rf"{_BEFORE}[.,]?\d[\d.,'\u2019\s]*(e[-+]?\d+)?{_AFTER}",
}


def refuse_disguised(name: str, levels: list[str]) -> None:
    """A few numbers among words, as in "1", "2", "3+", are levels like any other."""
    sample = levels[:: 1 + len(levels) // _SAMPLE]
    filled = [level for level in sample if level.strip().lower() not in _BLANKS]
    for kind, pattern in _PATTERNS.items():
        matches = re.compile(pattern, re.IGNORECASE).fullmatch
        alike = [level for level in filled if len(level) < 64 and matches(level.strip())]
        if alike and (len(alike) == len(filled) or len(alike) > max(_MANY, len(filled) / 2)):
            others = [level for level in sample if level not in alike]
            exception = f", but also {others[0]!r:.60}" if others else ""
            raise ValueError(
                f"Column {name!r} of X is text that looks like {kind}, such as "
                f"{max(alike, key=len)!r}{exception}. Convert it to plain numbers, or give it a "
                f"categorical type to fit each of its {len(levels)} values as a level."
            )
