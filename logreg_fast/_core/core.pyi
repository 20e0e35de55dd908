"""What Python sees of the core. The .pxi files document it."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

from .._parallel.threads import Threads
from .._typing import Array, Floats, Indices

class NotFiniteError(ArithmeticError): ...

def retune() -> None: ...
def rank_small_integers(labels: Array) -> tuple[Array, Array] | None: ...
def split_tables(
    tables: Floats, has_intercept: bool, centre: Floats | None
) -> tuple[Floats, Floats]: ...

# Linear algebra

class Cholesky:
    deficiency: int
    @property
    def pivots(self) -> Floats: ...
    def __init__(
        self, matrix: Floats, ridge: Floats, least_pivots: Floats | None = None
    ) -> None: ...
    def solve(self, vector: Floats, lower: bool = True, upper: bool = True) -> Floats: ...
    def upper_factor(self) -> Floats: ...

def invert_informations(matrices: Floats) -> None: ...
def padded_row_length(size: int) -> int: ...
def symmetric(upper: Floats) -> Floats: ...
def solve_by_products(
    times: Callable[[Floats], Floats],
    ridges: Floats,
    inverse_diagonal: Floats,
    vector: Floats,
    accuracy: float,
) -> Floats: ...

# The problem

class Shape:
    n_rows: int
    n_columns: int
    n_terms: int
    n_dense: int
    n_stored: float
    has_intercept: bool
    is_costly_to_copy: bool
    latency: float
    n_replaced: float
    def __init__(
        self, n_rows: int, n_columns: int, n_dense: int, n_stored: float, has_intercept: bool
    ) -> None: ...

class Design(Shape):
    X: Any
    centre: Floats | None
    picked: Indices | None
    threads: Threads
    def __init__(
        self,
        X: Any,
        centre: Floats | None,
        has_intercept: bool,
        threads: Threads,
        picked: Indices | None = None,
    ) -> None: ...
    def transposed_times(self, values: Floats, squared: bool = False) -> Floats: ...
    def gram(self, weights: Floats, per_class: Floats | None = None) -> Floats: ...
    def column_sums(self, weights: Floats | None, squared: bool) -> Floats: ...
    def forms(self, matrix: Floats, per_class: Floats | None) -> Floats: ...
    def copied_columns(
        self, columns: Indices
    ) -> tuple[Any, Any, tuple[Floats, Array, Indices] | None]: ...

class Family:
    has_shares: bool
    n_classes: int
    n_outputs: int
    loss: int
    def sum_to_zero(self, coefficients: Floats) -> None: ...

class Binomial(Family):
    def __init__(self, has_shares: bool = False) -> None: ...

class Multilabel(Binomial):
    def __init__(self, n_labels: int) -> None: ...

class Multinomial(Family):
    def __init__(self, n_classes: int, has_shares: bool = False) -> None: ...

class Penalty:
    table: Floats
    is_smooth: bool
    def __init__(self, table: Floats) -> None: ...
    def add_ridge_gradient(self, gradient: Floats, coefficients: Floats) -> float: ...
    def fenchel_gap(
        self, coefficients: Floats, residual: Floats, floor: Floats, value: float
    ) -> float: ...
    def violations(self, coefficients: Floats, gradient: Floats) -> Floats: ...

class LocalHessian:
    n_rows: float
    def matrix(self) -> Floats: ...
    def intercept_block(self) -> Floats: ...
    def variance_sums(self, squared: bool) -> Floats: ...
    def times(self, vector: Floats) -> Floats: ...
    def dual_point(self, step: Floats, curvatures: Floats) -> tuple[float, Floats, bool]: ...

class LocalDatafit:
    design: Design
    family: Family
    targets: Array
    weights: Floats | None
    offsets: Floats | None
    threads: Threads
    total_weight: float
    least_weight: float
    n_counted: int
    @property
    def class_weights(self) -> Floats: ...
    def __init__(
        self,
        design: Design,
        family: Family,
        targets: Array,
        weights: Floats | None = None,
        offsets: Floats | None = None,
    ) -> None: ...
    def evaluate(
        self, coefficients: Floats, with_curvatures: bool = True
    ) -> tuple[float, Floats, Floats]: ...
    def hessian(
        self, curvatures: Floats, n_samples: float = ..., damping: float = 0
    ) -> LocalHessian: ...
    def class_hessians(self, curvatures: Floats, n_samples: float) -> Floats: ...

class FirthDatafit(LocalDatafit): ...

class Evaluation(NamedTuple):
    coefficients: Floats
    value: float
    gradient: Floats
    curvatures: Any

def tolerance_unit(rows: Any, value: float) -> float: ...
def null_model(rows: Any) -> tuple[Floats, float]: ...

# Costs and the plan

class WarmStart(IntEnum):
    NO_WARM_START = 0
    FEWER_ROWS = 1
    ROW_SPAN = 2
    DUAL_ASCENT = 3

def has_rare_columns(shape: Shape) -> bool: ...
def memory_budget(shape: Shape) -> float: ...
def pass_work(shape: Shape, n_outputs: int) -> float: ...
def gram_work(shape: Shape, n_outputs: int) -> float: ...
def rows_to_sample(shape: Shape, n_outputs: int) -> float: ...
def may_compact(shape: Shape, size: int) -> bool: ...
def choose_warm_start(rows: Any, penalty: Penalty) -> WarmStart: ...

# The loop

class Status(IntEnum):
    CONVERGED = 0
    UNCONVERGED = 1
    DIVERGING = 2
    OVERSHOT = 3

class Solver:
    status: Status
    coefficients: Floats
    value: float
    gap: float
    n_iter: int
    n_passes: float
    methods: list[str]
    may_be_separated: bool
    separable_loss: float
    def __init__(
        self, rows: Any, penalty: Penalty, stopping: Any, fallback: Callable[..., Any] | None
    ) -> None: ...
    def solve(self, start: Floats | None = None) -> Status: ...
    def solve_again(self, guess: Floats) -> Status: ...
    def tighten(self, stopping: Any) -> Status: ...
    def curvature(self, may_be_whole: bool) -> Floats: ...
    def resume(self) -> Status: ...

class PathSolver(Solver):
    gaps: Floats
    n_iters: Indices
    def __init__(
        self,
        rows: Any,
        penalty: Penalty,
        stopping: Any,
        fallback: Callable[..., Any],
        Cs: Floats,
    ) -> None: ...
    def follow(self, start: Floats | None = None) -> int: ...
    def pass_point(self, gap: float) -> float: ...
    def finish(self, guess: Floats, separable_loss: float = 0) -> Status: ...
    def record(self, coefficients: Floats, gap: float, n_iter: int) -> None: ...
    def tables(self, order: Indices) -> tuple[Indices, Floats]: ...

class FirthSolver(Solver):
    gradient: Floats
    covariance: Floats
    def __init__(
        self, rows: FirthDatafit, penalty: Penalty, stopping: Any, held: Floats | None
    ) -> None: ...

class Fits(NamedTuple):
    tables: Floats
    centres: Floats
    values: Floats
    gaps: Floats
    n_iters: Indices
    is_settled: Array
    gradients: Floats
    hessians: Floats

class Batch:
    def __init__(
        self,
        datafit: LocalDatafit,
        X: Array,
        rows: Indices | None,
        bounds: Indices,
        targets: Array,
        weights: Floats | None,
        offsets: Floats | None,
        column: Floats | None,
        spread: Floats,
    ) -> None: ...
    def solve(
        self,
        penalty: Penalty,
        Cs: Floats,
        starts: Floats | None,
        stopping: Any,
        held: Floats | None = None,
        with_derivatives: bool = False,
    ) -> Fits: ...

def bound_gap(
    rows: Any,
    penalty: Penalty,
    point: Evaluation,
    hessian: Any,
    step: Floats,
    floor: Floats,
    target: float,
) -> float: ...
def minimise_quadratic(
    penalty: Penalty, hessian: Floats, coefficients: Floats, gradient: Floats, n_outputs: int
) -> Floats: ...
