# The pass over X that all else is made of: logits, a pointwise function, sums, a tile at a time.
# X is read from memory once, for both products.
#
# Coefficients and sums have a row of `width` numbers for each column of X, and then one for the
# intercept. Sums have 8 numbers to spare at the end, since whole vectors are written.

cdef struct Coefficients:
    const double* weights     # NULL for a pass without logits
    const double* intercepts  # NULL for none


cdef Coefficients split(const Tile* tile, const double* flat) noexcept nogil:
    if flat == NULL or not tile.layout.has_intercept:
        return Coefficients(flat, NULL)
    return Coefficients(flat, flat + tile.layout.n_columns * tile.width)


cdef void start_logits(Tile* tile, const RowData* data, const double* intercepts) noexcept nogil:
    cdef Py_ssize_t count = tile.count, width = tile.width, i, k
    cdef double* logits = tile.logits
    cdef vec start
    if intercepts == NULL:
        memset(logits, 0, count * width * sizeof(double))
    elif width == 1:
        for i from 0 <= i < count by LANES:
            store(logits + i, splat(intercepts[0]))
    else:
        for k from 0 <= k < width by LANES:
            start = vec_load(intercepts + k)
            for i in range(count):
                store(logits + i * width + k, start)
    if data.offsets:
        for i in range(count):
            for k in range(data.n_outputs):
                logits[i * width + k] += data.offsets[(tile.first + i) * data.n_outputs + k]


cdef void add_intercept_sums(const Tile* tile, double* sums) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef vec total
    if tile.width == 1:
        sums[0] += inner(tile.logits, &ONES[0], tile.count)
    else:
        for k from 0 <= k < tile.width by LANES:
            total = splat(0)
            for i in range(tile.count):
                total = total + vec_load(tile.logits + i * tile.width + k)
            store(sums + k, vec_load(sums + k) + total)


cdef double sweep_rows(
    Tile* tile,
    PointwiseFunction function,
    const RowData* data,
    Coefficients coefficients,
    Py_ssize_t start,
    Py_ssize_t stop,
    double* sums,
) noexcept nogil:
    """sums += X' f(X coefficients) over rows start..stop. Either product may be left out."""
    cdef Py_ssize_t first = start
    cdef double total = 0
    if gathers_dense(tile) and coefficients.weights:
        exchange_dense(tile, True, <double*>coefficients.weights)
    while first < stop:
        move_tile(tile, first, min(tile.capacity, stop - first))
        if coefficients.weights:
            start_logits(tile, data, coefficients.intercepts)
            multiply_tile(tile, False, coefficients.weights, tile.logits)
        total += function(data, tile)
        if sums:
            multiply_tile(tile, True, tile.logits, sums)
            if tile.layout.has_intercept:
                add_intercept_sums(tile, sums + tile.layout.n_columns * tile.width)
        first += tile.count
    if gathers_dense(tile) and sums:
        exchange_dense(tile, False, sums)
    return total


cdef int allocate_sweep(
    Tile* tile, const Layout* layout, Py_ssize_t n_outputs, bint squared=False
) except -1 nogil:
    cdef Py_ssize_t width = 1 if n_outputs == 1 else round_up(n_outputs, LANES)
    cdef Py_ssize_t n_dense = layout.dense.n_columns
    cdef bint needs_panel = (
        squared or layout.picked != NULL or not multiplies_in_place(&layout.dense, width)
    )
    cdef Py_ssize_t capacity = min(tile_capacity(layout, width), layout.n_rows)
    # The columns of a few rows would be mostly padding.
    cdef bint by_columns = capacity >= 32 and (n_dense <= FEW_COLUMNS or lies_by_columns(layout))
    if has_few_classes(&layout.dense, n_outputs) and not squared:
        allocate_tile(tile, layout, capacity, width, 0, False, n_outputs)
    else:
        allocate_tile(tile, layout, capacity, width, n_dense if needs_panel else 0, by_columns)
    tile.squared = squared
    return 0


cdef PointwiseFunction[10] POINTWISE  # in the order of `Pointwise`
POINTWISE[:] = [
    logistic_loss, logistic_hessian, logistic_dual_point,
    softmax_loss, softmax_hessian, softmax_dual_point,
    given_values, given_values, logistic_share_loss, softmax_share_loss,
]


cdef api double api_sweep(
    const Layout* layout, Pointwise kind, const RowData* data, const double* coefficients,
    Py_ssize_t start, Py_ssize_t stop, double* sums,
) except? -1 nogil:
    """One pass over rows start..stop. Returns the pointwise function's total."""
    cdef Tile tile
    allocate_sweep(&tile, layout, data.n_outputs, kind == GIVEN_FOR_SQUARES)
    cdef double total = sweep_rows(
        &tile, POINTWISE[<int>kind], data, split(&tile, coefficients), start, stop, sums
    )
    free(tile.memory)
    return total


cdef class Targets:
    """A loss with its targets, weights and offsets, for the kernels that Python calls."""

    cdef PointwiseFunction function
    cdef RowData data
    cdef object arrays  # keeps alive what `data` points to

    def __init__(self, family, targets, weights, offsets):
        self.function, self.arrays = POINTWISE[<int>family.loss], (targets, weights, offsets)
        self.data.n_outputs, self.data.targets = family.n_outputs, <float*>address_of(targets)
        if weights is not None:
            self.data.weights = <const double*>address_of(weights)
        if offsets is not None:
            self.data.offsets = <const double*>address_of(offsets)
