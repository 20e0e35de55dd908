# Compact copies of the columns that coordinate descent works on.

def select_columns(
    Matrix matrix not None,
    const int32_t[::1] places,
    double[::1] values,
    int32_t[::1] columns,
    int64_t[::1] row_starts,
):
    """Copy a sparse matrix, with column j moved to places[j], or left out if that is negative.

    The outputs have room for one value more than the matrix stores. Returns how many were kept.
    """
    cdef const Layout* layout = &matrix.layout
    cdef Py_ssize_t count = 0, i, at
    cdef Entries row
    with nogil:
        row_starts[0] = 0
        for i in range(layout.n_rows):
            row = entries_of(layout, source_row(layout, i))
            for at in range(row.count):
                # Written whether kept or not: a branch here could not be predicted.
                values[count], columns[count] = value_at(row, at), places[column_at(row, at)]
                count += columns[count] >= 0
            row_starts[i + 1] = count
    return count


cdef void gather_columns(
    const real* _element, const Layout* layout, const int64_t[::1] columns,
    Py_ssize_t start, Py_ssize_t stop, double[:, ::1] out,
) noexcept nogil:
    cdef const char* eight[8]  # rows at a time: their loads overlap, and fill a line of `out`
    cdef Py_ssize_t first, count, i, j, offset, ahead
    cdef double centre
    for first in range(start, stop, 8):
        count = min(8, stop - first)
        for i in range(count):
            eight[i] = layout.values + source_row(layout, first + i) * layout.row_stride
        for j in range(columns.shape[0]):
            offset = columns[j] * layout.column_stride
            ahead = columns[min(j + 6, columns.shape[0] - 1)] * layout.column_stride
            centre = layout.centre[columns[j]] if layout.centre else 0
            for i in range(count):
                prefetch(eight[i] + ahead)
                out[j, first + i] = (<const real*>(eight[i] + offset))[0] - centre


def select_dense_columns(
    Matrix matrix not None,
    const int64_t[::1] columns,
    Py_ssize_t start,
    Py_ssize_t stop,
    double[:, ::1] out,
):
    """out[j, i] = X[i, columns[j]] - its centre, for rows start..stop of a floating-point X."""
    with nogil:
        if matrix.layout.element == FLOAT64:
            gather_columns(<const double*>NULL, &matrix.layout, columns, start, stop, out)
        else:
            gather_columns(<const float*>NULL, &matrix.layout, columns, start, stop, out)
