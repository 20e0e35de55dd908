# A link is the middle of a pass over X. It gets a tile's scores, replaces each by the number that
# its row is to be multiplied by, and returns the tile's share of a total.

cdef struct LinkData:
    Py_ssize_t n_outputs    # scores a row: 1 for two classes, else the number of classes
    const float* labels     # class indices; floats, because those load straight into vectors
    const double* weights   # one a row; NULL for ones
    const double* offsets   # the rest have n_outputs a row
    const double* fitted    # variances p (1 - p) for two classes, else probabilities
    const double* room      # see `logistic_tilt`
    double* out

cdef double MOST_OF = 0.9

ctypedef double (*LinkFunction)(const LinkData*, const Tile*) noexcept nogil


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
        weight = load(data.weights + first + i if data.weights else ONES, left)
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
        weight = load(data.weights + first + i if data.weights else ONES, count - i)
        total = multiply_add(weight, log_one_plus(load(odds + i)), total)
    return lane_sum(total)


cdef double logistic_curvature(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores are multiplied by the second derivative of the loss."""
    cdef Py_ssize_t i
    for i in range(tile.count):
        tile.scores[i] *= link.weights[tile.first + i] * link.fitted[tile.first + i]
    return 0


cdef double logistic_tilt(const LinkData* link, const Tile* tile) noexcept nogil:
    """Like the curvature, but no probability moves by more than most of its `room`, s p (1 - p).

    The total bounds the Kullback-Leibler divergence of the moved probabilities from the fitted.
    out[0] is set if a move was cut short.
    """
    cdef const double* room = link.room + tile.first
    cdef double total = 0
    cdef Py_ssize_t i
    logistic_curvature(link, tile)
    for i in range(tile.count):
        tile.scores[i] = clip(tile.scores[i], MOST_OF * room[i], link.out)
        total += divergence_bound(tile.scores[i], room[i])
    return total


cdef inline double clip(double value, double limit, double* flag) noexcept nogil:
    if fabs(value) <= limit:
        return value
    flag[0] = 1
    return limit if value > 0 else -limit


cdef inline double divergence_bound(double move, double room) noexcept nogil:
    """The divergence has second derivative at most 1 / (room - |move|) all along the move."""
    return move * (move / (2 * (room - fabs(move)))) if move != 0 else 0


cdef double given_values(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores become the values in `fitted`, which makes the pass a product with X'."""
    cdef Py_ssize_t i, k
    for i in range(tile.count):
        for k in range(link.n_outputs):
            tile.scores[i * tile.width + k] = link.fitted[(tile.first + i) * link.n_outputs + k]
    return 0


cdef LinkFunction link_function(str name) except NULL:
    if name == "loss":
        return logistic_loss
    if name == "curvature":
        return logistic_curvature
    if name == "tilt":
        return logistic_tilt
    if name == "given":
        return given_values
    raise ValueError(name)


cdef const double* first_entry(const double[:, ::1] table) noexcept:
    if table is None:
        return NULL
    return &table[0, 0]


cdef class Link:
    """A link function with its per-row arrays."""

    cdef LinkFunction function
    cdef LinkData data
    # These keep alive what `data` points to.
    cdef const float[::1] labels
    cdef const double[::1] weights
    cdef const double[:, ::1] offsets, fitted, room, out

    def __init__(
        self,
        str name,
        Py_ssize_t n_outputs,
        const float[::1] labels=None,
        const double[::1] weights=None,
        const double[:, ::1] offsets=None,
        const double[:, ::1] fitted=None,
        const double[:, ::1] room=None,
        double[:, ::1] out=None,
    ):
        self.function = link_function(name)
        self.data.n_outputs = n_outputs
        if labels is not None:
            self.data.labels = &labels[0]
        if weights is not None:
            self.data.weights = &weights[0]
        self.data.offsets, self.data.fitted = first_entry(offsets), first_entry(fitted)
        self.data.room, self.data.out = first_entry(room), <double*>first_entry(out)
        self.labels, self.weights = labels, weights
        self.offsets, self.fitted, self.room, self.out = offsets, fitted, room, out
