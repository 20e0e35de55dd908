# The multinomial's pointwise functions. A row of a tile has a logit for each class, then padding.
#
# A probability may round to 1, but the sum of the others, which is what the loss and its
# derivatives need, keeps its digits. So these functions never form 1 - p.
#
# Each step is a loop of its own over the tile. What is done once a row then takes a vector of rows
# at a time, and the exponentials skip the padding.

cdef extern from "vector.h" nogil:
    double largest_lane "vec_largest"(vec)


cdef struct Softmax:
    # For each row. A class's odds are against the likeliest: exp(its logit - the top logit).
    int32_t[MAX_TILE_ROWS] own     # a class that is kept apart
    double[MAX_TILE_ROWS] deficit  # the top logit less its own
    double[MAX_TILE_ROWS] odds     # its odds
    double[MAX_TILE_ROWS] rest     # the sum of the other classes' odds
    double[MAX_TILE_ROWS] top      # the probability of the likeliest: 1 / (odds + rest)


cdef inline void exponentiate(
    const Tile* tile, Py_ssize_t n_classes, Py_ssize_t width, Softmax* rows
) noexcept nogil:
    """Fills `rows`, given `own`. The scratch gets the other classes' odds, without padding."""
    cdef Py_ssize_t count = tile.count, size = count * n_classes, last = width - LANES, i, k
    cdef vec is_class = load(&ONES[0], n_classes - last)
    cdef vec no_padding = if_less(splat(0), is_class, splat(0), splat(-INFINITY))
    cdef vec total
    cdef const double* z = tile.logits
    cdef double* odds = tile.scratch
    cdef double top
    for i in range(count):
        total = vec_load(z + last) + no_padding
        for k from 0 <= k < last by LANES:
            total = maximum(total, vec_load(z + k))
        top = largest_lane(total)
        for k from 0 <= k < width by LANES:
            store(odds + i * n_classes + k, splat(top) - vec_load(z + k))
        rows.deficit[i], odds[i * n_classes + rows.own[i]] = top - z[rows.own[i]], INFINITY
        z += width
    for k from 0 <= k < size by LANES:
        store(odds + k, exp_minus(vec_load(odds + k)))
    for i in range(count):
        total = load(odds + i * n_classes + last, n_classes - last)
        for k from 0 <= k < last by LANES:
            total = total + vec_load(odds + i * n_classes + k)
        rows.rest[i] = lane_sum(total)
    for i from 0 <= i < count by LANES:
        store(rows.odds + i, exp_minus(load(rows.deficit + i, count - i)))
        store(rows.top + i, splat(1) / (vec_load(rows.odds + i) + load(rows.rest + i, count - i)))


cdef inline void normalise(
    const Tile* tile, Py_ssize_t n_classes, Py_ssize_t width, const Softmax* rows, double* out
) noexcept nogil:
    """`out` gets the tile's probabilities, without padding."""
    cdef Py_ssize_t count = tile.count, size = count * n_classes, i, k, at
    cdef const double* odds = tile.scratch
    for i in range(count):
        for k from 0 <= k < width by LANES:
            at = i * n_classes + k
            store_some(out + at, vec_load(odds + at) * splat(rows.top[i]), size - at)
        out[i * n_classes + rows.own[i]] = rows.odds[i] * rows.top[i]


cdef inline double loss_of_rows(
    const RowData* data, const Tile* tile, Py_ssize_t width, Softmax* rows
) noexcept nogil:
    """Against the labels in `rows.own`."""
    cdef Py_ssize_t n_classes = data.n_outputs, first = tile.first, count = tile.count, i, k
    cdef const double* odds = tile.scratch
    cdef double* residuals = tile.logits
    cdef vec total = splat(0), weight, loss
    exponentiate(tile, n_classes, width, rows)
    if data.out:
        normalise(tile, n_classes, width, rows, data.out + first * n_classes)
    for i from 0 <= i < count by LANES:
        # If the row's own class is the likeliest, the bracket is zero. If not, the loss is large.
        loss = log_one_plus_large(
            load(rows.rest + i, count - i) + (vec_load(rows.odds + i) - splat(1)), n_classes
        )
        weight = load_weights(data, first + i, count - i)
        total = multiply_add(weight, loss + load(rows.deficit + i, count - i), total)
        store(rows.top + i, weight * vec_load(rows.top + i))
    for i in range(count):
        for k from 0 <= k < width by LANES:
            store(residuals + k, load(odds + k, n_classes - k) * splat(rows.top[i]))
        residuals[rows.own[i]] = -rows.rest[i] * rows.top[i]
        odds, residuals = odds + n_classes, residuals + width
    return lane_sum(total)


cdef double softmax_loss(const RowData* data, const Tile* tile) noexcept nogil:
    """Logits become weighted residuals p - y, `out` gets p, and the total is the loss."""
    cdef Softmax rows
    cdef Py_ssize_t i
    for i in range(tile.count):
        rows.own[i] = <int32_t>data.targets[tile.first + i]
    return labelled_loss(data, tile, &rows)


cdef double labelled_loss(const RowData* data, const Tile* tile, Softmax* rows) noexcept nogil:
    if tile.width == LANES:  # here and below, the compiler then drops the loops along a row
        return loss_of_rows(data, tile, LANES, rows)
    return loss_of_rows(data, tile, tile.width, rows)


