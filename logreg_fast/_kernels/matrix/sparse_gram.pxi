# Weighted Gram matrices, from each pair of a row's stored values. Only a dense block, which is not
# all of X, goes by panels.

cdef struct Bordered:
    # See `border_width`.
    double* values
    Py_ssize_t stride, size
    Span diagonal


cdef inline double* entry(Bordered matrix, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Py_ssize_t row = min(a, b), column = max(a, b)
    cdef Py_ssize_t first = matrix.diagonal.first, count = matrix.diagonal.count
    if column >= first + count:
        column -= count
    elif column >= first:
        row, column = column, matrix.size - count if row >= first else row
    return matrix.values + row * matrix.stride + column


cdef inline bint is_ascending(Entries row) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(1, row.count):
        if column_at(row, at) <= column_at(row, at - 1):
            return False
    return True


cdef inline void add_outer_product(
    const Layout* layout, Entries row, double weight, double* out, Py_ssize_t stride
) noexcept nogil:
    # Any other row fills both triangles: a test of each pair would cost more than it saves.
    cdef bint ascends = is_ascending(row)
    cdef Py_ssize_t last = layout.n_columns, at
    cdef double* target
    cdef double value
    for at in range(row.count):
        target, value = out + column_at(row, at) * stride, weight * value_at(row, at)
        sparse_axpy(target, value, row, at if ascends else 0)
        if layout.has_intercept:
            target[last] += value
    if layout.has_intercept:
        out[last * stride + last] += weight


cdef inline void add_bordered_product(
    const Layout* layout, Entries row, double weight, Bordered out
) noexcept nogil:
    cdef Py_ssize_t last = layout.n_columns, at, other, a, b
    cdef double value, times
    for at in range(row.count):
        a, value = column_at(row, at), weight * value_at(row, at)
        for other in range(at, row.count):
            b = column_at(row, other)
            times = 2 if a == b and other != at else 1  # duplicates: (u + v)^2 has 2 u v
            entry(out, a, b)[0] += times * value * value_at(row, other)
        if layout.has_intercept:
            entry(out, a, last)[0] += value
    if layout.has_intercept:
        entry(out, last, last)[0] += weight


cdef void scatter_dense_products(
    const Layout* layout, const double* with_dense, const double* with_stored, Py_ssize_t stride,
    Bordered out,
) noexcept nogil:
    """Both tables have a column for each dense column. The first has the intercept's too."""
    cdef const int64_t* columns = layout.dense.columns
    cdef Py_ssize_t n_dense = layout.dense.n_columns, j, k
    for j in range(n_dense):
        for k in range(j, n_dense):
            entry(out, columns[j], columns[k])[0] += with_dense[j * stride + k]
        if layout.has_intercept:
            entry(out, columns[j], layout.n_columns)[0] += with_dense[j * stride + n_dense]
    for k in range(layout.n_columns):
        for j in range(n_dense):
            entry(out, columns[j], k)[0] += with_stored[k * stride + j]


cdef inline void add_mixed_products(
    const Layout* layout, const Tile* tile, bint by_columns, double* table, Py_ssize_t stride
) noexcept nogil:
    """Each stored value of the panel's rows times their dense columns, in its row of the table."""
    cdef Panel panel = tile.panel
    cdef Py_ssize_t n_dense = layout.dense.n_columns, i, at, j
    cdef Entries row
    cdef double* out
    cdef double value
    for i in range(panel.count):
        row = stored_entries(layout, panel.rows[i], tile.buffer)
        for at in range(row.count):
            out, value = table + column_at(row, at) * stride, panel.factors[i] * value_at(row, at)
            if not by_columns:
                add_multiple(out, value, panel.values + i * panel.stride, n_dense)
            for j in range(n_dense if by_columns else 0):
                out[j] += value * panel.values[j * panel.stride + i]


cdef int add_dense_block_gram(
    const Layout* layout, const double* weights, Py_ssize_t start, Py_ssize_t stop, Bordered out
) except -1 nogil:
    """The entries that a dense column has a part in, if there are other blocks."""
    cdef Layout part = dense_part(layout)
    cdef Py_ssize_t size = part.n_columns + part.has_intercept, stride = padded_width(size)
    cdef Py_ssize_t[DOT_DEPTH] taken
    cdef Tile tile
    allocate_gram(&tile, &part, stop - start)
    cdef double* with_dense = <double*>calloc((size + layout.n_columns) * stride, sizeof(double))
    if with_dense == NULL:
        free(tile.memory)
        raise MemoryError
    cdef double* with_stored = with_dense + size * stride
    while start < stop:
        start = fill_weighted(&tile, weights, start, stop, taken)
        add_panel_gram(&tile, with_dense)
        if tile.by_columns:
            add_mixed_products(layout, &tile, True, with_stored, stride)
        else:
            add_mixed_products(layout, &tile, False, with_stored, stride)
    scatter_dense_products(layout, with_dense, with_stored, stride, out)
    free(with_dense)
    free(tile.memory)
    return 0


cdef api int api_add_sparse_gram(
    const Layout* layout, const double* weights, Py_ssize_t start, Py_ssize_t stop, Span diagonal,
    double* sums,
) except -1 nogil:
    """As `add_gram`, but quicker when rows store few values, and into a bordered matrix."""
    cdef Py_ssize_t n_terms = layout.n_columns + layout.has_intercept, first, count, i
    cdef Bordered out
    out.values, out.stride = sums, border_width(n_terms, diagonal)
    out.size, out.diagonal = n_terms, diagonal
    cdef int64_t[MAX_TILE_ROWS] rows
    cdef uint8_t[MAX_TILE_ROWS] order
    cdef Entries row
    cdef Tile tile
    if layout.dense.n_columns:
        add_dense_block_gram(layout, weights, start, stop, out)
    allocate_tile(&tile, layout, 0, 1, 0)
    for first from start <= first < stop by MAX_TILE_ROWS:
        count = min(<Py_ssize_t>MAX_TILE_ROWS, stop - first)
        for i in range(count):
            rows[i] = source_row(layout, first + i)
        order_by_length(layout, rows, count, order)
        for i in range(count):
            row = stored_entries(layout, rows[order[i]], tile.buffer)
            if diagonal.count:
                add_bordered_product(layout, row, weights[first + order[i]], out)
            else:
                add_outer_product(layout, row, weights[first + order[i]], sums, out.stride)
    free(tile.memory)
    return 0
