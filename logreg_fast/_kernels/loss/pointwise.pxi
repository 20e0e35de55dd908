# A pointwise function is the middle of a pass over X. It gets a tile's logits, replaces each by the
# number that its row is to be multiplied by, and returns the tile's share of a total.

cdef double MOST_SLACK = 0.9  # the share of its slack that a dual point may move a probability by

ctypedef double (*PointwiseFunction)(const RowData*, const Tile*) noexcept nogil


cdef inline vec load_weights(const RowData* data, Py_ssize_t row, Py_ssize_t left) noexcept nogil:
    """The weights of the next rows, with zeros beyond the `left` that remain."""
    return load(data.weights + row if data.weights else ONES, left)


cdef inline vec clip(vec move, vec slack) noexcept nogil:
    """`move` within most of its slack."""
    cdef vec limit = splat(MOST_SLACK) * slack, zero = splat(0)
    return if_less(limit, absolute(move), if_less(move, zero, zero - limit, limit), move)


cdef inline vec divergence_bound(vec move, vec slack) noexcept nogil:
    """The divergence has second derivative at most 1 / (slack - |move|) all along the move."""
    cdef vec least_slack = if_less(splat(0), absolute(move), slack - absolute(move), splat(1))
    return move * (move / (least_slack + least_slack))


cdef double given_values(const RowData* data, const Tile* tile) noexcept nogil:
    """Logits become the values in `curvatures`, which makes the pass a product with X'.

    For one output, NULL stands for ones.
    """
    cdef Py_ssize_t n_outputs = data.n_outputs, size = tile.count * n_outputs, i, k
    cdef const double* values = ONES
    if data.curvatures:
        values = data.curvatures + tile.first * n_outputs
    if n_outputs == 1:
        memcpy(tile.logits, values, size * sizeof(double))
        return 0
    for i in range(tile.count):
        for k from 0 <= k < n_outputs by LANES:
            store(tile.logits + i * tile.width + k, load(values + i * n_outputs + k, n_outputs - k))
    return 0
