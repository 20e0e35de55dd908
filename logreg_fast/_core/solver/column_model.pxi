# The objective's quadratic model in terms of the columns themselves, for when its Hessian would be
# too large: the coordinate descent of newGLMNET (Yuan, Ho and Lin, 2012), with momentum.

cdef struct Visit:
    Py_ssize_t coordinate
    double work
    double progress
    double last          # its value after the last epoch
    double extrapolated  # and after the momentum that followed


@cython.final
cdef class ColumnModel(Workspace):
    """It keeps the change in each row's logits, z. Per-row arrays have a row for each output.

    With one output, row i's Hessian is `weights` = s p (1 - p). With more, `weights` is s p, and
    the Hessian maps z to weights (z - mean), where mean = probabilities . z.

    A single intercept is kept at its best as the others move, which has the effect of centring
    sparse columns. Several are coordinates like any other.

    Where a `SparseHessian` pays, it keeps that matrix times the change in the coefficients instead.
    """

    cdef Objective objective
    cdef Columns columns
    cdef SparseHessian matrix
    cdef bint has_matrix
    cdef double* products  # of the matrix and the change
    cdef ActiveSet active_set
    cdef Penalty block_penalty
    cdef const double* start
    cdef const double* gradient
    cdef double* per_row  # holds the next five
    cdef double* weights
    cdef double* variances
    cdef double* probabilities
    cdef double* logits
    cdef double* means
    cdef double* diagonal    # of the Hessian, for the coordinates that can move; else zero
    cdef double* curvatures  # the same, with the intercept following
    cdef double* sums        # their entries with the intercept
    cdef Visit* visits
    cdef double* block
    cdef double* moves
    cdef Py_ssize_t n_rows, n_outputs, n_visits, streak
    cdef bint centres
    cdef uint64_t random
    cdef double work, n_epochs

    def __cinit__(self, Objective objective):
        self.objective, self.columns = objective, Columns.__new__(Columns)
        self.matrix = SparseHessian.__new__(SparseHessian, objective, self.columns)
        self.active_set = ActiveSet.__new__(ActiveSet, objective.monitor)
        self.block_penalty = Penalty.__new__(Penalty)

    cdef int update(self, Point point, double damping) except -1 nogil:
        self.n_rows, self.n_outputs = self.objective.n_rows, self.objective.n_outputs
        self.start, self.gradient = point.coefficients, point.gradient
        self.centres = self.objective.n_intercepts == 1
        self.columns.update((<LocalDatafit>self.objective.datafit).design)
        self.weigh_rows(point, damping)
        return self.measure_columns()

    cdef int weigh_rows(self, Point point, double damping) except -1 nogil:
        cdef Py_ssize_t n_rows = self.n_rows, count = n_rows * self.n_outputs, k
        cdef const double* row_weights = (<LocalDatafit>self.objective.datafit).data.weights
        self.reserve(&self.per_row, 4 * count + n_rows)
        self.weights, self.variances = self.per_row, self.per_row + count
        self.probabilities, self.logits = self.per_row + 2 * count, self.per_row + 3 * count
        self.means = self.per_row + 4 * count
        copy(self.logits, (<LocalDatafit>self.objective.datafit).curvatures_at(point), count)
        if damping:
            self.objective.datafit.family.damp(self.logits, n_rows, damping)
        transpose(self.probabilities, self.logits, n_rows, self.n_outputs)
        self.objective.datafit.family.variances(self.probabilities, count, self.logits)
        row_weights = row_weights if row_weights else self.columns.ones
        clear(self.per_row, 2 * count)
        for k from 0 <= k < count by n_rows:
            kernels.weighted_axpy(self.weights + k, 1, row_weights, self.probabilities + k, n_rows)
            kernels.weighted_axpy(self.variances + k, 1, row_weights, self.logits + k, n_rows)
        if self.n_outputs > 1:
            self.avoid_cancellation()
        clear(self.logits, count + n_rows)
        return 0

    cdef void avoid_cancellation(self) noexcept nogil:
        """Where p has rounded to 1, 1 - p is zero and z - mean is rounding error.

        Their ratio would be a step of any size. The sum of the other classes keeps the digits of
        the first, and the second is left out.
        """
        cdef Py_ssize_t n_rows = self.n_rows, count = n_rows * self.n_outputs, at, other
        for at in range(count):
            if self.probabilities[at] == 1:
                self.weights[at] = 0
                for other from at % n_rows <= other < count by n_rows:
                    self.variances[at] += self.weights[other]

    cdef int measure_columns(self) except -1 nogil:
        """Only the coordinates that can move now are visited. Others get their turn next step."""
        cdef Py_ssize_t size = self.objective.size, last = size - 1, j
        cdef double total = max(kernels.dot(self.variances, self.columns.ones, self.n_rows), TINY)
        cdef double most = 1 - tuning.LEAST_RIDGE
        cdef Column x
        self.reserve(&self.diagonal, size)
        self.reserve(&self.curvatures, size)
        self.reserve(&self.sums, size)
        self.reserve(&self.visits, size * sizeof(Visit) // 8)
        self.n_visits, self.sums[last] = 0, total
        for j in range(size):
            self.diagonal[j] = 0
            if j < self.objective.n_weights and self.start[j] == 0:
                if not self.objective.penalty.violation(j, 0, self.gradient[j]) > 0:
                    continue
            x = self.column(j)
            self.diagonal[j] = self.objective.penalty.ridges[j] + weighted_squares(
                x, self.variances + j % self.n_outputs * self.n_rows
            )
            if not self.diagonal[j] < INFINITY:
                raise_not_finite()
            self.curvatures[j] = self.diagonal[j]
            if self.centres and j == last:
                continue
            if self.centres:
                self.sums[j] = weighted_dot(x, self.variances, self.columns.ones)
                self.curvatures[j] -= most * self.sums[j] * (self.sums[j] / total)
            self.visits[self.n_visits] = Visit(j, x.count + 20, 0, self.start[j], self.start[j])
            self.n_visits += 1
        return 0

    cdef int take_matrix(self, bint has_moved) except -1 nogil:
        """Go on with it, if it is small enough."""
        cdef Py_ssize_t i, j
        self.has_matrix = self.matrix.plan(self.diagonal)
        if not self.has_matrix:
            return 0
        cdef const double* row_weights = (<LocalDatafit>self.objective.datafit).data.weights
        self.reserve(&self.products, self.objective.size)
        for j in range(self.objective.size):
            self.products[j] = self.product_from_logits(j) if has_moved else 0
        # The arrays that follow the columns are free to hold these by rows.
        transpose(self.weights, self.variances, self.n_outputs, self.n_rows)
        transpose(self.logits, self.probabilities, self.n_outputs, self.n_rows)
        row_weights = row_weights if row_weights else self.columns.ones
        self.matrix.fill(RowHessians(self.weights, self.logits, row_weights))
        for i in range(self.n_visits):
            j = self.visits[i].coordinate
            self.visits[i].work = self.matrix.row_length(j) / 4.0 + 20
        return 0

    cdef inline Column column(self, Py_ssize_t j) noexcept nogil:
        return self.columns.term(j if self.n_outputs == 1 else j // self.n_outputs)

    cdef inline Py_ssize_t rows_of(self, Py_ssize_t j) noexcept nogil:
        """Where coordinate j's output starts in a per-row array."""
        return 0 if self.n_outputs == 1 else j % self.n_outputs * self.n_rows

    cdef int minimise(self, double most_epochs, double* out) except -1 nogil:
        """`n_epochs` then has the work done, in epochs on the columns."""
        cdef Py_ssize_t last = self.objective.size - 1, i
        cdef double epoch_work = 0, patience = sparse_hessian_epochs(self.objective.datafit.shape)
        for i in range(self.n_visits):
            epoch_work += self.visits[i].work
        copy(out, self.start, self.objective.size)
        if self.has_matrix:
            self.take_matrix(False)
        if self.centres:
            out[last] -= self.gradient[last] / self.sums[last]
        self.work = self.streak = self.random = 0
        self.n_epochs = 1
        if not self.n_visits:
            return 0
        cdef double first = self.run_epoch(out), progress = first, first_work = self.work
        cdef double next_solve = tuning.EPOCHS_PER_SUBSPACE
        cdef double accuracy = tuning.SPARSE_ACCURACY if self.has_matrix else tuning.COLUMN_ACCURACY
        epoch_work = max(epoch_work, first_work)
        while progress > accuracy * first and self.n_epochs < most_epochs:
            if self.n_epochs > patience and not self.has_matrix:
                patience = INFINITY
                self.take_matrix(True)
            if self.has_matrix:
                accuracy = tuning.SPARSE_ACCURACY
                most_epochs = min(most_epochs, tuning.MOST_SPARSE_EPOCHS)
            self.objective.monitor.spend(4 * first_work)
            # Without centring, weight drifts slowly between the intercepts and a column's levels.
            if self.has_matrix and not self.centres and self.n_epochs > next_solve:
                self.solve_subspace(<Py_ssize_t>cbrt(tuning.SUBSPACE_WORK * epoch_work), out)
                next_solve = self.n_epochs + tuning.EPOCHS_PER_SUBSPACE
            else:
                self.extrapolate(out)
            progress = self.run_epoch(out)
            self.n_epochs = self.work / epoch_work
        return 0

    cdef double slope(self, Py_ssize_t j, const double* w) noexcept nogil:
        cdef Py_ssize_t last = self.objective.size - 1
        cdef double slope = self.objective.penalty.ridges[j] * (w[j] - self.start[j])
        slope += self.gradient[j]
        slope += self.products[j] if self.has_matrix else self.product_from_logits(j)
        if self.centres:
            slope += self.sums[j] * (w[last] - self.start[last])
        return slope

    cdef inline double product_from_logits(self, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t at = self.rows_of(j)
        cdef Column x = self.column(j)
        cdef double product = weighted_dot(x, self.weights + at, self.logits + at)
        if self.n_outputs > 1:
            product -= weighted_dot(x, self.weights + at, self.means)
        return product

    cdef void follow(self, Py_ssize_t j, double change, double* w) noexcept nogil:
        """Bring the logits and the intercept in line with a change of coordinate j."""
        if change == 0:
            return
        cdef Py_ssize_t at = self.rows_of(j), last = self.objective.size - 1
        cdef Column x = self.column(j)
        if self.has_matrix:
            self.matrix.add_row(j, change, self.products)
        else:
            add_column(x, change, NULL, self.logits + at)
            if self.n_outputs > 1:
                add_column(x, change, self.probabilities + at, self.means)
        if self.centres:
            w[last] -= change * self.sums[j] / self.sums[last]

    cdef double visit(self, Py_ssize_t count, double* w) noexcept nogil:
        """Minimise along the first `count` visits in a random order, and return their progress."""
        cdef Visit* visits = self.visits
        cdef Py_ssize_t i, j, other
        cdef double total = 0, change
        for i in range(count):
            self.random = self.random * <uint64_t>6364136223846793005ULL + 1  # Knuth's multiplier
            other = i + <Py_ssize_t>((self.random >> 32) * <uint64_t>(count - i) >> 32)
            visits[i], visits[other] = visits[other], visits[i]
            j = visits[i].coordinate
            change = self.objective.penalty.minimise_along(
                j, w, self.slope(j, w), self.curvatures[j]
            )
            self.follow(j, change, w)
            visits[i].progress = self.curvatures[j] * change * change
            total += visits[i].progress
            self.work += visits[i].work
        return total

    cdef double run_epoch(self, double* w) noexcept nogil:
        cdef Visit* visits = self.visits
        cdef Py_ssize_t count = self.n_visits, n_busy, i, j, _
        cdef double before = self.work, progress = self.visit(count, w)
        # Columns that nearly repeat each other converge slowly. Greedy rounds go to those that
        # repay their work at twice the average rate.
        cdef double worthwhile = 2 * progress / (self.work - before)
        for _ in range(tuning.GREEDY_ROUNDS):
            n_busy = 0
            for i in range(count):
                if visits[i].progress > worthwhile * visits[i].work:
                    visits[i], visits[n_busy] = visits[n_busy], visits[i]
                    n_busy += 1
            count = n_busy
            self.visit(count, w)
        for j from 0 <= j < (self.objective.size if self.n_outputs > 1 else 0) by self.n_outputs:
            self.objective.penalty.minimise_shift(j, self.n_outputs, w)
        return progress

    cdef void extrapolate(self, double* w) noexcept nogil:
        """Go on as the last epoch did, by Nesterov's rule, up to each coefficient's breakpoint.

        The momentum is dropped whenever an epoch goes against it (O'Donoghue and Candes, 2015).
        """
        cdef const Nonsmooth* penalty = &self.objective.penalty.nonsmooth
        cdef Visit* visits = self.visits
        cdef double agreement = 0, share, old, limit, stride
        cdef Py_ssize_t i, j
        for i in range(self.n_visits):
            j = visits[i].coordinate
            stride = w[j] - visits[i].last
            agreement += self.curvatures[j] * (w[j] - visits[i].extrapolated) * stride
        self.streak = self.streak + 1 if agreement > 0 else 0
        share = max(self.streak - tuning.MOMENTUM_DELAY, 0) / (self.streak + 1.0)
        for i in range(self.n_visits):
            j = visits[i].coordinate
            old, stride = w[j], share * (w[j] - visits[i].last)
            if stride != 0 and not is_at_breakpoint(penalty, j, old):
                limit = next_breakpoint(penalty, j, old, stride)
                w[j] = old + stride if fabs(stride) < fabs(limit - old) else limit
                self.follow(j, w[j] - old, w)
                self.work += visits[i].work / 2
            visits[i].last, visits[i].extrapolated = old, w[j]

    cdef int solve_subspace(self, Py_ssize_t most, double* w) except -1 nogil:
        """Solve outright for the coordinates that the descent has moved the most.

        Where it crawls, weight is drifting within small groups of columns that nearly repeat each
        other on the rows that have any curvature. Those columns are the ones that keep moving.
        """
        cdef Py_ssize_t size = self.objective.size, i, j
        self.reserve(&self.moves, size)
        cdef double* moves = self.moves
        for j in range(size):
            moves[j] = self.diagonal[j] * (w[j] - self.start[j]) * (w[j] - self.start[j])
            moves[j] = moves[j] if j < self.objective.n_weights else INFINITY
        cdef Py_ssize_t count = min(most, count_nonzero(moves, size))
        if not count:
            return 0
        self.reserve(&self.block, square_items(count) + 3 * count + max(size, 2 * self.n_rows))
        cdef Square hessian = square_at(self.block, count)
        cdef double* values = self.block + square_items(count)
        cdef double* slopes = values + count
        cdef int64_t* chosen = <int64_t*>slopes + count
        largest_indices(moves, size, count, slopes + 2 * count, chosen)
        self.block_penalty.select(self.objective.penalty, chosen, count)
        for i in range(count):
            values[i], slopes[i] = w[chosen[i]], self.slope(chosen[i], w)
            if self.has_matrix:
                self.copy_row(chosen, i, hessian, slopes + 2 * count)
            else:
                self.fill_row(chosen, i, hessian, slopes + 2 * count)
        add_to_diagonal(hessian, self.block_penalty.ridges, hessian.inverse_pivots)
        mirror(hessian)
        self.active_set.has_factor = False
        self.active_set.minimise(
            self.block_penalty, hessian, values, slopes, 10 * tuning.GRAM_ACCURACY
        )
        for i in range(count):
            if self.has_matrix and not self.centres:  # more epochs may follow
                self.follow(chosen[i], values[i] - w[chosen[i]], w)
            w[chosen[i]] = values[i]
        for i in range(self.n_visits):  # the momentum starts afresh
            self.visits[i].last = self.visits[i].extrapolated = w[self.visits[i].coordinate]
        return 0

    cdef void copy_row(
        self, const int64_t* chosen, Py_ssize_t place, Square hessian, double* whole
    ) noexcept nogil:
        """As `fill_row`, from the matrix."""
        cdef Py_ssize_t i
        clear(whole, self.objective.size)
        if self.diagonal[chosen[place]] > 0:
            self.matrix.add_row(chosen[place], 1, whole)
        for i in range(place, hessian.size):
            row_of(hessian, place)[i] = whole[chosen[i]]

    cdef int fill_row(
        self, const int64_t* chosen, Py_ssize_t place, Square hessian, double* plain
    ) except -1 nogil:
        """Of the upper triangle of the `chosen` coordinates' Hessian."""
        cdef Py_ssize_t at = self.rows_of(chosen[place]), other_at, i
        cdef double* weighted = plain + self.n_rows
        cdef Column other
        cdef double work = 0
        clear(plain, 2 * self.n_rows)
        add_column(self.column(chosen[place]), 1, NULL, plain)
        add_column(self.column(chosen[place]), -1, self.weights + at, weighted)
        for i in range(place, hessian.size):
            other, other_at = self.column(chosen[i]), self.rows_of(chosen[i])
            row_of(hessian, place)[i] = (
                weighted_dot(other, self.variances + at, plain) if other_at == at
                else weighted_dot(other, self.probabilities + other_at, weighted)
            )
            work += other.count
        return self.objective.monitor.spend(4 * work)
