# Datafit plus penalty: the function that the solvers minimise.

@cython.final
cdef class Objective:
    cdef Datafit datafit
    cdef Penalty penalty
    cdef Monitor monitor
    cdef Py_ssize_t n_rows, n_outputs, size
    cdef Py_ssize_t n_weights, n_intercepts  # the weights come first
    cdef bint has_free_weights  # whether the penalty lets any weight grow for ever
    cdef double pass_work

    def __cinit__(self, Datafit datafit, Penalty penalty, Monitor monitor):
        self.datafit, self.penalty, self.monitor = datafit, penalty, monitor
        self.n_outputs = datafit.family.n_outputs

    cdef void measure(self) noexcept nogil:
        """Call this first, and after any change of the datafit's columns or of the penalty."""
        cdef Py_ssize_t j = 0
        self.n_rows = self.datafit.shape.n_rows
        self.size = self.datafit.shape.n_terms * self.n_outputs
        self.n_weights = self.datafit.shape.n_columns * self.n_outputs
        self.n_intercepts = self.size - self.n_weights
        self.pass_work = pass_work(self.datafit.shape, self.n_outputs)
        self.pass_work += 20 * self.size + tuning.STEP_WORK  # for the vectors and the calls
        while j < self.n_weights and not self.penalty.is_free(j):
            j += 1
        self.has_free_weights = j < self.n_weights

    cdef int evaluate(self, Point point) except -1 nogil:
        """Fill in all of a point but its coefficients."""
        self.datafit.evaluate_at(point)
        self.add_penalty(point)
        return self.monitor.spend(self.pass_work)

    cdef void add_penalty(self, Point point) noexcept nogil:
        cdef double value = point.loss + self.penalty.add_to(point.gradient, point.coefficients)
        point.value = max(value, TINY) if isfinite(value) else INFINITY  # gaps are relative to it

    cdef int fill_hessian(self, Hessian hessian, Square out) except -1 nogil:
        cdef double work = hessian.n_rows * gram_work(self.datafit.shape, self.n_outputs)
        hessian.fill_matrix(out)
        return self.monitor.spend(work + <double>out.size * out.size)

    cdef inline void project(self, double* coefficients) noexcept nogil:
        self.datafit.family.project(coefficients, self.size)

    cdef void null_model(self, double* out) noexcept nogil:
        """Intercepts alone."""
        clear(out, self.size)
        if self.n_intercepts:
            self.datafit.family.null_intercepts(self.datafit.class_totals, out + self.n_weights)
        self.penalty.clip(out)

    cdef double null_value(self) noexcept nogil:
        return self.datafit.family.null_loss(self.datafit.class_totals, self.n_intercepts)


cdef double gap_unit(Datafit datafit, double value) noexcept nogil:
    """What a tolerance is relative to: the value, up to that of so many typical rows.

    A gap of g mean row weights leaves each coefficient within sqrt(2 g) standard errors of the
    optimum. So without the limit, the error would outgrow the standard error on tall data.
    Where rows count trials, each trial is an observation.
    """
    cdef double weight = datafit.total_weight / datafit.n_counted
    weight = min(weight, 1) if datafit.family.has_shares else weight
    return min(value, tuning.LARGEST_GAP_UNIT * weight)
