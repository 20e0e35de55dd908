# The pointwise functions of the two-class loss, whose logit is the log-odds of class 1.
#
# A row has one logit or, for many labels at once, whole vectors of them with a target for each. So
# a tile's logits have no padding, and are read as one run.

cdef inline vec run_weights(const RowData* data, Py_ssize_t at, Py_ssize_t left) noexcept nogil:
    """The weights of the next logits."""
    if data.n_outputs == 1:
        return load_weights(data, at, left)
    return splat(data.weights[at // data.n_outputs] if data.weights else 1)


cdef inline double loss_of_run(const real* targets, RowData data, const Tile* tile) noexcept nogil:
    cdef double* logits = tile.logits
    cdef double* odds = tile.scratch
    cdef vec total = splat(0), zero = splat(0), weight, z, ones, zeros, wrong
    cdef Sigmoid p
    cdef Py_ssize_t first = tile.first * tile.width, count = tile.count * tile.width, i, left
    for i from 0 <= i < count by LANES:
        left = count - i
        weight, z = run_weights(&data, first + i, left), load(logits + i, left)
        ones = load(targets + first + i, left)
        ones, zeros = weight * ones, weight * (splat(1) - ones)  # the weight of each class
        p, wrong = sigmoid_of(z), if_less(z, zero, ones, zeros)
        total = total + if_less(zero, wrong, wrong * absolute(z), zero)  # z may be infinite
        store(odds + i, p.odds)
        store(logits + i, zeros * p.value - ones * p.complement)
        if data.out:
            store_some(data.out + first + i, p.value * p.complement, left)
    # A loop of its own: with the exponential, the chain is too long for iterations to overlap.
    for i from 0 <= i < count by LANES:
        weight = run_weights(&data, first + i, count - i)
        total = multiply_add(weight, log_one_plus(vec_load(odds + i)), total)
    return lane_sum(total)


cdef double logistic_loss(const RowData* data, const Tile* tile) noexcept nogil:
    """Logits become weighted residuals p - y, `out` gets the variances, the total is the loss."""
    return loss_of_run(data.targets, data[0], tile)


cdef double logistic_share_loss(const RowData* data, const Tile* tile) noexcept nogil:
    """The same for targets that are doubles: the share of each row's weight that class 1 has."""
    return loss_of_run(<const double*>data.targets, data[0], tile)


cdef inline vec load_curvatures(const RowData* data, Py_ssize_t at, Py_ssize_t left) noexcept nogil:
    return run_weights(data, at, left) * load(data.curvatures + at, left)


cdef double logistic_hessian(const RowData* data, const Tile* tile) noexcept nogil:
    """Logits are multiplied by the second derivative of the loss."""
    cdef RowData local = data[0]
    cdef double* logits = tile.logits
    cdef Py_ssize_t first = tile.first * tile.width, count = tile.count * tile.width, i
    for i from 0 <= i < count by LANES:
        store(logits + i, vec_load(logits + i) * load_curvatures(&local, first + i, count - i))
    return 0


cdef double logistic_dual_point(const RowData* data, const Tile* tile) noexcept nogil:
    """Like the curvature, but no probability moves by more than most of its `slack`, s p (1 - p).

    The total bounds the Kullback-Leibler divergence of the moved probabilities from the fitted.
    out[0] is set if any move was cut short.
    """
    cdef vec total = splat(0), cuts = splat(0), wanted, slack, move
    cdef Py_ssize_t first = tile.first * tile.width, count = tile.count * tile.width, i, left
    for i from 0 <= i < count by LANES:
        left = count - i
        wanted = load(tile.logits + i, left) * load_curvatures(data, first + i, left)
        slack = load(data.slack + first + i, left)
        move = clip(wanted, slack)
        cuts = cuts + absolute(wanted - move)
        store(tile.logits + i, move)
        total = total + divergence_bound(move, slack)
    if lane_sum(cuts):
        data.out[0] = 1
    return lane_sum(total)
