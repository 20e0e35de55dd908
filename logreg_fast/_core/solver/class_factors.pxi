# Preconditioners for a softmax that are built from the pairs of a `SingleHessian`.
#
# That Hessian is at the point already when they are updated.

@cython.final
cdef class PairTerms(Workspace):
    """The terms variance x x' that a `SingleHessian` has in its diagonal blocks, class by class."""

    cdef Terms terms
    cdef Py_ssize_t n_blocks  # the classes, and then any groups
    cdef int64_t* starts      # of each block's terms
    cdef double* totals       # of each block's variances
    cdef double* scratch

    cdef int update(
        self, SingleHessian hessian, Py_ssize_t most, ClassGroups groups=None
    ) except -1 nogil:
        """With at most so many terms for each block, and means of zero."""
        cdef Py_ssize_t n_kept = 0, first = 0, k
        self.n_blocks = hessian.n_outputs + (0 if groups is None else groups.count)
        self.reserve(&self.terms.means.values, self.n_blocks * hessian.X.stride // 2)
        self.reserve(&self.scratch, max(hessian.n_listed, self.n_blocks))
        clear(self.terms.means.values, self.n_blocks * hessian.X.stride // 2)
        self.terms.X, self.terms.means.stride = hessian.X, hessian.X.stride
        self.count_terms(hessian, groups)
        self.sort_terms(hessian, groups)
        for k in range(self.n_blocks):
            n_kept = self.thin(first, self.starts[k + 1], most, n_kept)
            first, self.starts[k + 1] = self.starts[k + 1], n_kept
        return 0

    cdef int count_terms(self, SingleHessian hessian, ClassGroups groups) except -1 nogil:
        """Leave where each block's terms start in the next block's place."""
        cdef Py_ssize_t n_classes = hessian.n_outputs, row, at, k
        self.reserve(&self.starts, self.n_blocks + 2)
        clear(self.starts, self.n_blocks + 2)
        for at in range(hessian.n_pairs()):
            self.starts[hessian.pairs.classes[at] + 2] += 1
        for k in range(n_classes, self.n_blocks):
            for row in range(hessian.n_listed):
                self.starts[k + 2] += groups.variance(&hessian.pairs, row, k - n_classes) > 0
        for k in range(self.n_blocks):
            self.starts[k + 2] += self.starts[k + 1]
        return 0

    cdef int sort_terms(self, SingleHessian hessian, ClassGroups groups) except -1 nogil:
        cdef Py_ssize_t n_classes = hessian.n_outputs, count = self.starts[self.n_blocks + 1]
        cdef const Pairs* pairs = &hessian.pairs
        cdef Py_ssize_t row, at, k
        cdef double variance
        self.reserve(&self.terms.rows, count)
        self.reserve(&self.terms.classes, count // 2)
        self.reserve(&self.terms.weights, count)
        self.reserve(&self.totals, self.n_blocks)
        clear(self.totals, self.n_blocks)
        for row in range(hessian.n_listed):
            kernels.pair_variances(pairs, row, self.scratch)
            for at in range(pairs.starts[row], pairs.starts[row + 1]):
                self.add(pairs.classes[at], pairs.rows[row], self.scratch[at - pairs.starts[row]])
            for k in range(n_classes, self.n_blocks):
                variance = groups.variance(pairs, row, k - n_classes)
                if variance > 0:
                    self.add(k, pairs.rows[row], variance)
        return 0

    cdef inline void add(self, Py_ssize_t k, Py_ssize_t row, double variance) noexcept nogil:
        cdef Py_ssize_t place = self.starts[k + 1]
        self.terms.rows[place], self.terms.classes[place] = row, k
        self.terms.weights[place], self.starts[k + 1] = variance, place + 1
        self.totals[k] += variance

    cdef Py_ssize_t thin(
        self, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t most, Py_ssize_t place
    ) noexcept nogil:
        """Move a sample of these terms to `place`, as pairs are picked. Returns where it ends."""
        cdef Terms* terms = &self.terms
        cdef double threshold = 0
        cdef Py_ssize_t at
        if stop - first > most:
            for at in range(first, stop):
                self.scratch[at - first] = terms.weights[at] / golden_lot(at)
            threshold = kth_largest(self.scratch, stop - first, most)
        for at in range(first, stop):
            if terms.weights[at] / golden_lot(at) > threshold:
                terms.rows[place], terms.classes[place] = terms.rows[at], terms.classes[at]
                terms.weights[place] = max(terms.weights[at], threshold)
                place += 1
        return place

    cdef double work(self) noexcept nogil:
        return self.starts[self.n_blocks] * panel_work(self.terms.X.width, 1) / 2


cdef void shift_diagonal(Square gram) noexcept nogil:
    """By more than the rounding error of single precision, so that the matrix is definite."""
    cdef Py_ssize_t j
    for j in range(gram.size):
        row_of(gram, j)[j] *= 1 + tuning.SINGLE_SHIFT


@cython.final
cdef class PairBlocks(ClassBlocks):
    """Its sample grows or shrinks until the products of a step cost about what its blocks do.

    A sample that misses the few rows in which a column varies makes a poor preconditioner.
    """

    cdef PairTerms sample
    cdef double growth, blocks_work, products_work

    def __cinit__(self, *_):
        self.sample, self.is_brief, self.growth = PairTerms.__new__(PairTerms), True, 1

    cdef int update(self, Point point, double n_samples) except -1 nogil:
        self.groups.update(self.hessian, self.objective.n_outputs)
        return ClassBlocks.update(self, point, n_samples)

    cdef int fill_blocks(self, Point point, double n_samples) except -1 nogil:
        cdef Job job
        if self.products_work > self.blocks_work:
            self.growth *= tuning.BLOCK_GROWTH
        elif tuning.BLOCK_SLACK * self.products_work < self.blocks_work:
            self.growth = max(self.growth / tuning.BLOCK_GROWTH, 1)
        self.growth = min(self.growth, max(self.objective.n_rows / n_samples, 1))
        n_samples = min(self.growth * n_samples, self.objective.n_rows)
        self.hessian.fill_diagonal(self.diagonal)
        self.sample.update(<SingleHessian>self.hessian, <Py_ssize_t>n_samples, self.groups)
        job.function, job.operand, job.n_items = sum_blocks, <void*>self, self.n_blocks
        job.work = self.blocks_work = self.sample.work()
        self.products_work = 0
        run_job(&job, NULL, 0, False, self.objective.datafit.threads)
        return self.objective.monitor.spend(job.work)

    cdef int solve(self, const double* vector, double* out) except -1 nogil:
        self.products_work += (<SingleHessian>self.hessian).product_work()
        return ClassBlocks.solve(self, vector, out)


cdef double sum_blocks(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* _
) except? -1 nogil:
    cdef const int64_t* starts = (<PairBlocks>job.operand).sample.starts
    cdef Py_ssize_t k
    cdef Square block
    for k in range(start, stop):
        block = (<PairBlocks>job.operand).block(k)
        clear(block.values, block.size * block.stride)
        kernels.add_singles_gram(
            &(<PairBlocks>job.operand).sample.terms, starts[k], starts[k + 1], block.values
        )
        shift_diagonal(block)
    return 0


@cython.final
cdef class SharedCovariance(Preconditioner):
    """Each class's block as if its rows had their own mean and total, but a pooled covariance S.

    This is a Kronecker product, as in K-FAC (Martens and Grosse, 2015). One factor of
    mean total * S + ridge serves all classes, each with a scale for its own total.
    """

    cdef PairTerms sample
    cdef double* items
    cdef double* means
    cdef double* scales
    cdef double* table  # a vector's weights, in rows of whole cache lines
    cdef Py_ssize_t n_columns, width

    def __cinit__(self, *_):
        self.sample, self.is_brief = PairTerms.__new__(PairTerms), True

    cdef int update(self, Point point, double n_samples) except -1 nogil:
        cdef Py_ssize_t n_classes = self.objective.n_outputs, size = self.objective.size
        self.n_columns, self.width = self.objective.n_weights // n_classes, padded_width(n_classes)
        self.reserve(&self.items, square_items(self.n_columns))
        self.reserve(&self.scales, n_classes)
        self.reserve(&self.table, self.n_columns * self.width)
        self.reserve(&self.diagonal, size)
        self.hessian.fill_diagonal(self.diagonal)
        kernels.axpy(self.diagonal, 1, self.objective.penalty.ridges, size)
        self.sample.update(<SingleHessian>self.hessian, <Py_ssize_t>n_samples)
        self.take_means()
        return self.factorise_covariance()

    cdef int take_means(self) except -1 nogil:
        """Without an intercept to take them up, they stay in the covariance."""
        cdef Py_ssize_t n_classes = self.objective.n_outputs, j, k
        cdef Singles means = self.sample.terms.means
        if not self.objective.n_intercepts:
            return 0
        self.reserve(&self.means, self.objective.size)
        self.hessian.fill_intercept_columns(self.means)
        for j in range(self.n_columns):
            for k in range(n_classes):
                self.means[j * n_classes + k] /= max(self.sample.totals[k], TINY)
                means.values[k * means.stride + j] = <float>self.means[j * n_classes + k]
        return 0

    cdef int factorise_covariance(self) except -1 nogil:
        cdef Py_ssize_t n_classes = self.objective.n_outputs, j, k
        cdef Square pooled = square_at(self.items, self.n_columns)
        cdef Terms* terms = &self.sample.terms
        cdef double mean_total = TINY, loss_share = 0, entry
        cdef Job job
        for k in range(n_classes):
            mean_total += self.sample.totals[k] / n_classes
        for j in range(self.sample.starts[n_classes]):  # each class has an equal say
            terms.weights[j] *= mean_total / self.sample.totals[terms.classes[j]] / n_classes
        terms.X.width = self.n_columns
        job.function, job.n_items, job.operand = sum_terms, self.sample.starts[n_classes], terms
        job.work = self.sample.work()
        run_job(
            &job, pooled.values, pooled.size * pooled.stride, True, self.objective.datafit.threads
        )
        shift_diagonal(pooled)
        for j in range(self.n_columns):
            entry = row_of(pooled, j)[j]
            row_of(pooled, j)[j] += self.objective.penalty.ridges[j * n_classes]
            loss_share += entry / max(row_of(pooled, j)[j], TINY) / self.n_columns
        for k in range(n_classes):
            entry = 1 - loss_share + loss_share * self.sample.totals[k] / mean_total
            self.scales[k] = 1 / max(entry, tuning.SINGLE_SHIFT)
        factorise(pooled, NULL, True, self.objective.monitor)
        return self.objective.monitor.spend(job.work)

    cdef int solve(self, const double* vector, double* out) except -1 nogil:
        """As `Diagonal.solve_centred`, with the factor in the middle."""
        cdef Py_ssize_t n_classes = self.objective.n_outputs, last = self.objective.n_weights, j, k
        cdef bint centres = self.objective.n_intercepts
        cdef double* row
        cdef Job job
        for j in range(self.n_columns):
            row = self.table + j * self.width
            copy(row, vector + j * n_classes, n_classes)
            clear(row + n_classes, self.width - n_classes)
            if centres:
                kernels.weighted_axpy(row, -1, self.means + j * n_classes, vector + last, n_classes)
        job.function, job.n_items, job.operand = solve_classes, (n_classes + 7) // 8, <void*>self
        job.work = <double>self.n_columns * self.objective.n_weights / tuning.PRODUCT_SPEED
        run_job(&job, NULL, 0, False, self.objective.datafit.threads)
        clear(out, last)
        for k in range(self.objective.n_intercepts):
            out[last + k] = vector[last + k] / self.sample.totals[k] if self.sample.totals[k] else 0
        for j in range(self.n_columns):
            row = out + j * n_classes
            kernels.weighted_axpy(row, 1, self.scales, self.table + j * self.width, n_classes)
            if centres:
                kernels.weighted_axpy(out + last, -1, self.means + j * n_classes, row, n_classes)
        self.objective.project(out)
        return self.objective.monitor.spend(job.work)


cdef double sum_terms(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* sums
) except? -1 nogil:
    return kernels.add_singles_gram(<const Terms*>job.operand, start, stop, sums)


cdef double solve_classes(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* _
) except? -1 nogil:
    """Each item is eight classes."""
    kernels.solve_columns(
        square_at((<SharedCovariance>job.operand).items, (<SharedCovariance>job.operand).n_columns),
        (<SharedCovariance>job.operand).table + 8 * start, (<SharedCovariance>job.operand).width,
        8 * (stop - start),
    )
    return 0
