# Coordinate descent on a quadratic model of the loss, plus the penalty.
#
# The progress of a move is its curvature times its change squared.

def descend_on_gram(
    Proximal proximal not None,
    const double[:, ::1] hessian,
    double[::1] coefficients,
    double[::1] slopes,
    const double[::1] ridge,
    Py_ssize_t n_outputs,
    double enough,
    Py_ssize_t most_epochs,
):
    """The model is given by its whole, symmetric `hessian` and its `slopes`, which are updated.

    Runs epochs until one makes no more progress than `enough`, and returns that progress.
    """
    cdef Py_ssize_t size = coefficients.shape[0], n_epochs = 0, j, k
    cdef double progress = INFINITY, change
    with nogil:
        while progress > enough and n_epochs < most_epochs:
            progress, n_epochs = 0, n_epochs + 1
            for j in range(size):
                change = move_coordinate(
                    &proximal.corners, j, &coefficients[0], slopes[j], hessian[j, j]
                )
                if change != 0:
                    axpy(&slopes[0], change, &hessian[j, 0], size)
                    progress += hessian[j, j] * change * change
            if n_outputs == 1:
                continue
            for j from 0 <= j < size by n_outputs:
                change = shift_together(&proximal.corners, j, n_outputs, ridge[j], &coefficients[0])
                for k in range(j, j + n_outputs):
                    slopes[k] += ridge[j] * change
    return progress


def update_bfgs(double[:, ::1] hessian, const double[::1] step, const double[::1] change):
    """Make `hessian` map `step` to `change`, by Broyden, Fletcher, Goldfarb and Shanno's update."""
    cdef Py_ssize_t size = step.shape[0], j
    cdef double[::1] predicted = step.copy()
    cdef double expected, found
    with nogil:
        for j in range(size):
            predicted[j] = inner(&hessian[j, 0], &step[0], size)
        expected, found = inner(&predicted[0], &step[0], size), inner(&change[0], &step[0], size)
        if 0 < 0.01 * expected < found < 100 * expected:  # otherwise the change is mostly rounding
            for j in range(size):
                axpy(&hessian[j, 0], change[j] / found, &change[0], size)
                axpy(&hessian[j, 0], -predicted[j] / expected, &predicted[0], size)


cdef struct Column:
    const double* values
    const int32_t* rows  # NULL if it has a value for every row
    Py_ssize_t count


cdef inline double weighted_dot(Column x, const double* h, const double* z) noexcept nogil:
    """sum_i x_i h_i z_i"""
    cdef double[2] sums = [0, 0]
    cdef Py_ssize_t at
    if not x.rows:
        return weighted_inner(x.values, h, z, x.count)
    for at in range(0, x.count - 1, 2):
        sums[0] += x.values[at] * h[x.rows[at]] * z[x.rows[at]]
        sums[1] += x.values[at + 1] * h[x.rows[at + 1]] * z[x.rows[at + 1]]
    if x.count % 2:
        sums[0] += x.values[x.count - 1] * h[x.rows[x.count - 1]] * z[x.rows[x.count - 1]]
    return sums[0] + sums[1]


cdef inline double weighted_squares(Column x, const double* h) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t at
    if not x.rows:
        return weighted_dot(x, h, x.values)
    for at in range(x.count):
        total += x.values[at] * x.values[at] * h[x.rows[at]]
    return total


cdef inline void add_column(Column x, double factor, const double* p, double* out) noexcept nogil:
    """out += factor x, times p if that is given."""
    cdef Py_ssize_t at
    if x.rows:
        for at in range(x.count):
            out[x.rows[at]] += factor * x.values[at] * (p[x.rows[at]] if p else 1)
    else:
        for at in range(x.count):
            out[at] += factor * x.values[at] * (p[at] if p else 1)


cdef enum:
    FURTHER_TURNS = 5

cdef struct Visit:
    Py_ssize_t coordinate
    double work
    double progress
    double settled  # its value after the last epoch
    double coasted  # and after the momentum that followed


