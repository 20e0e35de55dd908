# The part of a penalty that has corners: an L1 term and bounds, on each coefficient apart.

cdef struct Corners:
    const double* lasso
    const double* lower
    const double* upper


cdef inline double shrink(
    const Corners* corners, Py_ssize_t j, double value, double step
) noexcept nogil:
    """The x within its bounds that minimises (x - value)^2 / (2 step) + lasso |x|."""
    cdef double threshold = step * corners.lasso[j]
    value -= min(max(value, -threshold), threshold)
    return min(max(value, corners.lower[j]), corners.upper[j])


cdef inline double move_coordinate(
    const Corners* corners, Py_ssize_t j, double* coefficients, double slope, double curvature
) noexcept nogil:
    """Minimise a parabola plus the corners along coordinate j. Returns the change."""
    cdef double old = coefficients[j]
    curvature = max(curvature, 1e-100)
    coefficients[j] = shrink(corners, j, old - slope / curvature, 1 / curvature)
    return coefficients[j] - old


cdef double shift_together(
    const Corners* corners, Py_ssize_t first, Py_ssize_t count, double ridge, double* coefficients
) noexcept nogil:
    """Add to one term's coefficients for all classes what lowers their penalty most. Returns it.

    A softmax loss does not notice, but one coordinate at a time could hardly make such a move.
    """
    cdef double* w = coefficients + first
    cdef double lasso = corners.lasso[first], total = 0, sign, bound, slope, reach, x
    cdef Py_ssize_t k
    cdef int way
    for way in range(2):
        sign, bound = 1 - 2 * way, -corners.lower[first] if way else corners.upper[first]
        while True:  # from one corner to the next
            slope, reach = 0, INFINITY
            for k in range(count):
                x = sign * w[k]
                slope += ridge * x + (lasso if x >= 0 else -lasso)
                reach = min(reach, bound - x)
                if x < 0 and lasso > 0:
                    reach = min(reach, -x)
            if not (slope < -1e-9 * lasso and reach > 0):
                break
            x = min(reach, -slope / (count * ridge)) if ridge > 0 else reach
            for k in range(count):
                w[k] = shrink(corners, first, w[k] + sign * x, 0)
            total += sign * x
            if x < reach:
                break
    return total


cdef class Proximal:
    """The L1 strength and the bounds of each coefficient."""

    cdef Corners corners
    cdef const double[::1] lasso, lower, upper  # keep alive what `corners` points to

    def __init__(self, const double[::1] lasso, const double[::1] lower, const double[::1] upper):
        self.lasso, self.lower, self.upper = lasso, lower, upper
        self.corners = Corners(&lasso[0], &lower[0], &upper[0])

    def value(self, const double[::1] coefficients):
        cdef double total = 0
        cdef Py_ssize_t j
        with nogil:
            for j in range(coefficients.shape[0]):
                if coefficients[j] != 0:
                    total += self.corners.lasso[j] * fabs(coefficients[j])
        return total

    def steepest(self, const double[::1] coefficients, const double[::1] gradient, double[::1] out):
        """out = how fast the objective falls along each coordinate's better allowed direction.

        Where it rises both ways, `out` is negative: the room left before the coordinate moves.
        """
        cdef double w, lasso, up, down
        cdef Py_ssize_t j
        with nogil:
            for j in range(coefficients.shape[0]):
                w, lasso = coefficients[j], self.corners.lasso[j]
                up = -gradient[j] - (lasso if w >= 0 else -lasso)
                down = gradient[j] - (lasso if w <= 0 else -lasso)
                out[j] = max(
                    up if w < self.corners.upper[j] else -INFINITY,
                    down if w > self.corners.lower[j] else -INFINITY,
                )
