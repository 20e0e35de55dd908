# The distributions of a row's target. All that differs between two classes and more is here.
#
# A pass for the loss leaves `curvatures` behind: n_outputs numbers a row, from which the family
# rebuilds the row's Hessian in its logits.

cdef double null_loss(
    const double* weights, Py_ssize_t n_classes, bint has_intercept
) noexcept nogil:
    cdef double total = 0, loss = 0
    cdef Py_ssize_t k
    for k in range(n_classes):
        total += weights[k]
    for k in range(n_classes):
        loss += weights[k] * log(total / weights[k] if has_intercept else <double>n_classes)
    return loss


cdef class Family:
    cdef readonly Py_ssize_t n_classes, n_outputs
    cdef readonly Pointwise loss
    cdef Pointwise hessian_product, dual_point
    cdef readonly bint has_shares  # see `logistic_share_loss` and `softmax_share_loss`
    cdef Py_ssize_t target_size    # in bytes, for one row
    cdef double misclassification_loss  # the least that a row on the wrong side has

    def __cinit__(self, *_):
        self.target_size = sizeof(float)

    cdef void weigh_classes(
        self, const RowData* data, Py_ssize_t n_rows, double* out
    ) noexcept nogil:
        """The total weight of each class."""
        cdef Py_ssize_t i
        clear(out, self.n_classes)
        for i in range(n_rows):
            out[<Py_ssize_t>data.targets[i]] += data.weights[i] if data.weights else 1

    cdef void null_intercepts(self, const double* class_weights, double* out) noexcept nogil:
        """The best intercepts when all other coefficients are zero."""

    cdef double null_loss(self, const double* class_weights, bint has_intercept) noexcept nogil:
        """The loss there, if there are no offsets."""
        return null_loss(class_weights, self.n_classes, has_intercept)

    cdef void project(self, double* coefficients, Py_ssize_t size) noexcept nogil:
        """Remove any part that changes no probability. That can only lower a ridge penalty."""

    def sum_to_zero(self, coefficients):
        """`project` a contiguous array, in place."""
        self.project(doubles_of(coefficients), coefficients.size)

    cdef void variances(
        self, const double* curvatures, Py_ssize_t count, double* out
    ) noexcept nogil:
        """The diagonal entry of a row's Hessian, for each of these curvatures."""

    cdef void traces(self, const double* curvatures, Py_ssize_t n_rows, double* out) noexcept nogil:
        """The trace of each row's Hessian."""

    cdef double own_probability(
        self, const RowData* data, const double* curvatures, Py_ssize_t row
    ) noexcept nogil:
        """A lower bound on the probability that a row gives to each class that it has."""

    cdef void damp(self, double* curvatures, Py_ssize_t n_rows, double share) noexcept nogil:
        """Add to the rows' curvature this share of what they have in all."""

    cdef int hessian(
        self, Design design, const Layout* rows, const RowData* data, double* scratch, Square out
    ) except -1 nogil:
        """The upper triangle of the loss's Hessian. `scratch` has a number for each row."""

    cdef int intercept_hessian(
        self, const RowData* data, Py_ssize_t n_rows, Square out
    ) except -1 nogil:
        """The same for the intercepts alone."""


cdef inline double inverse_square_margin(double probability) noexcept nogil:
    """As a curvature, it lets each margin move in proportion to its size."""
    cdef double margin = 1 - log(probability + TINY)
    return 1 / (margin * margin)


