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

class Link:
    def __init__(
        self,
        name: str,
        n_outputs: int,
        labels: Array | None = None,
        weights: Floats | None = None,
        offsets: Floats | None = None,
        fitted: Floats | None = None,
        room: Floats | None = None,
        out: Floats | None = None,
    ) -> None: ...

class Proximal:
    def __init__(self, lasso: Floats, lower: Floats, upper: Floats) -> None: ...
    def value(self, coefficients: Floats) -> float: ...
    def steepest(self, coefficients: Floats, gradient: Floats, out: Floats) -> None: ...
    def slope(self, coefficients: Floats, gradient: Floats, step: Floats) -> float: ...
    def gap(
        self, coefficients: Floats, gradient: Floats, curvatures: Floats, value: float
    ) -> float: ...

class ActiveSet:
    def __init__(
        self,
        proximal: Proximal,
        hessian: Floats,
        coefficients: Floats,
        slopes: Floats,
        factor: Floats,
    ) -> None: ...
    def descend(self, accuracy: float, work: float) -> bool: ...

class ColumnModel:
    def __init__(
        self,
        columns: tuple[Any, ...],
        proximal: Proximal,
        ridge: Floats,
        start: Floats,
        gradient: Floats,
        weights: Floats,
        probabilities: Floats,
        variances: Floats,
        room: Floats,
    ) -> None: ...
    def measure(self, coordinates: Indices, diagonal: Floats) -> None: ...
    def describe(
        self, coefficients: Floats, block: Indices, place: int, hessian: Floats
    ) -> float: ...
    def descend(
        self, coefficients: Floats, coordinates: Indices, enough: float, work: float
    ) -> tuple[float, float]: ...

class Conjugate:
    @property
    def size(self) -> float: ...
    @property
    def leftover(self) -> float: ...
    def __init__(
        self, step: Floats, residual: Floats, search: Floats, ridge: Floats, charge: Floats
    ) -> None: ...
    def turn(self, solved: Floats) -> None: ...
    def advance(self, product: Floats) -> float: ...

class Descent:
    def __init__(
        self,
        coefficients: Floats,
        ridge: Floats,
        proximal: Proximal | None,
        rate: float,
        total_weight: float,
    ) -> None: ...
    def run(self, matrix: Matrix, link: Link, costs: Floats) -> None: ...
    def step(self, loss: float, sums: Floats) -> float: ...

def dot(a: Floats, b: Floats) -> float: ...
def add_scaled(y: Floats, a: float, x: Floats) -> None: ...
def sigmoid(z: Floats, out: Floats) -> None: ...
def padded_width(size: int) -> int: ...
def factorise(
    factor: Floats, diagonal: Floats, inverse_pivots: Floats, start: int, stop: int, keep_weak: bool
) -> int: ...
def apply_ridge(ridge: Floats, coefficients: Floats, gradient: Floats) -> float: ...
def ridge_gap(gradient: Floats, curvatures: Floats) -> float: ...
def solve_centred(means: Floats, inverses: Floats, vector: Floats, out: Floats) -> None: ...
def balance(table: Floats, width: int) -> None: ...
def add_ridge(matrix: Floats, ridge: Floats, diagonal: Floats) -> bool: ...
def mirror(matrix: Floats) -> None: ...
def solve_factorised(factor: Floats, inverse_pivots: Floats, vector: Floats) -> None: ...
def sweep(
    matrix: Matrix, link: Link, coefficients: Floats | None, start: int, stop: int, sums: Floats
) -> float: ...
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
def total_variances(probabilities: Floats, out: Floats) -> None: ...
def add_gram(matrix: Matrix, weights: Floats, start: int, stop: int, out: Floats) -> None: ...
def add_sparse_gram(
    matrix: Matrix, weights: Floats, start: int, stop: int, out: Floats
) -> None: ...
def add_pair_sums(
    matrix: Matrix, weights: Floats, per_class: Floats, start: int, stop: int, table: Floats
) -> None: ...
def add_sparse_pair_sums(
    matrix: Matrix, weights: Floats, per_class: Floats, start: int, stop: int, table: Floats
) -> None: ...
def spread_pair_sums(table: Floats, n_classes: int, sign: float, out: Floats) -> None: ...
def ascend_dual(
    matrix: Matrix,
    link: Link,
    order: Indices,
    C: float,
    intercept_pull: float,
    coefficients: Floats,
    multipliers: Floats,
    pulls: Floats,
    gaps: Floats,
) -> float: ...
def pick_rows(
    curvatures: Floats,
    base: float,
    rate: float,
    least: float,
    run: int,
    rows: Indices,
    stands_for: Floats,
) -> int: ...
def select_columns(
    matrix: Matrix, places: Array, values: Floats, columns: Array, row_starts: Indices
) -> int: ...
def transpose(
    matrix: Matrix, band: int, n_dealt: Indices, value_bytes: Array, sources: Array, starts: Indices
) -> None: ...
def add_up_repeats(values: Floats, columns: Array, row_starts: Indices) -> None: ...
def descend_on_gram(
    proximal: Proximal,
    hessian: Floats,
    coefficients: Floats,
    slopes: Floats,
    ridge: Floats,
    n_outputs: int,
    accuracy: float,
    most_epochs: int,
) -> bool: ...
def update_bfgs(hessian: Floats, step: Floats, change: Floats) -> None: ...
def select_dense_columns(
    matrix: Matrix, columns: Indices, start: int, stop: int, out: Floats
) -> None: ...
def quadratic_forms(
    matrix: Matrix, upper: Floats, per_class: Floats | None, start: int, stop: int, out: Floats
) -> None: ...
def add_to_groups(
    matrix: Matrix, per_class: Floats, groups: Indices, start: int, stop: int, out: Floats
) -> None: ...
def read_lists(rows: list[Any], out: Floats) -> bool: ...
def read_objects(objects: Array, out: Floats) -> bool: ...
def mean_cross_entropy(probabilities: Floats, targets: Floats) -> float: ...
def dense_medians(sample: Matrix, out: Floats) -> None: ...
def far_medians(sample: Matrix, far: float, out: Floats) -> bool: ...
