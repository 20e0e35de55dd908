"""The interface that every kernel variant shares. The .pxi files document it."""

from typing import Any

from .._typing import Array, Floats, Indices

N_LANES: int
N_SAMPLED: int

class Matrix:
    def __init__(
        self,
        values: Any,
        centre: Floats | None = None,
        has_intercept: bool = False,
        picked: Indices | None = None,
    ) -> None: ...

class Targets:
    def __init__(
        self, family: Any, targets: Array, weights: Floats | None, offsets: Floats | None
    ) -> None: ...

class Descent:
    def __init__(
        self, coefficients: Floats, penalty: Floats, rate: float, total_weight: float
    ) -> None: ...
    def run(self, matrix: Matrix, targets: Targets, costs: Floats) -> None: ...
    def step(self, loss: float, sums: Floats) -> float: ...

def add_scaled(y: Floats, a: float, x: Floats) -> None: ...
def sigmoid(z: Floats, out: Floats) -> None: ...
def predict(
    matrix: Matrix,
    output: str,
    n_outputs: int,
    weights: Floats,
    intercepts: Floats,
    offsets: Floats | None,
    out: Floats,
    start: int,
    stop: int,
) -> int: ...
def ascend_dual(
    matrix: Matrix,
    targets: Targets,
    order: Indices,
    C: float,
    intercept_gain: float,
    coefficients: Floats,
    multipliers: Floats,
    gains: Floats,
    gaps: Floats,
) -> float: ...
def transpose(
    matrix: Matrix, band: int, n_dealt: Indices, value_bytes: Array, sources: Array, starts: Indices
) -> None: ...
def add_to_groups(
    matrix: Matrix, per_class: Floats, groups: Indices, start: int, stop: int, out: Floats
) -> None: ...
def read_lists(rows: list[Any], out: Floats) -> bool: ...
def read_objects(objects: Array, out: Floats) -> bool: ...
def mean_cross_entropy(probabilities: Floats, targets: Floats) -> float: ...
def dense_medians(sample: Matrix, out: Floats) -> None: ...
def far_medians(sample: Matrix, far: float, huge: float, out: Floats) -> bool: ...

class Records(Matrix):
    shape: tuple[int, int]
    size: int

def read_records(records: list[Any], fields: tuple[Any, ...], width: int) -> Records | None: ...
