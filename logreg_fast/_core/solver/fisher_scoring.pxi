# The nearest minimum of Firth's objective, with some combinations of the coefficients held.

@cython.final
cdef class FisherScoring(Method):
    """Newton's method on the information, with L-BFGS for the penalty's curvature, which is dear.

    No direction changes A coefficients, for the `n_held` rows of A.
    """

    cdef Secants secants
    cdef const double* held  # A
    cdef Py_ssize_t n_held
    cdef double* across      # A times the covariance
    cdef double* items       # the factor of that times A'
    cdef double* multipliers
    cdef double* residual
    cdef double decrease
    cdef bint has_last

    def __cinit__(self, Objective objective):
        self.objective, self.secants = objective, Secants.__new__(Secants)

    cdef int begin(self) except -1 nogil:
        self.has_last, self.secants.count = False, 0
        self.reserve(&self.across, self.n_held * self.objective.size)
        self.reserve(&self.items, square_items(self.n_held))
        self.reserve(&self.multipliers, self.n_held)
        return self.reserve(&self.residual, self.objective.size)

    cdef int find_direction(self, Point point, double target, double* out) except -1 nogil:
        cdef Py_ssize_t size = self.objective.size
        cdef Square covariance = (<FirthDatafit>self.objective.datafit).covariance_at(point)
        self.learn(point)
        self.factorise_held(covariance)
        scale(self.residual, -1, point.gradient, size)
        self.project(self.across, self.held, self.residual)
        self.secants.first_loop(self.residual, NULL)
        multiply(covariance, self.residual, out)
        self.project(self.held, self.across, out)
        self.secants.second_loop(out)
        self.project(self.held, self.across, out)  # a short secant's rounding error points anywhere
        copy(self.residual, point.gradient, size)
        self.project(self.across, self.held, self.residual)
        self.decrease = fabs(kernels.dot(self.residual, out, size)) / 2
        # The loop takes a last step only if it is exact, and within rounding this is as good.
        self.is_exact = self.decrease < tuning.ROUNDING * point.value
        return 0

    cdef int learn(self, Point point) except -1 nogil:
        """A step that shows no curvature casts doubt on all the secants, so they are dropped."""
        cdef Py_ssize_t size = self.objective.size
        cdef Secant* secant = self.secants.next_secant(size)  # it holds the last point
        if self.has_last:
            subtract(secant.step, point.coefficients, secant.step, size)
            subtract(secant.change, point.gradient, secant.change, size)
            if not self.secants.keep_next():
                self.secants.count = 0
        secant, self.has_last = self.secants.next_secant(size), True
        copy(secant.step, point.coefficients, size)
        copy(secant.change, point.gradient, size)
        return 0

    cdef int factorise_held(self, Square covariance) except -1 nogil:
        cdef Py_ssize_t size = covariance.size, i, j
        cdef Square factor = square_at(self.items, self.n_held)
        clear(self.items, square_items(self.n_held))
        for i in range(self.n_held):
            multiply(covariance, self.held + i * size, self.across + i * size)
            for j in range(i, self.n_held):
                row_of(factor, i)[j] = kernels.dot(
                    self.across + i * size, self.held + j * size, size
                )
        return factorise(factor, NULL, False, self.objective.monitor)

    cdef void project(self, const double* read, const double* undo, double* x) noexcept nogil:
        """x -= undo' (A covariance A')^-1 read x"""
        cdef Py_ssize_t size = self.objective.size, i
        for i in range(self.n_held):
            self.multipliers[i] = kernels.dot(read + i * size, x, size)
        solve_factorised(square_at(self.items, self.n_held), self.multipliers)
        for i in range(self.n_held):
            kernels.axpy(x, -self.multipliers[i], undo + i * size, size)

    cdef double bound_gap(self, Point point, double target) except -1 nogil:
        """The predicted decrease. Without convexity it is an estimate, not a bound."""
        return self.decrease


@cython.final
cdef class FirthSolver(Solver):
    """Its `rows` are a `FirthDatafit`, and `held` is None or has the rows of A."""

    cdef FisherScoring scoring
    cdef object held

    def __init__(self, FirthDatafit rows, Penalty penalty, stopping, held):
        self.set_up(rows, penalty, stopping)
        self.scoring, self.held = FisherScoring(self.objective), held
        if held is not None:
            self.scoring.held, self.scoring.n_held = doubles_of(held), len(held)

    cdef int solve_from(self, const double* start) except -1 nogil:
        """It stays at a start that has no finite value."""
        self.newton.point.resize(self.objective.size)
        copy(self.newton.point.coefficients, start, self.objective.size)
        self.objective.evaluate(self.newton.point)
        self.status, self.newton.n_stages = UNCONVERGED, 0
        self.newton.add_stage(self.scoring)
        self.newton.add_stage(self.scoring)  # if the secants get stuck, a fresh start may not
        if self.newton.point.value < INFINITY:
            self.status = <Status>self.newton.solve(self.stopping)
        return 0

    cdef int check_separable(self) except -1 nogil:
        return False

    @property
    def gradient(self):
        return to_array(self.newton.point.gradient, self.objective.size)

    @property
    def covariance(self):
        """The inverse of the information, if the value is finite."""
        cdef FirthDatafit datafit = <FirthDatafit>self.objective.datafit
        cdef Square inverse = datafit.covariance_at(self.newton.point)
        table = to_array(inverse.values, inverse.size * inverse.stride).reshape(inverse.size, -1)
        return table[:, : inverse.size]