cdef class ColumnModel:
    """The model in terms of the columns themselves, for when its Hessian would be too large.

    It keeps the change in each row's scores, z. Per-row arrays have a row for each output.
    `variances` is s p (1 - p), and with two classes so is `weights`. With more, that is s p, and
    row i's Hessian maps its scores to weights (z - mean), where mean = probabilities . z.

    With two classes, the intercept is kept at its best as the others move, which has the effect of
    centring sparse columns. With more, it is one more coordinate for each class.
    """

    cdef const double[::1] values, ones, start, gradient, ridge
    cdef const int32_t[::1] rows
    cdef const int64_t[::1] starts
    cdef const double[:, ::1] weights, probabilities, variances
    cdef double[:, ::1] scores, spare
    cdef double[::1] means, sums, curvatures
    cdef Proximal proximal
    cdef bint centres
    cdef uint64_t random
    cdef double work
    cdef Py_ssize_t streak  # epochs since the momentum was dropped

    def __init__(
        self,
        columns,
        Proximal proximal not None,
        const double[::1] ridge,
        const double[::1] start,
        const double[::1] gradient,
        const double[:, ::1] weights,
        const double[:, ::1] probabilities,
        const double[:, ::1] variances,
        double[:, ::1] room,
    ):
        # `room` holds zeros, in four more rows than `weights` has.
        self.values, self.rows, self.starts = columns
        self.proximal, self.ridge, self.start, self.gradient = proximal, ridge, start, gradient
        self.weights, self.probabilities, self.variances = weights, probabilities, variances
        room[0, :] = 1
        self.ones, self.means, self.spare, self.scores = room[0], room[1], room[2:4], room[4:]
        self.centres = weights.shape[0] == 1 and start.shape[0] == self.starts.shape[0]

    def measure(self, const int64_t[::1] coordinates, double[::1] diagonal):
        """Fill in the Hessian's `diagonal` for these coordinates, which can then be moved."""
        cdef Py_ssize_t n_outputs = self.scores.shape[0], last = self.start.shape[0] - 1, i, j
        cdef const double* h
        cdef double squares, total = 0
        self.sums, self.curvatures = diagonal.copy(), diagonal.copy()
        with nogil:
            if self.centres:
                total = inner(&self.variances[0, 0], &self.ones[0], self.ones.shape[0])
                self.sums[last] = total = max(total, 1e-300)
            for i in range(coordinates.shape[0]):
                j = coordinates[i]
                h = &self.variances[j % n_outputs, 0]
                squares = weighted_squares(self.column(j // n_outputs), h)
                self.curvatures[j] = diagonal[j] = squares + self.ridge[j]
                if self.centres and j < last:
                    self.sums[j] = weighted_dot(self.column(j), h, &self.ones[0])
                    self.curvatures[j] -= (1 - 1e-12) * self.sums[j] * (self.sums[j] / total)

    cdef inline Column column(self, Py_ssize_t term) noexcept nogil:
        if term == self.starts.shape[0] - 1:
            return Column(&self.ones[0], NULL, self.ones.shape[0])
        cdef Py_ssize_t first = self.starts[term]
        cdef Column x = Column(&self.values[0] + first, NULL, self.starts[term + 1] - first)
        if x.count < self.ones.shape[0] and self.rows is not None:
            x.rows = &self.rows[0] + first
        return x

    cdef double slope(self, Py_ssize_t j, const double* coefficients) noexcept nogil:
        cdef Py_ssize_t n_outputs = self.scores.shape[0], k = j % n_outputs
        cdef Py_ssize_t last = self.start.shape[0] - 1
        cdef Column x = self.column(j // n_outputs)
        cdef double slope = self.gradient[j] + self.ridge[j] * (coefficients[j] - self.start[j])
        slope += weighted_dot(x, &self.weights[k, 0], &self.scores[k, 0])
        if n_outputs > 1:
            slope -= weighted_dot(x, &self.weights[k, 0], &self.means[0])
        elif self.centres:
            slope += self.sums[j] * (coefficients[last] - self.start[last])
        return slope

    def describe(
        self,
        const double[::1] coefficients,
        const int64_t[::1] block,
        Py_ssize_t place,
        double[:, ::1] hessian,
    ):
        """Fill a row of the upper triangle of a block's Hessian. Returns that row's slope."""
        cdef Py_ssize_t n_outputs = self.scores.shape[0], j = block[place], k = j % n_outputs, i
        cdef Column x = self.column(j // n_outputs), other
        cdef double* plain = &self.spare[0, 0]
        cdef double* weighted = &self.spare[1, 0]
        cdef double slope
        with nogil:
            add_column(x, 1, NULL, plain)
            add_column(x, -1, &self.weights[k, 0], weighted)
            for i in range(place, block.shape[0]):
                other = self.column(block[i] // n_outputs)
                hessian[place, i] = (
                    weighted_dot(other, &self.variances[k, 0], plain) if block[i] % n_outputs == k
                    else weighted_dot(other, &self.probabilities[block[i] % n_outputs, 0], weighted)
                )
            memset(plain, 0, 2 * self.spare.shape[1] * sizeof(double))
            slope = self.slope(j, &coefficients[0])
        return slope

    cdef double move(self, Py_ssize_t j, double* coefficients) noexcept nogil:
        """Minimise along coordinate j, and return the progress."""
        cdef double change = move_coordinate(
            &self.proximal.corners, j, coefficients, self.slope(j, coefficients), self.curvatures[j]
        )
        self.follow(j, change, coefficients)
        return self.curvatures[j] * change * change

    cdef void follow(self, Py_ssize_t j, double change, double* coefficients) noexcept nogil:
        """Bring the scores and the intercept in line with a change of coordinate j."""
        if change == 0:
            return
        cdef Py_ssize_t n_outputs = self.scores.shape[0], k = j % n_outputs
        cdef Py_ssize_t last = self.start.shape[0] - 1
        cdef Column x = self.column(j // n_outputs)
        add_column(x, change, NULL, &self.scores[k, 0])
        if n_outputs > 1:
            add_column(x, change, &self.probabilities[k, 0], &self.means[0])
        elif self.centres:
            coefficients[last] -= change * self.sums[j] / self.sums[last]

    cdef void coast(self, Visit* visits, Py_ssize_t count, double* coefficients) noexcept nogil:
        """Go on as the last epoch did, by Nesterov's rule, up to each coefficient's next corner.

        The momentum is dropped whenever an epoch pulls against it (O'Donoghue and Candes, 2015).
        """
        cdef double agreement = 0, share, w, corner, stride
        cdef Py_ssize_t i, j
        for i in range(count):
            j = visits[i].coordinate
            w = coefficients[j]
            agreement += self.curvatures[j] * (w - visits[i].coasted) * (w - visits[i].settled)
        self.streak = self.streak + 1 if agreement > 0 else 0
        share = max(self.streak - 2, 0) / (self.streak + 1.0)
        for i in range(count):
            j = visits[i].coordinate
            w = coefficients[j]
            stride = share * (w - visits[i].settled)
            if stride != 0 and not is_at_corner(&self.proximal.corners, j, w):
                corner = next_corner(&self.proximal.corners, j, w, stride)
                coefficients[j] = w + stride if fabs(stride) < fabs(corner - w) else corner
                self.follow(j, coefficients[j] - w, coefficients)
                self.work += visits[i].work / 2
            visits[i].settled, visits[i].coasted = w, coefficients[j]

    cdef double visit(self, Visit* visits, Py_ssize_t count, double* coefficients) noexcept nogil:
        """Move these coordinates in a random order, and return their progress."""
        cdef Py_ssize_t i, other
        cdef double total = 0
        for i in range(count):
            self.random = self.random * <uint64_t>6364136223846793005ULL + 1  # Knuth's multiplier
            other = i + <Py_ssize_t>((self.random >> 32) * <uint64_t>(count - i) >> 32)
            visits[i], visits[other] = visits[other], visits[i]
            visits[i].progress = self.move(visits[i].coordinate, coefficients)
            total += visits[i].progress
            self.work += visits[i].work
        return total

    cdef double run_epoch(
        self, Visit* visits, Py_ssize_t count, double* coefficients
    ) noexcept nogil:
        cdef Py_ssize_t n_outputs = self.scores.shape[0], n_busy, i, j, _
        cdef double before = self.work, progress = self.visit(visits, count, coefficients)
        # Columns that nearly repeat each other settle slowly. Further turns go to those that repay
        # their work at twice the average rate.
        cdef double worthwhile = 2 * progress / (self.work - before)
        for _ in range(FURTHER_TURNS):
            n_busy = 0
            for i in range(count):
                if visits[i].progress > worthwhile * visits[i].work:
                    visits[i], visits[n_busy] = visits[n_busy], visits[i]
                    n_busy += 1
            count = n_busy
            self.visit(visits, count, coefficients)
        if n_outputs > 1:
            for j from 0 <= j < self.start.shape[0] by n_outputs:
                shift_together(&self.proximal.corners, j, n_outputs, self.ridge[j], coefficients)
        return progress

    def descend(
        self, double[::1] coefficients, const int64_t[::1] coordinates, double enough, double work
    ):
        """Run epochs until one makes no more progress than `enough`, or `work` values are read.

        Returns the last epoch's progress, and the work done.
        """
        cdef Py_ssize_t count = coordinates.shape[0], n_outputs = self.scores.shape[0], i
        cdef Visit* visits = <Visit*>calloc(count + 1, sizeof(Visit))
        cdef double progress = 0
        if visits == NULL:
            raise MemoryError
        self.work = 0
        with nogil:
            for i in range(count):
                visits[i].coordinate = coordinates[i]
                visits[i].work = self.column(coordinates[i] // n_outputs).count + 20
                visits[i].settled = visits[i].coasted = coefficients[coordinates[i]]
            while count:
                progress = self.run_epoch(visits, count, &coefficients[0])
                if not (progress > enough and self.work < work):
                    break
                self.coast(visits, count, &coefficients[0])
            free(visits)
        return progress, self.work
