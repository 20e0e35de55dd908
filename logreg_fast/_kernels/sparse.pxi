# Products with the rows of a CSR matrix. Indices may be unsorted, and duplicates add up.

ctypedef fused column_index:
    int32_t
    int64_t

cdef enum SparseTask:
    SCORES, GRADIENT, GRADIENT_OF_SQUARES, COPY


cdef inline double sparse_dot(
    const real* values, const column_index* columns, Py_ssize_t count, const double* vector
) noexcept nogil:
    cdef double[4] sums = [0, 0, 0, 0]
    # A short row gets one loop, since the end of each is a branch that cannot be predicted.
    cdef Py_ssize_t whole = count - count % 4 if count >= 16 else 0, at, k
    for at in range(0, whole, 4):
        for k in range(4):
            sums[k] += values[at + k] * vector[columns[at + k]]
    for at in range(whole, count):
        sums[0] += values[at] * vector[columns[at]]
    return (sums[0] + sums[1]) + (sums[2] + sums[3])


cdef inline void sparse_axpy(
    const real* values, const column_index* columns, Py_ssize_t count, bint squared,
    double factor, double* out,
) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(count):
        out[columns[at]] += (factor * values[at] if squared else factor) * values[at]


cdef inline void add_sparse_scores(
    const real* values, const column_index* columns, Py_ssize_t count,
    const double* coefficients, Py_ssize_t width, double* scores,
) noexcept nogil:
    cdef Py_ssize_t at, k
    cdef vec total
    for k from 0 <= k < width by LANES:
        total = load(scores + k)
        for at in range(count):
            total = multiply_add(
                splat(values[at]), load(coefficients + columns[at] * width + k), total
            )
        store(scores + k, total)


cdef inline void add_sparse_gradient(
    const real* values, const column_index* columns, Py_ssize_t count, bint squared,
    const double* residuals, Py_ssize_t width, double* sums,
) noexcept nogil:
    cdef Py_ssize_t at, k
    cdef double* out
    cdef vec value
    for at in range(count):
        value = splat(<double>values[at] * values[at] if squared else values[at])
        out = sums + columns[at] * width
        for k from 0 <= k < width by LANES:
            store(out + k, multiply_add(value, load(residuals + k), load(out + k)))


cdef void work_on_rows(
    const real* all_values, const column_index* all_columns, const Layout* layout, SparseTask task,
    Panel rows, Py_ssize_t width, const double* operand, double* out,
) noexcept nogil:
    cdef bint squared = task == GRADIENT_OF_SQUARES
    cdef const real* values
    cdef const column_index* columns
    cdef Py_ssize_t i, start, count
    for i in range(rows.count):
        start = layout.row_starts[rows.rows[i]]
        count = layout.row_starts[rows.rows[i] + 1] - start
        values, columns = all_values + start, all_columns + start
        if task == COPY:
            memset(out + i * width, 0, layout.n_columns * sizeof(double))
            sparse_axpy(values, columns, count, False, operand[i], out + i * width)
        elif task == SCORES and width == 1:
            out[i] += sparse_dot(values, columns, count, operand)
        elif task == SCORES:
            add_sparse_scores(values, columns, count, operand, width, out + i * width)
        elif width == 1:
            sparse_axpy(values, columns, count, squared, operand[i], out)
        else:
            add_sparse_gradient(values, columns, count, squared, operand + i * width, width, out)


cdef void work_on_sparse(
    const Layout* layout, SparseTask task, Panel rows, Py_ssize_t width,
    const double* operand, double* out,
) noexcept nogil:
    """Do `task` for the rows that `rows` lists."""
    cdef const double* doubles = <const double*>layout.values
    cdef const float* floats = <const float*>layout.values
    if layout.element == FLOAT64 and layout.columns32:
        work_on_rows(doubles, layout.columns32, layout, task, rows, width, operand, out)
    elif layout.element == FLOAT64:
        work_on_rows(doubles, layout.columns64, layout, task, rows, width, operand, out)
    elif layout.columns32:
        work_on_rows(floats, layout.columns32, layout, task, rows, width, operand, out)
    else:
        work_on_rows(floats, layout.columns64, layout, task, rows, width, operand, out)
