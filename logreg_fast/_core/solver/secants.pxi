# The memory of L-BFGS, which mends an approximate Hessian by the last few steps.

cdef enum:
    MEMORY = 12  # secants

cdef struct Secant:
    double* step
    double* change         # of the gradient
    double* solved_change  # the factor's solution for it
    double curvature       # step . change
    double share           # of `change` in the last residual


@cython.final
cdef class Secants(Workspace):
    """The last few steps, and Nocedal's (1980) two-loop recursion over them."""

    cdef Secant[MEMORY + 1] ring
    cdef double* items
    cdef Py_ssize_t size, first, count

    cdef inline Secant* at(self, Py_ssize_t age) noexcept nogil:
        """Counted from the oldest. The one after the newest is free to be filled."""
        return &self.ring[(self.first + age) % (MEMORY + 1)]

    cdef Secant* next_secant(self, Py_ssize_t size) except NULL nogil:
        cdef Py_ssize_t place = (self.first + self.count) % (MEMORY + 1)
        self.size = size
        self.reserve(&self.items, 3 * size * (MEMORY + 1))
        cdef double* items = self.items + 3 * size * place
        self.ring[place] = Secant(items, items + size, items + 2 * size, 0, 0)
        return &self.ring[place]

    cdef bint keep_next(self) noexcept nogil:
        """Remember the secant that was just filled, if it shows any curvature."""
        cdef Secant* secant = self.at(self.count)
        secant.curvature = kernels.dot(secant.step, secant.change, self.size)
        if not secant.curvature > 0:
            return False
        if self.count == MEMORY:
            self.first += 1
        else:
            self.count += 1
        return True

    cdef void first_loop(self, double* residual, double* solved) noexcept nogil:
        """`solved`, if given, stays the factor's solution for `residual` with no new solve."""
        cdef Py_ssize_t age
        cdef Secant* secant
        for age in range(self.count - 1, -1, -1):
            secant = self.at(age)
            secant.share = kernels.dot(secant.step, residual, self.size) / secant.curvature
            kernels.axpy(residual, -secant.share, secant.change, self.size)
            if solved:
                kernels.axpy(solved, -secant.share, secant.solved_change, self.size)

    cdef void second_loop(self, double* direction) noexcept nogil:
        cdef Py_ssize_t age
        cdef Secant* secant
        cdef double share
        for age in range(self.count):
            secant = self.at(age)
            share = kernels.dot(secant.change, direction, self.size) / secant.curvature
            kernels.axpy(direction, secant.share - share, secant.step, self.size)

    cdef double initial_scale(self) noexcept nogil:
        """The multiple of the factor's inverse that suits the newest secant."""
        if not self.count:
            return 1
        cdef Secant* newest = self.at(self.count - 1)
        cdef double size = kernels.dot(newest.change, newest.solved_change, self.size)
        return newest.curvature / size if size > 0 else 1
