# The vector work of preconditioned conjugate gradients, in as few passes as it allows.

cdef class Conjugate:
    """Solves (H + diag(ridge)) step = residual, given products with H and with a preconditioner.

    It updates its arrays in place. `step` and `search` start as zeros.
    """

    cdef double[::1] step, residual, search
    cdef const double[::1] ridge, charge
    cdef readonly double size      # residual . preconditioned residual
    cdef readonly double leftover  # sum_j charge_j residual_j^2

    def __init__(
        self,
        double[::1] step,
        double[::1] residual,
        double[::1] search,
        const double[::1] ridge,
        const double[::1] charge,
    ):
        self.step, self.residual, self.search = step, residual, search
        self.ridge, self.charge, self.size = ridge, charge, INFINITY

    def turn(self, const double[::1] solved):
        """Take a new direction to search, from the preconditioner's solution for the residual."""
        cdef Py_ssize_t count = solved.shape[0], j
        cdef double* search = &self.search[0]
        cdef double last_size = self.size, share
        with nogil:
            self.size = inner(&self.residual[0], &solved[0], count)
            self.leftover = weighted_inner(
                &self.residual[0], &self.charge[0], &self.residual[0], count
            )
            share = self.size / last_size
            for j in range(count):
                search[j] = share * search[j] + solved[j]

    def advance(self, const double[::1] product):
        """Go to the lowest point along the search, given H times it. Returns the gain."""
        cdef Py_ssize_t count = product.shape[0], j
        cdef const double* search = &self.search[0]
        cdef const double* ridge = &self.ridge[0]
        cdef double* residual = &self.residual[0]
        cdef double length
        with nogil:
            length = self.size / max(
                inner(search, &product[0], count) + weighted_inner(search, ridge, search, count),
                1e-300,
            )
            axpy(&self.step[0], length, search, count)
            for j in range(count):
                residual[j] -= length * (product[j] + ridge[j] * search[j])
        return length * self.size / 2


def solve_centred(
    const double[:, ::1] means,
    const double[::1] inverses,
    const double[::1] vector,
    double[::1] out,
):
    """out = A diag(inverses) A' vector, where A takes means . weights off each intercept."""
    cdef Py_ssize_t n_outputs = means.shape[1], last = means.shape[0] * n_outputs, j, k
    cdef const double* mean = &means[0, 0]
    cdef double pull = vector[last]
    with nogil:
        for k in range(last, last + n_outputs):
            out[k] = inverses[k] * vector[k]
        if n_outputs == 1:
            for j in range(last):
                out[j] = inverses[j] * (vector[j] - mean[j] * pull)
            out[last] -= inner(mean, &out[0], last)
        else:
            for j from 0 <= j < last by n_outputs:
                for k in range(n_outputs):
                    out[j + k] = inverses[j + k] * (vector[j + k] - mean[j + k] * vector[last + k])
                    out[last + k] -= mean[j + k] * out[j + k]


def balance(double[::1] table, Py_ssize_t width):
    """Subtract from each run of `width` numbers their mean."""
    cdef Py_ssize_t j, k
    cdef vec total
    cdef double mean
    with nogil:
        for j from 0 <= j < table.shape[0] by width:
            total = splat(0)
            for k from 0 <= k < width by LANES:
                total = total + load(&table[j + k], width - k)
            mean = lane_sum(total) / width
            for k in range(j, j + width):
                table[k] -= mean
