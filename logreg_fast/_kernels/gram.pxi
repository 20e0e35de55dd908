# Weighted Gram matrices, and the choice of the rows that they are made from.

cdef enum:
    GRAM_DEPTH = 96  # rows in a panel: a strip of it fills half of L1


cdef void spread_over_classes(double* row, Py_ssize_t size, const double[::1] p) noexcept nogil:
    """row = row (x) p, in place."""
    cdef Py_ssize_t j, k
    cdef double value
    for j in range(size - 1, -1, -1):
        value = row[j]
        for k in range(p.shape[0]):
            row[j * p.shape[0] + k] = value * p[k] if fabs(p[k]) > 1e-100 else 0


def add_gram(
    Matrix matrix not None,
    const double[::1] weights,
    const double[:, ::1] probabilities,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[:, ::1] out,
):
    """The upper triangle of `out` += sum_i weights_i v_i v_i' over rows start..stop.

    v_i is row i of X or, if `probabilities` are given, its Kronecker product with row i of those.
    `out` is padded both ways, so that it is made of whole register tiles.
    """
    cdef const Layout* layout = &matrix.layout
    cdef Py_ssize_t n_terms = layout.n_columns + layout.has_intercept, stride = out.shape[1], row, i
    cdef Py_ssize_t n_classes = 1 if probabilities is None else probabilities.shape[1]
    cdef Py_ssize_t[GRAM_DEPTH] taken
    cdef Tile tile
    cdef Panel* panel = &tile.panel
    with nogil:
        allocate_tile(&tile, layout, GRAM_DEPTH, 1, stride)
        panel.count = 0
        for row in range(start, stop):
            if weights[row] > 1e-290:  # the products of lighter rows are subnormal, and slow
                taken[panel.count], panel.rows[panel.count] = row, source_row(layout, row)
                panel.factors[panel.count] = sqrt(weights[row])
                panel.count += 1
            if panel.count < GRAM_DEPTH and row < stop - 1:
                continue
            fill_panel(layout, panel[0])
            for i in range(panel.count):
                if layout.has_intercept:
                    panel.values[i * stride + n_terms - 1] = panel.factors[i]
                if n_classes > 1:
                    spread_over_classes(panel.values + i * stride, n_terms, probabilities[taken[i]])
            add_product(
                Product(
                    panel.values, 1, stride, panel.values, stride, &out[0, 0], stride, panel.count
                ),
                out.shape[0], n_terms * n_classes, True,
            )
            panel.count = 0
        free(tile.memory)


cdef void add_pairs(
    const real* values, const column_index* columns, const Layout* layout,
    const double[::1] weights, const double[:, ::1] probabilities,
    Py_ssize_t start, Py_ssize_t stop, double[:, ::1] out,
) noexcept nogil:
    cdef Py_ssize_t n_classes = 1 if probabilities is None else probabilities.shape[1]
    cdef Py_ssize_t last = layout.n_columns, i, first, count, at, term, k, other
    cdef const double* p
    cdef double* target
    cdef double value
    for i in range(start, stop):
        first = layout.row_starts[source_row(layout, i)]
        count = layout.row_starts[source_row(layout, i) + 1] - first
        for at in range(first, first + count + layout.has_intercept):
            term = columns[at] if at < first + count else last
            value = weights[i] * values[at] if at < first + count else weights[i]
            if n_classes == 1:
                # Both triangles, since a test for the upper one would cost more than it saves.
                sparse_axpy(values + first, columns + first, count, False, value, &out[term, 0])
                if layout.has_intercept:
                    out[term, last] += value
                continue
            p = &probabilities[i, 0]
            for k in range(n_classes):
                if p[k] < 1e-100:
                    continue
                target = &out[term * n_classes + k, 0]
                for other in range(first, first + count):
                    if columns[other] >= term:
                        axpy(
                            target + columns[other] * n_classes, value * p[k] * values[other],
                            p, n_classes,
                        )
                if layout.has_intercept:
                    axpy(target + last * n_classes, value * p[k], p, n_classes)


def add_sparse_gram(
    Matrix matrix not None,
    const double[::1] weights,
    const double[:, ::1] probabilities,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[:, ::1] out,
):
    """As `add_gram`, from each pair of a row's stored values. Quicker when the rows have few."""
    cdef const Layout* x = &matrix.layout
    cdef const double* doubles = <const double*>x.values
    cdef const float* floats = <const float*>x.values
    with nogil:
        if x.element == FLOAT64 and x.columns32:
            add_pairs(doubles, x.columns32, x, weights, probabilities, start, stop, out)
        elif x.element == FLOAT64:
            add_pairs(doubles, x.columns64, x, weights, probabilities, start, stop, out)
        elif x.columns32:
            add_pairs(floats, x.columns32, x, weights, probabilities, start, stop, out)
        else:
            add_pairs(floats, x.columns64, x, weights, probabilities, start, stop, out)


def finish_softmax_hessian(double[:, ::1] gram, Py_ssize_t n_classes):
    """Turn the Gram matrix of the rows x (x) p into the sum of x x' (x) (diag(p) - p p').

    Each row of diag(p) - p p' sums to zero, which gives its diagonal without cancellation.
    """
    cdef Py_ssize_t n_terms = gram.shape[0] // n_classes, a, b, k, other, top, left
    cdef double total
    with nogil:
        for a in range(n_terms):
            for b in range(a, n_terms):
                top, left = a * n_classes, b * n_classes
                for k in range(n_classes):
                    gram[top + k, left + k] = total = 0
                    for other in range(n_classes):
                        if a == b and other < k:  # below the diagonal; its mirror is negated
                            total -= gram[top + other, left + k]
                        else:
                            total += gram[top + k, left + other]
                            gram[top + k, left + other] *= -1
                    gram[top + k, left + k] = total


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
