# What standard errors need of each row: its quadratic form, and its share of its cluster's sum.
#
# v_i is row i of X, or its Kronecker product with row i of `per_class`.

cdef enum:
    FORM_ROWS = 48


cdef void spread_over_classes(
    double* row, Py_ssize_t size, const double* p, Py_ssize_t n_classes
) noexcept nogil:
    """row = row (x) p, in place."""
    cdef Py_ssize_t j, k
    cdef double value
    for j in range(size - 1, -1, -1):
        value = row[j]
        for k in range(n_classes):
            row[j * n_classes + k] = value * p[k] if fabs(p[k]) > 1e-100 else 0


cdef void fill_terms(Tile* tile, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    """The panel gets `count` rows of X, each with its intercept."""
    cdef Py_ssize_t i
    tile.panel.count = count
    for i in range(count):
        tile.panel.rows[i], tile.panel.factors[i] = source_row(tile.layout, first + i), 1
    fill_panel(tile)


cdef api int api_quadratic_forms(
    const Layout* layout, Square upper, const double* per_class, Py_ssize_t start, Py_ssize_t stop,
    double* out,
) except -1 nogil:
    """out_i = v_i' upper v_i for rows start..stop. `upper` has zeros below its diagonal."""
    cdef Py_ssize_t n_terms = layout.n_columns + layout.has_intercept, stride = upper.stride
    cdef Py_ssize_t n_classes = upper.size // n_terms, first, count, left, right, i
    cdef double[FORM_ROWS * TILE_WIDTH] strip
    cdef Tile tile
    allocate_tile(&tile, layout, FORM_ROWS, 1, stride)
    cdef double* rows = tile.panel.values
    for first from start <= first < stop by FORM_ROWS:
        count = min(<Py_ssize_t>FORM_ROWS, stop - first)
        fill_terms(&tile, first, count)
        for i in range(count):
            out[first + i] = 0
            if per_class:
                spread_over_classes(
                    rows + i * stride, n_terms, per_class + (first + i) * n_classes, n_classes
                )
        # A strip of columns has only zeros below its last diagonal entry.
        for left from 0 <= left < upper.size by TILE_WIDTH:
            right = min(left + TILE_WIDTH, upper.size)
            memset(strip, 0, sizeof(strip))
            add_product(
                Product(rows, stride, 1, upper.values + left, stride, &strip[0], TILE_WIDTH, right),
                count, right - left, False,
            )
            for i in range(count):
                out[first + i] += inner(
                    &strip[i * TILE_WIDTH], rows + i * stride + left, right - left
                )
    free(tile.memory)
    return 0


def add_to_groups(
    Matrix matrix not None,
    const double[:, ::1] per_class,
    const int64_t[::1] groups,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[:, ::1] out,
):
    """out[groups_i] += v_i for rows start..stop."""
    cdef const Layout* layout = &matrix.layout
    cdef Py_ssize_t n_terms = layout.n_columns + layout.has_intercept, size = out.shape[1]
    cdef Py_ssize_t first, i
    cdef Tile tile
    cdef double* row
    with nogil:
        allocate_tile(&tile, layout, FORM_ROWS, 1, size)
        for first from start <= first < stop by FORM_ROWS:
            fill_terms(&tile, first, min(<Py_ssize_t>FORM_ROWS, stop - first))
            for i in range(tile.panel.count):
                row = tile.panel.values + i * tile.panel.stride
                if per_class.shape[1] == 1:
                    axpy(&out[groups[first + i], 0], per_class[first + i, 0], row, size)
                else:
                    spread_over_classes(row, n_terms, &per_class[first + i, 0], per_class.shape[1])
                    axpy(&out[groups[first + i], 0], 1, row, size)
        free(tile.memory)
