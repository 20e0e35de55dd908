"""A formula's response, terms and variables, as formulaic parses them."""

import ast
import re
from collections.abc import Mapping
from functools import lru_cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

ELEMENTWISE = {"I": np.asarray, "np": np, "log": np.log, "exp": np.exp}  # as formulaic has them
_ARITHMETIC = ast.Module | ast.Expr | ast.Call | ast.BinOp | ast.Constant | ast.Load | ast.operator
_NOT_AS_IN_R = {
    "factor": "write C(x) for factor(x)",
    "relevel": "write C(x, contr.treatment(level)) for relevel",
    "ns": "write cr(x, df=4, constraints='center') for a natural spline",
    "offset": "pass the offset as the argument offset=",
    "cbind": "put the successes on the left, and pass trials=",
}


class Term(NamedTuple):
    name: str
    uses: dict[str, list[str]]  # each expression that it is the product of, with its columns
    parsed: Any

    @property
    def factors(self) -> list[str]:
        return list(self.uses)

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.uses.values() for name in names))

    @property
    def transformed_variables(self) -> list[str]:
        """Those that it uses other than as they are or as `C(variable)`."""
        return [v for f, names in self.uses.items() for v in names if not plain_variable(f, [v])]

    @property
    def main_variable(self) -> str | None:
        """The column's name if the term is `x` or `C(x, ...)`, and otherwise None."""
        return plain_variable(self.factors[0], self.variables) if len(self.factors) == 1 else None


class Formula(NamedTuple):
    text: str
    response: Term
    terms: list[Term]  # without the intercept
    has_intercept: bool
    absorbed: list[Term]
    context: dict[str, Any]  # the caller's functions and constants that it names

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term.variables))

    def declared_factors(self) -> set[str]:
        """The variables that it only ever uses as `C(variable)`."""
        uses = [(f, v) for term in self.terms for f, names in term.uses.items() for v in names]
        return set(self.variables) - {v for f, v in uses if f == v or not plain_variable(f, [v])}


def plain_variable(factor: str, variables: list[str]) -> str | None:
    for name in variables:
        if factor == name or re.match(rf"C\(`?{re.escape(name)}`?[,)]", factor):
            return name
    return None


def parse(text: str, columns: list[Any], others: list[str], scope: Mapping[str, Any]) -> Formula:
    """A dot in the formula stands for all the `columns` except the response and `others`."""
    import formulaic
    from formulaic.transforms import TRANSFORMS

    if not isinstance(text, str):
        raise ValueError(f"formula must be a string such as 'y ~ x', not {type(text).__name__}.")
    available = [name for name in columns if isinstance(name, str) and name not in others]
    try:
        parsed = formulaic.Formula(text, _context={"__formulaic_variables_available__": available})
    except (formulaic.errors.FormulaicError, SyntaxError) as error:
        advice = ' Write a name that Python reserves as Q("class").' * isinstance(
            error, SyntaxError
        )
        cause = str(error).splitlines()[0].rstrip(".")
        raise ValueError(f"The formula {text!r} cannot be read: {cause}.{advice}") from None
    _refuse_powers(text)
    left, right = getattr(parsed, "lhs", ()), getattr(parsed, "rhs", ())
    parts = right if isinstance(right, tuple) else (right,)
    if isinstance(left, tuple) or len(left) != 1 or len(parts) > 2:
        raise ValueError(
            f"The formula must be like 'y ~ x' or 'y ~ x | group', with one response: {text!r}. "
            "For counts, put the successes on the left and pass trials."
        )
    context = {}

    def read(term: Any) -> Term:
        uses = {}
        for factor in term.factors:
            is_lookup = factor.eval_method.value == "lookup"
            names = [factor.expr] if is_lookup else _names_in(factor.expr)
            uses[factor.expr] = [name for name in names if name in columns or is_lookup]
            for name in set(names).difference(uses[factor.expr]):
                if name in scope and (name not in TRANSFORMS or _is_own_function(scope[name])):
                    context[name] = scope[name]
        return Term(":".join(uses), uses, term)

    terms, *absorbed = ([read(term) for term in part if term != "1"] for part in parts)
    fixed, response = absorbed[0] if absorbed else [], read(left[0])
    for term in terms:
        if not term.variables:
            raise ValueError(f"The term {term.name} uses no column of data.")
        if term.name == "intercept" and "1" in list(parts[0]):
            raise ValueError("The column 'intercept' would share its name with the intercept.")
        if set(term.variables) & set(response.variables):
            raise ValueError(f"The term {term.name} uses the response, {response.name}.")
    for term in fixed:
        if term.factors != term.variables:
            raise ValueError(
                f"A fixed effect must be a column, or a:b of columns, not {term.name}."
            )
    return Formula(text, response, terms, bool(fixed) or "1" in list(parts[0]), fixed, context)


