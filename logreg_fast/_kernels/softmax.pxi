# The links of the multinomial loss. A row of a tile holds a score for each class, then padding.
#
# Everything is measured from the row's likeliest class. Its probability may round to 1, but the
# sum of the others, which is what the loss and its derivatives need, keeps its digits.

cdef inline Py_ssize_t argmax(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t top = 0, k
    cdef double largest = values[0]
    for k in range(1, size):
        top = k if values[k] > largest else top
        largest = max(largest, values[k])
    return top


cdef struct Softmax:
    Py_ssize_t top  # the likeliest class
    double score    # its score
    double others   # the odds against it


cdef void exponentiate(const Tile* tile, Py_ssize_t n_classes, Softmax* rows) noexcept nogil:
    """Each score becomes exp(score - the row's top score). The padding becomes zero."""
    cdef Py_ssize_t width = tile.width, i, k
    cdef double* z
    cdef vec total
    for i in range(tile.count):
        z = tile.scores + i * width
        rows[i].top = argmax(z, n_classes)
        rows[i].score, z[rows[i].top] = z[rows[i].top], -INFINITY
        for k in range(n_classes, width):
            z[k] = -INFINITY
    for i in range(tile.count):
        z, total = tile.scores + i * width, splat(0)
        for k from 0 <= k < width by LANES:
            store(z + k, exp_minus(splat(rows[i].score) - load(z + k)))
            total = total + load(z + k)
        rows[i].others, z[rows[i].top] = lane_sum(total), 1


cdef inline void scale_row(double* row, double factor, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t k
    for k from 0 <= k < width by LANES:
        store(row + k, load(row + k) * splat(factor))


cdef inline void write_row(double* out, const double* row, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(size):
        out[k] = row[k]


cdef double softmax_loss(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores become weighted residuals p - y, `out` gets p, and the total is the loss."""
    cdef Softmax[MAX_TILE_ROWS] rows
    cdef double[MAX_TILE_ROWS] own_scores
    cdef Py_ssize_t n_classes = link.n_outputs, first = tile.first, i, label
    cdef double total = 0, weight, others
    cdef double* row
    for i in range(tile.count):
        own_scores[i] = tile.scores[i * tile.width + <Py_ssize_t>link.labels[first + i]]
    exponentiate(tile, n_classes, rows)
    for i in range(tile.count):
        row, others = tile.scores + i * tile.width, rows[i].others
        label = <Py_ssize_t>link.labels[first + i]
        weight = link.weights[first + i] if link.weights else 1
        total += weight * (rows[i].score - own_scores[i] + log1p(others))
        scale_row(row, 1 / (1 + others), tile.width)
        if link.out:
            write_row(link.out + (first + i) * n_classes, row, n_classes)
        scale_row(row, weight, tile.width)
        row[label] -= weight
        if label == rows[i].top:
            row[label] = -weight * others / (1 + others)
    return total


cdef double softmax_curvature(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores z become weight (diag(p) - p p') z."""
    cdef Py_ssize_t n_classes = link.n_outputs, i, k
    cdef const double* p
    cdef double* z
    cdef vec origin, total, mean, weight
    for i in range(tile.count):
        z, p = tile.scores + i * tile.width, link.fitted + (tile.first + i) * n_classes
        origin, total = splat(z[argmax(p, n_classes)]), splat(0)
        for k from 0 <= k < n_classes by LANES:
            total = multiply_add(load(p + k, n_classes - k), load(z + k) - origin, total)
        mean, weight = splat(lane_sum(total)), splat(link.weights[tile.first + i])
        for k from 0 <= k < n_classes by LANES:
            store(z + k, weight * load(p + k, n_classes - k) * (load(z + k) - origin - mean))
    return 0


cdef double softmax_tilt(const LinkData* link, const Tile* tile) noexcept nogil:
    """As `logistic_tilt`, where `room` is s p. A row's moves still sum to zero when cut short."""
    cdef Py_ssize_t n_classes = link.n_outputs, i, k, top
    cdef const double* room
    cdef const double* p
    cdef double* moves
    cdef double total = 0, balance, weight
    softmax_curvature(link, tile)
    for i in range(tile.count):
        moves, room = tile.scores + i * tile.width, link.room + (tile.first + i) * n_classes
        p, weight = link.fitted + (tile.first + i) * n_classes, link.weights[tile.first + i]
        top = argmax(room, n_classes)
        moves[top] = balance = 0
        for k in range(n_classes):
            moves[k] = clip(moves[k], MOST_OF * room[k], weight * p[k], link.out)
            balance -= moves[k]
        moves[top] = balance
        if fabs(balance) > MOST_OF * room[top]:
            scale_row(moves, MOST_OF * room[top] / fabs(balance), tile.width)
        for k in range(n_classes):
            total += divergence_bound(moves[k], room[k])
    return total
