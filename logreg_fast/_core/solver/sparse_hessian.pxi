# The loss's Hessian as a sparse matrix, for coordinate descent on tall data with short rows.
#
# The levels of a few categorical columns meet in far fewer pairs than X has values. An epoch over
# those pairs is then several times shorter than one over the columns, and it stays in cache.

cdef struct RowHessians:
    # By rows: the variances s p (1 - p) and, for a softmax, the probabilities and the weights s.
    const double* variances
    const double* probabilities
    const double* weights


cdef double sparse_hessian_epochs(Shape shape) noexcept nogil:
    """That a step must take on the columns, for the matrix to be worth forming."""
    if not has_rare_columns(shape) or shape.n_rows < tuning.TALL_SPARSE_ROWS * shape.n_terms:
        return INFINITY
    return tuning.SPARSE_HESSIAN_MARGIN * shape.n_stored / shape.n_rows


@cython.final
cdef class SparseHessian(Workspace):
    """Two terms are neighbours if some row has both. Each pair has n_outputs^2 entries."""

    cdef Objective objective
    cdef Columns columns
    cdef Py_ssize_t n_terms, n_outputs, version
    cdef bint has_pattern, is_too_full  # for that version of the columns
    cdef int64_t* row_starts  # these three are the design by rows
    cdef int32_t* terms
    cdef double* values
    cdef int64_t* starts      # of each term's neighbours
    cdef int32_t* neighbours
    cdef int64_t* offsets     # of each coordinate's entries; it has none unless it can move
    cdef double* entries
    cdef RowHessians rows
    cdef double work          # of filling them in

    def __cinit__(self, Objective objective, Columns columns):
        self.objective, self.columns, self.n_outputs = objective, columns, objective.n_outputs

    cdef int plan(self, const double* diagonal) except -1 nogil:
        """Make room for the coordinates with a `diagonal`. Returns whether they are few enough."""
        cdef Py_ssize_t size = self.objective.size, j
        if not (self.has_pattern and self.version == self.columns.version):
            self.n_terms, self.has_pattern = size // self.n_outputs, False
            self.list_rows()
            self.is_too_full = not self.find_neighbours()
            self.has_pattern, self.version = True, self.columns.version
        if self.is_too_full:
            return False
        self.reserve(&self.offsets, size + 1)
        self.offsets[0] = 0
        for j in range(size):
            self.offsets[j + 1] = self.offsets[j] + (diagonal[j] > 0) * self.row_length(j)
        if self.offsets[size] > 2 * memory_budget(self.objective.datafit.shape):
            return False
        self.reserve(&self.entries, self.offsets[size])
        return True

    cdef inline Py_ssize_t row_length(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t term = j // self.n_outputs
        return (self.starts[term + 1] - self.starts[term]) * self.n_outputs

    cdef int list_rows(self) except -1 nogil:
        cdef Py_ssize_t n_rows = self.columns.n_rows, term, at, i
        cdef Column x
        self.reserve(&self.row_starts, n_rows + 2)
        clear(self.row_starts, n_rows + 2)
        cdef int64_t* ends = self.row_starts + 1
        for term in range(self.n_terms):
            x = self.columns.term(term)
            for at in range(x.count):
                ends[row_at(x, at) + 1] += 1
        self.work = 0
        for i in range(n_rows):
            self.work += <double>ends[i + 1] * ends[i + 1]
            ends[i + 1] += ends[i]
        self.work *= tuning.SPARSE_WORK * (1 + self.n_outputs * self.n_outputs // 8)
        self.reserve(&self.terms, ends[n_rows] // 2 + 1)
        self.reserve(&self.values, ends[n_rows])
        for term in range(self.n_terms):
            x = self.columns.term(term)
            for at in range(x.count):
                i = row_at(x, at)
                self.terms[ends[i]], self.values[ends[i]] = term, x.values[at]
                ends[i] += 1
        return self.objective.monitor.spend(tuning.GATHER_WORK * ends[n_rows])

    cdef int find_neighbours(self) except -1 nogil:
        """Returns whether an epoch over them would be shorter than one over the columns."""
        cdef Py_ssize_t most = 2 * self.row_starts[self.columns.n_rows] // self.n_outputs
        cdef Py_ssize_t count = 0, term, at, i, other
        cdef Column x
        self.reserve(&self.starts, self.n_terms + 1)
        self.reserve(&self.neighbours, (most + self.n_terms) // 2 + 1)
        self.reserve(&self.offsets, self.n_terms)
        cdef int64_t* last_met = self.offsets
        memset(last_met, -1, self.n_terms * sizeof(int64_t))
        self.starts[0] = 0
        for term in range(self.n_terms):
            x = self.columns.term(term)
            for at in range(x.count):
                i = row_at(x, at)
                for other in range(self.row_starts[i], self.row_starts[i + 1]):
                    self.neighbours[count] = self.terms[other]
                    count += last_met[self.terms[other]] != term
                    last_met[self.terms[other]] = term
            self.starts[term + 1] = count
            if count > most:
                return False
            self.objective.monitor.spend(self.work * x.count / self.row_starts[self.columns.n_rows])
        return True

    cdef int fill(self, RowHessians rows) except -1 nogil:
        cdef Job job
        self.rows = rows
        job.function, job.operand = fill_terms, <void*>self
        job.n_items, job.work = self.n_terms, self.work
        run_job(&job, NULL, 0, False, self.objective.datafit.threads)
        return self.objective.monitor.spend(self.work)

    cdef void fill_term(self, Py_ssize_t term, double* sums) noexcept nogil:
        """`sums` has a block of zeros for each term, as it does on return, and one to spare."""
        cdef Py_ssize_t n_outputs = self.n_outputs, size = n_outputs * n_outputs, at, i, other, k
        cdef const int64_t* offsets = self.offsets + term * n_outputs
        cdef double* block = sums + self.n_terms * size
        cdef Column x = self.columns.term(term)
        if offsets[0] == offsets[n_outputs]:
            return
        for at in range(x.count):
            i = row_at(x, at)
            self.row_hessian(i, x.values[at], block)
            for other in range(self.row_starts[i], self.row_starts[i + 1]):
                if size == 1:
                    sums[self.terms[other]] += self.values[other] * block[0]
                else:
                    kernels.axpy(sums + self.terms[other] * size, self.values[other], block, size)
        for at in range(self.starts[term + 1] - self.starts[term]):
            block = sums + self.neighbours[self.starts[term] + at] * size
            for k in range(n_outputs):
                for other in range(n_outputs if offsets[k] < offsets[k + 1] else 0):
                    self.entries[offsets[k] + at * n_outputs + other] = block[k * n_outputs + other]
            for k in range(size):
                block[k] = 0

    cdef inline void row_hessian(self, Py_ssize_t i, double factor, double* out) noexcept nogil:
        """That of row i's loss in its logits, times `factor`."""
        cdef Py_ssize_t n_outputs = self.n_outputs, k
        cdef const double* p = self.rows.probabilities + i * n_outputs
        for k in range(n_outputs):
            if n_outputs > 1:
                scale(out + k * n_outputs, -factor * self.rows.weights[i] * p[k], p, n_outputs)
            out[k * n_outputs + k] = factor * self.rows.variances[i * n_outputs + k]

    cdef void add_row(self, Py_ssize_t j, double factor, double* out) noexcept nogil:
        """out += factor times the row of coordinate j."""
        cdef Py_ssize_t n_outputs = self.n_outputs, term = j // n_outputs, at, k
        cdef Py_ssize_t count = self.starts[term + 1] - self.starts[term]
        cdef const int32_t* neighbours = self.neighbours + self.starts[term]
        cdef const double* entries = self.entries + self.offsets[j]
        if n_outputs == 1:
            for at in range(count):
                out[neighbours[at]] += factor * entries[at]
            return
        for at in range(count):
            for k in range(n_outputs):
                out[neighbours[at] * n_outputs + k] += factor * entries[at * n_outputs + k]


cdef double fill_terms(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* _
) except? -1 nogil:
    cdef Py_ssize_t n_outputs = (<SparseHessian>job.operand).n_outputs, term
    cdef Py_ssize_t n_sums = (job.n_items + 1) * n_outputs * n_outputs
    cdef double* sums = <double*>allocate(n_sums)
    clear(sums, n_sums)
    for term in range(start, stop):
        (<SparseHessian>job.operand).fill_term(term, sums)
    release(&sums)
    return 0
