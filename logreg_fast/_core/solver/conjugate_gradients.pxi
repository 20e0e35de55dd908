# Newton's method with each step found by preconditioned conjugate gradients (Dembo and Steihaug,
# 1983). It needs only products with the Hessian, so it serves when the matrix would be too large.

cdef struct Conjugate:
    # The state of a solve of (H + diag(ridges)) step = residual.
    Py_ssize_t size
    const double* ridges
    double* step
    double* residual
    double* search
    double norm  # residual . preconditioned residual


cdef void conjugate_direction(Conjugate* state, const double* solved) noexcept nogil:
    """Take a new direction to search, from the preconditioner's solution for the residual."""
    cdef double last_norm = state.norm
    cdef double* search = state.search
    cdef Py_ssize_t j
    state.norm = kernels.dot(state.residual, solved, state.size)
    cdef double share = state.norm / last_norm
    for j in range(state.size):
        search[j] = share * search[j] + solved[j]


cdef double advance(Conjugate* state, double* product) noexcept nogil:
    """Go to the lowest point along the search, given H times it. Returns the gain."""
    kernels.weighted_axpy(product, 1, state.ridges, state.search, state.size)
    cdef double length = state.norm / max(kernels.dot(state.search, product, state.size), TINY)
    kernels.axpy(state.step, length, state.search, state.size)
    kernels.axpy(state.residual, -length, product, state.size)
    return length * state.norm / 2


def solve_by_products(times, ridges, inverse_diagonal, vector, double accuracy):
    """For Python: solve (H + diag(ridges)) x = vector, given a function that multiplies by H."""
    step, search = np.zeros((2, len(vector)))
    residual = np.array(vector, float)
    cdef Conjugate state = Conjugate(
        len(step), doubles_of(ridges), doubles_of(step), doubles_of(residual), doubles_of(search),
        INFINITY,
    )
    cdef double enough = accuracy * accuracy * np.sum(inverse_diagonal * residual**2)
    for _ in range(tuning.MOST_PRODUCTS):
        solved = inverse_diagonal * residual
        conjugate_direction(&state, doubles_of(solved))
        if not state.norm > enough:
            break
        product = np.array(times(search), float)
        advance(&state, doubles_of(product))
    return step


