# The outer loop of every solve: one line search and one stopping rule, whatever the method.

cpdef enum Status:
    CONVERGED    # the gap is certified to meet the tolerance
    UNCONVERGED  # every method has stalled, or the steps have run out
    DIVERGING    # the coefficients may be heading for infinity; `run` can be called again
    OVERSHOT     # a step was far too long, as under a weak penalty; `run` can be called again

cdef struct Stopping:
    double gap           # relative
    double absolute_gap  # is enough too
    Py_ssize_t max_iter
    bint is_certified    # or else the predicted decrease is trusted, as it is for a warm start
    bint watches_divergence
    int n_overshoots     # after which it pauses, unless that is zero

cdef enum:
    MOST_STAGES = 12

cdef struct Progress:
    # Of one method.
    double value, decrease  # at the last step that made any
    double least_decrease
    int n_idle, n_small


@cython.final
cdef class Newton(Workspace):
    """Descends from `point` until the duality gap meets the tolerance.

    Each stage's method takes over when the one before it has stalled, is crawling or is spent.
    """

    cdef Objective objective
    cdef Point point
    cdef LineSearch line
    cdef Stopping stopping
    cdef Stage[MOST_STAGES] stages
    cdef int n_stages, n_begun, n_settled
    cdef Progress progress
    cdef bint reports
    cdef double* direction
    cdef double decrease  # that the last direction promised
    cdef double gap       # the value only falls, so a bound once found stays true
    cdef Py_ssize_t n_iter

    def __cinit__(self, Objective objective):
        self.objective, self.point = objective, Point.__new__(Point)
        self.line = LineSearch.__new__(LineSearch, objective)

    cdef void add_stage(
        self, Method method, double n_samples=INFINITY, double refresh_cost=0,
        double budget=INFINITY,
    ) noexcept nogil:
        self.stages[self.n_stages] = Stage(<PyObject*>method, n_samples, refresh_cost, budget)
        self.n_stages += 1

    cdef int try_guess(self, const double* guess) except -1 nogil:
        """Move there, if it is lower."""
        self.line.trial.resize(self.objective.size)
        copy(self.line.trial.coefficients, guess, self.objective.size)
        self.objective.evaluate(self.line.trial)
        if self.line.trial.value < self.point.value:
            self.point.swap(self.line.trial)
        return 0

    cdef int search_towards(self, const double* guess) except -1 nogil:
        """Move there, or less far if that is lower."""
        subtract(self.direction, guess, self.point.coefficients, self.objective.size)
        cdef double slope = self.objective.penalty.slope(
            self.point.coefficients, self.point.gradient, self.direction
        )
        if slope < 0:
            self.line.search(self.point, self.direction, slope, False)
        return 0

    cdef int solve(self, Stopping stopping) except -1 nogil:
        """Returns a `Status`."""
        self.pause(stopping, INFINITY)
        return self.run()

    cdef int pause(self, Stopping stopping, double decrease) except -1 nogil:
        """Get ready to `run`, as if a step had promised this decrease."""
        self.stopping, self.gap, self.decrease = stopping, INFINITY, decrease
        self.n_iter = self.n_begun = self.n_settled = 0
        self.reserve(&self.direction, self.objective.size)
        return self.next_stage()

    cdef int run(self) except -1 nogil:
        cdef int status = -1
        while status < 0:
            status = self.iterate(<Method>self.stages[self.n_begun - 1].method)
        return status

    cdef int iterate(self, Method method) except -2 nogil:
        """One step. Returns a `Status`, or -1 to go on."""
        cdef double value = self.point.value, target = self.target()
        method.find_direction(self.point, target, self.direction)
        self.decrease = -self.objective.penalty.slope(
            self.point.coefficients, self.point.gradient, self.direction
        ) / 2
        if method.is_spent and self.decrease == 0 and self.next_stage():  # it found no direction
            return -1
        cdef bint has_steps = self.n_iter < self.stopping.max_iter
        cdef bint can_step = not self.has_stalled() and has_steps

        # The prediction only says when a bound is worth computing: it can be far too small.
        if self.decrease <= max(target, tuning.ROUNDING * value) or not can_step:
            if self.stopping.is_certified:
                self.gap = min(self.gap, method.bound_gap(self.point, target))
            if self.gap <= target or not self.stopping.is_certified:
                # The step is paid for, and a Newton step doubles the correct digits.
                if can_step and (method.is_exact or not self.stopping.is_certified):
                    self.step(method)
                return CONVERGED if self.gap <= target else UNCONVERGED
        if self.stopping.watches_divergence and self.may_diverge():
            self.stopping.watches_divergence = False
            return DIVERGING

        if can_step and self.step(method):
            if method.is_spent or self.is_crawling(method):
                self.next_stage()
            if self.stopping.n_overshoots and self.line.length < tuning.OVERSHOT_STEP:
                self.stopping.n_overshoots -= 1
                return -1 if self.stopping.n_overshoots else OVERSHOT
        elif not (has_steps and self.next_stage()):
            self.gap = min(self.gap, method.bound_gap(self.point, INFINITY))
            # A gap too small for the value to show meets any tolerance.
            return CONVERGED if self.gap <= max(target, tuning.ROUNDING * value) else UNCONVERGED
        return -1

    cdef double target(self) noexcept nogil:
        cdef double optimum = self.point.value / (1 + self.stopping.gap)  # or more, once it is met
        cdef double unit = gap_unit(self.objective.datafit, optimum)
        return max(self.stopping.gap * unit, self.stopping.absolute_gap)

    cdef int step(self, Method method) except -1 nogil:
        """Returns whether the line search found a point."""
        if not self.line.search(self.point, self.direction, -2 * self.decrease, method.is_exact):
            return False
        self.n_iter += 1
        if self.reports:
            self.objective.monitor.advance("objective", self.point.value)
        return True

    cdef int next_stage(self) except -1 nogil:
        """Returns whether there was one."""
        if self.n_begun == self.n_stages:
            return False
        self.progress = Progress(INFINITY, INFINITY, INFINITY, 0, 0)
        self.n_begun += 1
        cdef Stage stage = self.stages[self.n_begun - 1]
        begin_stage(<Method>stage.method, stage, self.stopping.is_certified)
        return True

    cdef bint has_stalled(self) noexcept nogil:
        """Whether neither the value nor the decrease is shrinking. It counts small steps too."""
        cdef Progress* seen = &self.progress
        cdef double value = self.point.value
        seen.n_idle += 1
        if value < seen.value * (1 - tuning.ROUNDING) or self.decrease < seen.decrease / 2:
            seen.value, seen.decrease, seen.n_idle = value, self.decrease, 0
        seen.n_small += self.decrease < tuning.SMALL_DECREASE * value
        if self.decrease < seen.least_decrease / 4:
            seen.least_decrease, seen.n_small = self.decrease, 0
        return not self.decrease > 0 or seen.n_idle > tuning.PATIENCE

    cdef bint is_crawling(self, Method method) noexcept nogil:
        return self.progress.n_small > tuning.MOST_SMALL_STEPS * (4 if method.is_patient else 1)

    cdef bint may_diverge(self) noexcept nogil:
        """Whether every row is on its side, or the steps have long gained next to nothing."""
        self.n_settled += self.decrease <= tuning.SETTLED_DECREASE * self.point.value
        cdef double least_loss = self.objective.datafit.family.misclassification_loss
        if self.point.value < self.objective.datafit.least_weight * least_loss:
            self.decrease = self.point.value
            return True
        return self.n_settled == tuning.MOST_SETTLED_STEPS

    cdef bint is_separation_ruled_out(self) noexcept nogil:
        return (<Method>self.stages[self.n_begun - 1].method).rules_out_separation

    cdef double relative_gap(self) noexcept nogil:
        """A bound on (value - optimum) / optimum."""
        if self.gap < self.point.value:
            return self.gap / (self.point.value - self.gap)
        return INFINITY


cdef int begin_stage(Method method, Stage stage, bint is_certified) except -1 nogil:
    method.stage, method.is_exact, method.is_spent = stage, False, False
    method.rules_out_separation, method.is_certified = False, is_certified
    return method.begin()