cdef class Binomial(Family):
    """log(1 + exp(z)) - y z, for the log-odds z. Its curvatures are the variances p (1 - p)."""

    def __init__(self, bint has_shares=False):
        self.n_classes, self.n_outputs, self.misclassification_loss = 2, 1, log(2)
        self.loss, self.hessian_product = LOGISTIC_LOSS, LOGISTIC_HESSIAN
        self.dual_point, self.has_shares = LOGISTIC_DUAL_POINT, has_shares
        if has_shares:
            self.loss, self.target_size = LOGISTIC_SHARE_LOSS, sizeof(double)

    cdef void weigh_classes(
        self, const RowData* data, Py_ssize_t n_rows, double* out
    ) noexcept nogil:
        cdef Py_ssize_t n_positive = 0, i
        cdef const double* shares = <const double*>data.targets
        cdef double zeros = 0, ones = 0
        if self.has_shares:
            for i in range(n_rows):
                zeros += weight_at(data, i) * (1 - shares[i])
                ones += weight_at(data, i) * shares[i]
            out[0], out[1] = zeros, ones
            return
        if data.weights:
            Family.weigh_classes(self, data, n_rows, out)
            return
        for i in range(n_rows):  # counting is several times as fast
            n_positive += data.targets[i] > 0
        out[0], out[1] = n_rows - n_positive, n_positive

    cdef void null_intercepts(self, const double* class_weights, double* out) noexcept nogil:
        out[0] = log(class_weights[1]) - log(class_weights[0])

    cdef void variances(
        self, const double* curvatures, Py_ssize_t count, double* out
    ) noexcept nogil:
        memmove(out, curvatures, count * sizeof(double))

    cdef void traces(self, const double* curvatures, Py_ssize_t n_rows, double* out) noexcept nogil:
        copy(out, curvatures, n_rows)

    cdef double own_probability(
        self, const RowData* data, const double* curvatures, Py_ssize_t row
    ) noexcept nogil:
        return curvatures[row]

    cdef void damp(self, double* curvatures, Py_ssize_t n_rows, double share) noexcept nogil:
        cdef double total = 0, shares = 0
        cdef Py_ssize_t i
        for i in range(n_rows):
            total += curvatures[i]
            shares += inverse_square_margin(curvatures[i])
        for i in range(n_rows):
            curvatures[i] += share * total / shares * inverse_square_margin(curvatures[i])

    cdef int hessian(
        self, Design design, const Layout* rows, const RowData* data, double* scratch, Square out
    ) except -1 nogil:
        clear(scratch, rows.n_rows)
        kernels.weighted_axpy(scratch, 1, data.weights, data.curvatures, rows.n_rows)
        return design.weighted_gram(rows, scratch, out)

    cdef int intercept_hessian(
        self, const RowData* data, Py_ssize_t n_rows, Square out
    ) except -1 nogil:
        out.values[0] = kernels.dot(data.weights, data.curvatures, n_rows)
        return 0


@cython.final
cdef class Multilabel(Binomial):
    """A two-class loss for each of several outputs, so that their fits share each pass.

    The outputs fill whole vectors, and a row has a target for each. Only `MultilabelPlan` suits it.
    Its classes are each output's two in turn, and share the rows' weight equally.
    """

    def __init__(self, Py_ssize_t n_labels):
        Binomial.__init__(self)
        self.n_classes, self.n_outputs = 2 * n_labels, n_labels
        self.target_size = n_labels * sizeof(float)

    cdef void weigh_classes(
        self, const RowData* data, Py_ssize_t n_rows, double* out
    ) noexcept nogil:
        cdef Py_ssize_t n_labels = self.n_outputs, i, k
        cdef double weight
        clear(out, self.n_classes)
        for i in range(n_rows):
            weight = weight_at(data, i) / n_labels
            for k in range(n_labels):
                out[2 * k + <Py_ssize_t>data.targets[i * n_labels + k]] += weight

    cdef void null_intercepts(self, const double* class_weights, double* out) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_outputs):
            Binomial.null_intercepts(self, class_weights + 2 * k, out + k)

    cdef double null_loss(self, const double* class_weights, bint has_intercept) noexcept nogil:
        cdef double loss = 0
        cdef Py_ssize_t k
        for k in range(self.n_outputs):
            loss += self.n_outputs * null_loss(class_weights + 2 * k, 2, has_intercept)
        return loss

    cdef int intercept_hessian(
        self, const RowData* data, Py_ssize_t n_rows, Square out
    ) except -1 nogil:
        cdef Py_ssize_t i, k
        clear(out.values, out.size * out.stride)
        for i in range(n_rows):
            for k in range(out.size):
                row_of(out, k)[k] += data.weights[i] * data.curvatures[i * out.size + k]
        return 0


