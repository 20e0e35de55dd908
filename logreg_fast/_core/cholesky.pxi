# Symmetric matrices and their Cholesky factors.

cdef inline Py_ssize_t square_items(Py_ssize_t size) noexcept nogil:
    """What a `Square` takes, with a last row for its inverse pivots."""
    return (size + 1) * padded_width(size)


cdef inline Square square_at(double* items, Py_ssize_t size) noexcept nogil:
    return Square(items, padded_width(size), size, items + size * padded_width(size))


cdef int add_to_diagonal(Square matrix, const double* ridge, double* diagonal) except -1 nogil:
    """Add `ridge` to the diagonal of a Hessian, and copy that out."""
    cdef Py_ssize_t i
    for i in range(matrix.size):
        row_of(matrix, i)[i] = diagonal[i] = row_of(matrix, i)[i] + ridge[i]
        if not diagonal[i] < INFINITY:
            raise_not_finite()
    return 0


cdef void mirror(Square matrix) noexcept nogil:
    """Copy the upper triangle into the lower, a cache line of each row at a time."""
    cdef Py_ssize_t first, i, j
    for first in range(0, matrix.size, 8):
        for j in range(first, matrix.size):
            for i in range(first, min(first + 8, j)):
                row_of(matrix, j)[i] = row_of(matrix, i)[j]


cdef Py_ssize_t factorise(
    Square matrix, const double* least_pivots, bint keep_small, Monitor monitor
) except -1 nogil:
    """In place. Returns the rank deficiency. `least_pivots` of NULL means rounding error."""
    cdef Py_ssize_t size = matrix.size, n_small = 0, start, stop
    cdef double row_work = <double>size * size / tuning.FACTOR_SPEED
    cdef Py_ssize_t stride = 32 * (1 + <Py_ssize_t>(UNINTERRUPTED_WORK / 128 / (row_work + 1)))
    if least_pivots == NULL:  # each is read just before its inverse pivot takes its place
        for start in range(size):
            matrix.inverse_pivots[start] = tuning.LEAST_PIVOT * row_of(matrix, start)[start]
        least_pivots = matrix.inverse_pivots
    for start from 0 <= start < size by stride:
        stop = min(start + stride, size)
        n_small += kernels.factorise_rows(matrix, least_pivots, start, stop, keep_small)
        monitor.spend((stop - start) * row_work)
    return n_small


cdef inline void solve_factorised(Square factor, double* x) noexcept nogil:
    """x = (U'U)^-1 x, with zeros for dropped coordinates."""
    kernels.solve_lower(factor, x)
    kernels.solve_upper(factor, x)


cdef Py_ssize_t factorise_information(Square matrix, Monitor monitor) except -1 nogil:
    """Drops and counts the coordinates that would leave its inverse too few digits."""
    cdef Py_ssize_t j
    for j in range(matrix.size):
        matrix.inverse_pivots[j] = tuning.INFORMATION_PIVOT * row_of(matrix, j)[j]
    return factorise(matrix, matrix.inverse_pivots, False, monitor)


cdef void invert(Square factor, Square out) noexcept nogil:
    """Both triangles of (U'U)^-1, with zeros for dropped coordinates."""
    cdef Py_ssize_t j
    clear(out.values, out.size * out.stride)
    for j in range(out.size):
        row_of(out, j)[j] = 1
    kernels.solve_columns(factor, out.values, out.stride, round_up(out.size, 8))
    mirror(out)


cdef void multiply(Square matrix, const double* vector, double* out) noexcept nogil:
    """For a matrix with both triangles."""
    cdef Py_ssize_t j
    for j in range(matrix.size):
        out[j] = kernels.dot(row_of(matrix, j), vector, matrix.size)


def invert_informations(matrices):
    """A contiguous stack of them, in place. Dependent coordinates get zeros."""
    cdef Py_ssize_t count = len(matrices), size = matrices.shape[1], k
    cdef Monitor monitor = Monitor()
    scratch = np.zeros(2 * square_items(size) + SPARE)
    cdef Square factor = square_at(doubles_of(scratch), size)
    cdef Square inverse = square_at(factor.values + square_items(size), size)
    cdef double* values = doubles_of(matrices)
    with nogil:
        for k in range(count):
            copy_table(factor.values, factor.stride, values + k * size * size, size, size, size)
            factorise_information(factor, monitor)
            invert(factor, inverse)
            copy_table(values + k * size * size, size, inverse.values, inverse.stride, size, size)


cdef Square square_of(array) except *:
    return Square(doubles_of(array), array.shape[1], array.shape[0], NULL)


def padded_row_length(Py_ssize_t size):
    return padded_width(size)


def symmetric(upper):
    """The whole of a matrix that the kernels left as a padded upper triangle, which it fills."""
    cdef Square matrix = square_of(upper)
    with nogil:
        mirror(matrix)
    return upper[:, : matrix.size].copy()


@cython.final
cdef class Cholesky(Workspace):
    """The factor U'U of matrix + diag(ridge), for Python. It takes over `matrix`, which is padded.

    A coordinate is dropped if its pivot is below `least_pivots`, by default its rounding error.
    """

    cdef Square factor
    cdef object matrix
    cdef readonly Py_ssize_t deficiency

    def __init__(self, matrix, ridge, least_pivots=None):
        cdef const double* added = doubles_of(ridge)
        cdef const double* least = doubles_of(least_pivots)
        cdef Monitor monitor = Monitor()
        self.matrix, self.factor = matrix, square_of(matrix)
        with nogil:
            self.reserve(&self.factor.inverse_pivots, self.factor.size)
            add_to_diagonal(self.factor, added, self.factor.inverse_pivots)
            self.deficiency = factorise(self.factor, least, False, monitor)

    def solve(self, vector, bint lower=True, bint upper=True):
        """U^-1 U'^-1 vector, or with only the `lower` or the `upper` of the two."""
        solution = np.array(vector, float)
        cdef double* x = doubles_of(solution)
        with nogil:
            if lower:
                kernels.solve_lower(self.factor, x)
            if upper:
                kernels.solve_upper(self.factor, x)
        return solution

    @property
    def pivots(self):
        return np.square(self.matrix.diagonal())

    def upper_factor(self):
        return np.triu(self.matrix[:, : self.factor.size])
