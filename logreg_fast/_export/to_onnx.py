"""An ONNX graph. It computes in doubles, with a logit for each class, whatever its inputs are."""

from itertools import count
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, helper, numpy_helper

from .._inputs.levels import TEXT
from .._problem.family import family_with_outputs
from .._typing import Array, Floats
from .._version import __version__
from .terms import Category, Number, Terms

_OPSETS = {"": 17, "ai.onnx.ml": 4}
_IR_VERSION = 9  # the oldest that allows these opsets, so that older runtimes load the file
_OUTPUTS = ("label", "probabilities")


class _Graph:
    def __init__(self, taken: set[str]) -> None:
        self.inputs: list[Any] = []
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = (name for k in count() if (name := f"t{k}") not in taken)

    def input(self, name: str, dtype: Any, width: int) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        return name

    def constant(self, values: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values), next(self._names)))
        return str(self.constants[-1].name)

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or next(self._names)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def convert(terms: Terms, dtype: Any) -> ModelProto:
    """`dtype` is that of the numeric inputs."""
    names = [term.name for term in terms.columns] if terms.is_frame else ["X"]
    for name in sorted({"", *_OUTPUTS}.intersection(names)):
        raise ValueError(f"An ONNX input cannot be named {name!r}. Rename that column.")
    graph, classes = _Graph(set(names)), _as_labels(terms.classes)
    by_class = family_with_outputs(len(terms.intercept)).class_logits
    parts = [graph.constant(by_class(terms.intercept[None]))]
    columns = []
    for term in terms.columns:
        if isinstance(term, Category):
            parts.append(_category(graph, term, by_class))
        elif terms.is_frame:
            columns.append(graph.input(term.name, dtype, 1))
    if numbers := [term for term in terms.columns if isinstance(term, Number)]:
        X = (
            graph.node("Concat", *columns, axis=1)
            if columns
            else graph.input("X", dtype, len(numbers))
        )
        parts += _numbers(graph, graph.node("Cast", X, to=TensorProto.DOUBLE), numbers, by_class)

    logits = graph.node("Sum", *parts)
    # A row that the model would refuse has NaN logits, but some runtimes' Softmax loses a NaN.
    # Adding logits - logits restores it.
    zeros = graph.node("Sub", logits, logits)
    graph.node("Add", graph.node("Softmax", logits, axis=1), zeros, output="probabilities")
    likeliest = graph.node("ArgMax", logits, axis=1, keepdims=0)
    graph.node("Gather", graph.constant(classes), likeliest, output="label")
    label_type = helper.np_dtype_to_tensor_dtype(classes.dtype)
    outputs = [
        helper.make_tensor_value_info("label", label_type, ["rows"]),
        helper.make_tensor_value_info("probabilities", TensorProto.DOUBLE, ["rows", len(classes)]),
    ]
    return helper.make_model(
        helper.make_graph(graph.nodes, "logreg_fast", graph.inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*pair) for pair in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="logreg_fast",
        producer_version=__version__,
    )


def _as_labels(classes: Array) -> Array:
    labels = classes.tolist()
    for kind, dtype in (str, object), (bool, bool), (int, np.int64), (float, np.float64):
        if classes.dtype.kind not in "mM" and all(type(label) is kind for label in labels):
            if kind is int and max(map(abs, labels)) >> 63:
                break
            return np.array(labels, dtype)
    raise ValueError(f"Labels such as {classes[0]!r} cannot be exported to ONNX. Use text.")


def _numbers(graph: _Graph, X: str, terms: list[Number], by_class: Any) -> list[str]:
    def times(matrix: str, effects: list[Floats]) -> str:
        return graph.node("MatMul", matrix, graph.constant(by_class(np.array(effects))))

    slopes = [term.slope for term in terms]
    if terms[0].fill is None:
        return [times(X, slopes)]
    is_missing = graph.node("Not", graph.node("Equal", X, X))
    filled = graph.node("Where", is_missing, graph.constant([term.fill for term in terms]), X)
    flags = graph.node("Cast", is_missing, to=TensorProto.DOUBLE)
    return [times(filled, slopes), times(flags, [term.flag for term in terms])]


def _category(graph: _Graph, term: Category, by_class: Any) -> str:
    """Look up each row's effect. A missing level is the empty string for text, and else NaN."""
    effects: dict[Any, Floats | None] = dict(term.effects)
    if term.kind == TEXT:
        if "" in effects and term.missing is not None:
            raise ValueError(f"Column {term.name!r} has the level '', which in ONNX means missing.")
        effects.setdefault("", term.missing)
        dtype: Any = object
    elif term.missing is None and all(type(value) is int for value in effects):
        dtype = np.int64
    elif all(float(value) == value for value in effects):
        effects[np.nan], dtype = term.missing, np.float64
    else:
        raise ValueError(f"Column {term.name!r} has levels that no double holds. Use text.")
    like = next(each for each in (*effects.values(), term.unseen) if each is not None)
    table = [like * np.nan if each is None else each for each in (*effects.values(), term.unseen)]
    codes = graph.node(
        "LabelEncoder",
        graph.node(
            "Squeeze", graph.input(term.name, dtype, 1), graph.constant(np.ones(1, np.int64))
        ),
        domain="ai.onnx.ml",
        keys_tensor=numpy_helper.from_array(np.array(list(effects), dtype)),
        values_tensor=numpy_helper.from_array(np.arange(len(effects), dtype=np.int64)),
        default_tensor=numpy_helper.from_array(np.array([len(effects)], np.int64)),
    )
    return graph.node("Gather", graph.constant(by_class(np.array(table))), codes)