def _refuse_powers(text: str) -> None:
    """In a formula, a power crosses terms with each other, so x^2 would silently be just x."""
    from formulaic.parser.algos.tokenize import tokenize

    tokens = list(tokenize(text)) if "^" in text or "**" in text else []
    words = [each.token for each in tokens]
    for end in (k for k, word in enumerate(words) if word in ("^", "**")):
        start, depth = end, 0
        while start == end or depth:
            start -= 1
            depth += (words[start] == ")") - (words[start] == "(")
        n_terms = sum(each.kind.value in ("name", "python") for each in tokens[start:end])
        if n_terms == 1 and "." not in words[start:end]:
            base, power = "".join(words[start:end]), words[end + 1]
            raise ValueError(
                f"In a formula, {base}{words[end]}{power} is not a power. Write I({base}**{power})."
            )


def _is_own_function(value: Any) -> bool:
    """Only a function written in Python overrides a transform of formulaic.

    The caller's variable `C`, or `log` imported from `math`, must not.
    """
    return isinstance(value, FunctionType)


def require_no_outside_columns(formula: Formula, n_rows: int) -> None:
    for name, value in formula.context.items():
        if np.shape(value if hasattr(value, "__len__") else ())[:1] == (n_rows,):
            raise ValueError(f"The formula uses {name!r}, which must be a column of data.")


def refuse_pitfalls(formula: Formula, booleans: set[str]) -> None:
    """Raise an error for R syntax that Python would read differently."""

    def is_boolean(node: ast.AST) -> bool:
        return isinstance(node, ast.Compare) or getattr(node, "id", None) in booleans

    for term in formula.response, *formula.terms:
        for factor in (factor for factor, names in term.uses.items() if [factor] != names):
            for node in _nodes_of(factor):
                advice = ""
                if isinstance(node, ast.Name) and node.id not in [
                    *formula.context,
                    *term.variables,
                ]:
                    advice = _NOT_AS_IN_R.get(node.id, "")
                elif isinstance(node, ast.BitXor):
                    advice = "write ** for a power, since ^ is an exclusive or"
                elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
                    are_booleans = is_boolean(node.left) and is_boolean(node.right)
                    advice = "write 1 * a + b, since + of two booleans is an or" * are_booleans
                if advice:
                    raise ValueError(f"In {factor}, {advice}.")


def is_arithmetic(term: Term, formula: Formula) -> bool:
    """Whether the term only applies operators and `ELEMENTWISE` functions to its variables."""
    if len(term.uses) > 1 or "`" in term.name or term.variables == [term.name]:
        return False
    known = {*term.variables, *ELEMENTWISE.keys() - formula.context.keys()}
    for node in _nodes_of(term.name):
        if isinstance(node, ast.Attribute):
            is_plain = ast.unparse(node.value) == "np" and isinstance(
                vars(np).get(node.attr), np.ufunc
            )
        else:
            is_plain = (
                node.id in known if isinstance(node, ast.Name) else isinstance(node, _ARITHMETIC)
            )
        if not is_plain:
            return False
    return True


@lru_cache
def _nodes_of(expression: str) -> list[ast.AST]:
    """The nodes of the expression's syntax tree, with columns named as they are in the data."""
    from formulaic.utils.code import sanitize_variable_names

    aliases: dict[str, str] = {}
    nodes = list(ast.walk(ast.parse(sanitize_variable_names(expression, {}, aliases))))
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = aliases.get(node.id, node.id)
    return nodes


def _names_in(expression: str) -> list[str]:
    """formulaic's `required_variables` misses the arguments of `poly` and of the splines."""
    nodes = _nodes_of(expression)
    calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "Q")
    names = [node.id for node in nodes if isinstance(node, ast.Name)]
    return names + [ast.literal_eval(call.args[0]) for call in calls]
