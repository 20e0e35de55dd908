# Approximations of the objective's Hessian that can be inverted.

cdef class Preconditioner(Workspace):
    cdef Objective objective
    cdef Hessian hessian
    cdef double* diagonal  # of the Hessian, penalty included
    cdef double patience   # products of conjugate gradients, after which it takes a dearer form
    cdef bint has_been_slow  # whether it has run out of that
    cdef bint is_brief     # whether it serves only one step, since it rests on a few rows

    def __cinit__(self, Objective objective, Hessian hessian=None):
        self.objective, self.patience = objective, INFINITY
        self.hessian = objective.datafit.new_hessian() if hessian is None else hessian

    cdef int update(self, Point point, double n_samples) except -1 nogil:
        pass

    cdef int solve(self, const double* vector, double* out) except -1 nogil:
        pass


cdef Py_ssize_t affordable_size(double product_work) noexcept nogil:
    """Of a factor that costs a few products, and whose solve costs part of one."""
    cdef double by_factor = cbrt(tuning.FACTOR_PRODUCTS * product_work * tuning.FACTOR_SPEED)
    return <Py_ssize_t>min(by_factor, sqrt(product_work / 2), sqrt(tuning.LEAST_MEMORY / 4))


cdef class WholeHessian(Preconditioner):
    """The Hessian itself, by its Cholesky factor."""

    cdef double* items
    cdef bint is_deficient  # beyond the shifts of a softmax, which change nothing

    cdef int update(self, Point point, double n_samples) except -1 nogil:
        cdef Py_ssize_t size = self.objective.size, n_outputs = self.objective.n_outputs
        self.reserve(&self.items, square_items(size))
        self.reserve(&self.diagonal, size)
        cdef Square matrix = square_at(self.items, size)
        self.hessian.update(point, n_samples, 0, True)
        self.objective.fill_hessian(self.hessian, matrix)
        add_to_diagonal(matrix, self.objective.penalty.ridges, self.diagonal)
        cdef Py_ssize_t n_free = size - count_nonzero(self.objective.penalty.ridges, size)
        cdef Py_ssize_t n_shifts = n_free // n_outputs if n_outputs > 1 else 0
        self.is_deficient = factorise(matrix, NULL, False, self.objective.monitor) > n_shifts
        return 0

    cdef int solve(self, const double* vector, double* out) except -1 nogil:
        copy(out, vector, self.objective.size)
        solve_factorised(square_at(self.items, self.objective.size), out)
        self.objective.project(out)
        return self.objective.monitor.spend(self.objective.size * self.objective.size)

    cdef object of_loss(self):
        """The matrix that was factorised, less the ridge."""
        cdef Py_ssize_t size = self.objective.size, i, j
        cdef Square factor = square_at(self.items, size)
        cdef const double* row
        matrix = empty((size, size))
        cdef Square out = Square(doubles_of(matrix), size, size, NULL)
        clear(out.values, size * size)
        for i in range(size):
            for j in range(i, size):
                row = row_of(factor, i) + j
                kernels.axpy(row_of(out, j) + j, row[0], row, size - j)
            row_of(out, i)[i] = max(row_of(out, i)[i] - self.objective.penalty.ridges[i], 0)
        mirror(out)
        return matrix


cdef class ClassBlocks(Preconditioner):
    """Block Jacobi: each class's own block of a softmax Hessian, and those of any `groups`."""

    cdef ClassGroups groups
    cdef double* items
    cdef double* by_class  # a vector, with each block's entries together
    cdef Py_ssize_t n_terms, n_blocks

    def __cinit__(self, *_):
        self.groups = ClassGroups.__new__(ClassGroups)

    cdef int update(self, Point point, double n_samples) except -1 nogil:
        cdef Py_ssize_t n_classes = self.objective.n_outputs, k
        cdef Py_ssize_t n_terms = self.objective.size // n_classes
        cdef double* ridges
        self.n_terms, self.n_blocks = n_terms, n_classes + self.groups.count
        self.reserve(&self.items, self.n_blocks * square_items(n_terms))
        self.reserve(&self.diagonal, self.objective.size)
        self.reserve(&self.by_class, self.n_blocks * n_terms)
        self.fill_blocks(point, n_samples)
        self.arrange(self.objective.penalty.ridges)
        for k in range(self.n_blocks):
            ridges = self.by_class + k * n_terms
            add_to_diagonal(self.block(k), ridges, ridges)
        transpose(self.diagonal, self.by_class, n_classes, n_terms)
        return self.for_each_block(
            False, n_terms * (<double>n_terms * n_terms) / tuning.FACTOR_SPEED
        )

    @cython.final
    cdef void arrange(self, const double* vector) noexcept nogil:
        transpose(self.by_class, vector, self.n_terms, self.objective.n_outputs)
        self.groups.sum_members(self.by_class, self.n_terms)

    cdef int fill_blocks(self, Point point, double n_samples) except -1 nogil:
        cdef double n_rows = min(n_samples, self.objective.n_rows) * self.objective.n_outputs
        self.objective.datafit.fill_class_hessians(point, n_samples, self.items)
        return self.objective.monitor.spend(n_rows * gram_work(self.objective.datafit.shape, 1))

    cdef int solve(self, const double* vector, double* out) except -1 nogil:
        self.arrange(vector)
        self.for_each_block(True, self.n_terms * self.n_terms)
        self.groups.add_to_members(self.by_class, self.n_terms)
        transpose(out, self.by_class, self.objective.n_outputs, self.n_terms)
        self.objective.project(out)
        return 0

    cdef inline Square block(self, Py_ssize_t k) noexcept nogil:
        return square_at(self.items + k * square_items(self.n_terms), self.n_terms)

    cdef int for_each_block(self, bint solves, double work) except -1 nogil:
        cdef Job job
        job.function, job.operand, job.option = factorise_or_solve, <void*>self, solves
        job.n_items, job.work = self.n_blocks, self.n_blocks * work
        run_job(&job, NULL, 0, False, self.objective.datafit.threads)
        return self.objective.monitor.spend(job.work)


