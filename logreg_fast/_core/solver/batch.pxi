# Many small problems on dense rows, solved one after another with no Python between them.

cdef enum:
    SOLVERS_AT_ONCE = 16  # each model has a new one, and making them takes the GIL

Fits = namedtuple("Fits", "tables centres values gaps n_iters is_settled gradients hessians")


cdef struct Results:
    # As `Batch.solve` describes them.
    double* tables
    double* centres
    double* values
    double* gaps
    int64_t* n_iters
    char* is_settled
    double* gradients
    double* hessians


@cython.final
cdef class Batch(Workspace):
    """Model k has entries bounds[k]..bounds[k + 1] of the targets, weights, offsets and `column`.

    An array that has only the first model's entries serves all models. So does X, unless `rows`
    says which of its rows each entry has. `column` is None, or a last column that is appended to X.
    Rows that have NaN in it, or no weight, are left out. `datafit` is any small one with the right
    kind, family, intercept and threads.
    """

    cdef LocalDatafit datafit  # each model's rows in turn, centred and copied by columns
    cdef Design source
    cdef object X, rows, bounds, targets, weights, offsets, column, spread
    cdef Py_ssize_t n_models, n_columns, n_outputs
    cdef const int64_t* starts
    cdef const int64_t* row_of_entry
    cdef const double* places  # in [0, 1), of the rows whose median is a column's centre
    cdef RowData given
    cdef const double* appended
    cdef Py_ssize_t[4] strides  # 0 for X, the targets, the weights or the offsets if shared; else 1
    cdef Py_ssize_t n_source_rows
    cdef bint has_all_rows      # whether the copy has every row of a shared X
    cdef int64_t* kept          # the entries of a model, and then their rows of X
    cdef int64_t* columns
    cdef double* own_targets
    cdef double* own_weights
    cdef double* own_offsets
    cdef double* centre         # of each column, and then of each output's offsets
    cdef double* start
    cdef double* items
    cdef Penalty penalty
    cdef Results results

    def __init__(
        self, LocalDatafit datafit, X, rows, bounds, targets, weights, offsets, column, spread
    ):
        self.X, self.rows, self.bounds, self.targets = X, rows, bounds, targets
        self.weights, self.offsets, self.column, self.spread = weights, offsets, column, spread
        self.n_models, self.n_outputs = len(bounds) - 1, datafit.family.n_outputs
        self.starts, self.places = <int64_t*>address_of(bounds), doubles_of(spread)
        self.row_of_entry, self.appended = <int64_t*>address_of(rows), doubles_of(column)
        self.given.targets = <float*>address_of(targets)
        self.given.weights, self.given.offsets = doubles_of(weights), doubles_of(offsets)
        for i, array in enumerate([X, targets, weights, offsets]):
            self.strides[i] = array is not None and len(array) > self.starts[1]
        self.source = Design(X, None, False, datafit.threads)
        self.n_columns, self.n_source_rows = X.shape[1] + (column is not None), len(X)
        self.datafit = type(datafit).__new__(type(datafit))
        self.datafit.share_totals(datafit)
        self.datafit.shape = self.datafit.design = Design.__new__(Design)
        self.datafit.design.threads, self.datafit.data.n_outputs = datafit.threads, self.n_outputs
        self.datafit.design.layout.has_intercept = datafit.design.has_intercept
        self.reserve(&self.columns, self.n_columns)
        self.reserve(&self.centre, self.n_columns + self.n_outputs)
        clear(self.centre, self.n_columns + self.n_outputs)
        for i in range(self.n_columns):
            self.columns[i] = i

    def solve(self, Penalty penalty, Cs, starts, stopping, held=None, bint with_derivatives=False):
        """Each model under penalty / C, from its table of `starts` if there are any.

        The tables, terms x outputs, are for X and the offsets as they were given. The derivatives
        are the loss's, for X less the `centres`. A model is settled if it has converged, and has
        no sign of separation. One that lacks a class is not solved. `held` is for Firth's fits.
        """
        cdef Py_ssize_t count = self.n_models, n_terms, size, first, last, k
        cdef PyObject* solvers[SOLVERS_AT_ONCE]
        cdef const double* scales = doubles_of(Cs)
        cdef const double* tables = doubles_of(starts)
        n_terms = self.n_columns + self.datafit.design.layout.has_intercept
        size = n_terms * self.n_outputs
        fits = Fits(
            np.zeros((count, n_terms, self.n_outputs)), np.zeros((count, self.n_columns)),
            np.zeros(count), np.zeros(count), np.zeros(count, np.int64), np.zeros(count, bool),
            np.zeros((count, size)) if with_derivatives else None,
            np.zeros((count, size, size)) if with_derivatives else None,
        )
        self.results = Results(
            doubles_of(fits[0]), doubles_of(fits[1]), doubles_of(fits[2]), doubles_of(fits[3]),
            <int64_t*>address_of(fits[4]), <char*>address_of(fits[5]), doubles_of(fits[6]),
            doubles_of(fits[7]),
        )
        self.penalty = Penalty.__new__(Penalty)
        self.penalty.rescale(penalty, 1)
        self.reserve(&self.start, size)
        for first from 0 <= first < count by SOLVERS_AT_ONCE:
            last, alive = min(first + SOLVERS_AT_ONCE, count), []
            for k in range(first, last):
                alive.append(self.new_solver(k, stopping, held))
                solvers[k - first] = <PyObject*>alive[k - first]
            with nogil:
                for k in range(first, last):
                    self.penalty.rescale(penalty, scales[k])
                    if self.take_model(k):
                        self.fit(
                            <Solver>solvers[k - first], k, tables + k * size if tables else NULL
                        )
        self.has_all_rows = False
        return fits

    cdef Solver new_solver(self, Py_ssize_t k, stopping, held):
        """It chooses its methods by the model's shape, before the rows are there."""
        cdef Py_ssize_t n_rows = self.starts[k + 1] - self.starts[k]
        self.datafit.design.resize(
            n_rows, self.n_columns, self.n_columns, n_rows * self.n_columns,
            self.datafit.design.layout.has_intercept,
        )
        if isinstance(self.datafit, FirthDatafit):
            return FirthSolver(self.datafit, self.penalty, stopping, held)
        return Solver(self.datafit, self.penalty, stopping, None)

    cdef int take_model(self, Py_ssize_t k) except -1 nogil:
        """Point the datafit to its rows. Returns whether they have every class."""
        cdef Py_ssize_t first = self.starts[k], count = self.keep_rows(k), i
        if not count:
            return False
        self.copy_row_data(first, count)
        self.copy_columns(first, count)
        self.datafit.measure()
        for i in range(self.datafit.family.n_classes):
            if self.datafit.class_totals[i] == 0:
                return False
        return True

    cdef Py_ssize_t keep_rows(self, Py_ssize_t k) except -1 nogil:
        cdef Py_ssize_t first = self.starts[k], n_rows = self.starts[k + 1] - first, count = 0, i
        cdef const double* weights = self.given.weights
        cdef const double* column = self.appended
        self.reserve(&self.kept, 2 * n_rows)
        for i in range(n_rows):
            self.kept[count] = i
            count += not (
                (weights and weights[first * self.strides[2] + i] == 0)
                or (column and isnan(column[first + i]))
            )
        return count

    cdef int copy_row_data(self, Py_ssize_t first, Py_ssize_t count) except -1 nogil:
        cdef RowData* data = &self.datafit.data
        cdef Py_ssize_t n_outputs = self.n_outputs, size = self.datafit.family.target_size, i, k
        cdef double* shifts = self.centre + self.n_columns
        self.reserve(&self.own_targets, count * size // 8 + 1)
        data.targets = <float*>self.own_targets
        self.gather(self.own_targets, self.given.targets, first * self.strides[1], count, size)
        if self.given.weights:
            self.reserve(&self.own_weights, count)
            data.weights = self.own_weights
            self.gather(self.own_weights, self.given.weights, first * self.strides[2], count, 8)
        if not self.given.offsets:
            return 0
        self.reserve(&self.own_offsets, count * n_outputs)
        data.offsets, size = self.own_offsets, 8 * n_outputs
        self.gather(self.own_offsets, self.given.offsets, first * self.strides[3], count, size)
        self.find_centre(as_matrix(self.own_offsets, count, n_outputs), shifts)
        for i in range(count):
            for k in range(n_outputs):
                self.own_offsets[i * n_outputs + k] -= shifts[k]
        return 0

    cdef inline void gather(
        self, void* out, const void* items, Py_ssize_t first, Py_ssize_t count, Py_ssize_t size
    ) noexcept nogil:
        """The kept entries from `first`, of so many bytes each."""
        cdef const char* source = <const char*>items + first * size
        cdef Py_ssize_t i, j
        if self.kept[count - 1] == count - 1:
            memcpy(out, source, count * size)
            return
        for i in range(count):
            for j in range(0, size, 4):
                memcpy(<char*>out + i * size + j, source + self.kept[i] * size + j, 4)

    cdef void find_centre(self, Layout rows, double* out) noexcept nogil:
        """As `centre_of` in _inputs/features.py does. Without an intercept, it stays zero."""
        cdef int64_t[N_CENTRE_ROWS] sample
        cdef Py_ssize_t i
        if self.datafit.design.layout.has_intercept:
            for i in range(N_CENTRE_ROWS):
                sample[i] = source_row(&rows, <Py_ssize_t>(self.places[i] * rows.n_rows))
            rows.picked, rows.n_rows = sample, N_CENTRE_ROWS
            kernels.dense_medians(&rows, out)

    cdef int copy_columns(self, Py_ssize_t first, Py_ssize_t count) except -1 nogil:
        cdef Layout* x = &self.source.layout
        cdef Py_ssize_t n_given = x.n_columns, i
        cdef bint has_all_rows = count == self.n_source_rows and not self.row_of_entry
        cdef double* values = self.datafit.design.hold_columns(count, self.n_columns)
        cdef int64_t* picked = self.kept + count
        if not (has_all_rows and self.has_all_rows):
            for i in range(count):
                picked[i] = (
                    self.row_of_entry[first + self.kept[i]] if self.row_of_entry
                    else first * self.strides[0] + self.kept[i]
                )
            x.picked, x.n_rows, x.centre = picked, count, self.centre
            self.find_centre(x[0], self.centre)
            kernels.select_dense_columns(x, self.columns, n_given, 0, count, values)
        self.has_all_rows = has_all_rows
        if self.appended:
            values += n_given * count
            self.gather(values, self.appended, first, count, 8)
            self.find_centre(as_matrix(values, count, 1), self.centre + n_given)
            for i in range(count):
                values[i] -= self.centre[n_given]
        return 0

    cdef int fit(self, Solver solver, Py_ssize_t k, const double* start) except -1 nogil:
        solver.objective.measure()
        cdef Py_ssize_t size = solver.objective.size
        cdef double* table = self.results.tables + k * size
        if start:
            copy(self.start, start, size)
            self.shift_intercepts(self.start, 1)
        solver.solve_from(self.start if start else NULL)
        copy(table, solver.newton.point.coefficients, size)
        self.shift_intercepts(table, -1)
        copy(self.results.centres + k * self.n_columns, self.centre, self.n_columns)
        self.results.values[k] = solver.newton.point.value
        self.results.gaps[k] = solver.newton.relative_gap()
        self.results.n_iters[k] = solver.newton.n_iter
        self.results.is_settled[k] = solver.status == CONVERGED and not solver.check_separable()
        if self.results.hessians and solver.newton.point.value < INFINITY:
            copy(self.results.gradients + k * size, solver.newton.point.gradient, size)
            self.fill_hessian(solver.newton.point, self.results.hessians + k * size * size, size)
        return 0

    cdef void shift_intercepts(self, double* table, double sign) noexcept nogil:
        """From X and the offsets as they were given to the centred ones or, with -1, back."""
        cdef Py_ssize_t n_outputs = self.n_outputs, j, k
        cdef double total
        for k in range(n_outputs if self.datafit.design.has_intercept else 0):
            total = self.centre[self.n_columns + k]
            for j in range(self.n_columns):
                total += self.centre[j] * table[j * n_outputs + k]
            table[self.n_columns * n_outputs + k] += sign * total

    cdef int fill_hessian(self, Point point, double* out, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t n_rows = self.datafit.design.n_rows, i
        cdef RowData data = self.datafit.data
        self.reserve(&self.items, square_items(size) + 2 * n_rows)
        cdef Square matrix = square_at(self.items, size)
        cdef double* weights = self.items + square_items(size)
        for i in range(n_rows):
            weights[i] = weight_at(&data, i)
        data.weights, data.curvatures = weights, self.datafit.curvatures_at(point)
        self.datafit.family.hessian(
            self.datafit.design, &self.datafit.design.layout, &data, weights + n_rows, matrix
        )
        mirror(matrix)
        copy_table(out, size, matrix.values, matrix.stride, size, size)
        return 0
