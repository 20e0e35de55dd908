"""The text and the type of a level, which do not depend on the library that held it."""

from datetime import UTC, date, datetime, time, timedelta
from numbers import Integral, Number, Real
from typing import Any

import numpy as np

TEXT, NUMBERS = "text", "numbers"


def is_missing(value: object) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA compares to NA.
    return value is None or not isinstance(same := value == value, bool | np.bool_) or not same


def is_number(value: object) -> bool:
    """A Decimal is a Number but no Real, and NumPy counts its durations among the integers."""
    return isinstance(value, Number) and not isinstance(value, complex | np.timedelta64)


def spell(level: object) -> str:
    """Values that libraries turn into one another, such as 1 and 1.0, have one spelling."""
    return typed_spelling(level)[1]


def typed_spelling(level: Any) -> tuple[str, str]:
    """What a message calls values of this type, and the level as text. Both are saved."""
    if isinstance(level, str):
        return TEXT, str.__str__(level)  # of an enum member, the value
    if isinstance(level, bool | np.bool_):
        return "booleans", str(level)
    if is_number(level):
        return "rounded floats" if _is_rounded(level) else NUMBERS, _spell_number(level)
    if isinstance(level, datetime) and level.tzinfo is not None:
        return "dates with a time zone", str(level.astimezone(UTC))
    if isinstance(level, date):
        return "dates", str(level).removesuffix(" 00:00:00")
    if isinstance(level, time):
        return "times", str(level)
    if isinstance(level, timedelta):
        text = str(timedelta(level.days, level.seconds, level.microseconds))
        rest = getattr(level, "nanoseconds", 0)
        return "durations", f"{text} {rest} ns" if rest else text
    if hasattr(level, "closed_left"):  # pandas' Interval
        (kind, left), right = typed_spelling(level.left), spell(level.right)
        opening, closing = "(["[level.closed_left], ")]"[level.closed_right]
        return f"intervals of {kind}", f"{opening}{left}, {right}{closing}"
    if hasattr(level, "freqstr"):  # pandas' Period
        return f"periods of {level.freqstr}", str(level)
    return f"{type(level).__name__} values", str(level)


def _is_rounded(number: object) -> bool:
    """Whether it is a float so large that several integers, such as ids, would round to it."""
    if not isinstance(number, float | np.floating):
        return False
    return bool(2 ** (np.finfo(type(number)).nmant + 1) <= abs(float(number)) < np.inf)


def _spell_number(number: Any) -> str:
    if isinstance(number, Integral) or (abs(number) != np.inf and number == int(number)):
        return str(int(number))
    double = float(number)
    if not isinstance(number, Real) and type(number)(repr(double)) != number:  # a long Decimal
        return f"{number:f}".rstrip("0")
    short = float(f"{double:.6g}")  # any six digits survive single precision
    return repr(short if float(np.float32(short)) == double and short % 1 else double)


def spell_as_format_1(level: object) -> str:
    """How a model saved in format 1 spells a level that did not come from Arrow."""
    is_whole = isinstance(level, float) and level.is_integer()
    return str(int(level) if is_whole else level)  # type: ignore[call-overload]


def as_number(level: str) -> object:
    """The exact number that the text stands for, or None."""
    from decimal import Decimal  # not at import, which it would slow

    try:
        number = Decimal(level)
    except ArithmeticError:
        return None
    return number if number.is_finite() else None
