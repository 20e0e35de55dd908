"""Blanks and second spellings, each of which would silently add a class or a level."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

import numpy as np

from .._typing import Array

FEW_LEVELS = 100  # among more, such as names or addresses, two may well be spelled nearly alike
_WIDEST_CODE = 20  # digits, as many as a 64-bit integer has
_HEAD = 32  # rows, in which a few texts have most often all occurred

type FirstRows = dict[Any, int]  # the row in which each distinct text first occurs

# The zero-width space, the word joiner, the byte order mark and the soft hyphen.
_INVISIBLE = dict.fromkeys([0x200B, 0x2060, 0xFEFF, 0xAD])


def first_rows(texts: Sequence[Any], codes: Array) -> FirstRows:
    """Row i holds `texts[codes[i]]`, and every text occurs."""
    head = codes[:_HEAD].tolist()
    if len(set(head)) == len(texts):
        return {text: head.index(code) for code, text in enumerate(texts)}
    rows = np.full(len(texts), len(codes))
    np.minimum.at(rows, codes.astype(np.intp), np.arange(len(codes)))
    return dict(zip(texts, rows.tolist(), strict=True))


def joined(earlier: FirstRows, later: FirstRows, n_earlier: int) -> FirstRows:
    """Of two blocks, the first of which has `n_earlier` rows."""
    return {text: row + n_earlier for text, row in later.items()} | earlier


def refuse_typos(rows: FirstRows, owner: str, noun: str) -> None:
    seen: dict[str, Any] = {}
    for text in sorted(rows, key=rows.__getitem__):
        if not (key := _normalised(text)):
            raise ValueError(
                f"{owner} has the blank {noun} {text!r:.60} in row {rows[text]}. Fill it in or "
                f"leave out such rows. If it is a {noun} of its own, use a categorical type."
            )
        if (first := seen.setdefault(key, text)) is not text:
            look_alike = _in_form("NFC", first) == _in_form("NFC", text)
            show = ascii if look_alike else repr
            raise ValueError(
                f"{owner} has {show(first):.80} in row {rows[first]} and {show(text):.80} in row "
                f"{rows[text]}, which differ only in spacing, letter case, a final full stop or "
                f"Unicode form. Spell them alike. If they are two {noun}s, use a categorical type."
            )


def refuse_respellings(unseen: list[str], known: Collection[Any], owner: str) -> None:
    """At prediction, a blank or a second spelling of a level would pass for a new level."""
    keys = {_normalised(level): level for level in known} if len(known) <= FEW_LEVELS else {}
    for text in unseen:
        if keys and not _normalised(text):
            raise ValueError(f"{owner} has the blank level {text!r:.60}. Fill it in.")
        if seen := _known_code(text, known) or (keys and keys.get(_normalised(text))):
            raise ValueError(
                f"{owner} has the level {text!r:.80} where the fit saw {seen!r:.80}. Spell them "
                "alike. If it is a new level, set unseen_levels='zero'."
            )


def _known_code(text: str, known: Collection[Any]) -> str | None:
    """Read as a number and written again, the code "02134" becomes "2134" or "2134.0"."""
    if not (digits := text.removesuffix(".0")).isdecimal():
        return None
    padded = (digits.lstrip("0").zfill(width) for width in range(1, _WIDEST_CODE + 1))
    return next((code for code in padded if code in known), None)


def _normalised(text: str | bytes) -> str:
    """What two spellings have in common. A single letter keeps its case, as in "a" and "A"."""
    if isinstance(text, bytes) or not text.isascii():
        text = _in_form("NFC", text).translate(_INVISIBLE)
    core = "".join(text.split())
    core = core[:-1] if len(core) > 1 and core[-1] in ".\u3002\uff0e" else core
    if len(core) == 1 and core.isalpha():
        return core
    return _in_form("NFKC", core).casefold()


def _in_form(form: Literal["NFC", "NFKC"], text: str | bytes) -> str:
    decoded = text.decode(errors="surrogateescape") if isinstance(text, bytes) else text
    if decoded.isascii():
        return decoded
    from unicodedata import normalize  # not at import, which it would slow

    return normalize(form, decoded)
