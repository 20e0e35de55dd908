# Dicts as the rows of a sparse matrix, for a service that predicts one row at a time.

@cython.final
cdef class Records(Matrix):
    cdef readonly tuple shape
    cdef readonly Py_ssize_t size
    cdef void* memory

    def __dealloc__(self):
        free(self.memory)


def read_records(list records not None, tuple fields not None, Py_ssize_t width):
    """A `Records`, or None unless every value is a plain number, a known level or fillable.

    Each field is a tuple. For a number: its key, its column, its fill or None, and the column of
    its flag or -1. For a category: its key, and a dict from each value to its column or -1.
    """
    cdef Py_ssize_t n_rows = len(records), most = 2 * n_rows * len(fields), count = 0, i
    cdef Records matrix = Records.__new__(Records)
    matrix.memory = calloc(2 * most + n_rows + 1, sizeof(double))
    if matrix.memory == NULL:
        raise MemoryError
    cdef double* values = <double*>matrix.memory
    cdef int32_t* columns = <int32_t*>(values + most)
    cdef int64_t* starts = <int64_t*>values + 2 * most
    for i in range(n_rows):
        record = records[i]
        if type(record) is not dict:
            return None
        for field in fields:
            count = add_field(<dict>record, <tuple>field, values, columns, count)
            if count < 0:
                return None
        starts[i + 1] = count
    matrix.shape, matrix.size = (n_rows, width), count
    matrix.layout.n_rows, matrix.layout.n_columns = n_rows, width
    matrix.layout.sparse = SparseBlock(starts, columns, NULL, <char*>values, FLOAT64, True, 0)
    return matrix


cdef Py_ssize_t add_field(
    dict record, tuple field, double* values, int32_t* columns, Py_ssize_t count
) except -2:
    """Returns the new count of stored values, or -1 for a value that needs a closer look."""
    value = record.get(field[0], field)
    cdef type kind = type(value)
    cdef bint is_missing = value is None or (kind is float and value != value)
    if len(field) == 2:
        is_plain = is_missing or kind is str or kind is int
        place = (<dict>field[1]).get(None if is_missing else value) if is_plain else None
        if place is None:
            return -1
        values[count], columns[count] = 1, place
        return count + (columns[count] >= 0)
    columns[count] = field[1]
    if is_missing and field[2] is not None:
        values[count], values[count + 1], columns[count + 1] = field[2], 1, field[3]
        return count + 1 + (columns[count + 1] >= 0)
    if is_missing or not (isinstance(value, float) or kind is bool or kind is int):
        return -1
    if kind is int and not -1e300 < value < 1e300:
        return -1
    values[count] = value
    return count + 1 if fabs(values[count]) < 1e140 else -1
