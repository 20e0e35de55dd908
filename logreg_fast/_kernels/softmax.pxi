# The links of the multinomial loss. A row of a tile holds a score for each class, then padding.
#
# A probability may round to 1, but the sum of the others, which is what the loss and its
# derivatives need, keeps its digits. So the links never form 1 - p.
#
# Each step is a loop of its own over the tile. What is done once a row then takes a vector of rows
# at a time, and the exponentials skip the padding.

cdef extern from "vector.h" nogil:
    double largest_lane "vec_largest"(vec)


cdef inline Py_ssize_t argmax(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t top = 0, k
    cdef double largest = values[0]
    for k in range(1, size):
        top = k if values[k] > largest else top
        largest = max(largest, values[k])
    return top


cdef struct Softmax:
    # For each row. A class's odds are against the likeliest: exp(its score - the top score).
    int32_t[MAX_TILE_ROWS] own     # a class that is kept apart
    double[MAX_TILE_ROWS] deficit  # the top score less its own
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
    cdef const double* z = tile.scores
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
    const LinkData* link, const Tile* tile, Py_ssize_t width
) noexcept nogil:
    cdef Softmax rows
    cdef Py_ssize_t n_classes = link.n_outputs, first = tile.first, count = tile.count, i, k
    cdef const double* odds = tile.scratch
    cdef double* residuals = tile.scores
    cdef vec total = splat(0), weight, loss
    for i in range(count):
        rows.own[i] = <int32_t>link.labels[first + i]
    exponentiate(tile, n_classes, width, &rows)
    if link.out:
        normalise(tile, n_classes, width, &rows, link.out + first * n_classes)
    for i from 0 <= i < count by LANES:
        # If the row's own class is the likeliest, the bracket is zero. If not, the loss is large.
        loss = log_one_plus_large(
            load(rows.rest + i, count - i) + (vec_load(rows.odds + i) - splat(1)), n_classes
        )
        weight = load_weights(link, first + i, count - i)
        total = multiply_add(weight, loss + load(rows.deficit + i, count - i), total)
        store(rows.top + i, weight * vec_load(rows.top + i))
    for i in range(count):
        for k from 0 <= k < width by LANES:
            store(residuals + k, load(odds + k, n_classes - k) * splat(rows.top[i]))
        residuals[rows.own[i]] = -rows.rest[i] * rows.top[i]
        odds, residuals = odds + n_classes, residuals + width
    return lane_sum(total)


cdef double softmax_loss(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores become weighted residuals p - y, `out` gets p, and the total is the loss."""
    if tile.width == LANES:  # here and below, the compiler then drops the loops along a row
        return loss_of_rows(link, tile, LANES)
    return loss_of_rows(link, tile, tile.width)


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


cdef inline void curve_rows(LinkData link, Tile tile, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t n_classes = link.n_outputs, i, k
    cdef const double* p = link.fitted + tile.first * n_classes
    cdef double* z
    cdef vec weight
    for i in range(tile.count):
        subtract_mean(tile.scores + i * width, p + i * n_classes, n_classes, width)
    for i in range(tile.count):
        z, weight = tile.scores + i * width, splat(weight_of(&link, tile.first + i))
        # Where one class has nearly all the probability, its score cancelled against the mean and
        # left rounding error. That error is now the mean, so a second round removes it.
        subtract_mean(z, p, n_classes, width)
        for k from 0 <= k < width by LANES:
            store(z + k, weight * load(p + k, n_classes - k) * vec_load(z + k))
        p += n_classes


cdef double softmax_curvature(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores z become weight (diag(p) - p p') z."""
    if tile.width == LANES:
        curve_rows(link[0], tile[0], LANES)
    else:
        curve_rows(link[0], tile[0], tile.width)
    return 0


cdef void cut_short(const LinkData* link, Py_ssize_t row, double* moves) noexcept nogil:
    """Clip a row's moves. The class with the most room makes up their sum to zero."""
    cdef Py_ssize_t n_classes = link.n_outputs, k
    cdef const double* room = link.room + row * n_classes
    cdef Py_ssize_t top = argmax(room, n_classes)
    cdef vec total = splat(0), clipped
    moves[top], link.out[0] = 0, 1
    for k from 0 <= k < n_classes by LANES:
        clipped = clip(vec_load(moves + k), load(room + k, n_classes - k))
        store(moves + k, clipped)
        total = total + clipped
    moves[top] = -lane_sum(total)
    cdef double size = fabs(moves[top]), limit = MOST_OF * room[top]
    for k in range(n_classes if size > limit else 0):
        moves[k] *= limit / size


cdef double softmax_tilt(const LinkData* link, const Tile* tile) noexcept nogil:
    """As `logistic_tilt`, where `room` is s p. A row's moves still sum to zero when cut short."""
    cdef Py_ssize_t n_classes = link.n_outputs, i, k
    cdef const double* room
    cdef double* moves
    cdef vec total = splat(0), limit, excess
    softmax_curvature(link, tile)
    for i in range(tile.count):
        moves, room = tile.scores + i * tile.width, link.room + (tile.first + i) * n_classes
        excess = splat(0)
        for k from 0 <= k < n_classes by LANES:
            limit = splat(MOST_OF) * load(room + k, n_classes - k)
            excess = maximum(excess, absolute(vec_load(moves + k)) - limit)
        if largest_lane(excess) > 0:
            cut_short(link, tile.first + i, moves)
        for k from 0 <= k < n_classes by LANES:
            total = total + divergence_bound(vec_load(moves + k), load(room + k, n_classes - k))
    return lane_sum(total)


def total_variances(const double[:, ::1] probabilities, double[::1] out):
    """out_i = the sum of p (1 - p) over row i, to within rounding of 1."""
    cdef Py_ssize_t n_classes = probabilities.shape[1], i, k
    cdef vec total, p
    with nogil:
        for i in range(out.shape[0]):
            total = splat(0)
            for k from 0 <= k < n_classes by LANES:
                p = load(&probabilities[i, k], n_classes - k)
                total = multiply_add(p, splat(1) - p, total)
            out[i] = lane_sum(total)
