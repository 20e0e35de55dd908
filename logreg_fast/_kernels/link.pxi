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

cdef double MOST_OF = 0.9  # of its room, which a tilt may move a probability by

ctypedef double (*LinkFunction)(const LinkData*, const Tile*) noexcept nogil


cdef inline double weight_of(const LinkData* link, Py_ssize_t row) noexcept nogil:
    return link.weights[row] if link.weights else 1


cdef inline vec load_weights(const LinkData* link, Py_ssize_t row, Py_ssize_t left) noexcept nogil:
    """The weights of the next rows, with zeros beyond the `left` that remain."""
    return load(link.weights + row if link.weights else ONES, left)


cdef inline vec clip(vec move, vec room) noexcept nogil:
    """`move` within most of its room."""
    cdef vec limit = splat(MOST_OF) * room, zero = splat(0)
    return if_less(limit, absolute(move), if_less(move, zero, zero - limit, limit), move)


cdef inline vec divergence_bound(vec move, vec room) noexcept nogil:
    """The divergence has second derivative at most 1 / (room - |move|) all along the move."""
    cdef vec least_room = if_less(splat(0), absolute(move), room - absolute(move), splat(1))
    return move * (move / (least_room + least_room))


cdef double given_values(const LinkData* link, const Tile* tile) noexcept nogil:
    """Scores become the values in `fitted`, which makes the pass a product with X'."""
    cdef Py_ssize_t n_outputs = link.n_outputs, size = tile.count * n_outputs, i, k
    cdef const double* values = link.fitted + tile.first * n_outputs
    if n_outputs == 1:
        memcpy(tile.scores, values, size * sizeof(double))
        return 0
    for i in range(tile.count):
        for k from 0 <= k < n_outputs by LANES:
            store(tile.scores + i * tile.width + k, load(values + i * n_outputs + k, n_outputs - k))
    return 0
