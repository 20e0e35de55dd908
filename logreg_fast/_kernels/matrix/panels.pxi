# Rows of X with every column written out, whatever its block, for the dense matrix products.

cdef double LEAST_WEIGHT = 1e-290  # the products of lighter rows are subnormal, and slow


cdef void spread_dense_columns(const Tile* tile) noexcept nogil:
    """Move the panel's first columns, which hold the dense block, to their places in X."""
    cdef const DenseBlock* dense = &tile.layout.dense
    cdef Py_ssize_t down = row_step(tile), across = column_step(tile), i, j
    cdef double* source
    cdef double* target
    for j in range(dense.n_columns - 1, -1, -1):
        if dense.columns[j] == j:  # and so are those before it
            return
        source = tile.panel.values + j * across
        target = tile.panel.values + dense.columns[j] * across
        for i in range(tile.panel.count):
            target[i * down], source[i * down] = source[i * down], 0


cdef void add_stored_values(const Tile* tile) noexcept nogil:
    cdef Panel panel = tile.panel
    cdef Py_ssize_t down = row_step(tile), across = column_step(tile), visit, i, at
    cdef uint8_t[MAX_TILE_ROWS] order
    cdef Entries row
    cdef double* out
    order_by_length(tile.layout, panel.rows, panel.count, order)
    for visit in range(panel.count):
        i = order[visit]
        row, out = stored_entries(tile.layout, panel.rows[i], tile.buffer), panel.values + i * down
        for at in range(row.count):
            out[column_at(row, at) * across] += panel.factors[i] * value_at(row, at)


cdef void fill_panel(const Tile* tile) noexcept nogil:
    """With the panel's `rows` of X and their intercept, times its `factors`."""
    cdef const Layout* layout = tile.layout
    cdef double* intercepts = tile.panel.values + layout.n_columns * column_step(tile)
    cdef Py_ssize_t i
    if not is_all_dense(layout):
        memset(tile.panel.values, 0, panel_size(tile, layout.n_columns) * sizeof(double))
    if layout.dense.n_columns:
        copy_dense_rows(&layout.dense, tile.panel, tile.by_columns)
    if not is_all_dense(layout):
        spread_dense_columns(tile)
        add_stored_values(tile)
    for i in range(tile.panel.count if layout.has_intercept else 0):
        intercepts[i * row_step(tile)] = tile.panel.factors[i]


cdef Py_ssize_t fill_weighted(
    Tile* tile, const double* weights, Py_ssize_t row, Py_ssize_t stop, Py_ssize_t* taken
) noexcept nogil:
    """The panel gets the next rows that have weight, times its root. Returns the row after them."""
    cdef const Layout* layout = tile.layout
    cdef Panel* panel = &tile.panel
    cdef Py_ssize_t capacity = min(tile.capacity, stop - row), count = 0, i
    cdef int64_t* rows = panel.rows
    cdef double* factors = panel.factors
    for i in range(capacity):
        count += weights[row + i] > LEAST_WEIGHT
    if count == capacity and not layout.picked:  # the usual case, in a loop that is vectorised
        for i in range(count):
            taken[i], rows[i], factors[i] = row + i, row + i, sqrt(weights[row + i])
        row += count
    else:
        count = 0
        while row < stop and count < capacity:
            taken[count] = row
            count += weights[row] > LEAST_WEIGHT
            row += 1
        for i in range(count):
            rows[i], factors[i] = source_row(layout, taken[i]), weights[taken[i]]
        for i in range(count):
            factors[i] = sqrt(factors[i])
    panel.count = count
    if count:
        fill_panel(tile)
    if tile.by_columns and count % LANES:  # dot products read whole vectors
        for i in range(layout.n_columns + layout.has_intercept):
            store(panel.values + i * panel.stride + count, splat(0))
    return row


cdef Layout dense_part(const Layout* layout) noexcept nogil:
    """The dense block and the intercept alone, to fill panels from."""
    cdef Layout part = layout[0]
    part.n_columns = layout.dense.n_columns
    return part
