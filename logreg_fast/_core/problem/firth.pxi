# Firth's (1993) penalised likelihood for two classes.

@cython.final
cdef class FirthDatafit(LocalDatafit):
    """loss + log(det(I0) / det(I)) / 2, where I = sum_i s_i p_i (1 - p_i) x_i x_i'.

    I0 is I with every p_i at 1/2, where it is largest. It moves no optimum, but makes the value
    positive and independent of the columns' units, as a relative gap needs. The value is infinite
    where I is singular. A point's curvatures are the rows' variances, and then the inverse of I.
    """

    cdef Monitor monitor
    cdef double largest     # log det(I0)
    cdef double* halves     # a 1/2 for each row
    cdef double* row_terms  # s p (1 - p), and then the leverages
    cdef double* leverages
    cdef double* items
    cdef double* scratch

    def __cinit__(self, *_):
        self.monitor = Monitor()

    cdef int measure(self) except -1 nogil:
        cdef Py_ssize_t n_rows = self.design.n_rows, i
        LocalDatafit.measure(self)
        self.reserve(&self.halves, n_rows)
        self.reserve(&self.row_terms, n_rows)
        self.reserve(&self.leverages, n_rows)
        self.reserve(&self.items, square_items(self.design.n_terms))
        self.reserve(&self.scratch, self.design.n_terms)
        for i in range(n_rows):
            self.halves[i], self.row_terms[i] = 0.5, weight_at(&self.data, i) / 4
        self.largest = self.factorise_information()
        return 0

    cdef double factorise_information(self) except? -1 nogil:
        """Of the rows weighted by `row_terms`. Returns its log determinant, or -inf."""
        cdef Square factor = square_at(self.items, self.design.n_terms)
        cdef double total = 0
        cdef Py_ssize_t j
        self.design.weighted_gram(&self.design.layout, self.row_terms, factor)
        self.monitor.spend(self.design.n_rows * gram_work(self.design, 1))
        if factorise_information(factor, self.monitor):
            return -INFINITY
        for j in range(factor.size):
            total += 2 * log(row_of(factor, j)[j])
        return total

    cdef inline Square covariance_at(self, Point point) noexcept nogil:
        return square_at(point.curvatures + round_up(self.design.n_rows, 8), self.design.n_terms)

    cdef int evaluate_at(self, Point point) except -1 nogil:
        cdef Py_ssize_t n_rows = self.design.n_rows, i
        point.reserve(&point.curvatures, round_up(n_rows, 8) + square_items(self.design.n_terms))
        point.loss = self.sum_loss(point.coefficients, point.gradient, point.curvatures)
        for i in range(n_rows):
            self.row_terms[i] = weight_at(&self.data, i) * point.curvatures[i]
        cdef double found = self.factorise_information() if isfinite(point.loss) else -INFINITY
        if not (isfinite(found) and isfinite(self.largest)):
            point.loss = INFINITY
            return 0
        point.loss += (self.largest - found) / 2
        invert(square_at(self.items, self.design.n_terms), self.covariance_at(point))
        return self.add_penalty_gradient(point)

    cdef int add_penalty_gradient(self, Point point) except -1 nogil:
        """sum_i h_i (p_i - 1/2) x_i, which is that of a loss with leverages h as its weights."""
        cdef Py_ssize_t i
        cdef RowData data = RowData(
            1, <float*>self.halves, self.leverages, self.data.offsets, NULL, NULL, NULL
        )
        self.design.quadratic_forms(self.covariance_at(point), self.items, self.leverages)
        for i in range(self.design.n_rows):
            self.leverages[i] *= self.row_terms[i]
        self.design.sweep(
            &self.design.layout, LOGISTIC_SHARE_LOSS, &data, point.coefficients, self.scratch
        )
        kernels.axpy(point.gradient, 1, self.scratch, self.design.n_terms)
        return 0
