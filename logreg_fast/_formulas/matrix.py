"""The model matrix.

A term that is a plain column or simple arithmetic is *direct*: it is computed without formulaic.
A direct categorical term is stored as integer codes, not as dummy columns.
"""

import math
import warnings
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._annotations import pandas
from .._explanations import require_room
from .._inference.validity import require_few_coefficients
from .._inputs.assembly import Coded, assemble
from .._inputs.columns import listed
from .._problem.storage import Features
from .._typing import Array, Indices
from .formula import ELEMENTWISE, Formula, Term, is_arithmetic, plain_variable
from .variables import Variables, levels_of

_MANY_LEVELS = 8  # with this many, formulaic is asked to code each level once, not each row
# formulaic's warning about unseen levels, when all that it lists is a missing value.
_ONLY_MISSING_LEVELS = r".*: \{(nan|np\.float\d+\(nan\)|None|<NA>)\}\."
_CORRECTIONS = {"exp10": partial(np.power, 10.0)}  # formulaic 1.2 computes x**10


class Part(NamedTuple):
    """A term's columns."""

    term: Term
    names: list[str]
    is_direct: bool
    places: Array | None = None  # of a direct factor: each level's column among `names`, or -1


@dataclass(frozen=True)
class ModelMatrix:
    """Builds the matrix for any rows. The intercept has a column only if it is the only term."""

    formula: Formula
    parts: list[Part]
    spec: Any  # formulaic's, for the terms that are not direct
    places: Indices  # for each name of each part, its column; -1 once it is dropped

    @classmethod
    def learn(cls, formula: Formula, variables: Variables) -> tuple[ModelMatrix, Features]:
        uses = Counter(factor for term in formula.terms for factor in term.factors)
        require_few_coefficients(sum(_least_width(term, variables) for term in formula.terms))
        direct = {
            term.name: part
            for term in formula.terms
            if uses[term.name] == 1 and (part := _direct(term, variables, formula))
        }
        others, spec, names = [term for term in formula.terms if term.name not in direct], None, {}
        values = np.empty((variables.n_rows, 0))
        if others:
            width = sum(_least_width(term, variables) for term in others)
            require_room((variables.n_rows, 2 * width), "Drop an interaction, or merge levels.")
            values, spec = evaluate(_new_spec(others, formula.has_intercept), formula, variables)
            names = {each.term: each.columns for each in spec.structure}
        parts = [
            direct.get(term.name)
            or Part(term, [_plain(n, term) for n in names[term.parsed]], False)
            for term in formula.terms
        ]
        matrix = cls(formula, parts, spec, np.arange(sum(len(part.names) for part in parts)))
        return matrix, matrix._assembled(variables, values)

    @property
    def width(self) -> int:
        return int(np.count_nonzero(self.places >= 0))

    @property
    def names(self) -> list[str]:
        names = [name for part in self.parts for name in part.names]
        return [name for name, place in zip(names, self.places, strict=True) if place >= 0]

    def places_by_part(self) -> list[Indices]:
        return np.split(self.places, np.cumsum([len(part.names) for part in self.parts]))[:-1]

    def columns_by_term(self) -> list[tuple[Term, Indices]]:
        """Each term with its columns. A term whose columns were all dropped is left out."""
        pairs = zip(self.formula.terms, self.places_by_part(), strict=True)
        return [(term, at[at >= 0]) for term, at in pairs if (at >= 0).any()]

    def names_of(self, terms: Any) -> list[str]:
        """The coefficients that these terms, variables or coefficients stand for."""
        names = self.names
        known = {name: [name] for name in ["intercept"] * self.formula.has_intercept + names}
        for term, columns in self.columns_by_term():
            own = [names[j] for j in columns]
            known |= {term.main_variable or term.name: own, term.name: own}
        for name in (wanted := [terms] if isinstance(terms, str) else list(terms)):
            if name not in known:
                raise ValueError(f"{name!r} is none of the terms {listed(map(repr, known))}.")
        return [each for name in wanted for each in known[name]]

    def without(self, columns: Indices) -> ModelMatrix:
        is_kept = (self.places >= 0) & ~np.isin(self.places, columns)
        return replace(self, places=np.where(is_kept, is_kept.cumsum() - 1, -1))

    def with_all_columns(self) -> ModelMatrix:
        """As it was before `without` dropped any."""
        return replace(self, places=np.arange(len(self.places)))

    def of(self, variables: Variables) -> Features:
        values = np.empty((variables.n_rows, 0))
        if self.spec is not None:
            values = evaluate(self.spec, self.formula, variables)[0]
        return self._assembled(variables, values)

    def _assembled(self, variables: Variables, values: Array) -> Features:
        if not self.width:
            return np.ones((variables.n_rows, 1))
        numbers: dict[int, Array] = {}
        factors = []
        evaluated = iter(values.T[int(self.formula.has_intercept) :])
        for part, places in zip(self.parts, self.places_by_part(), strict=True):
            given = variables.columns[part.term.variables[0]]
            if part.places is None:
                columns = [
                    _numbers(part.term, variables) if part.is_direct else next(evaluated)
                    for _ in places
                ]
                numbers |= {int(j): x for j, x in zip(places, columns, strict=True) if j >= 0}
            elif len(kept := places[places >= 0]):
                at = np.append(places, -1).astype(np.int32)[part.places]
                factors.append(Coded(range(kept[0], kept[-1] + 1), at, given.codes))
        return assemble(numbers, {}, factors, (variables.n_rows, self.width))


