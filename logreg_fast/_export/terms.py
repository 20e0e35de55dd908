"""A fitted model as a sum with one term for each column of X. Every export starts from this."""

from typing import Any, NamedTuple

import numpy as np

from .._classifier import LinearClassifier
from .._inputs.encoding import Encoding
from .._inputs.levels import NUMBERS, TEXT, as_number
from .._inputs.numbers import require_finite
from .._inputs.preparation import INFREQUENT, MISSING
from .._typing import Array, Floats

BOOLEANS = "booleans"


class Number(NamedTuple):
    """A numeric column. `slope` and `flag` have an entry for each row of `coef_`."""

    name: str
    slope: Floats
    fill: float | None  # None if a missing value is refused
    flag: Floats  # the effect of a missing value, beyond that of the fill
    is_boolean: bool


class Category(NamedTuple):
    """A categorical column. Each effect has an entry for each row of `coef_`."""

    name: str
    kind: str  # TEXT, NUMBERS or BOOLEANS
    effects: dict[Any, Floats]  # by the value that a row has
    missing: Floats | None  # None if a missing value is an error
    unseen: Floats | None  # None if an unseen level is an error


class Terms(NamedTuple):
    columns: list[Number | Category]
    intercept: Floats
    classes: Array
    is_frame: bool
    is_named: bool


def terms_of(model: LinearClassifier, target: str) -> Terms:
    coef = require_finite(model._dense_coef(), "coef_").T
    if model.needs_offset_:
        raise ValueError(f"A model that was fitted with an offset cannot be exported to {target}.")
    if hasattr(model, "multilabel_"):
        raise ValueError(f"{type(model).__name__} cannot be exported to {target}.")
    encoding = model.encoding_ or Encoding.of_array(len(coef))
    table = np.vstack([coef, np.zeros(coef.shape[1])])  # a place of -1 has no effect
    columns: list[Number | Category] = []
    for j, name in enumerate(encoding.columns):
        if name in encoding.levels:
            columns.append(_category(encoding, j, table, model.unseen_levels, target))
        else:
            start, fill, flag = encoding.number_places(j)
            columns.append(Number(name, table[start], fill, table[flag], name in encoding.booleans))
    intercept = require_finite(np.asarray(model.intercept_, float), "intercept_")
    return Terms(columns, intercept, model.classes_, encoding.is_frame, encoding.is_named)


def _category(encoding: Encoding, j: int, table: Floats, rule: str, target: str) -> Category:
    name, places = encoding.columns[j], encoding.level_places(j)
    levels = [level for level in places if level not in (MISSING, INFREQUENT)]
    kinds = encoding.types.get(name)
    if kinds is None:  # format 1 did not record them
        is_text = not any(
            as_number(each) is not None or each in ("True", "False") for each in levels
        )
        kinds = [TEXT if is_text else "values of an unknown type"]
    if kinds not in ([TEXT], [NUMBERS], [BOOLEANS]):
        raise ValueError(
            f"Column {name!r} has {' and '.join(kinds)} as its levels, which cannot be exported to "
            f"{target}. Convert them to text or numbers, and fit again."
        )
    effects = {_value(level, kinds[0]): table[places[level]] for level in levels}
    for value in [each for each in effects if type(each) is float and abs(each) < 1e38]:
        if float(str(np.float32(value))) == value:  # the level 0.1 also matches float32(0.1)
            effects.setdefault(float(np.float32(value)), effects[value])
    missing, unseen = encoding.missing_place(j), encoding.unseen_place(j, rule)
    return Category(
        name, kinds[0], effects, *(None if p is None else table[p] for p in (missing, unseen))
    )


def _value(level: str, kind: str) -> Any:
    if kind == NUMBERS:
        return int(level) if level.lstrip("-").isdecimal() else float(level)
    return level if kind == TEXT else level == "True"