cdef double softmax_share_loss(const RowData* data, const Tile* tile) noexcept nogil:
    """The same for targets that are doubles: each class's share y, and the class with the largest.

    It is the loss of that label, plus sum_k y_k (its logit - z_k), so a pure row keeps its digits.
    """
    cdef Softmax rows
    cdef Py_ssize_t n_classes = data.n_outputs, width = tile.width, i, k
    cdef const double* shares = <const double*>data.targets + tile.first * (n_classes + 1)
    cdef const double* y
    cdef double* z
    cdef double weight, own
    cdef vec total = splat(0), zero = splat(0), part
    for i in range(tile.count):
        y, z = shares + i * (n_classes + 1), tile.logits + i * width
        rows.own[i], weight = <int32_t>y[n_classes], weight_at(data, tile.first + i)
        own = z[rows.own[i]]
        for k from 0 <= k < width by LANES:
            part = splat(weight) * load(y + k, n_classes - k)  # where it is 0, z may be infinite
            total = total + if_less(zero, part, part * (splat(own) - vec_load(z + k)), zero)
    cdef double loss = labelled_loss(data, tile, &rows)
    for i in range(tile.count):
        y, z = shares + i * (n_classes + 1), tile.logits + i * width
        weight = weight_at(data, tile.first + i)
        own = z[rows.own[i]] + weight * (1 - y[rows.own[i]])
        for k from 0 <= k < width by LANES:
            store(z + k, vec_load(z + k) - splat(weight) * load(y + k, n_classes - k))
        z[rows.own[i]] = own
    return loss + lane_sum(total)


cdef inline void subtract_mean(
    double* z, const double* p, Py_ssize_t n_classes, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t last = width - LANES, k
    cdef vec total = load(p + last, n_classes - last) * vec_load(z + last), mean
    for k from 0 <= k < last by LANES:
        total = multiply_add(vec_load(p + k), vec_load(z + k), total)
    mean = splat(lane_sum(total))
    for k from 0 <= k < width by LANES:
        store(z + k, vec_load(z + k) - mean)


cdef inline void curve_rows(RowData data, Tile tile, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t n_classes = data.n_outputs, i, k
    cdef const double* p = data.curvatures + tile.first * n_classes
    cdef double* z
    cdef vec weight
    for i in range(tile.count):
        subtract_mean(tile.logits + i * width, p + i * n_classes, n_classes, width)
    for i in range(tile.count):
        z, weight = tile.logits + i * width, splat(weight_at(&data, tile.first + i))
        # Where one class has nearly all the probability, its logit cancelled against the mean and
        # left rounding error. That error is now the mean, so a second round removes it.
        subtract_mean(z, p, n_classes, width)
        for k from 0 <= k < width by LANES:
            store(z + k, weight * load(p + k, n_classes - k) * vec_load(z + k))
        p += n_classes


cdef double softmax_hessian(const RowData* data, const Tile* tile) noexcept nogil:
    """Logits z become weight (diag(p) - p p') z."""
    if tile.width == LANES:
        curve_rows(data[0], tile[0], LANES)
    else:
        curve_rows(data[0], tile[0], tile.width)
    return 0


cdef void clip_row(const RowData* data, Py_ssize_t row, double* moves) noexcept nogil:
    """Clip a row's moves. The class with the most slack makes up their sum to zero."""
    cdef Py_ssize_t n_classes = data.n_outputs, k
    cdef const double* slack = data.slack + row * n_classes
    cdef Py_ssize_t top = argmax(slack, n_classes)
    cdef vec total = splat(0), clipped
    moves[top], data.out[0] = 0, 1
    for k from 0 <= k < n_classes by LANES:
        clipped = clip(vec_load(moves + k), load(slack + k, n_classes - k))
        store(moves + k, clipped)
        total = total + clipped
    moves[top] = -lane_sum(total)
    cdef double size = fabs(moves[top]), limit = MOST_SLACK * slack[top]
    for k in range(n_classes if size > limit else 0):
        moves[k] *= limit / size


cdef double softmax_dual_point(const RowData* data, const Tile* tile) noexcept nogil:
    """As `logistic_dual_point`, where `slack` is s p. A clipped row's moves still sum to zero."""
    cdef Py_ssize_t n_classes = data.n_outputs, i, k
    cdef const double* slack
    cdef double* moves
    cdef vec total = splat(0), limit, excess
    softmax_hessian(data, tile)
    for i in range(tile.count):
        moves, slack = tile.logits + i * tile.width, data.slack + (tile.first + i) * n_classes
        excess = splat(0)
        for k from 0 <= k < n_classes by LANES:
            limit = splat(MOST_SLACK) * load(slack + k, n_classes - k)
            excess = maximum(excess, absolute(vec_load(moves + k)) - limit)
        if largest_lane(excess) > 0:
            clip_row(data, tile.first + i, moves)
        for k from 0 <= k < n_classes by LANES:
            total = total + divergence_bound(vec_load(moves + k), load(slack + k, n_classes - k))
    return lane_sum(total)


cdef api void api_total_variances(
    const double* probabilities, Py_ssize_t n_rows, Py_ssize_t n_classes, double* out
) noexcept nogil:
    """out_i = the sum of p (1 - p) over row i, to within rounding of 1."""
    cdef Py_ssize_t i, k
    cdef vec total, p
    for i in range(n_rows):
        total = splat(0)
        for k from 0 <= k < n_classes by LANES:
            p = load(probabilities + i * n_classes + k, n_classes - k)
            total = multiply_add(p, splat(1) - p, total)
        out[i] = lane_sum(total)