def evaluate(spec: Any, formula: Formula, variables: Variables) -> tuple[Array, Any]:
    """Evaluate formulaic's `ModelSpec`. Returns the matrix, and the spec with its fitted state."""
    from formulaic.errors import DataMismatchWarning, FormulaicError

    columns = {  # a power of integers would overflow
        name: values.astype(float) if values.dtype == np.int64 else values
        for name, values in variables.columns.items()
    }
    frame = pandas.DataFrame(columns, copy=False)
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("error", DataMismatchWarning)  # or a new level would be all zeros
            warnings.filterwarnings("ignore", _ONLY_MISSING_LEVELS, DataMismatchWarning)
            materializer = spec.get_materializer(frame, context=_CORRECTIONS | formula.context)
            matrix = materializer.get_model_matrix(spec)
    except (FormulaicError, DataMismatchWarning, TypeError) as error:
        raise ValueError(f"The formula cannot be evaluated: {error}") from error
    values = np.asarray(matrix, np.float64)
    for expression, factor in materializer.factor_cache.items():
        # A computed level can be missing, as it is outside the bins of `pandas.cut`. formulaic
        # would code it as all zeros, which is the reference level.
        is_computed = not plain_variable(expression, list(columns))
        if is_computed and factor.metadata.kind.value == "categorical":
            is_missing = np.asarray(pandas.isna(factor.values.__wrapped__))
            if is_missing.any():
                values = np.where(is_missing[:, None], np.nan, values)
    return values, matrix.model_spec


def evaluate_response(formula: Formula, variables: Variables) -> Array:
    values = evaluate(_new_spec([formula.response], False), formula, variables)[0]
    if values.shape[1] != 1:
        raise ValueError(f"Make the response {formula.response.name} a column of data.")
    return values[:, 0]


def _new_spec(terms: list[Term], has_intercept: bool) -> Any:
    import formulaic

    parsed = formulaic.Formula(["1"] * has_intercept + [term.parsed for term in terms])
    return formulaic.ModelSpec(parsed, output="numpy", na_action="ignore")


def _least_width(term: Term, variables: Variables) -> int:
    names = (plain_variable(factor, term.variables) for factor in term.factors)
    levels = (levels_of(variables.columns[name]) for name in names if name)
    return math.prod(len(each) - 1 for each in levels if each is not None)


def _direct(term: Term, variables: Variables, formula: Formula) -> Part | None:
    """The term's columns if it can be direct. No other term may share its factor."""
    if (name := term.main_variable) is None:
        are_numbers = all(variables.columns[each].dtype.kind in "if" for each in term.variables)
        return (
            Part(term, [term.name], True) if are_numbers and is_arithmetic(term, formula) else None
        )
    if (levels := levels_of(given := variables.columns[name])) is None:
        return Part(term, [name], True) if term.name == name else None
    if not formula.has_intercept:
        return None
    if term.name in (name, f"C({name})"):
        return Part(
            term, [f"{name}[{each}]" for each in levels[1:]], True, np.arange(len(levels)) - 1
        )
    if len(levels) < _MANY_LEVELS or term.variables != [name]:
        return None
    each = pandas.Categorical.from_codes(range(len(levels)), dtype=given.dtype)
    coding, spec = evaluate(_new_spec([term], True), formula, Variables({name: each}, len(each)))
    coding = coding[:, 1:]
    if not (np.isin(coding, (0, 1)).all() and coding.sum(axis=1).max() == 1):
        return None
    places = np.where(coding.any(axis=1), coding.argmax(axis=1), -1)
    return Part(term, [_plain(each, term) for each in spec.column_names[1:]], True, places)


def _numbers(term: Term, variables: Variables) -> Array:
    if term.variables == [term.name]:
        return np.asarray(variables.columns[term.name])
    columns = {name: variables.columns[name].astype(float) for name in term.variables}
    try:
        with np.errstate(all="ignore"):
            values = eval(term.name, {"__builtins__": {}} | ELEMENTWISE, columns)
        return np.asarray(values, np.float64).reshape(variables.n_rows)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The term {term.name} cannot be evaluated: {error}") from error


def _plain(name: str, term: Term) -> str:
    """`C(sex, ...)[T.male]` is `sex[male]`, as it is for an estimator."""
    for factor in term.factors:
        if variable := plain_variable(factor, term.variables):
            name = name.replace(f"{factor}[T.", f"{factor}[").replace(f"{factor}[", f"{variable}[")
    return name
