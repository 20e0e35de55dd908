# A whole solve, as Python starts it.

cdef Stopping read_stopping(stopping) except *:
    return Stopping(
        stopping.gap, stopping.absolute_gap, min(stopping.max_iter, 1 << 60),
        stopping.is_certified, False, 0,
    )


cdef class Solver(Workspace):
    """Minimises a datafit plus a penalty. Its properties describe where it last stopped.

    `rows` is a `LocalDatafit`, or else any `Rows`. `fallback` is None, or as `ForwardedMethod`
    takes it.
    """

    cdef Objective objective
    cdef Newton newton
    cdef Plan plan
    cdef WorkingSet working_set  # None if there are too few columns for one
    cdef Stopping stopping
    cdef readonly Status status

    def __init__(self, rows, Penalty penalty, stopping, fallback):
        self.set_up(rows, penalty, stopping)
        if isinstance(self.objective.datafit.family, Multilabel):
            self.plan = MultilabelPlan(self.objective, None)
        elif penalty.is_smooth:
            self.plan = SmoothPlan(self.objective, fallback)
        else:
            self.plan = ProximalPlan(self.objective, fallback, False)
            if not must_stream(self.objective) and (
                self.objective.datafit.shape.n_columns >= 4 * tuning.FEWEST_COLUMNS
                or self.objective.size >= tuning.MANY_COEFFICIENTS
            ):
                self.working_set = WorkingSet(self.plan.gap, fallback)
        self.plan.samples = stopping.samples_hessians

    @cython.final
    cdef int set_up(self, rows, Penalty penalty, stopping) except -1:
        cdef Monitor monitor = Monitor(stopping.check, stopping.report)
        self.objective = Objective(as_datafit(rows), penalty, monitor)
        self.objective.measure()
        self.newton, self.stopping = Newton(self.objective), read_stopping(stopping)
        self.newton.reports = True
        return 0

    def solve(self, start=None):
        cdef const double* given = doubles_of(start)
        with nogil:
            self.solve_from(given)
        return self.status

    cdef int solve_from(self, const double* start) except -1 nogil:
        """From `start`, unless that is NULL or the null model is better."""
        self.start_from(start)
        self.stopping.n_overshoots = overshoots_to_bear(
            self.objective, self.stopping, start != NULL
        )
        self.descend(NULL)
        self.stopping.n_overshoots = 0
        return 0

    def solve_again(self, guess):
        """From `guess`, unless the last point is better."""
        cdef const double* given = doubles_of(guess)
        with nogil:
            self.newton.try_guess(given)
            self.descend(NULL)
        return self.status

    def tighten(self, stopping):
        """Carry on from the last point, until `stopping`."""
        self.stopping = read_stopping(stopping)
        with nogil:
            self.descend(NULL)
        return self.status

    def resume(self):
        """Carry on after a status of DIVERGING or OVERSHOT. It does not pause for the latter."""
        self.newton.stopping.n_overshoots = 0
        with nogil:
            self.status = <Status>self.newton.run()
        return self.status

    @cython.final
    cdef int start_from(self, const double* start) except -1 nogil:
        cdef Py_ssize_t size = self.objective.size
        self.newton.point.resize(size)
        self.newton.point.value = INFINITY
        self.newton.reserve(&self.newton.direction, size)
        cdef double* guess = self.newton.direction
        if start:
            copy(guess, start, size)
            self.objective.penalty.clip(guess)
            if self.objective.penalty.is_smooth:
                self.objective.project(guess)
            self.newton.try_guess(guess)
            if self.newton.point.value < self.objective.null_value():
                return 0
        self.objective.null_model(guess)
        self.newton.try_guess(guess)
        if self.newton.point.value == INFINITY or not all_finite(self.newton.point.gradient, size):
            raise_not_finite()
        return 0

    @cython.final
    cdef int descend(self, const double* guess) except -1 nogil:
        self.line_up(guess)
        self.stopping.watches_divergence = self.can_separate()
        self.status = <Status>self.newton.solve(self.stopping)
        # A smaller gap may rule out separation, for far less than a search for rays would cost.
        if self.status == CONVERGED and self.stopping.gap > tuning.SEPARATION_GAP:
            if self.check_separable():
                self.newton.stopping = Stopping(
                    tuning.SEPARATION_GAP, 0, self.stopping.max_iter, True, False, 0
                )
                self.newton.run()
        return 0

    @cython.final
    cdef int line_up(self, const double* guess) except -1 nogil:
        self.newton.n_stages = 0
        if self.working_set is not None and self.working_set.suits(self.newton.point):
            self.working_set.guess = guess
            self.newton.add_stage(self.working_set)
        elif guess:
            self.newton.search_towards(guess)
        self.plan.add_stages(self.newton)
        return 0

    @cython.final
    cdef inline bint can_separate(self) noexcept nogil:
        cdef bint takes_steps = self.stopping.max_iter > 0
        return self.objective.has_free_weights and self.stopping.is_certified and takes_steps

    cdef int check_separable(self) except -1 nogil:
        """Separating a row from a class would gain all of that loss, so the gap may rule it out."""
        if not self.can_separate() or self.newton.is_separation_ruled_out():
            return False
        cdef double least = self.objective.datafit.least_curvature(self.newton.point)
        return not least * self.objective.datafit.least_weight > self.loss_threshold()

    @cython.final
    cdef double loss_threshold(self) noexcept nogil:
        cdef double gap = self.newton.gap
        if self.status == DIVERGING:
            gap = tuning.DECREASE_MARGIN * self.newton.decrease
        return max(gap, tuning.SATURATED_LOSS * self.newton.point.value)

    @property
    def separable_loss(self):
        """The most loss that a row could have against a class, and still be separable from it."""
        return self.loss_threshold()

    @property
    def may_be_separated(self):
        return bool(self.check_separable())

    @property
    def coefficients(self):
        return to_array(self.newton.point.coefficients, self.objective.size)

    @property
    def value(self):
        return self.newton.point.value

    @property
    def gap(self):
        return self.newton.relative_gap()

    @property
    def n_iter(self):
        return self.newton.n_iter

    def curvature(self, bint may_be_whole):
        """The loss's Hessian near the last point, for no more than the cost of a pass.

        That is the matrix, if a small factor is at hand. Otherwise it is the diagonal and, with an
        intercept, each output's entries with its own, as tables of terms x outputs.
        """
        cdef Method method = <Method>self.newton.stages[self.newton.n_begun - 1].method
        if may_be_whole and self.objective.size <= tuning.MOST_KEPT_FACTOR:
            if isinstance(method, QuasiNewton) and (
                type((<QuasiNewton>method).factor) is WholeHessian  # a subclass has another layout
            ):
                return (<WholeHessian>(<QuasiNewton>method).factor).of_loss()
        cdef bint has_pairs = isinstance(method, SampledNewtonCG)  # which need less memory
        cdef Hessian hessian = (<NewtonCG>method).hessian if has_pairs else self.plan.gap.hessian
        cdef Py_ssize_t size = self.objective.size, count = 1 + (self.objective.n_intercepts > 0)
        tables = empty(count * size + SPARE)
        cdef double* out = doubles_of(tables)
        with nogil:
            if not has_pairs:
                hessian.update(self.newton.point, INFINITY, 0, False)
            hessian.fill_diagonal(out)
            if count > 1:
                hessian.fill_intercept_columns(out + size)
        return tables[: count * size].reshape(count, -1, self.objective.n_outputs)

    @property
    def n_passes(self):
        """The work done so far, in passes over X."""
        cdef Monitor monitor = self.objective.monitor
        return (monitor.earlier_work + monitor.work) / self.objective.pass_work

    @property
    def methods(self):
        """The name of each that has had its turn in the last solve."""
        return [(<Method>self.newton.stages[i].method).name() for i in range(self.newton.n_begun)]


