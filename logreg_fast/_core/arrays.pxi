# Steps before and after a solve that would take NumPy several calls, each as long as a tiny fit's
# iteration.

ctypedef fused number:
    int64_t
    double


def rank_small_integers(labels):
    """The sorted distinct labels and each one's rank as a float32, by counting.

    None, unless they are whole numbers in a range no longer than they are many.
    """
    cdef Py_UCS4 kind = labels.dtype.kind
    if not len(labels):
        return None
    if kind == "f" and labels.itemsize <= 8:
        values = np.ascontiguousarray(labels, np.float64)
        found = rank_by_counting(doubles_of(values), len(values))
    elif kind in "bi" or (kind == "u" and labels.itemsize < 8):
        values = np.ascontiguousarray(labels, np.int64)
        found = rank_by_counting(<int64_t*>address_of(values), len(values))
    else:
        return None
    return found and (found[0].astype(labels.dtype, copy=False), found[1])


cdef object rank_by_counting(const number* unaligned, Py_ssize_t count):
    cdef number least = item(unaligned, 0), most = least, value
    cdef Py_ssize_t n_classes = 0, i
    for i in range(count):
        value = item(unaligned, i)
        least, most = min(least, value), max(most, value)
        if number is double and not (fabs(value) < 1e15 and value == <int64_t>value):
            return None
    if not <double>most - <double>least < count or not fabs(<double>least) < 1e15:
        return None
    cdef Py_ssize_t span = <Py_ssize_t>(most - least) + 1
    table, classes = np.zeros(span, np.float32), empty(span, np.int64)
    ranks = empty(count, np.float32)
    cdef float* rank_of = <float*>address_of(table)
    cdef float* out = <float*>address_of(ranks)
    cdef int64_t* distinct = <int64_t*>address_of(classes)
    rank_of[0] = rank_of[span - 1] = 1
    for i in range(count if span > 2 else 0):
        rank_of[<Py_ssize_t>(item(unaligned, i) - least)] = 1
    for i in range(span):
        if rank_of[i]:
            rank_of[i], distinct[n_classes] = n_classes, <int64_t>least + i
            n_classes += 1
    for i in range(count):
        out[i] = rank_of[<Py_ssize_t>(item(unaligned, i) - least)]
    return classes if n_classes == span else classes[:n_classes].copy(), ranks


cdef inline number item(const number* unaligned, Py_ssize_t i) noexcept nogil:
    cdef number value = 0
    memcpy(&value, <const char*>unaligned + i * sizeof(number), sizeof(number))
    return value


def split_tables(tables, bint has_intercept, centre):
    """From tables of terms x outputs to outputs x columns, and the intercepts for uncentred X."""
    cdef tuple shape = tables.shape
    cdef Py_ssize_t n_terms = shape[len(shape) - 2], n_outputs = shape[len(shape) - 1]
    cdef Py_ssize_t n_columns = n_terms - has_intercept, row, j
    intercepts = np.zeros(shape[: len(shape) - 2] + (n_outputs,))
    slopes, tables = empty(intercepts.shape + (n_columns,)), np.ascontiguousarray(tables)
    cdef const double* source = doubles_of(tables)
    cdef const double* shift = doubles_of(centre)
    cdef const double* table
    cdef double* out = doubles_of(slopes)
    cdef double* constants = doubles_of(intercepts)
    for row in range(<Py_ssize_t>intercepts.size):
        table = source + row // n_outputs * n_terms * n_outputs + row % n_outputs
        for j in range(n_columns):
            out[j] = table[j * n_outputs]
        if has_intercept:
            constants[row] = table[n_columns * n_outputs]
        if shift:
            constants[row] -= kernels.dot(out, shift, n_columns)
        out += n_columns
    return slopes, intercepts
