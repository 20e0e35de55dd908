# The kernels that the core calls. api.py binds them to the variant for this processor.

from libc.stdint cimport int32_t, int64_t

from .types cimport Layout, PairProduct, Pairs, Pointwise, RowData, Singles, Span, Square, Terms

# simd/
cdef Py_ssize_t lanes() noexcept nogil
cdef double dot(const double* a, const double* b, Py_ssize_t size) noexcept nogil
cdef double weighted_dot(
    const double* a, const double* weights, const double* b, Py_ssize_t size
) noexcept nogil
cdef void axpy(double* y, double a, const double* x, Py_ssize_t size) noexcept nogil
cdef void weighted_axpy(
    double* y, double a, const double* weights, const double* x, Py_ssize_t size
) noexcept nogil
cdef void subtract_means(double* table, Py_ssize_t size, Py_ssize_t width) noexcept nogil

# linalg/
cdef Py_ssize_t factorise_rows(
    Square factor, const double* least_pivots, Py_ssize_t start, Py_ssize_t stop, bint keep_small
) noexcept nogil
cdef void solve_lower(Square factor, double* x) noexcept nogil
cdef void solve_upper(Square factor, double* x) noexcept nogil
cdef void solve_columns(
    Square factor, double* table, Py_ssize_t stride, Py_ssize_t width
) noexcept nogil
cdef void append_to_factor(Square factor, double* column, double least_pivot) noexcept nogil
cdef void remove_from_factor(Square factor, Py_ssize_t place) noexcept nogil

# matrix/
cdef int locate_matrix(Layout* layout, object X) except -1
cdef Py_ssize_t count_stored(const Layout* layout) noexcept nogil
cdef int add_gram(
    const Layout* layout, const double* weights, Py_ssize_t start, Py_ssize_t stop, double* out
) except -1 nogil
cdef int add_sparse_gram(
    const Layout* layout, const double* weights, Py_ssize_t start, Py_ssize_t stop, Span diagonal,
    double* out,
) except -1 nogil
cdef int add_pair_sums(
    const Layout* layout, const RowData* data, Py_ssize_t start, Py_ssize_t stop, double* table
) except -1 nogil
cdef int add_sparse_pair_sums(
    const Layout* layout, const RowData* data, Py_ssize_t start, Py_ssize_t stop, double* table
) except -1 nogil
cdef void spread_pair_sums(
    const double* table, Py_ssize_t n_classes, double sign, Square out
) noexcept nogil
cdef void select_dense_columns(
    const Layout* layout, const int64_t* columns, Py_ssize_t count, Py_ssize_t start,
    Py_ssize_t stop, double* out,
) noexcept nogil
cdef Py_ssize_t select_sparse_columns(
    const Layout* layout, const int32_t* places, double* values, int32_t* columns,
    int64_t* row_starts,
) except -1 nogil
cdef int transpose_sparse(
    const Layout* layout, int64_t* n_dealt, double* values, int32_t* rows, int64_t* starts
) except -1 nogil
cdef void dense_medians(const Layout* sample, double* out) noexcept nogil
cdef int quadratic_forms(
    const Layout* layout, Square upper, const double* per_class, Py_ssize_t start, Py_ssize_t stop,
    double* out,
) except -1 nogil
cdef double copy_to_singles(
    const Layout* layout, Py_ssize_t start, Py_ssize_t stop, Singles out, double* squares
) except? -1 nogil
cdef int add_singles_gram(
    const Terms* terms, Py_ssize_t start, Py_ssize_t stop, double* out
) except -1 nogil

# loss/
cdef Py_ssize_t pick_classes(
    const double* p, const double* lots, double threshold, Py_ssize_t n_classes, int32_t* classes,
    double* unlikely,
) noexcept nogil
cdef void pair_variances(const Pairs* pairs, Py_ssize_t row, double* out) noexcept nogil
cdef int multiply_pairs(
    const Pairs* pairs, PairProduct kind, Singles X, const float* vector, Py_ssize_t start,
    Py_ssize_t stop, double* sums,
) except -1 nogil
cdef double sweep(
    const Layout* layout, Pointwise kind, const RowData* data, const double* coefficients,
    Py_ssize_t start, Py_ssize_t stop, double* sums,
) except? -1 nogil
cdef void total_variances(
    const double* probabilities, Py_ssize_t n_rows, Py_ssize_t n_classes, double* out
) noexcept nogil
