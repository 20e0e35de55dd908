# A design one column at a time, as coordinate descent reads it.

cdef struct Column:
    const double* values
    const int32_t* rows  # NULL if it has a value for every row
    Py_ssize_t count


@cython.final
cdef class Columns(Workspace):
    """A design's terms one after another, for coordinate descent. Copied unless they lie so."""

    cdef const double* dense  # its own copy, or the design's
    cdef double* copied
    cdef int64_t* dense_places  # of each column in `dense`, or -1
    cdef double* values         # the stored ones, in CSC form with the next two
    cdef int32_t* rows
    cdef int64_t* starts
    cdef double* ones
    cdef Py_ssize_t n_rows, n_columns, n_dense, version

    cdef int update(self, Design design) except -1 nogil:
        cdef const Layout* x = &design.layout
        cdef Py_ssize_t n_stored, i
        if self.n_rows and self.version == design.version:
            return 0
        self.n_rows, self.n_columns, self.n_dense = 0, x.n_columns, x.dense.n_columns
        self.reserve(&self.ones, x.n_rows)
        if x.dense.n_columns:
            self.take_dense(design)
        if not is_all_dense(x):
            n_stored = kernels.count_stored(x)
            self.reserve(&self.values, n_stored)
            self.reserve(&self.rows, n_stored // 2 + 1)
            self.reserve(&self.starts, x.n_columns + 1)
            clear(self.starts, x.n_columns + 1)
            clear(self.ones, x.n_rows)  # as scratch
            kernels.transpose_sparse(x, <int64_t*>self.ones, self.values, self.rows, self.starts)
        for i in range(x.n_rows):
            self.ones[i] = 1
        self.n_rows, self.version = x.n_rows, design.version
        return 0

    cdef int take_dense(self, Design design) except -1 nogil:
        cdef const Layout* x = &design.layout
        cdef bint is_packed = x.dense.order == BY_COLUMN and x.dense.column_stride == 8 * x.n_rows
        cdef Py_ssize_t j
        self.reserve(&self.dense_places, x.n_columns)
        self.dense = <const double*>x.dense.values
        if not (is_packed and x.dense.element == FLOAT64) or x.picked or x.centre:
            for j in range(self.n_dense):
                self.dense_places[j] = j  # as scratch
            self.reserve(&self.copied, x.n_rows * self.n_dense)
            design.gather(self.dense_places, self.n_dense, self.copied)
            self.dense = self.copied
        memset(self.dense_places, -1, x.n_columns * sizeof(int64_t))
        for j in range(self.n_dense):
            self.dense_places[dense_column(x, j)] = j
        return 0

    cdef inline Column term(self, Py_ssize_t j) noexcept nogil:
        if j == self.n_columns:
            return Column(self.ones, NULL, self.n_rows)
        if self.n_dense and self.dense_places[j] >= 0:
            return Column(self.dense + self.dense_places[j] * self.n_rows, NULL, self.n_rows)
        cdef Py_ssize_t first = self.starts[j], count = self.starts[j + 1] - first
        if count == self.n_rows:
            return Column(self.values + first, NULL, count)
        return Column(self.values + first, self.rows + first, count)


cdef inline Py_ssize_t row_at(Column x, Py_ssize_t at) noexcept nogil:
    return x.rows[at] if x.rows else at


cdef inline double weighted_dot(Column x, const double* h, const double* z) noexcept nogil:
    """sum_i x_i h_i z_i"""
    cdef double[2] sums = [0, 0]
    cdef Py_ssize_t at
    if not x.rows:
        return kernels.weighted_dot(x.values, h, z, x.count)
    for at in range(0, x.count - 1, 2):
        sums[0] += x.values[at] * h[x.rows[at]] * z[x.rows[at]]
        sums[1] += x.values[at + 1] * h[x.rows[at + 1]] * z[x.rows[at + 1]]
    if x.count % 2:
        sums[0] += x.values[x.count - 1] * h[x.rows[x.count - 1]] * z[x.rows[x.count - 1]]
    return sums[0] + sums[1]


cdef inline double weighted_squares(Column x, const double* h) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t at
    if not x.rows:
        return weighted_dot(x, h, x.values)
    for at in range(x.count):
        total += x.values[at] * x.values[at] * h[x.rows[at]]
    return total


cdef inline void add_column(Column x, double factor, const double* p, double* out) noexcept nogil:
    """out += factor x, times p if that is given."""
    cdef Py_ssize_t at
    if x.rows:
        for at in range(x.count):
            out[x.rows[at]] += factor * x.values[at] * (p[x.rows[at]] if p else 1)
    elif p:
        kernels.weighted_axpy(out, factor, p, x.values, x.count)
    else:
        kernels.axpy(out, factor, x.values, x.count)
