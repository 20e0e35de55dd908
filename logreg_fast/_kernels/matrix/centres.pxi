# What to subtract from each column of X: its median over a few rows, which `sample` picks.

cdef enum:
    SAMPLED = N_CENTRE_ROWS
    SORTED_AT_ONCE = 64  # columns

N_SAMPLED = SAMPLED


cdef void sort_columns(double* table, Py_ssize_t width) noexcept nogil:
    """An odd-even transposition sort: it has no branches, so it runs on many columns at once."""
    cdef double* row
    cdef double above, below
    cdef Py_ssize_t turn, i, j
    for turn in range(SAMPLED):
        for i in range(turn % 2, SAMPLED - 1, 2):
            row = table + i * width
            for j in range(width):
                above, below = row[j], row[width + j]
                row[j], row[width + j] = min(above, below), max(below, above)


cdef api void api_dense_medians(const Layout* sample, double* out) noexcept nogil:
    cdef double[SAMPLED * SORTED_AT_ONCE] table
    cdef double[SORTED_AT_ONCE] zeros
    cdef double[SAMPLED] ones
    cdef DenseBlock part = sample.dense
    cdef int64_t* rows = <int64_t*>sample.picked
    cdef Panel panel = Panel(&table[0], 0, SAMPLED, rows, &ones[0], &zeros[0])
    cdef Py_ssize_t first, width, i
    memset(zeros, 0, sizeof(zeros))
    for i in range(SAMPLED):
        ones[i] = 1
    for first from 0 <= first < sample.dense.n_columns by SORTED_AT_ONCE:
        width = min(<Py_ssize_t>SORTED_AT_ONCE, sample.dense.n_columns - first)
        part.values = sample.dense.values + first * part.column_stride
        part.n_columns = panel.stride = width
        copy_dense_rows(&part, panel)
        sort_columns(table, width)
        memcpy(&out[first], table + SAMPLED // 2 * width, width * sizeof(double))


def dense_medians(Matrix sample not None, double[::1] out):
    """Of every column. It keeps the GIL, which would take longer to hand over and get back."""
    api_dense_medians(&sample.layout, &out[0])


def far_medians(Matrix sample not None, double far, double huge, double[::1] out):
    """Of the columns of a sparse matrix that lie `far` spreads from zero. Returns if any does.

    `out` starts as zeros. One that is `huge` need only lie one spread from zero. Such a column is
    stored in every row, so the first row lists them all.
    """
    cdef const Layout* x = &sample.layout
    cdef Entries first = entries_of(x, x.picked[0]), row
    cdef Py_ssize_t width = first.count, i, j, at
    cdef double middle, spread
    cdef bint is_full, is_far, found = False
    cdef double* table = <double*>calloc(SAMPLED * width + 1, sizeof(double))
    if not table:
        raise MemoryError
    with nogil:
        for j in range(width):  # for now, `out` holds each column's place in the table, from 1
            out[column_at(first, j)] = j + 1
        for i in range(SAMPLED):
            row = entries_of(x, x.picked[i])
            for at in range(row.count):
                j = <Py_ssize_t>out[column_at(row, at)] - 1
                if j >= 0:
                    table[i * width + j] += value_at(row, at)
        sort_columns(table, width)
        for j in range(width):  # of a column's duplicates, the last has the sums
            middle = table[SAMPLED // 2 * width + j]
            spread = table[(SAMPLED - 2) * width + j] - table[width + j]
            is_full = table[j] > 0 or table[(SAMPLED - 1) * width + j] < 0
            # A column of ones in the sample may be a common dummy, which is fine as it is.
            is_far = fabs(middle) > (1 if fabs(middle) > huge else far) * spread
            is_far &= is_full and (spread > 0 or fabs(middle) > 1)
            out[column_at(first, j)] = middle if is_far else 0
            found |= is_far
    free(table)
    return found
