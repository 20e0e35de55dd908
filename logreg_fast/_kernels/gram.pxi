# Weighted Gram matrices, and the choice of the rows that they are made from.

cdef enum:
    GRAM_DEPTH = 96  # rows in a panel: a strip of it fills half of L1


cdef void add_panel_gram(const Tile* tile, double[:, ::1] out) noexcept nogil:
    cdef Panel panel = tile.panel
    cdef Py_ssize_t size = tile.layout.n_columns + tile.layout.has_intercept, i
    fill_panel(tile.layout, panel)
    if tile.layout.has_intercept:
        for i in range(panel.count):
            panel.values[i * panel.stride + size - 1] = panel.factors[i]
    add_product(
        Product(
            panel.values, 1, panel.stride, panel.values, panel.stride,
            &out[0, 0], out.shape[1], panel.count,
        ),
        out.shape[0], size, True,
    )


def add_gram(
    Matrix matrix not None,
    const double[::1] weights,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[:, ::1] out,
):
    """The upper triangle of `out` += X' diag(weights) X over rows start..stop.

    `out` is padded both ways, so that it is made of whole register tiles.
    """
    cdef Tile tile
    cdef Panel* panel = &tile.panel
    cdef Py_ssize_t row
    with nogil:
        allocate_tile(&tile, &matrix.layout, GRAM_DEPTH, 1, True)
        panel.count = 0
        for row in range(start, stop):
            if weights[row] > 1e-290:  # the products of lighter rows are subnormal, and slow
                panel.rows[panel.count] = source_row(&matrix.layout, row)
                panel.factors[panel.count] = sqrt(weights[row])
                panel.count += 1
            if panel.count == GRAM_DEPTH or (panel.count and row == stop - 1):
                add_panel_gram(&tile, out)
                panel.count = 0
        free(tile.memory)


def pick_rows(
    const double[::1] curvatures,
    double base,
    double rate,
    double least,
    Py_ssize_t run,
    int64_t[::1] rows,
    double[::1] stands_for,
):
    """Pick each row with probability min(1, rate (curvature + base)), if its curvature > `least`.

    Fills `rows`, and `stands_for` with the inverse probabilities. Returns how many were picked.
    Lots are the fractional parts of multiples of the golden ratio: evenly spread over any stretch
    or period of rows, and the same every time. Each `run` of rows, a power of two, shares one.
    """
    cdef Py_ssize_t count = 0, room = rows.shape[0], i
    cdef double scale = rate * 2.0 ** 53
    cdef uint64_t lot = 0
    with nogil:
        for i in range(curvatures.shape[0]):
            if i & (run - 1) == 0:
                lot += <uint64_t>0x9E3779B97F4A7C15ULL
            if <int64_t>(lot >> 11) < (curvatures[i] + base) * scale:
                if curvatures[i] > least and count < room:
                    rows[count], stands_for[count] = i, max(1, 1 / (rate * (curvatures[i] + base)))
                    count += 1
    return count
