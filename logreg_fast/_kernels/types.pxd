# The plain structures that pass between the kernels and the core.

from libc.stdint cimport int32_t, int64_t

cdef api enum Element:
    FLOAT64, FLOAT32, UINT8, INT8, UINT16, INT16, INT32, INT64

cdef api enum Order:
    BY_ROW     # floating point, with contiguous rows: multiplied in place
    BY_COLUMN  # the same, with contiguous columns
    SCATTERED  # any other dense array: copied a tile at a time

cdef enum:
    SHORT_ROW = 32  # stored values
    SPARE = 8       # numbers beyond the end of an array of sums, since whole vectors are written

cdef enum:
    N_CENTRE_ROWS = 15  # whose median is a column's centre

cdef api struct DenseBlock:
    Py_ssize_t n_columns    # zero if X has no such block
    const int64_t* columns  # which of X's they are, ascending; NULL if they are all
    const char* values
    Element element
    Order order
    Py_ssize_t row_stride   # in bytes
    Py_ssize_t column_stride

cdef api struct SparseBlock:
    # CSR, with one of the two arrays of columns of X.
    const int64_t* row_starts  # NULL if X has no such block
    const int32_t* columns32
    const int64_t* columns64
    const char* values
    Element element
    bint has_short_rows        # on average
    Py_ssize_t longest_row     # its stored values; known only beside a categorical block

cdef api struct Span:
    Py_ssize_t first
    Py_ssize_t count

cdef api struct CategoricalBlock:
    # For each row and then each factor, the column of X that holds a 1, or ~j for a 0 in column j.
    Py_ssize_t n_factors  # zero if X has no such block
    const int32_t* codes
    Span largest          # the columns of the factor that has the most

cdef api struct Layout:
    # X is blocks side by side, as in tabmat's SplitMatrix. Their columns may be interleaved.
    Py_ssize_t n_rows
    Py_ssize_t n_columns
    const double* centre   # for each column of X, subtracted from the dense ones; NULL for none
    bint has_intercept     # a column of ones follows the last
    const int64_t* picked  # the rows of X that count, ascending; NULL for all
    DenseBlock dense
    SparseBlock sparse
    CategoricalBlock categorical

cdef api enum Pointwise:
    # What a pass does with each row's logits. See loss/pointwise.pxi.
    LOGISTIC_LOSS, LOGISTIC_HESSIAN, LOGISTIC_DUAL_POINT
    SOFTMAX_LOSS, SOFTMAX_HESSIAN, SOFTMAX_DUAL_POINT
    GIVEN, GIVEN_FOR_SQUARES, LOGISTIC_SHARE_LOSS, SOFTMAX_SHARE_LOSS

cdef api struct RowData:
    # What a pointwise function reads and writes.
    Py_ssize_t n_outputs      # logits a row
    const float* targets      # as the `Family` has them; floats load straight into vectors
    const double* weights     # one a row; NULL for ones
    const double* offsets     # the rest have n_outputs a row
    const double* curvatures  # variances p (1 - p) for two classes, else probabilities
    const double* slack       # how far each weighted probability may move
    double* out

cdef api struct Singles:
    # A table of floats, with zeros from the end of a row to the next.
    float* values
    Py_ssize_t width
    Py_ssize_t stride  # whole cache lines

cdef api struct Pairs:
    # Some (row, class) pairs, listed by row. Two classes have one pair a row, and one output.
    Py_ssize_t n_outputs
    int64_t* rows
    int64_t* starts   # of each row's pairs, of which the first is the heaviest
    int32_t* classes
    double* weights   # q: a row's Hessian is diag(q) - q q' / sum(q), or with one output, q

cdef api enum PairProduct:
    # What the rows of X are multiplied by, before they are summed for each class.
    HESSIAN_PRODUCT, VARIANCES, VARIANCES_FOR_SQUARES

cdef api struct Terms:
    # Of a Gram matrix: weights[i] v v', where v is row rows[i] of X less row classes[i] of `means`.
    Singles X, means
    int64_t* rows
    int32_t* classes
    double* weights

cdef api struct Square:
    # A symmetric matrix or its Cholesky factor, in the upper triangle of padded rows.
    double* values
    Py_ssize_t stride
    Py_ssize_t size
    double* inverse_pivots  # of a factor; zero for a coordinate that was dropped


cdef inline Py_ssize_t round_up(Py_ssize_t size, Py_ssize_t multiple) noexcept nogil:
    return (size + multiple - 1) // multiple * multiple


cdef inline Py_ssize_t padded_width(Py_ssize_t size) noexcept nogil:
    """A row length of an odd number of cache lines, so that a column spreads over the cache."""
    return round_up(size, 8) | 8


cdef inline double* row_of(Square matrix, Py_ssize_t row) noexcept nogil:
    return matrix.values + row * matrix.stride


cdef inline Py_ssize_t border_width(Py_ssize_t size, Span diagonal) noexcept nogil:
    """The row length of a bordered matrix: a symmetric one whose block for a span is diagonal.

    Each row has only the columns outside the span, and then its entry of that diagonal. Of the rows
    outside the span, only the upper triangle is kept. With an empty span, this is a `Square`.
    """
    return padded_width(size - diagonal.count + (diagonal.count > 0))


cdef inline Py_ssize_t pairs_width(Py_ssize_t n_classes) noexcept nogil:
    """The row length of a table of sums over pairs of classes, with room for whole vectors."""
    return round_up(n_classes * (n_classes - 1) // 2 + 3, 8)


cdef inline Py_ssize_t argmax(const double* values, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t top = 0, k
    cdef double largest = values[0]
    for k in range(1, size):
        top = k if values[k] > largest else top
        largest = max(largest, values[k])
    return top


cdef inline float to_single(double value) noexcept nogil:
    """Tiny values become zero, since subnormal products can take a hundred times as long."""
    return <float>(0 if -1e-15 < value < 1e-15 else value)


cdef inline double weight_at(const RowData* data, Py_ssize_t row) noexcept nogil:
    return data.weights[row] if data.weights else 1


cdef inline int64_t source_row(const Layout* layout, Py_ssize_t row) noexcept nogil:
    return layout.picked[row] if layout.picked else row


cdef inline bint is_all_dense(const Layout* layout) noexcept nogil:
    return layout.dense.n_columns == layout.n_columns


cdef inline Py_ssize_t dense_column(const Layout* layout, Py_ssize_t j) noexcept nogil:
    """The column of X that is column j of its dense block."""
    return layout.dense.columns[j] if layout.dense.columns else j
