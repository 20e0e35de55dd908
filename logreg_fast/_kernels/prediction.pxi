# The links that predict write to `out`. Their total is NaN unless every score is finite.

cdef inline double finiteness(const Tile* tile) noexcept nogil:
    cdef Py_ssize_t size = tile.count * tile.width, i
    cdef vec total = splat(0)
    for i from 0 <= i < size by LANES:
        total = multiply_add(load(tile.scores + i, size - i), splat(0), total)
    return lane_sum(total)


cdef double write_scores(const LinkData* link, const Tile* tile) noexcept nogil:
    cdef double* out = link.out + tile.first * link.n_outputs
    cdef Py_ssize_t i, k
    for i in range(tile.count):
        for k in range(link.n_outputs):
            out[i * link.n_outputs + k] = tile.scores[i * tile.width + k]
    return finiteness(tile)


cdef inline double write_both_classes(
    const LinkData* link, const Tile* tile, bint logs
) noexcept nogil:
    cdef double* out = link.out + 2 * tile.first
    cdef double[MAX_TILE_ROWS] negative, positive
    cdef Sigmoid p
    cdef vec z
    cdef Py_ssize_t i
    for i from 0 <= i < tile.count by LANES:
        z = load(tile.scores + i)
        p = sigmoid_of(z)
        store(negative + i, splat(0) - softplus(z, p.odds) if logs else p.complement)
        store(positive + i, splat(0) - softplus(splat(0) - z, p.odds) if logs else p.value)
    for i in range(tile.count):
        out[2 * i], out[2 * i + 1] = negative[i], positive[i]
    return finiteness(tile)


cdef double logistic_probabilities(const LinkData* link, const Tile* tile) noexcept nogil:
    return write_both_classes(link, tile, False)


cdef double logistic_log_probabilities(const LinkData* link, const Tile* tile) noexcept nogil:
    return write_both_classes(link, tile, True)


cdef double softmax_probabilities(const LinkData* link, const Tile* tile) noexcept nogil:
    cdef Softmax[MAX_TILE_ROWS] rows
    cdef Py_ssize_t n_classes = link.n_outputs, i
    cdef double total = finiteness(tile)
    exponentiate(tile, n_classes, rows)
    for i in range(tile.count):
        scale_row(tile.scores + i * tile.width, 1 / (1 + rows[i].others), tile.width)
    write_scores(link, tile)
    return total


cdef double softmax_log_probabilities(const LinkData* link, const Tile* tile) noexcept nogil:
    cdef Softmax[MAX_TILE_ROWS] rows
    cdef Py_ssize_t n_classes = link.n_outputs, i, k
    cdef double total = write_scores(link, tile), of_top
    cdef double* out
    exponentiate(tile, n_classes, rows)
    for i in range(tile.count):
        out, of_top = link.out + (tile.first + i) * n_classes, -log1p(rows[i].others)
        for k in range(n_classes):
            out[k] = (out[k] - rows[i].score) + of_top
    return total


cdef int predict_rows(
    const Layout* layout,
    LinkFunction function,
    const LinkData* link,
    Coefficients coefficients,
    Py_ssize_t start,
    Py_ssize_t stop,
) except -1 nogil:
    """Returns 1 if a score is not finite, else 0."""
    cdef Tile tile
    allocate_sweep(&tile, layout, link.n_outputs)
    cdef double total = sweep_rows(&tile, function, link, coefficients, start, stop, NULL)
    free(tile.memory)
    return total != 0


def predict(
    Matrix matrix not None,
    str output,
    Py_ssize_t n_outputs,
    const double[:, ::1] weights,
    const double[::1] intercepts,
    const double[:, ::1] offsets,
    double[:, ::1] out,
    Py_ssize_t start,
    Py_ssize_t stop,
):
    """Write the "scores", "probabilities" or "log_probabilities" of rows start..stop to `out`."""
    cdef LinkData link = LinkData(
        n_outputs, NULL, NULL, first_entry(offsets), NULL, NULL, &out[0, 0]
    )
    cdef LinkFunction function = write_scores
    cdef Coefficients coefficients = Coefficients(&weights[0, 0], &intercepts[0])
    cdef int not_finite
    if output == "probabilities":
        function = logistic_probabilities if n_outputs == 1 else softmax_probabilities
    elif output == "log_probabilities":
        function = logistic_log_probabilities if n_outputs == 1 else softmax_log_probabilities
    with nogil:
        not_finite = predict_rows(&matrix.layout, function, &link, coefficients, start, stop)
    return not_finite
