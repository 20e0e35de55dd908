# The Cholesky factorisation H = U'U of a positive semidefinite matrix, in its upper triangle.
#
# LAPACK's stops at the first pivot that is not positive. Collinear columns are common here, and a
# softmax Hessian is always singular, so this one sets such a pivot aside and goes on.

cdef enum:
    CHOLESKY_BLOCK = 32
    CHOLESKY_DEPTH = 96

# A pivot below this share of its diagonal entry is mostly rounding error.
cdef double WEAK_PIVOT = 1e-13


cdef void subtract_finished_rows(
    double[:, ::1] factor, Py_ssize_t since, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    """H[block, first:] -= U[since:first, block]' U[since:first, first:] for a block of rows."""
    cdef double[CHOLESKY_DEPTH * CHOLESKY_BLOCK] negated
    cdef Py_ssize_t stride = factor.shape[1], top, depth, k, i
    for top from since <= top < first by CHOLESKY_DEPTH:
        depth = min(<Py_ssize_t>CHOLESKY_DEPTH, first - top)
        for k in range(depth):
            for i in range(count):
                negated[k * CHOLESKY_BLOCK + i] = -factor[top + k, first + i]
        add_product(
            Product(
                &negated[0], 1, CHOLESKY_BLOCK, &factor[top, first], stride,
                &factor[first, first], stride, depth,
            ),
            count, factor.shape[0] - first, True,
        )


def factorise(
    double[:, ::1] factor,
    const double[::1] diagonal,
    double[::1] inverse_pivots,
    Py_ssize_t start,
    Py_ssize_t stop,
    bint keep_weak,
):
    """Turn rows start..stop of H into rows of U, given the rows above. Returns the weak pivots.

    A weak pivot's coordinate is dropped (its inverse pivot is zero) or, with `keep_weak`, given the
    least curvature that can be told from rounding. `start` is a multiple of 8.
    """
    cdef Py_ssize_t size = factor.shape[0], n_weak = 0, block, first, last, i, j
    cdef double pivot
    with nogil:
        for first in range(start, stop, 8):
            last = min(first + 8, stop)
            # Most of the work is done for a whole block of rows at once, the rest eight at a time.
            block = first - (first - start) % CHOLESKY_BLOCK
            if first == block:
                subtract_finished_rows(factor, 0, block, min(block + CHOLESKY_BLOCK, stop) - block)
            subtract_finished_rows(factor, block, first, last - first)
            for i in range(first, last):
                pivot = factor[i, i]
                if not pivot > WEAK_PIVOT * diagonal[i]:
                    pivot = max(fabs(pivot), WEAK_PIVOT * diagonal[i]) if keep_weak else 0
                    n_weak += 1
                inverse_pivots[i] = 1 / sqrt(pivot) if pivot > 0 else 0
                for j in range(i, size):
                    factor[i, j] *= inverse_pivots[i]
                for j in range(i + 1, last):
                    axpy(&factor[j, j], -factor[i, j], &factor[i, j], size - j)
    return n_weak


def solve_factorised(
    const double[:, ::1] factor, const double[::1] inverse_pivots, double[::1] vector
):
    """vector = (U'U)^-1 vector, with zeros for dropped coordinates."""
    cdef Py_ssize_t size = factor.shape[0], i
    cdef double* x = &vector[0]
    with nogil:
        for i in range(size):
            x[i] *= inverse_pivots[i]
            axpy(x + i + 1, -x[i], &factor[i, i] + 1, size - i - 1)
        for i in range(size - 1, -1, -1):
            x[i] = (x[i] - inner(&factor[i, i] + 1, x + i + 1, size - i - 1)) * inverse_pivots[i]
