# A penalty on each coefficient apart: a ridge, and the corners that an L1 term and bounds make.

cdef struct Corners:
    const double* lasso
    const double* lower
    const double* upper


cdef inline double corner_value(const Corners* corners, Py_ssize_t j, double w) noexcept nogil:
    return corners.lasso[j] * fabs(w)


cdef inline double corner_slope(const Corners* corners, Py_ssize_t j, double side) noexcept nogil:
    """On the `side` of zero that is +1 or -1."""
    return corners.lasso[j] * side


cdef inline bint is_at_bound(const Corners* corners, Py_ssize_t j, double w) noexcept nogil:
    return w <= corners.lower[j] or w >= corners.upper[j]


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


cdef inline double steepest_rate(
    const Corners* corners, Py_ssize_t j, double w, double slope
) noexcept nogil:
    """How fast the objective falls along the better of coordinate j's allowed directions.

    Where it rises both ways this is negative: the room left before the coordinate moves.
    """
    cdef double up = -slope - (corners.lasso[j] if w >= 0 else -corners.lasso[j])
    cdef double down = slope - (corners.lasso[j] if w <= 0 else -corners.lasso[j])
    return max(
        up if w < corners.upper[j] else -INFINITY, down if w > corners.lower[j] else -INFINITY
    )


cdef inline bint is_at_corner(const Corners* corners, Py_ssize_t j, double w) noexcept nogil:
    return (w == 0 and corners.lasso[j] > 0) or is_at_bound(corners, j, w)


cdef inline double next_corner(
    const Corners* corners, Py_ssize_t j, double side, double heading
) noexcept nogil:
    """What coordinate j meets first, from the `side` of zero that it is on."""
    cdef bint meets_zero = corners.lasso[j] > 0 and (side > 0) != (heading > 0)
    if heading > 0:
        return min(corners.upper[j], 0) if meets_zero else corners.upper[j]
    return max(corners.lower[j], 0) if meets_zero else corners.lower[j]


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


def apply_ridge(const double[::1] ridge, const double[::1] coefficients, double[::1] gradient):
    """Add the ridge's gradient to `gradient`, and return its value."""
    cdef Py_ssize_t size = ridge.shape[0], j
    cdef double total
    with nogil:
        for j in range(size):
            gradient[j] += ridge[j] * coefficients[j]
        total = weighted_inner(&coefficients[0], &ridge[0], &coefficients[0], size)
    return total / 2


def ridge_gap(const double[::1] gradient, const double[::1] curvatures):
    """How far parabolas with these slopes and curvatures fall, in all."""
    cdef double total = 0
    cdef Py_ssize_t j
    with nogil:
        for j in range(gradient.shape[0]):
            if gradient[j] != 0:
                total += gradient[j] * (gradient[j] / curvatures[j])
    return total / 2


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
                    total += corner_value(&self.corners, j, coefficients[j])
        return total

    def steepest(self, const double[::1] coefficients, const double[::1] gradient, double[::1] out):
        cdef Py_ssize_t j
        with nogil:
            for j in range(coefficients.shape[0]):
                out[j] = steepest_rate(&self.corners, j, coefficients[j], gradient[j])

    def slope(
        self, const double[::1] coefficients, const double[::1] gradient, const double[::1] step
    ):
        """gradient . step, plus the lasso's change in a form that keeps a small step's digits."""
        cdef double total = 0, w, lasso
        cdef Py_ssize_t j
        with nogil:
            for j in range(step.shape[0]):
                if step[j] != 0:
                    w, lasso = coefficients[j], copysign(self.lasso[j], coefficients[j] + step[j])
                    total += (gradient[j] + lasso) * step[j] + (lasso * w - fabs(lasso * w))
        return total

    def gap(
        self,
        const double[::1] coefficients,
        const double[::1] gradient,
        const double[::1] curvatures,
        double value,
    ):
        """A bound on value - optimum, if each coordinate has at least so much curvature as ridge.

        The loss lies above its tangent, so no point is lower than the least of tangent plus
        penalty. That has a minimum where a ridge or a bound stops each coordinate's fall. A pure
        lasso coordinate that can fall would fall for ever, but the optimum has sum lasso |w| <=
        value. So all that fall slower than r times their lasso gain at most r * reach together.
        Two ways to share the coordinates out are tried: each to its smaller bound, and all that
        have a lasso to that.
        """
        cdef double reach = value + self.value(coefficients), w, rate, fall, by_lasso
        cdef double[2] falls = [0, 0]
        cdef double[2] largest = [0, 0]
        cdef Py_ssize_t j, way
        with nogil:
            for j in range(coefficients.shape[0]):
                w = coefficients[j]
                rate = steepest_rate(&self.corners, j, w, gradient[j])
                if rate <= 0:
                    continue
                fall = rate * min(
                    rate / (2 * curvatures[j]), max(self.upper[j] - w, w - self.lower[j])
                )
                by_lasso = rate / self.lasso[j] * reach
                for way in range(2):
                    if by_lasso < (INFINITY if way else fall):
                        largest[way] = max(largest[way], by_lasso)
                    else:
                        falls[way] += fall
        return min(falls[0] + largest[0], falls[1] + largest[1])
