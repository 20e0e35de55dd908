"""SQL expressions for the probabilities. sqlglot quotes and escapes the names and levels."""

from collections import Counter
from typing import Any

import numpy as np
from sqlglot import Dialect, exp

from .._inputs.levels import NUMBERS
from .._problem.family import family_with_outputs
from .._typing import Floats
from .terms import Category, Number, Terms

_LARGEST_LOGIT = 690  # PostgreSQL raises an error if EXP overflows or underflows
_MOST_TERMS = 2_000_000  # in all the expressions: each of k classes has k differences
_STORE_NAN = ("duckdb", "postgres")  # dialects whose doubles can be NaN, and for which NaN = NaN


def convert(terms: Terms, dialect: str | None, table: str | None) -> list[str]:
    """For each output, 1 / (1 + the sum over the other classes of their odds against it)."""
    _check(terms)
    engine = type(Dialect.get_or_raise(dialect)).__name__.lower()  # without any settings
    n_outputs, expressions = len(terms.intercept), []
    logits = family_with_outputs(n_outputs).class_logits(np.eye(n_outputs)).T
    for own in range(len(logits))[-n_outputs:]:
        contrasts = np.delete(logits, own, axis=0) - logits[own]
        differences = [_logit(terms, contrast, table, engine) for contrast in contrasts]
        # LEAST and GREATEST skip a NULL in some engines, so it is looked for first.
        is_known = exp.Is(this=differences[0].copy(), expression=exp.Null()).not_(copy=False)
        odds = [exp.Exp(this=_clipped(each, engine)) for each in differences]
        total = _sum([_number(1), *odds])
        share = exp.Div(this=_number(1), expression=total, typed=True)
        whole = exp.Case(ifs=[exp.If(this=is_known, true=share)])
        expressions.append(whole.sql(dialect, copy=False))
    return expressions


def _check(terms: Terms) -> None:
    names = Counter(term.name.lower() for term in terms.columns)
    size = sum(len(getattr(term, "effects", "x")) for term in terms.columns if _matters(term))
    if size * len(terms.intercept) * len(terms.classes) > _MOST_TERMS:
        raise ValueError(f"The SQL would have over {_MOST_TERMS:,} terms. Use a lasso, or ONNX.")
    for term in terms.columns:
        texts = [term.name, *(str(level) for level in getattr(term, "effects", ()))]
        if names[term.name.lower()] > 1 or not term.name or any("\0" in text for text in texts):
            raise ValueError(
                f"Column {term.name!r} cannot be exported to SQL: its name is empty or differs "
                "from another only in case, or it has a null character."
            )


def _matters(term: Number | Category) -> bool:
    return isinstance(term, Category) or bool(term.slope.any() or term.flag.any())


def _logit(terms: Terms, contrast: Floats, table: str | None, engine: str) -> Any:
    """A difference of two classes' logits. It is NULL for a row that the model would refuse."""
    parts = [_number(float(terms.intercept @ contrast))]
    for term in filter(_matters, terms.columns):
        write: Any = _of_category if isinstance(term, Category) else _of_number
        parts.append(write(_column(term.name, table, engine), term, contrast, engine))
    return _sum(parts)


def _column(name: str, table: str | None, engine: str) -> Any:
    if engine == "sqlite" and table is None:
        # SQLite reads a name in double quotes as a string if no column has it. In backticks, it
        # reports an error.
        return exp.Var(this="`" + name.replace("`", "``") + "`")
    return exp.column(name, table, quoted=True)


def _as_double(column: Any, engine: str) -> Any:
    """NULL for anything that is not a number."""
    number = exp.cast(column, "double")
    if engine == "sqlite":  # it casts text such as '' and 'NA' to 0
        return exp.Case(ifs=[exp.If(this=number.eq(column), true=number)])
    if engine in _STORE_NAN:
        return exp.Nullif(this=number, expression=exp.cast(exp.Literal.string("NaN"), "double"))
    return number


def _of_number(column: Any, term: Number, contrast: Floats, engine: str) -> Any:
    slope = float(term.slope @ contrast)
    if term.is_boolean:  # PostgreSQL casts no boolean to a double
        effect = _lookup(column, {True: slope, False: 0.0}, None)
    else:
        effect = exp.Mul(this=_as_double(column, engine), expression=_number(slope))
    if term.fill is None:
        return effect
    return exp.Coalesce(
        this=effect, expressions=[_number(term.fill * slope + float(term.flag @ contrast))]
    )


def _of_category(column: Any, term: Category, contrast: Floats, engine: str) -> Any:
    missing, unseen = (
        None if e is None else float(e @ contrast) for e in (term.missing, term.unseen)
    )
    effects = {level: float(effect @ contrast) for level, effect in term.effects.items()}
    known = _lookup(column.copy(), {k: v for k, v in effects.items() if v != unseen}, unseen)
    if term.kind == NUMBERS:
        column = _as_double(column, engine)
    is_missing = exp.Is(this=column, expression=exp.Null())
    return exp.Case(ifs=[exp.If(this=is_missing, true=_number(missing))], default=known)


def _lookup(column: Any, effects: dict[Any, float], otherwise: float | None) -> Any:
    cases = [exp.If(this=exp.convert(key), true=_number(value)) for key, value in effects.items()]
    return (
        exp.Case(this=column, ifs=cases, default=_number(otherwise))
        if cases
        else _number(otherwise)
    )


def _number(value: float | None) -> Any:
    """A literal with an exponent. Without one, DuckDB and MySQL read a DECIMAL, not a double."""
    if value is None:
        return exp.Null()
    literal = exp.Literal(this=np.format_float_scientific(abs(value), trim="0"), is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def _clipped(logit: Any, engine: str) -> Any:
    # Called by name. sqlglot's own GREATEST changes between its versions, and in some dialects it
    # repeats the whole logit to emulate a rule for NULL that is not needed here.
    larger, smaller = ("MAX", "MIN") if engine == "sqlite" else ("GREATEST", "LEAST")
    above = exp.Anonymous(this=larger, expressions=[logit, _number(-_LARGEST_LOGIT)])
    least = exp.Anonymous(this=smaller, expressions=[above, _number(_LARGEST_LOGIT)])
    return exp.cast(least, "double", copy=False)


def _sum(parts: list[Any]) -> Any:
    """Add in a balanced tree, since engines limit the depth of an expression."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return exp.Paren(this=exp.Add(this=_sum(parts[:half]), expression=_sum(parts[half:])))
