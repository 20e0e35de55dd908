# Rows in this process's memory. Python's `Observations` extends these classes.

cdef class LocalDatafit(Datafit):
    cdef readonly Design design
    cdef readonly object targets, weights, offsets
    cdef RowData data
    cdef bint defers_curvatures  # they are too many to keep, until a method asks for them all

    def __init__(self, Design design, Family family, targets, weights=None, offsets=None):
        self.shape = self.design = design
        self.family, self.threads, self.has_columns = family, design.threads, True
        self.targets, self.weights, self.offsets = targets, weights, offsets
        self.data.n_outputs, self.data.targets = family.n_outputs, <float*>address_of(targets)
        self.data.weights, self.data.offsets = doubles_of(weights), doubles_of(offsets)
        self.reserve(&self.class_totals, family.n_classes)
        self.measure()
        self.defers_curvatures = family.n_outputs > 1 and (
            <double>design.n_rows * family.n_outputs > max(tuning.LEAST_MEMORY, design.n_stored)
        )

    cdef int measure(self) except -1 nogil:
        """Take the totals of the rows."""
        cdef const double* weights = self.data.weights
        cdef Py_ssize_t n_counted = self.design.n_rows, i
        cdef double least = INFINITY if weights else 1
        self.family.weigh_classes(&self.data, self.design.n_rows, self.class_totals)
        self.total_weight = 0
        for i in range(self.family.n_classes):
            self.total_weight += self.class_totals[i]
        for i in range(self.design.n_rows if weights else 0):
            n_counted -= weights[i] == 0
            least = min(least, weights[i] if weights[i] > 0 else INFINITY)
        self.n_counted, self.least_weight = n_counted, least
        return 0

    @cython.final
    cdef double sum_loss(
        self, const double* coefficients, double* gradient, double* curvatures
    ) except? -1 nogil:
        cdef RowData data = self.data
        data.out = curvatures
        return self.design.sweep(
            &self.design.layout, self.family.loss, &data, coefficients, gradient
        )

    cdef int evaluate_at(self, Point point) except -1 nogil:
        point.is_deferred = self.defers_curvatures
        if not point.is_deferred:
            point.reserve(&point.curvatures, self.design.n_rows * self.data.n_outputs)
        point.loss = self.sum_loss(
            point.coefficients, point.gradient,
            point.curvatures if not point.is_deferred else NULL,
        )
        return 0

    @cython.final
    cdef const double* curvatures_at(self, Point point) except NULL nogil:
        if point.is_deferred:
            point.reserve(&point.curvatures, self.design.n_rows * self.data.n_outputs)
            self.sum_loss(point.coefficients, NULL, point.curvatures)
            point.is_deferred = self.defers_curvatures = False
        return point.curvatures

    @cython.final
    cdef const double* some_curvatures_at(
        self, Point point, Py_ssize_t first, Py_ssize_t count, double* scratch
    ) except NULL nogil:
        """Of `count` rows from `first`. `scratch` has n_outputs + 1 numbers for each."""
        cdef Py_ssize_t n_outputs = self.data.n_outputs
        if not point.is_deferred:
            return point.curvatures + first * n_outputs
        cdef Layout rows = some_rows(
            &self.design.layout, first, count, <int64_t*>scratch + count * n_outputs
        )
        cdef const char* targets = <char*>self.data.targets + first * self.family.target_size
        cdef RowData data = RowData(n_outputs, <float*>targets, NULL, NULL, NULL, NULL, scratch)
        if self.data.offsets:
            data.offsets = self.data.offsets + first * n_outputs
        self.design.sweep(&rows, self.family.loss, &data, point.coefficients, NULL)
        return scratch

    cdef int copy_curvatures(self, Point point, Point source) except -1 nogil:
        cdef Py_ssize_t count = self.design.n_rows * self.data.n_outputs
        point.is_deferred = source.is_deferred
        if not point.is_deferred:
            point.reserve(&point.curvatures, count)
            copy(point.curvatures, source.curvatures, count)
        return 0

    cdef double least_curvature(self, Point point) except? -1 nogil:
        cdef const double* curvatures = self.curvatures_at(point)
        cdef double least = INFINITY
        cdef Py_ssize_t i
        for i in range(self.design.n_rows * self.data.n_outputs):
            least = min(least, curvatures[i])
        return least

    cdef double chi_square(self, Point point) except? -1 nogil:
        cdef const double* curvatures = self.curvatures_at(point)
        cdef double total = 0, weight
        cdef Py_ssize_t i
        for i in range(self.design.n_rows):
            weight = self.data.weights[i] if self.data.weights else 1
            if weight > 0:
                total += weight * (1 / self.family.own_probability(&self.data, curvatures, i) - 1)
        return total

    cdef int fill_class_hessians(self, Point point, double n_samples, double* out) except -1 nogil:
        return self.sum_class_hessians(self.curvatures_at(point), n_samples, out)

    @cython.final
    cdef int sum_class_hessians(
        self, const double* curvatures, double n_samples, double* out
    ) except -1 nogil:
        cdef Job job
        cdef double n_rows = min(n_samples, self.design.n_rows)
        job.function, job.n_items = sum_class_hessian, self.data.n_outputs
        job.work = job.n_items * (n_rows * gram_work(self.design, 1) + 8 * self.design.n_rows)
        job.data, job.operand, job.option, job.out = self.data, <void*>self, <Py_ssize_t>n_rows, out
        job.data.curvatures = curvatures
        run_job(&job, NULL, 0, False, self.threads)
        return 0

    cdef int select_columns(
        self, Datafit source, const int64_t* columns, Py_ssize_t count
    ) except -1 nogil:
        return self.design.copy_columns((<LocalDatafit>source).design, columns, count)

    cdef Datafit new_subset(self):
        cdef LocalDatafit subset = LocalDatafit.__new__(LocalDatafit)
        subset.share_totals(self)
        subset.shape = subset.design = Design.__new__(Design)
        subset.design.threads, subset.data = self.threads, self.data
        return subset

    cdef Hessian new_hessian(self):
        cdef LocalHessian hessian = LocalHessian.__new__(LocalHessian)
        hessian.datafit = self
        return hessian

    cdef object curvatures_of(self, Point point):
        cdef Py_ssize_t n_rows = self.design.n_rows
        return to_array(self.curvatures_at(point), n_rows * self.data.n_outputs).reshape(n_rows, -1)

    @property
    def class_weights(self):
        return to_array(self.class_totals, self.family.n_classes)

    def evaluate(self, coefficients, bint with_curvatures=True):
        """The loss, its gradient, and the rows' curvatures or None."""
        cdef Py_ssize_t n_outputs = self.data.n_outputs
        coefficients = np.ascontiguousarray(coefficients, float)
        gradient = empty(self.design.n_terms * n_outputs + SPARE)
        curvatures = empty((self.design.n_rows, n_outputs)) if with_curvatures else None
        cdef double* w = doubles_of(coefficients)
        cdef double* sums = doubles_of(gradient)
        cdef double* out = doubles_of(curvatures)
        cdef double loss
        with nogil:
            loss = self.sum_loss(w, sums, out)
        return loss, gradient[:-SPARE], curvatures

    def hessian(self, curvatures, double n_samples=INFINITY, double damping=0):
        """A `LocalHessian`, from the curvatures that `evaluate` gave."""
        cdef LocalHessian hessian = self.new_hessian()
        cdef const double* given = doubles_of(curvatures)
        hessian.source = curvatures
        with nogil:
            hessian.take(given, n_samples, damping, False)
        return hessian

    def class_hessians(self, curvatures, double n_samples):
        cdef Py_ssize_t n_terms = self.design.n_terms
        blocks = np.zeros((self.data.n_outputs, n_terms + 1, padded_width(n_terms)))
        cdef const double* given = doubles_of(curvatures)
        cdef double* out = doubles_of(blocks)
        with nogil:
            self.sum_class_hessians(given, n_samples, out)
        return blocks
