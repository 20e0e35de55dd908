# Plain gradient descent on the mean loss, with a proximal step for a lasso or bounds.

cdef struct Schedule:
    double rate
    double total_weight
    Py_ssize_t size      # coefficients, padded like the sums
    const double* ridge  # for each of them
    Nonsmooth nonsmooth  # NULLs for none


cdef double take_step(
    const Schedule* schedule, double* coefficients, double loss, const double* sums
) noexcept nogil:
    """Move the coefficients down the gradient. Returns the cost before the move."""
    cdef double step = schedule.rate / schedule.total_weight, penalty = 0, slope
    cdef Py_ssize_t j
    for j in range(schedule.size):
        slope = schedule.ridge[j] * coefficients[j]
        penalty += slope * coefficients[j] / 2
        if schedule.nonsmooth.lasso:
            penalty += schedule.nonsmooth.lasso[j] * fabs(coefficients[j])
        coefficients[j] -= step * (sums[j] + slope)
        if schedule.nonsmooth.lasso:
            coefficients[j] = prox(&schedule.nonsmooth, j, coefficients[j], step)
    return (loss + penalty) / schedule.total_weight


cdef int take_steps(
    const Layout* layout,
    PointwiseFunction function,
    const RowData* data,
    const Schedule* schedule,
    double* coefficients,
    double* costs,
    Py_ssize_t n_steps,
) except -1 nogil:
    cdef Tile tile
    cdef Py_ssize_t step
    cdef double loss
    allocate_sweep(&tile, layout, data.n_outputs)
    cdef double* sums = <double*>calloc(schedule.size + 8, sizeof(double))
    try:
        if sums == NULL:
            raise MemoryError
        for step in range(n_steps):
            memset(sums, 0, schedule.size * sizeof(double))
            loss = sweep_rows(
                &tile, function, data, split(&tile, coefficients), 0, layout.n_rows, sums
            )
            costs[step] = take_step(schedule, coefficients, loss, sums)
    finally:
        free(sums)
        free(tile.memory)
    return 0


cdef class Descent:
    """The update rule of gradient descent, applied to `coefficients` in place.

    `penalty` has a row for the ridge, and perhaps for the lasso and the two bounds.
    """

    cdef Schedule schedule
    cdef double[::1] coefficients
    cdef const double[:, ::1] penalty

    def __init__(
        self, double[::1] coefficients, const double[:, ::1] penalty, double rate,
        double total_weight,
    ):
        self.coefficients, self.penalty = coefficients, penalty
        self.schedule.rate, self.schedule.total_weight = rate, total_weight
        self.schedule.size, self.schedule.ridge = penalty.shape[1], &penalty[0, 0]
        if penalty.shape[0] > 1:
            self.schedule.nonsmooth = Nonsmooth(&penalty[1, 0], &penalty[2, 0], &penalty[3, 0])

    def run(self, Matrix matrix not None, Targets targets not None, double[::1] costs):
        """Take a step for each element of `costs`, on this thread."""
        with nogil:
            take_steps(
                &matrix.layout, targets.function, &targets.data, &self.schedule,
                &self.coefficients[0], &costs[0], costs.shape[0],
            )

    def step(self, double loss, const double[::1] sums):
        """Take one step from a pass made elsewhere. Returns the cost before it."""
        with nogil:
            loss = take_step(&self.schedule, &self.coefficients[0], loss, &sums[0])
        return loss
