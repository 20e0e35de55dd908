# An active-set method for a quadratic model plus the corners (Lee, Battle, Raina and Ng, 2007).
#
# The coefficients that are off their corners are "free". Among them the objective is a quadratic,
# so Newton's step leads to its minimum, or to a corner on the way. Unlike coordinate descent, this
# is not slowed by columns that are alike, or by more free coefficients than the Hessian's rank.

cdef double LEAST_RIDGE = 1e-12  # of the diagonal, so that the factor of a singular block is sound

cdef enum Stop:
    AT_MINIMUM, PAST_ZEROS, AT_CORNER


cdef class ActiveSet:
    """Updates `coefficients`, and the model's `slopes` there.

    `factor` is room to work in: padded rows, four more than there are coefficients.
    """

    cdef Proximal proximal
    cdef const double[:, ::1] hessian
    cdef double[:, ::1] factor  # of the Hessian's block for the free coefficients
    cdef double[::1] coefficients, slopes, inverse_pivots
    cdef double[::1] signs   # the side of zero that each coefficient is on, or is entering
    cdef double[::1] step    # of the free coefficients
    cdef double[::1] change  # of all the slopes, over that step
    cdef Py_ssize_t* free
    cdef Py_ssize_t count, n_factorised, steps_left
    cdef double gain  # since the last coefficient entered
    cdef double total_gain

    def __init__(
        self,
        Proximal proximal not None,
        const double[:, ::1] hessian,
        double[::1] coefficients,
        double[::1] slopes,
        double[:, ::1] factor,
    ):
        cdef Py_ssize_t size = slopes.shape[0], i, j
        self.proximal, self.hessian, self.factor = proximal, hessian, factor
        self.coefficients, self.slopes = coefficients, slopes
        self.inverse_pivots, self.signs = factor[size], factor[size + 1]
        self.step, self.change = factor[size + 2], factor[size + 3]
        self.gain, self.steps_left = INFINITY, 2 * size + 20
        self.free = <Py_ssize_t*>calloc(size, sizeof(Py_ssize_t))
        if self.free == NULL:
            raise MemoryError
        with nogil:
            for j in range(size):
                self.signs[j] = 1 if coefficients[j] > 0 else -1
                if not is_at_corner(&proximal.corners, j, coefficients[j]):
                    self.free[self.count], self.step[self.count] = j, hessian[j, j]
                    self.count += 1
            for i in range(self.count):
                for j in range(i, self.count):
                    factor[i, j] = hessian[self.free[i], self.free[j]]
                factor[i, i] += LEAST_RIDGE * factor[i, i] + 1e-100
        self.n_factorised = 0 if self.count else size

    def __dealloc__(self):
        free(self.free)

    def descend(self, double accuracy, double work):
        """Do about so much `work`. True when no coefficient gains `accuracy` of the whole gain."""
        cdef Py_ssize_t size = self.slopes.shape[0], start = self.n_factorised
        cdef Py_ssize_t stride = 1 + <Py_ssize_t>(work / size / size), _
        if start < size:
            self.n_factorised = min(start + CHOLESKY_BLOCK * stride, self.count)
            factorise(
                self.factor[: self.count], self.step, self.inverse_pivots,
                start, self.n_factorised, True,
            )
            if self.n_factorised < self.count:
                return False
            self.n_factorised = size
        with nogil:
            for _ in range(min(stride, self.steps_left)):
                self.steps_left -= 1
                if self.take_step() != AT_MINIMUM:
                    continue
                if not (self.gain > accuracy * self.total_gain and self.enter()):
                    self.steps_left = 0
                    break
        return self.steps_left == 0

    cdef Stop take_step(self) noexcept nogil:
        cdef const Corners* corners = &self.proximal.corners
        cdef Py_ssize_t size = self.slopes.shape[0], i, j
        cdef double slope, curvature = 0
        for i in range(self.count):
            j = self.free[i]
            self.change[i] = -self.slopes[j] - corner_slope(corners, j, self.signs[j])
            self.step[i] = self.change[i]
        solve_in_place(self.factor, &self.inverse_pivots[0], self.count, &self.step[0])
        slope = -inner(&self.step[0], &self.change[0], self.count)
        if not slope < 0:
            return AT_MINIMUM
        memset(&self.change[0], 0, size * sizeof(double))
        for i in range(self.count):
            axpy(&self.change[0], self.step[i], &self.hessian[self.free[i], 0], size)
        # The curvature is measured anew, so that rounding in the factor cannot make a step rise.
        for i in range(self.count):
            curvature += self.step[i] * self.change[self.free[i]]
        return self.follow(slope, max(curvature, -slope))

    cdef Stop follow(self, double slope, double curvature) noexcept nogil:
        """Go to the lowest point along the step. The slope jumps as a coefficient passes zero."""
        cdef const Corners* corners = &self.proximal.corners
        cdef double* w = &self.coefficients[0]
        cdef double travelled = 0, length, corner, nearest = 0, gain
        cdef Py_ssize_t blocker, i, j
        cdef Stop stop = AT_MINIMUM
        while stop != AT_CORNER:
            length, blocker = -slope / curvature, -1
            for i in range(self.count):
                j = self.free[i]
                corner = next_corner(corners, j, self.signs[j], self.step[i])
                if fabs(corner - w[j]) < length * fabs(self.step[i]):
                    length, blocker, nearest = fabs((corner - w[j]) / self.step[i]), i, corner
            for i in range(self.count):
                j = self.free[i]
                w[j] = shrink(corners, j, w[j] + length * self.step[i], 0)
            gain = -length * (slope + length * curvature / 2)
            self.gain, self.total_gain = self.gain + gain, self.total_gain + gain
            travelled += length
            if blocker < 0:
                break
            j = self.free[blocker]
            w[j], self.signs[j] = nearest, -self.signs[j]
            slope += length * curvature + 2 * corner_slope(corners, j, 1) * fabs(self.step[blocker])
            stop = PAST_ZEROS
            if slope >= 0 or is_at_bound(corners, j, nearest):
                self.leave(blocker)
                stop = AT_CORNER
        axpy(&self.slopes[0], travelled, &self.change[0], self.slopes.shape[0])
        return stop

    cdef void leave(self, Py_ssize_t place) noexcept nogil:
        remove_from_factor(self.factor, &self.inverse_pivots[0], self.count, place)
        self.count -= 1
        for place in range(place, self.count):
            self.free[place] = self.free[place + 1]

    cdef bint enter(self) noexcept nogil:
        """Free the coefficient that promises the most by itself, if any does."""
        cdef const Corners* corners = &self.proximal.corners
        cdef double* rates = &self.change[0]
        cdef double promise, most = 0, w
        cdef Py_ssize_t best = -1, i, j
        for j in range(self.slopes.shape[0]):
            rates[j] = steepest_rate(corners, j, self.coefficients[j], self.slopes[j])
        for i in range(self.count):
            rates[self.free[i]] = 0
        for j in range(self.slopes.shape[0]):
            promise = rates[j] * fabs(rates[j]) / max(self.hessian[j, j], 1e-100)
            if promise > most:
                best, most = j, promise
        if best < 0:
            return False
        w = self.coefficients[best]
        self.signs[best] = 1 if w > 0 or (w == 0 and self.slopes[best] < 0) else -1
        self.free[self.count] = best
        for i in range(self.count + 1):
            self.step[i] = self.hessian[best, self.free[i]]
        self.step[self.count] *= 1 + LEAST_RIDGE
        append_to_factor(self.factor, &self.inverse_pivots[0], self.count, &self.step[0])
        self.count, self.gain = self.count + 1, 0
        return True
