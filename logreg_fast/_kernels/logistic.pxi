# The links of the two-class loss. A row has one score, the log-odds of class 1.

cdef double logistic_loss(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores become weighted residuals p - y, `out` gets the variances, the total is the loss."""
    cdef LinkData data = link[0]
    cdef double* scores = tile.scores
    cdef vec total = splat(0), weight, sign, against
    cdef double[MAX_TILE_ROWS] odds
    cdef Sigmoid wrong
    cdef Py_ssize_t first = tile.first, count = tile.count, i, left
    for i from 0 <= i < count by LANES:
        left = count - i
        weight = load_weights(&data, first + i, left)
        sign = multiply_add(load(data.labels + first + i, left), splat(-2), splat(1))
        against = sign * load(scores + i, left)  # the score of the class that the row is not
        wrong = sigmoid_of(against)
        total = multiply_add(weight, maximum(splat(0), against), total)
        store(odds + i, wrong.odds)
        store(scores + i, weight * sign * wrong.value)
        if data.out:
            store_some(data.out + first + i, wrong.value * wrong.complement, left)
    # A loop of its own: with the exponential, the chain is too long for iterations to overlap.
    for i from 0 <= i < count by LANES:
        weight = load_weights(&data, first + i, count - i)
        total = multiply_add(weight, log_one_plus(vec_load(odds + i)), total)
    return lane_sum(total)


cdef inline vec load_curvatures(
    const LinkData* link, Py_ssize_t row, Py_ssize_t left
) noexcept nogil:
    return load_weights(link, row, left) * load(link.fitted + row, left)


cdef double logistic_curvature(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores are multiplied by the second derivative of the loss."""
    cdef LinkData data = link[0]
    cdef double* scores = tile.scores
    cdef Py_ssize_t first = tile.first, count = tile.count, i
    for i from 0 <= i < count by LANES:
        store(scores + i, vec_load(scores + i) * load_curvatures(&data, first + i, count - i))
    return 0


cdef double logistic_tilt(const LinkData* link, const Tile* tile) noexcept nogil:
    """Like the curvature, but no probability moves by more than most of its `room`, s p (1 - p).

    The total bounds the Kullback-Leibler divergence of the moved probabilities from the fitted.
    out[0] is set if any move was cut short.
    """
    cdef vec total = splat(0), cuts = splat(0), wanted, room, move
    cdef Py_ssize_t i, left
    for i from 0 <= i < tile.count by LANES:
        left = tile.count - i
        wanted = load(tile.scores + i, left) * load_curvatures(link, tile.first + i, left)
        room = load(link.room + tile.first + i, left)
        move = clip(wanted, room)
        cuts = cuts + absolute(wanted - move)
        store(tile.scores + i, move)
        total = total + divergence_bound(move, room)
    if lane_sum(cuts):
        link.out[0] = 1
    return lane_sum(total)
