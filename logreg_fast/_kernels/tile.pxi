# A tile is a few rows of X: few enough to be still in cache when the gradient needs them again.
# Layout and element type are dispatched here, once a tile.

cdef enum:
    MAX_TILE_ROWS = 256

cdef double[MAX_TILE_ROWS] ONES
ONES = [1.0 for _ in range(MAX_TILE_ROWS)]

cdef struct Tile:
    const Layout* layout
    Py_ssize_t first, count
    Py_ssize_t capacity  # the most rows that it holds
    Py_ssize_t width     # of a row of scores: 1, or the classes padded to whole vectors
    double* scores
    Panel panel
    bint in_panel        # otherwise it is read in place
    bint squared         # its products are with the squares of the values
    void* memory


cdef Py_ssize_t tile_capacity(const Layout* layout, Py_ssize_t width) noexcept nogil:
    """Rows in a tile: a power of two, so that tiles line up with runs of picked rows."""
    cdef Py_ssize_t rows = MAX_TILE_ROWS, least = 8, budget = 1 << 11  # values; half of L1
    if layout.order == SPARSE:
        return 16 if width > 16 else 64
    if width > 1:
        least, budget = 32, 1 << 13  # a matrix product needs depth, and can run from L2
    elif layout.order == BY_COLUMN and layout.n_rows * layout.n_columns < 1 << 16:
        least, budget = 64, 1 << 12  # all of X is in L2
    elif layout.order == BY_COLUMN:
        least, budget = 128, 1 << 16  # each column's run must be long enough to stream
    while rows > least and rows * (layout.n_columns + width) > budget:
        rows //= 2
    while rows > 1 and rows * layout.n_columns > 1 << 21:
        rows //= 2
    return rows


cdef int allocate_tile(
    Tile* tile, const Layout* layout, Py_ssize_t capacity, Py_ssize_t width, Py_ssize_t stride
) except -1 nogil:
    """`stride` is the length of a row of the panel, or zero for a tile that needs none."""
    cdef Py_ssize_t n_zeros = round_up(layout.n_columns, 8) if stride else 0
    cdef Py_ssize_t n_scores = round_up(capacity * width, 8)
    cdef Py_ssize_t n_doubles = n_scores + n_zeros + capacity * (stride + 2)
    tile.memory = calloc(n_doubles * sizeof(double) + CACHE_LINE, 1)
    if tile.memory == NULL:
        raise MemoryError
    tile.layout, tile.capacity, tile.width = layout, capacity, width
    tile.scores = <double*>(<char*>tile.memory + -<size_t>tile.memory % CACHE_LINE)
    tile.panel.values, tile.panel.stride = tile.scores + n_scores + n_zeros, stride
    tile.panel.factors = tile.panel.values + capacity * stride
    tile.panel.rows = <int64_t*>(tile.panel.factors + capacity)
    tile.panel.centre = layout.centre if layout.centre else tile.scores + n_scores  # zeros
    return 0


cdef void fill_panel(const Layout* layout, Panel panel) noexcept nogil:
    if layout.order == SPARSE:
        work_on_sparse(layout, COPY, panel, panel.stride, panel.factors, panel.values)
    else:
        copy_dense_rows(layout, panel)


cdef inline bint multiplies_in_place(const Layout* layout, Py_ssize_t width) noexcept nogil:
    return width == 1 and layout.order != SCATTERED


cdef void move_tile(Tile* tile, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    cdef const Layout* layout = tile.layout
    cdef bint adjacent = source_row(layout, first + count - 1) - source_row(layout, first) < count
    cdef Py_ssize_t i
    tile.first, tile.count = first, count
    tile.in_panel = layout.order != SPARSE and (
        tile.squared or not (adjacent and multiplies_in_place(layout, tile.width))
    )
    if tile.in_panel or layout.order == SPARSE:
        tile.panel.count = count
        for i in range(count):
            tile.panel.rows[i], tile.panel.factors[i] = source_row(layout, first + i), 1
    if tile.in_panel:
        fill_panel(layout, tile.panel)
        for i in range(count * tile.panel.stride if tile.squared else 0):
            tile.panel.values[i] *= tile.panel.values[i]


cdef void multiply_tile(
    const Tile* tile, bint transposed, const double* operand, double* out
) noexcept nogil:
    """out += X operand, or X' operand, for the tile's rows and without the intercept."""
    cdef const Layout* layout = tile.layout
    cdef Py_ssize_t n_columns = layout.n_columns, width = tile.width, stride = tile.panel.stride
    cdef const double* panel = tile.panel.values
    cdef SparseTask gradient = GRADIENT_OF_SQUARES if tile.squared else GRADIENT
    if layout.order == SPARSE:
        work_on_sparse(layout, gradient if transposed else SCORES, tile.panel, width, operand, out)
        return
    if width > 1:
        if transposed:
            add_product(
                Product(panel, 1, stride, operand, width, out, width, tile.count),
                n_columns, width, False,
            )
        else:
            add_product(
                Product(panel, stride, 1, operand, width, out, width, n_columns),
                tile.count, width, False,
            )
        return

    cdef const char* first = layout.values + source_row(layout, tile.first) * layout.row_stride
    cdef Py_ssize_t ahead = tile.capacity * layout.row_stride  # to the next tile
    cdef bint are_columns = layout.order == BY_COLUMN and not tile.in_panel
    cdef Lines lines
    if tile.in_panel:
        lines = Lines(<const char*>panel, tile.count, n_columns, 8 * stride, 0, NULL)
    elif are_columns:
        lines = Lines(first, n_columns, tile.count, layout.column_stride, ahead, layout.centre)
    else:
        lines = Lines(first, tile.count, n_columns, layout.row_stride, ahead, layout.centre)
    if tile.in_panel or layout.element == FLOAT64:
        multiply_lines(<const double*>NULL, lines, are_columns, transposed, operand, out)
    else:
        multiply_lines(<const float*>NULL, lines, are_columns, transposed, operand, out)