cdef class NewtonCG(Method):
    cdef Preconditioner preconditioner
    cdef Hessian hessian
    cdef DualityGap gap
    cdef double* residual
    cdef double* search
    cdef double* scratch
    cdef double* costs        # what the gap counts for the square of each weight's residual
    cdef const double* step   # the last direction, or NULL if it took no product
    cdef double unexplained   # the part of the duality gap that the step leaves
    cdef double expiry        # the value below which the preconditioner is outdated
    cdef int n_products       # with this preconditioner
    cdef bint is_new

    def __cinit__(self, Preconditioner preconditioner, DualityGap gap):
        self.objective, self.preconditioner, self.gap = gap.objective, preconditioner, gap
        self.hessian = preconditioner.hessian

    cdef str name(self):
        return f"{type(self).__name__} with {type(self.preconditioner).__name__}"

    cdef int begin(self) except -1 nogil:
        self.is_new, self.expiry = True, INFINITY
        self.reserve(&self.residual, self.objective.size)
        self.reserve(&self.search, self.objective.size)
        self.reserve(&self.scratch, self.objective.size)
        return self.reserve(&self.costs, self.objective.size)

    cdef int find_direction(self, Point point, double target, double* out) except -1 nogil:
        self.hessian.update(point, INFINITY, 0, False)
        self.step = NULL
        if not self.hessian.is_sound():  # with no direction, the next method takes over
            clear(out, self.objective.size)
            self.unexplained, self.is_spent, self.is_outgrown = INFINITY, True, True
            return 0
        if self.is_new and self.is_already_solved(point, target, out):
            self.is_new = False
            return 0
        self.is_new = False
        if self.is_outdated(point):
            self.precondition(point)
        cdef int n_before = self.n_products
        self.find_step(point, target, out)
        if self.stage.budget <= 0 or 0 < self.stage.refresh_cost < self.n_products - n_before:
            self.is_spent = self.is_outgrown = True
        return 0

    cdef int find_step(self, Point point, double target, double* out) except -1 nogil:
        scale(self.residual, -1, point.gradient, self.objective.size)
        return self.solve(point.value, target, out)

    cdef bint is_outdated(self, Point point) noexcept nogil:
        if self.n_products > self.preconditioner.patience:
            self.preconditioner.patience, self.preconditioner.has_been_slow = INFINITY, True
            return True
        if self.preconditioner.is_brief or self.n_products > tuning.PRECONDITIONER_LIFE:
            return True
        return point.value < self.expiry

    cdef int is_already_solved(self, Point point, double target, double* out) except -1 nogil:
        """After a good warm start, the ridge alone bounds the gap, with no preconditioner."""
        cdef Py_ssize_t n_weights = self.objective.n_weights, count = self.objective.n_intercepts, j
        if self.objective.has_free_weights:
            return False
        self.unexplained = self.objective.penalty.gap(NULL, point.gradient, NULL, n_weights, 0)
        if not 0 < self.unexplained <= target / 2:
            return False
        clear(out, self.objective.size)
        for j in range(n_weights):
            out[j] = -point.gradient[j] / (2 * self.objective.penalty.ridges[j])
        clear(self.costs, self.objective.size)
        if count:
            self.reserve(&self.scratch, square_items(count))
            self.hessian.fill_intercept_block(square_at(self.scratch, count))
        for j in range(count):
            self.costs[n_weights + j] = row_of(square_at(self.scratch, count), j)[j]
        self.gap.set_floor(self.costs, 0, 0, tuning.EXACT_FLOOR)
        return True

    cdef int precondition(self, Point point) except -1 nogil:
        cdef Py_ssize_t j
        self.preconditioner.update(point, self.stage.n_samples)
        self.gap.set_iterative_floor(self.preconditioner.diagonal)
        for j in range(self.objective.n_weights):
            self.costs[j] = 0.5 / max(self.objective.penalty.curvature(j, self.gap.floor), TINY)
        # Where the gap rests on the floor, an outdated one would end the search too soon.
        self.expiry = INFINITY if self.gap.rests_on_floor() else point.value / tuning.FLOOR_LIFE
        self.n_products = 0
        return 0

    cdef int solve(self, double value, double target, double* out) except -1 nogil:
        """For `residual`, which is left with what remains of it."""
        cdef Py_ssize_t size = self.objective.size
        cdef Conjugate state = Conjugate(
            size, self.objective.penalty.ridges, out, self.residual, self.search, INFINITY
        )
        clear(out, size)
        clear(self.search, size)
        self.step = NULL
        self.next_search(&state)
        cdef double first_norm = state.norm, decrease = 0, gain, forcing
        cdef bint has_tailed_off
        cdef int count
        for count in range(1, <int>min(tuning.MOST_PRODUCTS, 8 * self.preconditioner.patience)):
            # The duality gap will be about decrease + unexplained, and after the step, the latter.
            if self.unexplained <= target / 2 or not state.norm > 0 or self.stage.budget <= 0:
                break
            gain = self.take_product(&state)
            decrease += gain
            # Far from the optimum a rough step will do, once the model's gains have tailed off
            # (Nash and Sofer, 1990).
            forcing = min(tuning.FORCING, sqrt(max(decrease, 0) / value))
            if decrease > target or not self.is_certified:
                has_tailed_off = count * gain <= 3 * forcing * decrease
                # A step costs a pass of its own, so products that cost less are worth taking.
                if count * self.hessian.product_share() < 1:
                    forcing *= tuning.CHEAP_FORCING
                if has_tailed_off and state.norm < min(forcing * first_norm, 2 * decrease):
                    break
            # Nothing is left of the residual, or the model promises more than there is to gain.
            if state.norm < 1e-24 * first_norm or decrease > value:
                break
        if not self.step:
            copy(out, self.search, size)
        return 0

    cdef double take_product(self, Conjugate* state) except? -1 nogil:
        self.hessian.multiply(self.search, self.scratch)
        self.objective.monitor.spend(self.objective.pass_work * self.hessian.product_share())
        cdef double gain = advance(state, self.scratch)
        self.step = state.step
        self.stage.budget -= 1
        self.n_products += 1
        self.next_search(state)
        return gain

    cdef int next_search(self, Conjugate* state) except -1 nogil:
        self.preconditioner.solve(self.residual, self.scratch)
        conjugate_direction(state, self.scratch)
        self.unexplained = kernels.weighted_dot(
            self.residual, self.costs, self.residual, self.objective.n_weights
        )
        return 0

    cdef double bound_gap(self, Point point, double target) except -1 nogil:
        if self.unexplained > target:
            return INFINITY
        self.gap.confirm_floor(point)
        return self.gap.after_step(point, self.hessian, self.step, target)


@cython.final
cdef class SampledNewtonCG(NewtonCG):
    """For a `SampledHessian`. If it has too few pairs, the last steps converge only slowly.

    Once the true Hessian has all but stopped changing, L-BFGS mends that, with the solve between
    its two loops (Byrd, Chin, Neveitt and Nocedal, 2011).
    """

    cdef Secants secants
    cdef double last_value

    def __cinit__(self, *_):
        self.secants = Secants.__new__(Secants)

    cdef int begin(self) except -1 nogil:
        self.last_value = INFINITY
        return NewtonCG.begin(self)

    cdef int find_step(self, Point point, double target, double* out) except -1 nogil:
        cdef Py_ssize_t size = self.objective.size
        cdef Secant* secant = self.secants.next_secant(size)  # it holds the last point
        cdef bint is_steady = self.last_value - point.value < tuning.STEADY_DECREASE * point.value
        if is_steady and (<SampledHessian>self.hessian).raised:
            subtract(secant.step, point.coefficients, secant.step, size)
            subtract(secant.change, point.gradient, secant.change, size)
            self.secants.keep_next()
        else:
            self.secants.count = 0
        secant, self.last_value = self.secants.next_secant(size), point.value
        copy(secant.step, point.coefficients, size)
        copy(secant.change, point.gradient, size)
        scale(self.residual, -1, point.gradient, size)
        self.secants.first_loop(self.residual, NULL)
        self.solve(point.value, target, out)
        self.secants.second_loop(out)
        return 0

    cdef double bound_gap(self, Point point, double target) except -1 nogil:
        """The dual point needs the sampled Hessian's own step."""
        cdef double* step = self.secants.next_secant(self.objective.size).solved_change
        if self.secants.count:
            NewtonCG.find_step(self, point, target if target < INFINITY else 0, step)
        return NewtonCG.bound_gap(self, point, target)
