# The bounds on value - optimum that every method stops on. docs/theory.md derives them.
#
# For any probabilities a_i, the dual point,
#
#     value - optimum  <=  sum_i s_i KL(a_i || p_i)  +  sum_j residual_j^2 / (2 ridge_j),
#
# where p_i are the fitted probabilities, and the dual residual is the gradient with a in place of
# p. A nonsmooth penalty has its own form of the second sum. Taking a = p gives the textbook bound,
# which is loose by the condition number. Taking the probabilities that a Newton step predicts gives
# about the Newton decrement where that can be trusted, and a large bound where it cannot.
#
# The bound is computed from the data, so it holds however the step was found. A step from a sampled
# or outdated Hessian can make it loose, but not wrong.

cdef struct Gap:
    double of_weights, of_intercepts


@cython.final
cdef class DualityGap(Workspace):
    """Its methods read `floor`, the least ridge to credit each coordinate with."""

    cdef Objective objective
    cdef Hessian hessian
    cdef Point probe
    cdef double* floor
    cdef double* residual
    cdef double* scratch
    cdef double* step
    cdef double* block
    cdef bint was_clipped  # the last dual point

    def __cinit__(self, Objective objective):
        self.objective, self.probe = objective, Point.__new__(Point)
        self.hessian = objective.datafit.new_hessian()

    cdef int set_floor(
        self, const double* diagonal, double if_ridged, double otherwise, double of_intercepts
    ) except -1 nogil:
        """As shares of the Hessian's `diagonal`."""
        cdef const double* ridges = self.objective.penalty.ridges
        cdef Py_ssize_t n_weights = self.objective.n_weights, j
        self.reserve(&self.floor, self.objective.size)
        for j in range(n_weights):
            self.floor[j] = diagonal[j] * (if_ridged if ridges[j] > 0 else otherwise)
        scale(
            self.floor + n_weights, of_intercepts, diagonal + n_weights, self.objective.n_intercepts
        )
        return 0

    cdef int set_iterative_floor(self, const double* diagonal) except -1 nogil:
        return self.set_floor(
            diagonal, tuning.EXACT_FLOOR, tuning.ITERATIVE_FLOOR, tuning.ITERATIVE_FLOOR
        )

    cdef bint rests_on_floor(self) noexcept nogil:
        """Whether any weight is credited with its floor, and not with its ridge."""
        cdef Py_ssize_t j
        for j in range(self.objective.n_weights):
            if self.floor[j] > self.objective.penalty.ridges[j]:
                return True
        return False

    cdef int confirm_floor(self, Point point) except -1 nogil:
        """Keep only the floors of weights whose curvature outlasts a Newton step along each one.

        An outlier gives its column a vast curvature, until a tiny step fits it. A method that
        solves no Newton system would not notice, so it must call this first.
        """
        cdef Py_ssize_t size = self.objective.size, j
        cdef double slope, rate
        cdef bint is_retained
        if not self.rests_on_floor():
            return 0
        self.reserve(&self.scratch, size)
        self.reserve(&self.residual, size)
        self.probe.resize(size)
        self.hessian.update(point, INFINITY, 0, False)
        self.hessian.fill_diagonal(self.scratch)
        for j in range(size):
            slope = self.objective.penalty.subgradient_at(
                j, point.coefficients[j], point.gradient[j]
            )
            rate = max(
                self.objective.penalty.violation(j, point.coefficients[j], point.gradient[j]), 0
            )
            rate /= self.scratch[j] + self.objective.penalty.ridges[j] + TINY
            self.probe.coefficients[j] = point.coefficients[j] - copysign(rate, slope)
        self.objective.datafit.evaluate_at(self.probe)
        self.hessian.update(self.probe, INFINITY, 0, False)
        self.hessian.fill_diagonal(self.residual)
        for j in range(self.objective.n_weights):
            is_retained = self.residual[j] > tuning.RETAINED_CURVATURE * self.scratch[j]
            rate = tuning.ITERATIVE_FLOOR if is_retained else 0
            self.floor[j] = min(self.floor[j], rate * self.scratch[j])
        return 0

    cdef double after_step(
        self, Point point, Hessian hessian, const double* step, double target
    ) except -1 nogil:
        """The bound from the probabilities that `hessian` predicts after `step`, if not NULL."""
        cdef Gap gap
        self.in_parts(point, hessian, step, &gap)
        cdef double wanted = target if target < INFINITY else 2 * gap.of_weights
        if gap.of_weights <= wanted < gap.of_weights + gap.of_intercepts:
            # Only the intercepts stand in the way, and their equations are few enough to solve.
            self.in_parts(point, hessian, self.with_intercepts_solved(hessian, step), &gap)
        cdef double total = gap.of_weights + gap.of_intercepts
        return total if total >= 0 else INFINITY

    cdef int in_parts(
        self, Point point, Hessian hessian, const double* step, Gap* gap
    ) except -1 nogil:
        cdef Py_ssize_t size = self.objective.size, n_weights = self.objective.n_weights, j
        cdef DualPoint dual = DualPoint(0, False)
        self.reserve(&self.residual, size)
        if step:
            hessian.predict(step, point, self.residual, &dual)
            kernels.axpy(self.residual, 1, point.gradient, size)
        else:
            copy(self.residual, point.gradient, size)
        # Over the classes these sum to zero, but for rounding that the floor would magnify.
        j = 0 if self.objective.penalty.is_smooth else n_weights
        self.objective.datafit.family.project(self.residual + j, size - j)
        # A clipped row may be an outlier that gives its column all of its curvature, for now.
        cdef const double* floor = self.floor if not dual.was_clipped else NULL
        self.was_clipped = dual.was_clipped
        gap[0] = Gap(dual.divergence, 0)
        gap.of_weights += self.objective.penalty.gap(
            point.coefficients, self.residual, floor, n_weights, point.value
        )
        for j in range(n_weights, size):
            if self.residual[j] != 0:
                gap.of_intercepts += self.residual[j] * (self.residual[j] / (2 * self.floor[j]))
        return 0

    cdef const double* with_intercepts_solved(
        self, Hessian hessian, const double* step
    ) except NULL nogil:
        cdef Py_ssize_t count = self.objective.n_intercepts, first = self.objective.n_weights
        self.reserve(&self.step, self.objective.size)
        self.reserve(&self.block, square_items(count))
        if step:
            copy(self.step, step, self.objective.size)
        else:
            clear(self.step, self.objective.size)
        cdef Square block = square_at(self.block, count)
        hessian.fill_intercept_block(block)
        factorise(block, NULL, False, self.objective.monitor)
        solve_factorised(block, self.residual + first)
        kernels.axpy(self.step + first, -1, self.residual + first, count)
        return self.step

    cdef double from_gradient(
        self, Point point, const double* diagonal, double target
    ) except -1 nogil:
        """The bound for a nonsmooth penalty, from the fitted probabilities themselves.

        `diagonal` may be that of a sampled, damped or outdated Hessian.
        """
        self.set_floor(diagonal, 0, 0, tuning.INTERCEPT_FLOOR)
        cdef double gap = self.at_fitted(point)
        if gap > target:
            gap = min(gap, self.at_rescaled(point, target))
        if gap <= target < INFINITY:
            return gap
        self.set_floor(
            diagonal, tuning.ITERATIVE_FLOOR, tuning.ITERATIVE_FLOOR, tuning.INTERCEPT_FLOOR
        )
        if self.at_fitted(point) > target:
            return gap
        self.confirm_floor(point)
        return self.at_fitted(point)

    cdef double at_rescaled(self, Point point, double target) except -1 nogil:
        """The bound from probabilities moved towards the labels, until no lasso is exceeded.

        It is the better one by far where the penalty is a small share of the value.
        """
        cdef const double* w = point.coefficients
        cdef Py_ssize_t size = self.objective.size, j
        cdef double share = self.objective.penalty.excess_share(point.gradient), gap
        if not 0 < share * share * self.objective.datafit.total_weight < target:
            return INFINITY
        self.reserve(&self.residual, size)
        for j in range(size):
            self.residual[j] = (1 - share) * point.gradient[j]
            self.residual[j] += share * self.objective.penalty.ridges[j] * w[j]
        gap = self.objective.penalty.gap(w, self.residual, self.floor, size, point.value)
        if gap > target:
            return INFINITY
        return gap + share * share * self.objective.datafit.chi_square(point)

    cdef double at_fitted(self, Point point) noexcept nogil:
        return self.objective.penalty.gap(
            point.coefficients, point.gradient, self.floor, self.objective.size, point.value
        )


cdef bint is_worth_bounding(
    Objective objective, Point point, Hessian hessian, double decrease, double target
) noexcept nogil:
    """Whether `after_step` may meet the target, for a step that promises this decrease."""
    # Sampling loosens the bound by about the number of rows that each sampled one stands for, and
    # magnifies each row's move as much.
    cdef double looseness = objective.n_rows / hessian.n_rows
    cdef double moves = looseness * looseness * decrease / point.value
    if target == INFINITY:
        return True
    return looseness * decrease <= 2 * target and moves <= tuning.SMALL_MOVES
