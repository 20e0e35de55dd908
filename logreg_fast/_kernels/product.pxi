# C += A B on blocks that fit in cache, with a tile of C held in registers.
#
# Gram matrices, their Cholesky factors and softmax scores all come down to this product. It is
# not left to BLAS because BLAS brings its own threads: `n_jobs` would not limit them, they would
# spin against ours, and their number would change the bits of the result.

cdef enum:
    TILE_ROWS = REGISTERS // 4
    TILE_VECTORS = 3  # the tile takes three quarters of the registers
    TILE_WIDTH = TILE_VECTORS * LANES

cdef struct Product:
    const double* a  # any strides
    Py_ssize_t a_row_stride
    Py_ssize_t a_depth_stride
    const double* b  # the rows of B and C are contiguous, and whole vectors long
    Py_ssize_t b_stride
    double* c
    Py_ssize_t c_stride
    Py_ssize_t depth


cdef inline void add_register_tile(
    const Product* product, Py_ssize_t row, Py_ssize_t column, int n_rows, int n_vectors
) noexcept nogil:
    cdef const double* a = product.a + row * product.a_row_stride
    cdef const double* b = product.b + column
    cdef double* c = product.c + row * product.c_stride + column
    cdef Py_ssize_t c_stride = product.c_stride
    cdef vec[TILE_ROWS][TILE_VECTORS] sums
    cdef vec[TILE_VECTORS] right
    cdef vec left
    cdef Py_ssize_t _
    cdef int i, j
    for i in range(n_rows):
        for j in range(n_vectors):
            sums[i][j] = splat(0)
    for _ in range(product.depth):
        for j in range(n_vectors):
            right[j] = load(b + j * LANES)
        for i in range(n_rows):
            left = splat(a[i * product.a_row_stride])
            for j in range(n_vectors):
                sums[i][j] = multiply_add(left, right[j], sums[i][j])
        a += product.a_depth_stride
        b += product.b_stride
    for i in range(n_rows):
        for j in range(n_vectors):
            store(c + j * LANES, load(c + j * LANES) + sums[i][j])
        c += c_stride


cdef inline void add_strip(
    const Product* product, Py_ssize_t n_rows, Py_ssize_t column, int n_vectors
) noexcept nogil:
    cdef Py_ssize_t row, whole = n_rows - n_rows % TILE_ROWS
    for row from 0 <= row < whole by TILE_ROWS:
        add_register_tile(product, row, column, TILE_ROWS, n_vectors)
    for row in range(whole, n_rows):
        add_register_tile(product, row, column, 1, n_vectors)


cdef void add_product(
    Product product, Py_ssize_t n_rows, Py_ssize_t width, bint upper_only
) noexcept nogil:
    """C[:n_rows, :width] += A B. With `upper_only`, tiles below the diagonal are skipped."""
    cdef Py_ssize_t column, rows
    for column from 0 <= column < width by TILE_WIDTH:
        rows = min(n_rows, column + TILE_WIDTH) if upper_only else n_rows
        if width - column > 2 * LANES:
            add_strip(&product, rows, column, 3)
        elif width - column > LANES:
            add_strip(&product, rows, column, 2)
        else:
            add_strip(&product, rows, column, 1)


cpdef Py_ssize_t padded_width(Py_ssize_t size) noexcept nogil:
    """A row length of an odd number of cache lines, so that a column spreads over the cache."""
    return round_up(size, 8) | 8
