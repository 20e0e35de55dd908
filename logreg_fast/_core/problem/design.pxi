# The design matrix [X - centre, 1] in this process's memory. In the core, only this file and
# columns.pxi know its layout.

cdef class Design(Shape):
    """Some or all rows of X, read in place, as a few products that add up over rows.

    A product takes the `rows` to sum over: `layout`, or a copy of it that picks fewer.
    """

    cdef Layout layout
    cdef readonly object X, centre, picked, threads
    cdef Py_ssize_t version  # counts the calls of `copy_columns`, which owns these arrays:
    cdef double* dense_values
    cdef int64_t* dense_columns
    cdef double* values
    cdef int32_t* indices
    cdef int64_t* row_starts

    def __init__(self, X, centre, bint has_intercept, threads, picked=None):
        cdef Layout* layout = &self.layout
        self.X, self.centre, self.picked, self.threads = X, centre, picked, threads
        kernels.locate_matrix(layout, X)
        cdef double per_row = <double>X.size / layout.n_rows
        layout.centre, layout.has_intercept = doubles_of(centre), has_intercept
        if picked is not None:
            layout.picked, layout.n_rows = <int64_t*>address_of(picked), len(picked)
        self.describe(per_row * layout.n_rows)
        if not isinstance(X, tuple) and self.n_stored >= tuning.CHEAP_COPY:
            self.is_mapped = is_mapped(X)
            self.is_costly_to_copy = X.itemsize < 4 or self.is_mapped

    @cython.final
    cdef void describe(self, double n_stored) noexcept nogil:
        cdef const Layout* x = &self.layout
        self.resize(x.n_rows, x.n_columns, x.dense.n_columns, n_stored, x.has_intercept)
        self.n_factors, self.largest_factor = x.categorical.n_factors, x.categorical.largest

    @cython.final
    cdef void view_rows(
        self, Design source, Py_ssize_t first, Py_ssize_t count, int64_t* picked
    ) noexcept nogil:
        self.layout = some_rows(&source.layout, first, count, picked)
        self.describe(source.n_stored * count / source.n_rows)

    @cython.final
    cdef Py_ssize_t rows_per_line(self) noexcept nogil:
        """Rows that share a cache line, and so are cheaper to sample together."""
        cdef const DenseBlock* x = &self.layout.dense
        return 8 if 0 < x.row_stride < min(x.column_stride, 9) else 1

    @cython.final
    cdef double sweep(
        self, const Layout* rows, Pointwise kind, const RowData* data, const double* coefficients,
        double* out,
    ) except? -1 nogil:
        """One pass: out = X' f(X coefficients). Returns the total of the pointwise function f.

        An `out` of NULL saves the second product.
        """
        cdef Py_ssize_t n_outputs = data.n_outputs
        cdef Py_ssize_t width = 1 if n_outputs == 1 else round_up(n_outputs, kernels.lanes())
        cdef Py_ssize_t n_sums = self.n_terms * width + SPARE
        cdef double work = pass_work(self, n_outputs) * rows.n_rows / self.n_rows, total
        cdef Job job = Job(
            sweep_rows, rows.n_rows, work, rows[0], data[0], coefficients, kind, NULL
        )
        if width == n_outputs:
            return run_job(&job, out, n_sums if out else 0, False, self.threads)
        # The kernels give each term a whole number of vectors.
        cdef double* padded = <double*>allocate(2 * n_sums)
        try:
            if coefficients:
                clear(padded, n_sums)
                copy_table(padded, width, coefficients, n_outputs, self.n_terms, n_outputs)
                job.operand = padded
            if out == NULL:
                return run_job(&job, NULL, 0, False, self.threads)
            total = run_job(&job, padded + n_sums, n_sums, False, self.threads)
            copy_table(out, n_outputs, padded + n_sums, width, self.n_terms, n_outputs)
        finally:
            release(&padded)
        return total

    @cython.final
    cdef int transposed_product(
        self, const Layout* rows, const double* values, Py_ssize_t n_outputs, bint squared,
        double* out,
    ) except -1 nogil:
        """out = X' values, where `squared` squares each entry of X."""
        cdef RowData data = RowData(n_outputs, NULL, NULL, NULL, values, NULL, NULL)
        self.sweep(rows, GIVEN_FOR_SQUARES if squared else GIVEN, &data, NULL, out)
        return 0

    @cython.final
    cdef int weighted_gram(
        self, const Layout* rows, const double* weights, Square out
    ) except -1 nogil:
        """The upper triangle of X' diag(weights) X."""
        cdef RowData data = RowData(1, NULL, weights, NULL, NULL, NULL, NULL)
        return self.sum_products(rows, &data, out.values, out.size * out.stride)

    @cython.final
    cdef int bordered_gram(
        self, const Layout* rows, const double* weights, double* out
    ) except -1 nogil:
        """The same, as a matrix that borders the largest factor's diagonal block."""
        cdef Py_ssize_t n_sums = self.n_terms * border_width(self.n_terms, self.largest_factor)
        cdef RowData data = RowData(1, NULL, weights, NULL, NULL, NULL, NULL)
        cdef double work = pairs_work(self, 1) * rows.n_rows
        cdef Job job = Job(add_bordered_products, rows.n_rows, work, rows[0], data, NULL, 0, NULL)
        run_job(&job, out, n_sums, True, self.threads)
        return 0

    @cython.final
    cdef int class_gram(
        self, const Layout* rows, const RowData* data, double sign, Square out
    ) except -1 nogil:
        """The upper triangle of sum_i weights_i x_i x_i' (x) M_i.

        M_i is sign v v' off its diagonal and has rows that sum to zero, for row v of `curvatures`.
        So it is v v' for residuals and, with a sign of -1, diag(v) - v v' for probabilities.
        """
        cdef Py_ssize_t n_sums = self.n_terms * (self.n_terms + 1) // 2 * pairs_width(
            data.n_outputs
        )
        cdef double* table = <double*>allocate(n_sums)
        try:
            self.sum_products(rows, data, table, n_sums)
            clear(out.values, out.size * out.stride)
            kernels.spread_pair_sums(table, data.n_outputs, sign, out)
        finally:
            release(&table)
        return 0

    @cython.final
    cdef int sum_products(
        self, const Layout* rows, const RowData* data, double* sums, Py_ssize_t n_sums
    ) except -1 nogil:
        cdef bint by_values = pairs_work(self, data.n_outputs) < panel_work(
            self.n_terms, data.n_outputs
        )
        cdef double work = gram_work(self, data.n_outputs) * rows.n_rows
        cdef Job job = Job(add_products, rows.n_rows, work, rows[0], data[0], NULL, by_values, NULL)
        run_job(&job, sums, n_sums, True, self.threads)
        return 0

    @cython.final
    cdef int quadratic_forms(
        self, Square matrix, double* scratch, double* out, const double* per_class=NULL
    ) except -1 nogil:
        """out_i = v_i' matrix v_i, for row i or its Kronecker product with row i of `per_class`.

        The matrix is symmetric, and `scratch` is as large.
        """
        cdef Square upper = Square(scratch, matrix.stride, matrix.size, NULL)
        cdef Py_ssize_t j
        cdef Job job
        clear(scratch, matrix.size * matrix.stride)
        for j in range(matrix.size):
            scale(row_of(upper, j) + j, 2, row_of(matrix, j) + j, matrix.size - j)
            row_of(upper, j)[j] /= 2
        job.function, job.n_items, job.operand, job.out = fill_forms, self.n_rows, &upper, out
        job.work = self.n_rows * gram_work(self, matrix.size // self.n_terms)
        job.layout, job.data.curvatures = self.layout, per_class
        run_job(&job, NULL, 0, False, self.threads)
        return 0

    @cython.final
    cdef double* hold_columns(self, Py_ssize_t n_rows, Py_ssize_t count) except NULL nogil:
        """Become a dense matrix by columns, whose values the caller fills in."""
        self.version += 1
        self.layout.n_rows, self.layout.n_columns = n_rows, count
        self.reserve_dense(n_rows, count)
        self.describe(<double>n_rows * count)
        return self.dense_values

    @cython.final
    cdef int reserve_dense(self, Py_ssize_t n_rows, Py_ssize_t count) except -1 nogil:
        self.reserve(&self.dense_values, count * n_rows)
        self.layout.dense = DenseBlock(
            count, NULL, <char*>self.dense_values, FLOAT64, BY_COLUMN if n_rows > 1 else BY_ROW,
            sizeof(double), n_rows * sizeof(double),
        )
        return 0

    @cython.final
    cdef int copy_columns(
        self, Design source, const int64_t* columns, Py_ssize_t count
    ) except -1 nogil:
        """Become a compact copy of some columns of `source`, centred and with its intercept.

        Dense columns stay dense, and the others make one CSR block.
        """
        cdef Layout* x = &self.layout
        cdef Py_ssize_t n_stored = 0
        memset(x, 0, sizeof(Layout))
        x.n_rows, x.n_columns, x.has_intercept = source.n_rows, count, source.has_intercept
        self.version += 1
        if is_all_dense(&source.layout):
            self.copy_dense_columns(source, columns, count)
        elif source.n_dense:
            self.copy_dense_block(source, columns)
        if not is_all_dense(&source.layout) and (x.dense.n_columns < count or count == 0):
            n_stored = max(self.copy_stored_values(source, columns), 1)
        self.describe(<double>x.dense.n_columns * x.n_rows + n_stored)
        return 0

    @cython.final
    cdef int copy_dense_columns(
        self, Design source, const int64_t* columns, Py_ssize_t count
    ) except -1 nogil:
        """`columns` count within the dense block, here and in `gather`."""
        self.reserve_dense(source.n_rows, count)
        return source.gather(columns, count, self.dense_values)

    @cython.final
    cdef int copy_dense_block(self, Design source, const int64_t* columns) except -1 nogil:
        """Those of the columns that are dense, if `source` has other blocks too."""
        cdef Py_ssize_t n_columns = self.layout.n_columns, count = 0, j
        self.reserve(&self.dense_columns, 2 * n_columns)
        cdef int64_t* within = self.dense_columns + n_columns
        cdef int32_t* places = places_of(
            source.layout.dense.columns, source.n_dense, source.n_columns
        )
        for j in range(n_columns):
            self.dense_columns[count], within[count] = j, places[columns[j]]
            count += within[count] >= 0
        release(&places)
        if count:
            self.copy_dense_columns(source, within, count)
        if 0 < count < n_columns:
            self.layout.dense.columns = self.dense_columns
        return 0

    @cython.final
    cdef int gather(self, const int64_t* columns, Py_ssize_t count, double* out) except -1 nogil:
        cdef Job job
        job.function, job.n_items = gather_rows, self.n_rows
        job.work = tuning.GATHER_WORK * count * self.n_rows
        job.layout, job.operand, job.option, job.out = self.layout, columns, count, out
        run_job(&job, NULL, 0, False, self.threads)
        return 0

    @cython.final
    cdef Py_ssize_t copy_stored_values(self, Design source, const int64_t* columns) except -1 nogil:
        """Returns how many the columns have."""
        cdef SparseBlock* block = &self.layout.sparse
        cdef Py_ssize_t most = kernels.count_stored(&source.layout) + 1, count
        self.reserve(&self.values, most)  # only the pages that are written take memory
        self.reserve(&self.indices, most // 2 + 1)
        self.reserve(&self.row_starts, source.n_rows + 1)
        cdef int32_t* places = places_of(columns, self.layout.n_columns, source.n_columns)
        try:
            count = kernels.select_sparse_columns(
                &source.layout, places, self.values, self.indices, self.row_starts
            )
        finally:
            release(&places)
        self.values[count] = self.indices[count] = 0
        block.values, block.has_short_rows = <char*>self.values, count < SHORT_ROW * source.n_rows
        block.row_starts, block.columns32 = self.row_starts, self.indices
        return count

    def transposed_times(self, values, bint squared=False):
        """X' values, for a row of values for each row. `squared` squares each entry of X."""
        cdef Py_ssize_t n_outputs = values.shape[1]
        values, out = np.ascontiguousarray(values, float), empty(self.n_terms * n_outputs + SPARE)
        cdef const double* given = doubles_of(values)
        cdef double* sums = doubles_of(out)
        with nogil:
            self.transposed_product(&self.layout, given, n_outputs, squared, sums)
        return out[:-SPARE]

    def column_sums(self, weights, bint squared):
        """`transposed_times` for the columns alone, and one weight a row or None for ones."""
        out = empty(self.n_terms + SPARE)
        cdef const double* given = doubles_of(weights)
        cdef double* sums = doubles_of(out)
        with nogil:
            self.transposed_product(&self.layout, given, 1, squared, sums)
        return out[: self.n_columns]

    def gram(self, weights, per_class=None):
        """A padded `weighted_gram` or, with `per_class`, the `class_gram` of those residuals."""
        cdef Py_ssize_t n_outputs = 1 if per_class is None else per_class.shape[1]
        out = empty((self.n_terms * n_outputs, padded_width(self.n_terms * n_outputs)))
        cdef Square square = square_of(out)
        cdef RowData data = RowData(
            n_outputs, NULL, doubles_of(weights), NULL, doubles_of(per_class), NULL, NULL
        )
        with nogil:
            if data.curvatures:
                self.class_gram(&self.layout, &data, 1, square)
            else:
                self.weighted_gram(&self.layout, data.weights, square)
        return out

    def forms(self, matrix, per_class):
        """`quadratic_forms` of a matrix with padded rows."""
        out, spare = empty(self.n_rows), empty(matrix.size + SPARE)
        cdef Square square = square_of(matrix)
        cdef const double* factors = doubles_of(per_class)
        cdef double* scratch = doubles_of(spare)
        cdef double* forms = doubles_of(out)
        with nogil:
            self.quadratic_forms(square, scratch, forms, factors)
        return out

    def copied_columns(self, columns):
        """What `copy_columns` makes: a dense array, its columns, and the arrays of a CSR matrix.

        Each is None if the copy does not need it.
        """
        cdef Design part = Design.__new__(Design)
        columns = np.ascontiguousarray(columns, np.int64)
        cdef const int64_t* wanted = <int64_t*>address_of(columns)
        cdef Py_ssize_t count = len(columns), size
        with nogil:
            part.copy_columns(self, wanted, count)
        dense = dense_columns = sparse = None
        if part.dense_values:
            dense = shared_array(part.dense_values, part.n_dense * self.n_rows, np.float64)
            dense = dense.reshape(part.n_dense, self.n_rows).T
        if part.layout.dense.columns:
            dense_columns = to_array(part.dense_columns, part.n_dense, np.int64)
        if part.row_starts:
            size = max(part.row_starts[self.n_rows], 1)
            sparse = (
                shared_array(part.values, size, np.float64),
                shared_array(part.indices, size, np.int32),
                shared_array(part.row_starts, self.n_rows + 1, np.int64),
            )
        return dense, dense_columns, sparse


cdef Layout some_rows(
    const Layout* layout, Py_ssize_t first, Py_ssize_t count, int64_t* picked
) noexcept nogil:
    """`count` rows from `first`, which it lists in `picked`."""
    cdef Layout rows = layout[0]
    cdef Py_ssize_t i
    for i in range(count):
        picked[i] = source_row(layout, first + i)
    rows.picked, rows.n_rows = picked, count
    return rows


cdef int32_t* places_of(
    const int64_t* columns, Py_ssize_t count, Py_ssize_t n_columns
) except NULL nogil:
    """For each of `n_columns`, its place among `columns`, or -1. The caller releases them."""
    cdef int32_t* places = <int32_t*>allocate(n_columns // 2 + 1)
    cdef Py_ssize_t j
    memset(places, -1, n_columns * sizeof(int32_t))
    for j in range(count):
        places[columns[j]] = j
    return places


cdef int gram_of_table(
    const double* table, Py_ssize_t stride, Py_ssize_t n_rows, const double* weights, Square out,
    object threads,
) except -1 nogil:
    """As `Design.weighted_gram`, for a table of doubles by rows."""
    cdef Job job
    memset(&job, 0, sizeof(Job))
    job.function, job.n_items, job.work = add_products, n_rows, n_rows * panel_work(out.size, 1)
    job.layout.n_rows, job.layout.n_columns, job.data.weights = n_rows, out.size, weights
    job.layout.dense = DenseBlock(out.size, NULL, <char*>table, FLOAT64, BY_ROW, 8 * stride, 8)
    run_job(&job, out.values, out.size * out.stride, True, threads)
    return 0


cdef bint is_mapped(X) except -1:
    """Whether X is a view of a memory map."""
    return is_mapped(X.base) if isinstance(X.base, np.ndarray) else isinstance(X.base, mmap)


cdef double sweep_rows(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* sums
) except? -1 nogil:
    cdef const double* coefficients = <const double*>job.operand
    return kernels.sweep(
        &job.layout, <Pointwise>job.option, &job.data, coefficients, start, stop, sums
    )


cdef double add_products(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* sums
) except? -1 nogil:
    cdef bint by_values = job.option
    if job.data.curvatures and by_values:
        kernels.add_sparse_pair_sums(&job.layout, &job.data, start, stop, sums)
    elif job.data.curvatures:
        kernels.add_pair_sums(&job.layout, &job.data, start, stop, sums)
    elif by_values:
        kernels.add_sparse_gram(&job.layout, job.data.weights, start, stop, Span(0, 0), sums)
    else:
        kernels.add_gram(&job.layout, job.data.weights, start, stop, sums)
    return 0


cdef double add_bordered_products(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* sums
) except? -1 nogil:
    return kernels.add_sparse_gram(
        &job.layout, job.data.weights, start, stop, job.layout.categorical.largest, sums
    )


cdef double fill_forms(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* _
) except? -1 nogil:
    return kernels.quadratic_forms(
        &job.layout, (<Square*>job.operand)[0], job.data.curvatures, start, stop, <double*>job.out
    )


cdef double gather_rows(
    const Job* job, Py_ssize_t start, Py_ssize_t stop, double* _
) except? -1 nogil:
    kernels.select_dense_columns(
        &job.layout, <const int64_t*>job.operand, job.option, start, stop, <double*>job.out
    )
    return 0
