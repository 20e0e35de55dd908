# Plain gradient descent on the mean loss, with a proximal step for a penalty's corners.

cdef struct Schedule:
    double rate
    double total_weight
    Py_ssize_t size      # coefficients, padded like the sums
    const double* ridge  # for each of them
    const Corners* corners  # NULL for none


cdef double take_step(
    const Schedule* schedule, double* coefficients, double loss, const double* sums
) noexcept nogil:
    """Move the coefficients down the gradient. Returns the cost before the move."""
    cdef double step = schedule.rate / schedule.total_weight, penalty = 0, pull
    cdef Py_ssize_t j
    for j in range(schedule.size):
        pull = schedule.ridge[j] * coefficients[j]
        penalty += pull * coefficients[j] / 2
        if schedule.corners:
            penalty += corner_value(schedule.corners, j, coefficients[j])
        coefficients[j] -= step * (sums[j] + pull)
        if schedule.corners:
            coefficients[j] = shrink(schedule.corners, j, coefficients[j], step)
    return (loss + penalty) / schedule.total_weight


cdef int take_steps(
    const Layout* layout,
    LinkFunction function,
    const LinkData* link,
    const Schedule* schedule,
    double* coefficients,
    double* costs,
    Py_ssize_t n_steps,
) except -1 nogil:
    cdef Tile tile
    cdef Py_ssize_t step
    cdef double loss
    allocate_sweep(&tile, layout, link.n_outputs)
    cdef double* sums = <double*>calloc(schedule.size + 8, sizeof(double))
    try:
        if sums == NULL:
            raise MemoryError
        for step in range(n_steps):
            memset(sums, 0, schedule.size * sizeof(double))
            loss = sweep_rows(
                &tile, function, link, split(&tile, coefficients), 0, layout.n_rows, sums
            )
            costs[step] = take_step(schedule, coefficients, loss, sums)
    finally:
        free(sums)
        free(tile.memory)
    return 0


cdef class Descent:
    """The update rule of gradient descent, applied to `coefficients` in place."""

    cdef Schedule schedule
    cdef double[::1] coefficients
    cdef const double[::1] ridge
    cdef Proximal proximal

    def __init__(
        self,
        double[::1] coefficients,
        const double[::1] ridge,
        Proximal proximal,
        double rate,
        double total_weight,
    ):
        self.coefficients, self.ridge, self.proximal = coefficients, ridge, proximal
        self.schedule = Schedule(rate, total_weight, ridge.shape[0], &ridge[0], NULL)
        if proximal is not None:
            self.schedule.corners = &proximal.corners

    def run(self, Matrix matrix not None, Link link not None, double[::1] costs):
        """Take a step for each element of `costs`, on this thread."""
        with nogil:
            take_steps(
                &matrix.layout, link.function, &link.data, &self.schedule,
                &self.coefficients[0], &costs[0], costs.shape[0],
            )

    def step(self, double loss, const double[::1] sums):
        """Take one step from a pass made elsewhere. Returns the cost before it."""
        with nogil:
            loss = take_step(&self.schedule, &self.coefficients[0], loss, &sums[0])
        return loss
