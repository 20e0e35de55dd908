# What standard errors need of each row: its quadratic form, and its share of its cluster's sum.
#
# As in gram.pxi, v_i is row i of X, or its Kronecker product with row i of `per_class`.

cdef enum:
    FORM_ROWS = 48


cdef void fill_terms(
    const Layout* layout, Panel* panel, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """The panel gets `count` rows of X, each with its intercept."""
    cdef Py_ssize_t i
    panel.count = count
    for i in range(count):
        panel.rows[i], panel.factors[i] = source_row(layout, first + i), 1
    fill_panel(layout, panel[0])
    for i in range(count if layout.has_intercept else 0):
        panel.values[i * panel.stride + layout.n_columns] = 1


def quadratic_forms(
    Matrix matrix not None,
    const double[:, ::1] upper,
    const double[:, ::1] per_class,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[::1] out,
):
    """out_i = v_i' upper v_i for rows start..stop. `upper` is triangular, with padded rows."""
    cdef const Layout* layout = &matrix.layout
    cdef Py_ssize_t n_terms = layout.n_columns + layout.has_intercept
    cdef Py_ssize_t size = upper.shape[0], stride = upper.shape[1], first, count, left, right, i
    cdef double[FORM_ROWS * TILE_WIDTH] strip
    cdef Tile tile
    cdef double* rows
    with nogil:
        allocate_tile(&tile, layout, FORM_ROWS, 1, stride)
        rows = tile.panel.values
        for first from start <= first < stop by FORM_ROWS:
            count = min(<Py_ssize_t>FORM_ROWS, stop - first)
            fill_terms(layout, &tile.panel, first, count)
            for i in range(count):
                out[first + i] = 0
                if per_class is not None:
                    spread_over_classes(rows + i * stride, n_terms, per_class[first + i])
            # A strip of columns has only zeros below its last diagonal entry.
            for left from 0 <= left < size by TILE_WIDTH:
                right = min(left + TILE_WIDTH, size)
                memset(strip, 0, sizeof(strip))
                add_product(
                    Product(rows, stride, 1, &upper[0, left], stride, &strip[0], TILE_WIDTH, right),
                    count, right - left, False,
                )
                for i in range(count):
                    out[first + i] += inner(
                        &strip[i * TILE_WIDTH], rows + i * stride + left, right - left
                    )
        free(tile.memory)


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
        allocate_tile(&tile, layout, FORM_ROWS, 1, padded_width(size))
        for first from start <= first < stop by FORM_ROWS:
            fill_terms(layout, &tile.panel, first, min(<Py_ssize_t>FORM_ROWS, stop - first))
            for i in range(tile.panel.count):
                row = tile.panel.values + i * tile.panel.stride
                if per_class.shape[1] == 1:
                    axpy(&out[groups[first + i], 0], per_class[first + i, 0], row, size)
                else:
                    spread_over_classes(row, n_terms, per_class[first + i])
                    axpy(&out[groups[first + i], 0], 1, row, size)
        free(tile.memory)
