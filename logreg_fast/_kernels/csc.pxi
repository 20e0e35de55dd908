# A CSC matrix, sorted into the rows that the passes read.

cdef void deal_into_rows(
    const real* values, const column_index* rows, const Layout* transposed, Py_ssize_t band,
    int64_t* cursors, real* row_values, int32_t* columns, int64_t* row_starts,
) noexcept nogil:
    cdef Py_ssize_t n_columns = transposed.n_rows, n_rows = transposed.n_columns, first, i, j
    cdef const int64_t* stops = transposed.row_starts + 1
    cdef int64_t* next_free = row_starts + 1  # of each row, and so at last the start of the next
    cdef int64_t at, stop, place, total = 0
    for at in range(stops[n_columns - 1]):
        next_free[rows[at]] += 1
    for i in range(n_rows):
        next_free[i], total = total, total + next_free[i]
    for first from 0 <= first < n_rows by band:
        for j in range(n_columns):
            at, stop = cursors[j], stops[j]
            prefetch(values + cursors[min(j + 4, n_columns - 1)])
            prefetch(rows + cursors[min(j + 4, n_columns - 1)])
            while at < stop and rows[at] < first + band:
                place = next_free[rows[at]]
                next_free[rows[at]] = place + 1
                row_values[place], columns[place] = values[at], <int32_t>j
                at += 1
            cursors[j] = at


def sort_into_rows(
    Matrix transposed not None,
    Py_ssize_t band,
    int64_t[::1] cursors,
    uint8_t[::1] value_bytes,
    int32_t[::1] columns,
    int64_t[::1] row_starts,
):
    """Fill the arrays of a CSR matrix from its transpose, `band` rows at a time.

    `cursors` starts as the start of each column, and `row_starts` as zeros. A value that is out of
    order in its column is dealt with a later band.
    """
    cdef const Layout* x = &transposed.layout
    cdef const double* doubles = <const double*>x.values
    cdef const float* floats = <const float*>x.values
    cdef void* out = &value_bytes[0]
    cdef int64_t* at = &cursors[0]
    cdef int32_t* places = &columns[0]
    cdef int64_t* starts = &row_starts[0]
    with nogil:
        if x.element == FLOAT64 and x.columns32:
            deal_into_rows(doubles, x.columns32, x, band, at, <double*>out, places, starts)
        elif x.element == FLOAT64:
            deal_into_rows(doubles, x.columns64, x, band, at, <double*>out, places, starts)
        elif x.columns32:
            deal_into_rows(floats, x.columns32, x, band, at, <float*>out, places, starts)
        else:
            deal_into_rows(floats, x.columns64, x, band, at, <float*>out, places, starts)
