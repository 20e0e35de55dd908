"""Checks on scalar arguments."""

import math
from numbers import Integral, Real

import numpy as np

# The built-in types come first, since a test against an abstract one is slow.
_NUMBERS, _INTEGERS, _BOOLEANS = (float, int, Real), (int, Integral), (bool, np.bool_)
_NO_NUMBERS = (bool, np.timedelta64)  # though Python and NumPy count them among the integers


def positive(value: object, name: str, *, zero: bool = False, infinity: bool = False) -> float:
    if isinstance(value, _NUMBERS) and not isinstance(value, _NO_NUMBERS):
        try:
            number = float(value)
        except OverflowError:
            raise ValueError(f"{name} is too large for a float.") from None
        if 0 < number < math.inf or (zero and number == 0) or (infinity and number == math.inf):
            return number
    wanted = "a finite number, zero or more" if zero else "a positive number"
    raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def count(value: object, name: str, least: int = 0) -> int:
    """A whole number. 1e4 is one, since people write iteration counts that way."""
    is_whole = value.is_integer() if isinstance(value, float) else isinstance(value, _INTEGERS)
    if is_whole and not isinstance(value, _NO_NUMBERS) and int(value) >= least:  # type: ignore[call-overload]
        return int(value)  # type: ignore[call-overload,no-any-return]
    raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def gap_and_steps(tol: object, max_iter: object) -> tuple[float, int]:
    """The relative gap that `tol` asks for, which is its square, and the most steps to take."""
    root = positive(tol, "tol", zero=True)
    return root * root, count(max_iter, "max_iter")


def flag(value: object, name: str) -> bool:
    if isinstance(value, _BOOLEANS):
        return bool(value)
    raise ValueError(f"{name} must be True or False, not {value!r}.")


def is_verbose(verbose: object) -> bool:
    return bool(verbose if isinstance(verbose, _BOOLEANS) else count(verbose, "verbose"))


def thread_count(n_jobs: object) -> int | None:
    if n_jobs is None:
        return None
    if isinstance(n_jobs, _INTEGERS) and not isinstance(n_jobs, np.timedelta64) and n_jobs != 0:
        return int(n_jobs)
    raise ValueError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")


def one_of(value: object, name: str, choices: tuple[str, ...]) -> str:
    if isinstance(value, str) and value in choices:
        return value
    *others, last = map(repr, choices)
    raise ValueError(f"{name} must be {', '.join(others)} or {last}, not {value!r}.")


def unseen_rule(unseen_levels: object) -> str:
    return one_of(unseen_levels, "unseen_levels", ("auto", "error", "zero"))
