# What each way to solve a problem is expected to cost, in the units of tuning.pxi.

cdef struct Factoring:
    # Quasi-Newton steps from the factor of a sampled Hessian.
    double n_samples
    double refresh_cost  # in iterations
    double excess        # of a refresh over an iteration, in work
    double work          # of a whole fit; infinite if the factors would not fit in memory


cdef inline double step_work(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    return pass_work(shape, n_outputs) + shape.latency + tuning.STEP_WORK


cdef Factoring factoring(Shape shape, Py_ssize_t n_outputs, bint is_whole) noexcept nogil:
    """With the whole Hessian, or else with a block for each class."""
    cdef Py_ssize_t n_blocks = 1 if is_whole else n_outputs
    cdef double n_rows = shape.n_rows, size = shape.n_terms * n_outputs // n_blocks
    cdef double step = step_work(shape, n_outputs) + n_blocks * size * size
    cdef double per_row = n_blocks * gram_work(shape, n_outputs // n_blocks)
    # A step cuts the gap by about size / samples, until the factor's age sets the limit.
    cdef double n_samples = max(
        step / per_row, (tuning.WHOLE_SAMPLES if is_whole else tuning.BLOCK_SAMPLES) * size
    )
    n_samples = min(n_samples, max(tuning.AMPLE_SAMPLES * size, tuning.LEAST_SAMPLED * n_rows))
    cdef double least_saving = tuning.LEAST_SAMPLING_WORK
    if has_rare_columns(shape):
        n_samples, least_saving = tuning.RARE_COLUMN_SAMPLES * n_samples, max(
            least_saving, 3 * step
        )
    if n_samples > n_rows / 2 or n_rows * per_row < least_saving:
        n_samples = INFINITY
    cdef double refresh = min(n_samples, n_rows) * per_row + shape.latency
    refresh += n_blocks * (size * size * size / tuning.FACTOR_SPEED + 2 * n_rows)
    cdef double n_steps = tuning.WHOLE_STEPS if is_whole else tuning.BLOCK_STEPS
    cdef double work = tuning.REFRESHES * refresh + n_steps * step
    if n_blocks * size * size > memory_budget(shape) or (n_outputs == 1 and not is_whole):
        work = INFINITY
    return Factoring(n_samples, refresh / step, refresh - step, work)


cdef struct SingleCosts:
    # Conjugate gradients on a `SingleHessian`. A cost is infinite if its factors would not fit.
    double shared, blocks  # of each preconditioner for one step, in products
    double work            # of a whole fit


cdef SingleCosts single_costs(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    cdef double n_rows = shape.n_rows, size = shape.n_terms
    cdef double n_pairs = n_rows * most_pairs(n_outputs) / 2
    cdef double product = pairs_product_work(shape, n_rows, n_pairs) + 8 * size * n_outputs
    cdef double per_pair = panel_work(size, 1) / 2
    cdef double factor = size * size * size / tuning.FACTOR_SPEED
    cdef double shared = min(tuning.SHARED_PAIRS * size, n_pairs) * per_pair + factor
    cdef double blocks = min(tuning.BLOCK_PAIRS * size * n_outputs, n_pairs) * per_pair
    blocks += n_outputs * factor
    cdef double step = 2 * step_work(shape, n_outputs) + tuning.STEP_PRODUCTS * product
    cdef double work = tuning.SINGLE_STEPS * (step + min(shared, tuning.STEP_PRODUCTS * product))
    return SingleCosts(
        shared / product if size * size <= memory_budget(shape) else INFINITY,
        blocks / product if n_outputs * size * size <= memory_budget(shape) else INFINITY, work,
    )


cdef inline bint is_wide(Shape shape) noexcept nogil:
    """Whether a Hessian would be far larger than X."""
    return shape.n_terms > max(2 * shape.n_rows, tuning.FEWEST_WIDE_TERMS)


cdef double product_work(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    """One iteration of conjugate gradients."""
    return step_work(shape, n_outputs) + 6 * shape.n_terms * n_outputs


cdef double smooth_work(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    """A fit by the cheapest method."""
    cdef double product = product_work(shape, n_outputs)
    cdef bint is_dense_softmax = n_outputs > 1 and not has_rare_columns(shape)
    if is_wide(shape):
        return product * (tuning.WIDE_SOFTMAX_PRODUCTS if is_dense_softmax else tuning.PRODUCTS)
    return min(
        tuning.PRODUCTS * product,
        factoring(shape, n_outputs, True).work,
        factoring(shape, n_outputs, False).work,
    )


cdef double row_span_work(Shape shape, Py_ssize_t n_outputs) except -1:
    """The rows' inner products, their factor, a square problem, and the way back."""
    cdef double n = shape.n_rows
    cdef Shape square = Shape(shape.n_rows, shape.n_rows, shape.n_rows, n * n, shape.has_intercept)
    square.n_replaced = shape.n_stored
    cdef double inside = row_gram_work(shape) + n * n * n / tuning.FACTOR_SPEED + smooth_work(
        square, n_outputs
    )
    return 1.6 * inside + 4 * step_work(shape, n_outputs) + tuning.WARM_START_WORK


cdef double dual_work(Shape shape) noexcept nogil:
    """Each visit solves an equation. The ascent is quick only where the rows hardly overlap."""
    cdef double epoch = 2 * pass_work(shape, 1) + tuning.DUAL_VISIT_WORK * shape.n_rows
    epoch += tuning.WARM_START_WORK / 4
    return tuning.DUAL_EPOCHS * (1 + 8.0 * shape.n_rows / shape.n_terms) * epoch


cdef double epoch_work(Shape shape, Py_ssize_t n_outputs) noexcept nogil:
    """Of coordinate descent on the columns, which runs on one thread."""
    return (2 * pass_work(shape, 1) + tuning.VISIT_WORK * shape.n_terms) * n_outputs


cdef double gram_newton_work(Factoring way, double size) noexcept nogil:
    """Each step also has some epochs of coordinate descent on the Hessian."""
    return way.work + tuning.GRAM_EPOCHS * size * size


def rows_to_sample(Shape shape, Py_ssize_t n_outputs):
    """For a Hessian that is nearly as good as that of all rows."""
    return factoring(shape, n_outputs, True).n_samples
