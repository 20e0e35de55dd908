# The size of a design matrix, and what its products cost.

cdef class Shape(Workspace):
    """All that a solver knows of X, whatever its layout and wherever its rows are."""

    cdef readonly Py_ssize_t n_rows, n_columns, n_terms
    cdef readonly Py_ssize_t n_dense  # columns with a value in every row; the others are rare
    cdef readonly double n_stored     # values in all
    cdef readonly bint has_intercept
    cdef Py_ssize_t n_factors         # of each row's other values, those known to be codes
    cdef Span largest_factor          # columns of which no row has two, if any are known
    cdef public bint is_costly_to_copy  # whether a copy in doubles would far outweigh X
    cdef bint is_mapped                 # from a file, which may be larger than memory
    cdef public double latency        # the work that could be done while a pass starts and ends
    cdef public double n_replaced     # values of a larger X that this one stands in for

    def __init__(
        self, Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t n_dense, double n_stored,
        bint has_intercept,
    ):
        self.resize(n_rows, n_columns, n_dense, n_stored, has_intercept)

    def __reduce__(self):
        return Shape, (self.n_rows, self.n_columns, self.n_dense, self.n_stored, self.has_intercept)

    @cython.final
    cdef void resize(
        self, Py_ssize_t n_rows, Py_ssize_t n_columns, Py_ssize_t n_dense, double n_stored,
        bint has_intercept,
    ) noexcept nogil:
        self.n_rows, self.n_columns, self.n_terms = n_rows, n_columns, n_columns + has_intercept
        self.n_dense, self.n_stored, self.has_intercept = n_dense, n_stored, has_intercept


cpdef bint has_rare_columns(Shape shape) noexcept nogil:
    """Whether most columns are zero in most rows, as words and levels are."""
    if shape.n_dense:
        return shape.n_stored <= tuning.RARE_DENSITY * shape.n_rows * shape.n_columns
    return shape.n_columns > 0


cpdef double memory_budget(Shape shape) noexcept nogil:
    """The numbers that square matrices may take: as many as X has, within limits."""
    return min(max(shape.n_stored, shape.n_replaced, tuning.LEAST_MEMORY), tuning.MOST_MEMORY)


cdef inline double stored_per_row(Shape shape) noexcept nogil:
    """The mean number of values outside the dense columns."""
    return max(shape.n_stored / shape.n_rows - shape.n_dense, 0)


cpdef double pass_work(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    cdef double n_rows = shape.n_rows, dense = n_rows * shape.n_dense
    cdef double per_row = tuning.CLASS_WORK * (6 + n_outputs)
    cdef double work = n_rows * (tuning.BINOMIAL_WORK if n_outputs == 1 else per_row)
    work += dense * (1 if n_outputs == 1 else 1 + 2 * n_outputs / tuning.PRODUCT_SPEED)
    cdef double n_sparse = stored_per_row(shape) - shape.n_factors, n_vectors = 1 + n_outputs // 4
    work += n_rows * shape.n_factors * n_vectors * tuning.CODE_WORK
    if shape.n_dense < shape.n_columns and (n_sparse > 0 or not shape.n_factors):
        work += n_rows * (n_sparse * n_vectors + 4) * tuning.SPARSE_WORK
    return work


cdef double pairs_product_work(Shape shape, double n_rows, double n_pairs) noexcept nogil:
    """Of a product with a `SampledHessian` that has so many of both."""
    return (n_rows / 2 + n_pairs * tuning.PAIR_WORK) * (shape.n_terms + 100)


cpdef double gram_work(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    """What each row adds to the cost of a Gram matrix."""
    return min(panel_work(shape.n_terms, n_outputs), pairs_work(shape, n_outputs))


cdef double panel_work(double size, Py_ssize_t n_outputs) noexcept nogil:
    """From dense panels of so many terms."""
    cdef double n_class_pairs = n_outputs * (n_outputs - 1) / 2.0
    if n_outputs == 1:
        return (size + 8) * (1 + size / (2 * tuning.PRODUCT_SPEED))
    return 8 + 2 * (size + n_outputs) + size * (size + 1) / 2 * n_class_pairs / tuning.PRODUCT_SPEED


cdef double pairs_work(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    """From each pair of a row's stored values, and panels of the dense columns alone."""
    if shape.n_dense == shape.n_columns:
        return INFINITY
    cdef double count = stored_per_row(shape), n_pairs = (count + 3) * (count + 3) / 2
    cdef double per_pair = 1 if n_outputs == 1 else 2 + n_outputs * (n_outputs - 1) / 16.0
    # A stored value meets adjacent dense ones, which need no index.
    n_pairs += count * shape.n_dense / (tuning.SPARSE_WORK if n_outputs == 1 else 1)
    cdef double dense = panel_work(shape.n_dense + 1, n_outputs) if shape.n_dense else 0
    return dense + n_pairs * per_pair * tuning.SPARSE_WORK


cdef double row_gram_work(Shape shape) noexcept nogil:
    """The cost of X X'. Two sparse rows are taken to share a fifth of their columns."""
    cdef double n_sparse = stored_per_row(shape)
    cdef double per_pair = shape.n_dense / tuning.PRODUCT_SPEED + n_sparse * tuning.SPARSE_WORK / 5
    return per_pair * shape.n_rows * shape.n_rows / 2
