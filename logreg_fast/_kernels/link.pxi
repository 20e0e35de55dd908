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


cdef inline double clip(double move, double limit, double curvature, double* flag) noexcept nogil:
    """`move` within the limit. Sets the flag if a score that changes by 1/4 or more went beyond."""
    if fabs(move) <= limit:
        return move
    if fabs(move) > curvature / 4:
        flag[0] = 1
    return limit if move > 0 else -limit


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
