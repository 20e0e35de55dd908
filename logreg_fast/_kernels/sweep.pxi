# The pass over X that everything else is made of: scores, link, gradient, one tile at a time.
# X is read from memory once, for both products.
#
# Coefficients and sums have a row of `width` numbers for each column of X, and then one for the
# intercept. Sums have 8 numbers to spare at the end, since whole vectors are written.

cdef struct Coefficients:
    const double* weights     # NULL for a pass without scores
    const double* intercepts  # NULL for none


cdef Coefficients split(const Tile* tile, const double* flat) noexcept nogil:
    if flat == NULL or not tile.layout.has_intercept:
        return Coefficients(flat, NULL)
    return Coefficients(flat, flat + tile.layout.n_columns * tile.width)


cdef void start_scores(Tile* tile, const LinkData* link, const double* intercepts) noexcept nogil:
    cdef Py_ssize_t count = tile.count, width = tile.width, i, k
    cdef double* scores = tile.scores
    cdef vec start
    if intercepts == NULL:
        memset(scores, 0, count * width * sizeof(double))
    elif width == 1:
        for i from 0 <= i < count by LANES:
            store(scores + i, splat(intercepts[0]))
    else:
        for k from 0 <= k < width by LANES:
            start = vec_load(intercepts + k)
            for i in range(count):
                store(scores + i * width + k, start)
    if link.offsets:
        for i in range(count):
            for k in range(link.n_outputs):
                scores[i * width + k] += link.offsets[(tile.first + i) * link.n_outputs + k]


cdef void add_intercept_sums(const Tile* tile, double* sums) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef vec total
    if tile.width == 1:
        sums[0] += inner(tile.scores, &ONES[0], tile.count)
    else:
        for k from 0 <= k < tile.width by LANES:
            total = splat(0)
            for i in range(tile.count):
                total = total + vec_load(tile.scores + i * tile.width + k)
            store(sums + k, vec_load(sums + k) + total)


cdef double sweep_rows(
    Tile* tile,
    LinkFunction function,
    const LinkData* link,
    Coefficients coefficients,
    Py_ssize_t start,
    Py_ssize_t stop,
    double* sums,
) noexcept nogil:
    """sums += X' link(X coefficients) over rows start..stop. Either product may be left out."""
    cdef Py_ssize_t first = start
    cdef double total = 0
    while first < stop:
        move_tile(tile, first, min(tile.capacity, stop - first))
        if coefficients.weights:
            start_scores(tile, link, coefficients.intercepts)
            multiply_tile(tile, False, coefficients.weights, tile.scores)
        total += function(link, tile)
        if sums:
            multiply_tile(tile, True, tile.scores, sums)
            if tile.layout.has_intercept:
                add_intercept_sums(tile, sums + tile.layout.n_columns * tile.width)
        first += tile.count
    return total


cdef int allocate_sweep(
    Tile* tile, const Layout* layout, Py_ssize_t n_outputs, bint squared=False
) except -1 nogil:
    cdef Py_ssize_t width = 1 if n_outputs == 1 else round_up(n_outputs, LANES)
    cdef bint needs_panel = layout.order != SPARSE and (
        squared or layout.picked != NULL or not multiplies_in_place(layout, width)
    )
    cdef Py_ssize_t capacity = min(tile_capacity(layout, width), layout.n_rows)
    # The columns of a few rows would be mostly padding.
    cdef bint by_columns = capacity >= 32 and (
        layout.n_columns <= FEW_COLUMNS or lies_by_columns(layout)
    )
    allocate_tile(tile, layout, capacity, width, layout.n_columns if needs_panel else 0, by_columns)
    tile.squared = squared
    return 0


cdef LinkFunction link_function(str name, bint is_binary) except NULL:
    if name == "loss":
        return logistic_loss if is_binary else softmax_loss
    if name == "curvature":
        return logistic_curvature if is_binary else softmax_curvature
    if name == "tilt":
        return logistic_tilt if is_binary else softmax_tilt
    if name == "given" or name == "given_for_squares":
        return given_values
    raise ValueError(name)


cdef const double* first_entry(const double[:, ::1] table) noexcept:
    if table is None:
        return NULL
    return &table[0, 0]


cdef class Link:
    """A link function with its per-row arrays."""

    cdef LinkFunction function
    cdef LinkData data
    cdef bint squares_x
    # These keep alive what `data` points to.
    cdef const float[::1] labels
    cdef const double[::1] weights
    cdef const double[:, ::1] offsets, fitted, room, out

    def __init__(
        self,
        str name,
        Py_ssize_t n_outputs,
        const float[::1] labels=None,
        const double[::1] weights=None,
        const double[:, ::1] offsets=None,
        const double[:, ::1] fitted=None,
        const double[:, ::1] room=None,
        double[:, ::1] out=None,
    ):
        self.function = link_function(name, n_outputs == 1)
        self.squares_x = name == "given_for_squares"
        self.data.n_outputs = n_outputs
        if labels is not None:
            self.data.labels = &labels[0]
        if weights is not None:
            self.data.weights = &weights[0]
        self.data.offsets, self.data.fitted = first_entry(offsets), first_entry(fitted)
        self.data.room, self.data.out = first_entry(room), <double*>first_entry(out)
        self.labels, self.weights = labels, weights
        self.offsets, self.fitted, self.room, self.out = offsets, fitted, room, out


def sweep(
    Matrix matrix not None,
    Link link not None,
    const double[::1] coefficients,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[::1] sums,
):
    """One pass over rows start..stop. Returns the link's total."""
    cdef Tile tile
    cdef const double* source = NULL
    if coefficients is not None:
        source = &coefficients[0]
    cdef double total
    with nogil:
        allocate_sweep(&tile, &matrix.layout, link.data.n_outputs, link.squares_x)
        total = sweep_rows(
            &tile, link.function, &link.data, split(&tile, source), start, stop, &sums[0]
        )
        free(tile.memory)
    return total
