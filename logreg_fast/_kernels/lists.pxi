# Lists of plain Python numbers, read several times faster than NumPy can, which must find a dtype.

cdef bint read_numbers(row, double* out, Py_ssize_t size) except -1:
    if type(row) is not list or len(<list>row) != size:
        return False
    cdef Py_ssize_t j
    for j in range(size):
        with cython.boundscheck(True):  # another thread may shorten the list
            value = (<list>row)[j]
        if type(value) is not float and type(value) is not int:
            return False
        try:
            out[j] = value
        except OverflowError:
            return False
    return True


def read_lists(list rows not None, double[:, ::1] out):
    """Copy lists of floats and integers into `out`. False if they are anything else, or uneven."""
    cdef Py_ssize_t i = 0
    for row in rows:
        if i == out.shape[0] or not read_numbers(row, &out[i, 0], out.shape[1]):
            return False
        i += 1
    return i == out.shape[0]