cdef bint all_finite(const double* values, Py_ssize_t size) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(size):
        total += values[j] * 0
    return total == 0


def bound_gap(rows, Penalty penalty, point, hessian, step, floor, double target):
    """For Python's methods: `DualityGap.after_step`, at an `Evaluation` of `rows`."""
    cdef Objective objective = Objective(ForwardedDatafit(rows), penalty, Monitor())
    cdef DualityGap gap = DualityGap(objective)
    objective.measure()
    read_evaluation(gap.probe, point)
    (<ForwardedHessian>gap.hessian).hessian = hessian
    gap.set_floor(doubles_of(floor), 1, 1, 1)
    return gap.after_step(gap.probe, gap.hessian, doubles_of(step), target)


def minimise_quadratic(Penalty penalty, hessian, coefficients, gradient, Py_ssize_t n_outputs):
    """For Python's methods: `ActiveSet.minimise`, for a whole matrix with padded rows."""
    coefficients, gradient = np.array(coefficients), np.array(gradient)
    cdef ActiveSet active_set = ActiveSet(Monitor())
    cdef Square matrix = square_of(hessian)
    cdef double* w = doubles_of(coefficients)
    cdef double* slopes = doubles_of(gradient)
    cdef Py_ssize_t j
    with nogil:
        active_set.minimise(penalty, matrix, w, slopes, tuning.LEAST_RIDGE)
        for j from 0 <= j < (matrix.size if n_outputs > 1 else 0) by n_outputs:
            penalty.minimise_shift(j, n_outputs, w)
    return coefficients