cdef class Multinomial(Family):
    """log(sum_k exp(z_k)) - z_y. Its curvatures are the probabilities p, for diag(p) - p p'."""

    def __init__(self, Py_ssize_t n_classes, bint has_shares=False):
        self.has_shares = has_shares
        self.n_classes = self.n_outputs = n_classes
        self.loss, self.hessian_product = SOFTMAX_LOSS, SOFTMAX_HESSIAN
        self.dual_point, self.misclassification_loss = SOFTMAX_DUAL_POINT, log(2)
        if has_shares:
            self.loss, self.target_size = SOFTMAX_SHARE_LOSS, (n_classes + 1) * sizeof(double)

    cdef inline const double* shares_of(self, const RowData* data, Py_ssize_t row) noexcept nogil:
        return <const double*>data.targets + row * (self.n_classes + 1)

    cdef void weigh_classes(
        self, const RowData* data, Py_ssize_t n_rows, double* out
    ) noexcept nogil:
        cdef Py_ssize_t i
        if not self.has_shares:
            Family.weigh_classes(self, data, n_rows, out)
            return
        clear(out, self.n_classes)
        for i in range(n_rows):
            kernels.axpy(out, weight_at(data, i), self.shares_of(data, i), self.n_classes)

    cdef void null_intercepts(self, const double* class_weights, double* out) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.n_classes):
            out[k] = log(class_weights[k])
        self.project(out, self.n_classes)

    cdef void project(self, double* coefficients, Py_ssize_t size) noexcept nogil:
        kernels.subtract_means(coefficients, size, self.n_classes)

    cdef void variances(
        self, const double* curvatures, Py_ssize_t count, double* out
    ) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(count):
            out[i] = curvatures[i] * (1 - curvatures[i])

    cdef void traces(self, const double* curvatures, Py_ssize_t n_rows, double* out) noexcept nogil:
        kernels.total_variances(curvatures, n_rows, self.n_classes, out)

    cdef double own_probability(
        self, const RowData* data, const double* curvatures, Py_ssize_t row
    ) noexcept nogil:
        cdef const double* p = curvatures + row * self.n_classes
        cdef double least = 1
        cdef Py_ssize_t k
        if not self.has_shares:
            return p[<Py_ssize_t>data.targets[row]]
        for k in range(self.n_classes):
            least = min(least, p[k] if self.shares_of(data, row)[k] > 0 else 1)
        return least

    cdef void damp(self, double* curvatures, Py_ssize_t n_rows, double share) noexcept nogil:
        cdef Py_ssize_t n_classes = self.n_classes, i, k
        cdef double total = 0, shares = 0, row_total
        cdef double* p = curvatures
        for i in range(n_rows * n_classes):
            total += p[i] * (1 - p[i])
            shares += inverse_square_margin(p[i]) * (1 - p[i])
        for i in range(n_rows):
            p, row_total = curvatures + i * n_classes, 0
            for k in range(n_classes):
                p[k] += share * total / shares * inverse_square_margin(p[k]) * (1 - p[k])
                row_total += p[k]
            scale(p, 1 / row_total, p, n_classes)

    cdef int hessian(
        self, Design design, const Layout* rows, const RowData* data, double* scratch, Square out
    ) except -1 nogil:
        return design.class_gram(rows, data, -1, out)

    cdef int intercept_hessian(
        self, const RowData* data, Py_ssize_t n_rows, Square out
    ) except -1 nogil:
        # The diagonal follows from the rest, which avoids all cancellation.
        cdef Py_ssize_t n_classes = self.n_classes, k, other
        cdef Layout p = as_matrix(data.curvatures, n_rows, n_classes)
        clear(out.values, out.size * out.stride)
        kernels.add_gram(&p, data.weights, 0, n_rows, out.values)
        for k in range(n_classes):
            row_of(out, k)[k] = 0
        for k in range(n_classes):
            for other in range(k + 1, n_classes):
                row_of(out, k)[k] += row_of(out, k)[other]
                row_of(out, other)[other] += row_of(out, k)[other]
                row_of(out, k)[other] *= -1
        return 0


cdef Layout as_matrix(
    const double* values, Py_ssize_t n_rows, Py_ssize_t n_columns
) noexcept nogil:
    cdef Layout layout
    memset(&layout, 0, sizeof(Layout))
    layout.n_rows, layout.n_columns = n_rows, n_columns
    layout.dense = DenseBlock(
        n_columns, NULL, <const char*>values, FLOAT64, BY_ROW, 8 * n_columns, sizeof(double)
    )
    return layout
