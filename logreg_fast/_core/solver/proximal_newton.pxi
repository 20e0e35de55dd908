# Newton's method for a nonsmooth penalty: each step minimises a quadratic model plus that penalty
# (Lee, Sun and Saunders, 2014).

cdef class ProximalNewton(Method):
    """After a step that broke its promise, it gives every row some curvature (Levenberg, 1944).

    A well-fitted row has none to warn of a step that would misfit it, and a lasso adds none.
    """

    cdef DualityGap gap
    cdef double damping    # as a share of the rows' curvature
    cdef double acceptable_value  # the value that the last step should have led below
    cdef double decrease   # that it promised
    cdef double last_gap

    cdef int begin(self) except -1 nogil:
        self.damping, self.acceptable_value, self.decrease = 0, INFINITY, INFINITY
        return 0

    cdef int minimise_model(self, Point point, double target, double* out) except -1 nogil:
        """Fill in the minimiser and `last_gap`."""

    cdef int find_direction(self, Point point, double target, double* out) except -1 nogil:
        while True:
            self.minimise_model(point, target, out)
            subtract(out, out, point.coefficients, self.objective.size)
            self.decrease = -0.5 * self.objective.penalty.slope(
                point.coefficients, point.gradient, out
            )
            if fabs(self.decrease) <= tuning.MOST_DECREASE * point.value or self.damping == 1:
                break
            self.acceptable_value = -INFINITY
        self.acceptable_value = point.value * (1 + tuning.ROUNDING)
        self.acceptable_value -= tuning.LEAST_GAIN_RATIO * self.decrease
        return 0

    cdef double next_damping(self, Point point) noexcept nogil:
        if point.value > self.acceptable_value:
            self.damping = min(1, max(tuning.DAMPING_GROWTH * self.damping, tuning.LEAST_DAMPING))
        else:
            self.damping *= (self.damping > tuning.LEAST_DAMPING**2) / tuning.DAMPING_DECAY
        return self.damping


@cython.final
cdef class GramNewton(ProximalNewton):
    cdef GramModel model
    cdef bint is_subproblem  # then the other columns are checked at the fitted probabilities
    cdef double* step
    cdef bint has_exact_step  # whether `step` holds the exact minimiser of the model
    cdef int age, n_steps  # since the last refresh, and in all

    def __cinit__(self, DualityGap gap, bint is_subproblem):
        self.objective, self.gap, self.is_subproblem = gap.objective, gap, is_subproblem
        self.model = GramModel.__new__(GramModel, self.objective)

    cdef int begin(self) except -1 nogil:
        self.n_steps = self.age = 0
        self.reserve(&self.step, self.objective.size)
        if self.model.loss:  # the Hessian of a path's last point may serve this one too
            self.model.add_ridge()
        return ProximalNewton.begin(self)

    cdef inline bint always_refreshes(self) noexcept nogil:
        return self.stage.refresh_cost == 0 and self.stage.n_samples >= self.objective.n_rows

    cdef int minimise_model(self, Point point, double target, double* out) except -1 nogil:
        cdef bint is_first = self.model.loss == 0
        self.has_exact_step = False
        self.n_steps += 1
        self.age += 1
        self.is_exact = self.always_refreshes() and self.n_steps > 1
        self.is_spent = self.n_steps >= tuning.MOST_GRAM_STEPS and not self.always_refreshes()
        self.last_gap = INFINITY if is_first else self.gap.from_gradient(
            point, self.model.diagonal, target
        )
        cdef bint is_done = self.last_gap <= target
        # A pure lasso's gap already needs all the digits that a last step would give.
        if is_done and not (
            self.is_exact and count_nonzero(self.objective.penalty.ridges, self.objective.size)
        ):
            copy(out, point.coefficients, self.objective.size)
            return 0
        if is_first or self.always_refreshes() or self.is_outdated(point):
            self.model.update(point, self.stage.n_samples, self.next_damping(point))
            if self.stage.n_samples < self.objective.n_rows:
                self.model.complete_diagonal(point, self.gap.hessian)
            self.age = 0
        cdef double accuracy = tuning.LEAST_RIDGE if is_done else tuning.GRAM_ACCURACY
        self.has_exact_step = self.model.minimise(point, accuracy, self.step)
        copy(out, self.step, self.objective.size)
        return 0

    cdef bint is_outdated(self, Point point) noexcept nogil:
        # Slow progress means that the sample has missed something. So does a small step that breaks
        # its promise, since the true Hessian hardly changes along it.
        cdef bint is_wrong = point.value > self.acceptable_value
        is_wrong &= self.decrease < tuning.SAMPLED_DECREASE * point.value
        if is_wrong or self.age > tuning.HESSIAN_LIFE + 2 * self.stage.refresh_cost:
            self.stage.n_samples *= tuning.SAMPLE_GROWTH
            return True
        # The more steps this Hessian has already needed, the less drift is put up with.
        cdef double drift = fabs(self.model.loss - point.loss) / point.value
        drift *= max(1, (self.age - 1) * (self.age - 1))
        if drift > tuning.OUTDATING_DRIFT * max(1, self.stage.refresh_cost):
            return True
        return point.value > self.acceptable_value

    cdef double bound_gap(self, Point point, double target) except -1 nogil:
        cdef double gap = self.last_gap
        if gap == INFINITY or target == INFINITY:
            gap = self.gap.from_gradient(point, self.model.diagonal, target)
        # A lasso's plain bound needs twice the digits, which only true Newton steps soon give.
        if gap <= target or self.is_subproblem or self.always_refreshes():
            return gap
        if not is_worth_bounding(self.objective, point, self.model.hessian, self.decrease, target):
            return gap
        if not self.has_exact_step:
            self.model.minimise_exactly(point, self.step)
        self.has_exact_step = False
        subtract(self.step, self.step, point.coefficients, self.objective.size)
        self.gap.set_floor(self.model.diagonal, 0, 0, tuning.INTERCEPT_FLOOR)
        return min(gap, self.gap.after_step(point, self.model.hessian, self.step, target))


@cython.final
cdef class ColumnNewton(ProximalNewton):
    cdef ColumnModel model
    cdef double last_decrease
    cdef bint is_slow

    def __cinit__(self, DualityGap gap):
        self.objective, self.gap = gap.objective, gap
        self.model = ColumnModel.__new__(ColumnModel, self.objective)

    cdef int begin(self) except -1 nogil:
        self.is_slow, self.last_decrease = False, INFINITY
        return ProximalNewton.begin(self)

    cdef int minimise_model(self, Point point, double target, double* out) except -1 nogil:
        # Near the optimum, each step should gain a digit.
        cdef double small = tuning.SETTLED_DECREASE * point.value
        self.is_slow |= self.last_decrease / 10 < self.decrease < small
        self.last_decrease = self.decrease
        self.model.update(point, self.next_damping(point))
        self.last_gap = self.gap.from_gradient(point, self.model.diagonal, target)
        if self.last_gap <= target:
            copy(out, point.coefficients, self.objective.size)
            return 0
        self.model.minimise(min(self.stage.budget, tuning.MOST_EPOCHS), out)
        self.stage.budget -= self.model.n_epochs
        self.is_spent = self.stage.budget <= 0
        if self.is_slow:
            self.model.solve_subspace(
                <Py_ssize_t>(tuning.SUBSPACE_PER_EPOCH * self.model.n_epochs), out
            )
        return 0

    cdef double bound_gap(self, Point point, double target) except -1 nogil:
        if target < INFINITY:
            return self.last_gap
        return self.gap.from_gradient(point, self.model.diagonal, target)