cdef double factorise_or_solve(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* _
) except? -1 nogil:
    cdef Py_ssize_t k
    cdef Square block
    for k in range(start, stop):
        block = (<ClassBlocks>job.operand).block(k)
        if job.option:
            solve_factorised(block, (<ClassBlocks>job.operand).by_class + k * block.size)
        else:
            factorise(block, NULL, True, (<ClassBlocks>job.operand).objective.monitor)
    return 0


cdef void transpose(
    double* out, const double* table, Py_ssize_t n_rows, Py_ssize_t n_columns
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(n_rows):
        for j in range(n_columns):
            out[j * n_rows + i] = table[i * n_columns + j]


cdef class Diagonal(Preconditioner):
    """Jacobi's, as if each column were centred on its curvature-weighted mean.

    It takes only a share of the loss's diagonal, as Hsia, Chiang and Lin (2018) do.
    """

    cdef double* means
    cdef double* inverses

    cdef int update(self, Point point, double n_samples) except -1 nogil:
        """`hessian` is at this point already."""
        return self.take_diagonal(self.hessian)

    @cython.final
    cdef int measure_diagonal(self, Hessian hessian) except -1 nogil:
        """Fill in `diagonal`, and leave the loss's part of it in `inverses`."""
        cdef Py_ssize_t size = self.objective.size, j
        cdef const double* ridges = self.objective.penalty.ridges
        self.reserve(&self.diagonal, size)
        self.reserve(&self.inverses, size)
        hessian.fill_diagonal(self.inverses)
        for j in range(size):
            self.diagonal[j] = self.inverses[j] + ridges[j]
        if not isfinite(kernels.dot(self.diagonal, ridges, size)):  # even a zero times infinity
            raise_not_finite()
        return 0

    @cython.final
    cdef int take_diagonal(self, Hessian hessian) except -1 nogil:
        cdef const double* ridges = self.objective.penalty.ridges
        cdef Py_ssize_t j
        cdef double entry
        self.measure_diagonal(hessian)
        if self.objective.n_intercepts:
            self.centre(hessian, self.inverses)
        for j in range(self.objective.size):
            entry = tuning.DIAGONAL_SHARE * fabs(self.inverses[j]) + ridges[j]
            self.inverses[j] = 1 / entry if entry > TINY else 0
        return 0

    cdef int centre(self, Hessian hessian, double* squares) except -1 nogil:
        cdef Py_ssize_t n_weights = self.objective.n_weights, n_outputs = self.objective.n_outputs
        cdef Py_ssize_t j, k
        cdef double total
        self.reserve(&self.means, self.objective.size)
        hessian.fill_intercept_columns(self.means)
        for j from 0 <= j < n_weights by n_outputs:
            for k in range(n_outputs):
                total = self.means[j + k]
                self.means[j + k] = total / max(self.means[n_weights + k], TINY)
                squares[j + k] -= (1 - tuning.LEAST_RIDGE) * self.means[j + k] * total
        return 0

    cdef int solve(self, const double* vector, double* out) except -1 nogil:
        self.divide(vector, out)
        self.objective.project(out)
        return 0

    @cython.final
    cdef void divide(self, const double* vector, double* out) noexcept nogil:
        if self.objective.n_intercepts:
            self.solve_centred(vector, out)
        else:
            clear(out, self.objective.size)
            kernels.weighted_axpy(out, 1, self.inverses, vector, self.objective.size)

    cdef void solve_centred(self, const double* vector, double* out) noexcept nogil:
        """out = A diag(inverses) A' vector, where A takes means . weights off each intercept."""
        cdef Py_ssize_t last = self.objective.n_weights, n_outputs = self.objective.n_outputs, j, k
        cdef const double* means = self.means
        cdef const double* inverses = self.inverses
        cdef double shared = vector[last]
        for k in range(last, last + n_outputs):
            out[k] = inverses[k] * vector[k]
        if n_outputs == 1:  # the same, in loops that the compiler vectorises
            for j in range(last):
                out[j] = inverses[j] * (vector[j] - means[j] * shared)
            out[last] -= kernels.dot(means, out, last)
            return
        for j from 0 <= j < last by n_outputs:
            for k in range(n_outputs):
                out[j + k] = inverses[j + k] * (vector[j + k] - means[j + k] * vector[last + k])
                out[last + k] -= means[j + k] * out[j + k]
