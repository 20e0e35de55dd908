# The links that predict write to `out`. Their total is NaN unless every score is finite.

cdef inline double finiteness(const Tile* tile) noexcept nogil:
    cdef Py_ssize_t size = tile.count * tile.width, i
    cdef vec total = splat(0)
    for i from 0 <= i < size by LANES:
        total = multiply_add(load(tile.scores + i, size - i), splat(0), total)
    return lane_sum(total)


cdef double write_scores(const LinkData* link, const Tile* tile) noexcept nogil:
    cdef Py_ssize_t n_outputs = link.n_outputs, size = tile.count * n_outputs, i, k, at
    cdef double* out = link.out + tile.first * n_outputs
    if n_outputs == tile.width:
        memcpy(out, tile.scores, size * sizeof(double))
    else:
        for i in range(tile.count):
            for k from 0 <= k < n_outputs by LANES:
                at = i * n_outputs + k
                store_some(out + at, vec_load(tile.scores + i * tile.width + k), size - at)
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
        z = vec_load(tile.scores + i)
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
    cdef Softmax rows
    cdef double total = finiteness(tile)
    memset(rows.own, 0, tile.count * sizeof(int32_t))  # any class will do
    exponentiate(tile, link.n_outputs, tile.width, &rows)
    normalise(tile, link.n_outputs, tile.width, &rows, link.out + tile.first * link.n_outputs)
    return total


cdef double softmax_log_probabilities(const LinkData* link, const Tile* tile) noexcept nogil:
    cdef Softmax rows
    cdef Py_ssize_t n_classes = link.n_outputs, i, k
    cdef double* z
    for i in range(tile.count):
        rows.own[i] = argmax(tile.scores + i * tile.width, n_classes)
    exponentiate(tile, n_classes, tile.width, &rows)
    for i from 0 <= i < tile.count by LANES:
        store(rows.rest + i, log_one_plus_large(load(rows.rest + i, tile.count - i), n_classes))
    for i in range(tile.count):
        z = tile.scores + i * tile.width
        for k in range(n_classes):
            link.out[(tile.first + i) * n_classes + k] = (z[k] - z[rows.own[i]]) - rows.rest[i]
    return finiteness(tile)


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
