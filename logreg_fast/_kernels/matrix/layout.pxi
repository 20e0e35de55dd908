# X as the kernels see it: where its values lie, and how to copy rows out of it.

ctypedef fused element:
    double
    float
    uint8_t
    int8_t
    uint16_t
    int16_t
    int32_t
    int64_t

cdef enum:
    MAX_TILE_ROWS = 256

cdef extern from "Python.h":
    int PyBUF_SIMPLE, PyBUF_STRIDES
    int PyObject_GetBuffer(object, Py_buffer*, int) except -1
    void PyBuffer_Release(Py_buffer*)


cdef void locate_dense(
    Layout* layout, const void* values, Element kind, const Py_ssize_t* shape,
    const Py_ssize_t* strides,
) noexcept nogil:
    cdef Py_ssize_t size = 8 if kind == FLOAT64 else 4
    cdef Order order = SCATTERED
    if kind == FLOAT64 or kind == FLOAT32:
        if strides[0] == size and shape[0] > 1:
            order = BY_COLUMN
        elif strides[1] == size:
            order = BY_ROW
    layout.n_rows, layout.n_columns = shape[0], shape[1]
    layout.dense = DenseBlock(
        shape[1], NULL, <const char*>values, kind, order, strides[0], strides[1]
    )


cdef const void* address_of(array) except NULL:
    """Of a contiguous array, for as long as it lives."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef const void* address = view.buf
    PyBuffer_Release(&view)
    return address


cdef Element element_of(array) except *:
    dtype = array.dtype
    cdef Py_ssize_t place = "dfBbHh".find(dtype.char)
    return <Element>place if place >= 0 else INT32 if dtype.itemsize == 4 else INT64


cdef int locate_array(Layout* layout, array) except -1:
    cdef Py_buffer view
    cdef Element kind = element_of(array)
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    locate_dense(layout, view.buf, kind, view.shape, view.strides)
    PyBuffer_Release(&view)
    return 0


cdef int locate_csr(Layout* layout, csr) except -1:
    cdef SparseBlock* block = &layout.sparse
    values, columns, row_starts, (layout.n_rows, layout.n_columns) = csr
    block.values, block.element = <const char*>address_of(values), element_of(values)
    block.row_starts = <const int64_t*>address_of(row_starts)
    block.has_short_rows = block.row_starts[layout.n_rows] < SHORT_ROW * layout.n_rows
    if columns.itemsize == 4:
        block.columns32 = <const int32_t*>address_of(columns)
    else:
        block.columns64 = <const int64_t*>address_of(columns)
    return 0


cdef api int api_locate_matrix(Layout* layout, object X) except -1:
    """X is one of the `Features` of storage.py: an array, a `Csr` or a `Split`."""
    memset(layout, 0, sizeof(Layout))
    if not isinstance(X, tuple):
        return locate_array(layout, X)
    if not hasattr(X, "codes"):
        return locate_csr(layout, X)
    if X.dense.size:
        locate_array(layout, X.dense)
        layout.dense.columns = <const int64_t*>address_of(X.dense_columns)
    if X.sparse is not None:
        locate_csr(layout, X.sparse)
    if X.codes.size:
        layout.categorical.n_factors = X.codes.shape[1]
        layout.categorical.codes = <const int32_t*>address_of(X.codes)
        layout.categorical.largest.first = X.largest_factor.start
        layout.categorical.largest.count = len(X.largest_factor)
        layout.sparse.longest_row = X.longest_sparse_row
    layout.n_rows, layout.n_columns = X.shape
    return 0


cdef class Matrix:
    """A `Layout` for the kernels that Python calls. It reads its arrays in place."""

    cdef Layout layout
    cdef object values, centre, picked  # keep alive what `layout` points to

    def __init__(self, values, centre=None, bint has_intercept=False, picked=None):
        api_locate_matrix(&self.layout, values)
        self.layout.has_intercept = has_intercept
        if centre is not None:
            self.layout.centre = <const double*>address_of(centre)
        if picked is not None:
            self.layout.picked, self.layout.n_rows = <const int64_t*>address_of(picked), len(picked)
        self.values, self.centre, self.picked = values, centre, picked


cdef struct Panel:
    # Rows of X, centred and scaled, as doubles: row i is factors[i] (X[rows[i]] - centre).
    double* values
    Py_ssize_t stride  # from one row to the next or, in a panel by columns, from one column
    Py_ssize_t count
    int64_t* rows
    double* factors
    const double* centre


cdef inline void copy_by_rows(
    const element* _element, const DenseBlock* block, Panel panel
) noexcept nogil:
    cdef const double* centre = panel.centre
    cdef Py_ssize_t n_columns = block.n_columns, step = block.column_stride, first, i, j
    cdef const char* source
    cdef double* out
    cdef double factor
    if step == sizeof(element):
        for i in range(panel.count):
            source = block.values + panel.rows[min(i + 4, panel.count - 1)] * block.row_stride
            for j from 0 <= j < min(n_columns * <Py_ssize_t>sizeof(element), 1024) by CACHE_LINE:
                prefetch(source + j)
            source = block.values + panel.rows[i] * block.row_stride
            out, factor = panel.values + i * panel.stride, panel.factors[i]
            for j in range(n_columns):
                out[j] = ((<const element*>source)[j] - centre[j]) * factor
    else:
        # Eight columns at a time: few enough streams to follow, and a whole line of the panel.
        for first in range(0, n_columns, 8):
            for i in range(panel.count):
                source = block.values + panel.rows[i] * block.row_stride + first * step
                out, factor = panel.values + i * panel.stride, panel.factors[i]
                for j in range(first, min(first + 8, n_columns)):
                    prefetch(source + 8 * step)
                    out[j] = ((<const element*>source)[0] - centre[j]) * factor
                    source += step


cdef inline void copy_by_columns(
    const element* _element, const DenseBlock* block, Panel panel
) noexcept nogil:
    cdef Py_ssize_t step = block.row_stride, i, j
    cdef bint adjacent = panel.rows[panel.count - 1] - panel.rows[0] < panel.count
    cdef const char* source
    cdef double* out
    cdef double centre
    for j in range(block.n_columns):
        source = block.values + j * block.column_stride
        out, centre = panel.values + j * panel.stride, panel.centre[j]
        if adjacent:
            source += panel.rows[0] * step
            for i in range(panel.count):
                out[i] = ((<const element*>(source + i * step))[0] - centre) * panel.factors[i]
        else:
            for i in range(panel.count):
                out[i] = (
                    (<const element*>(source + panel.rows[i] * step))[0] - centre
                ) * panel.factors[i]


cdef void copy_one_run(const real* _element, const DenseBlock* block, Panel panel) noexcept nogil:
    """As `copy_runs`, if all the rows are adjacent. The panel has room for a last whole vector."""
    cdef Py_ssize_t count = panel.count, i, j
    cdef const real* source
    cdef vec centre
    for j in range(block.n_columns):
        source = <const real*>(block.values + j * block.column_stride) + panel.rows[0]
        centre = splat(panel.centre[j])
        for i from 0 <= i < count by LANES:
            prefetch(source + count + i)
            store(
                panel.values + j * panel.stride + i,
                (load(source + i, count - i) - centre) * load(panel.factors + i, count - i),
            )


cdef void copy_runs(const real* _element, const DenseBlock* block, Panel panel) noexcept nogil:
    """From contiguous columns to a panel by columns. Adjacent rows go a vector at a time."""
    cdef Py_ssize_t[MAX_TILE_ROWS + 1] starts
    cdef Py_ssize_t n_runs = 0, previous = -2, run, first, stop, ahead, i, j
    cdef const real* column
    cdef const real* source
    cdef double* out
    cdef double centre
    cdef vec values
    for i in range(panel.count):
        starts[n_runs] = i
        n_runs += (panel.rows[i] & (LANES - 1) == 0) | (panel.rows[i] != previous + 1)
        previous = panel.rows[i]
    starts[n_runs] = panel.count
    for j in range(block.n_columns):
        column = <const real*>(block.values + j * block.column_stride)
        out, centre = panel.values + j * panel.stride, panel.centre[j]
        ahead = 3 * block.column_stride
        if j + 3 >= block.n_columns:  # on to the rows that follow
            ahead = ((j + 3) % block.n_columns - j) * block.column_stride
            ahead += panel.count * sizeof(real)
        for run in range(n_runs):
            first, stop = starts[run], starts[run + 1]
            source = column + panel.rows[first]
            prefetch(<const char*>source + ahead)
            prefetch(<const char*>(source + stop - first - 1) + ahead)
            if stop - first == LANES:
                values = load(source, LANES) - splat(centre)
                store(out + first, values * vec_load(panel.factors + first))
            else:  # a load of part of a vector would fetch the cache lines of all of it
                for i in range(first, stop):
                    out[i] = (column[panel.rows[i]] - centre) * panel.factors[i]


cdef void copy_rows(
    const element* kind, const DenseBlock* block, Panel panel, bint by_columns
) noexcept nogil:
    if element is double or element is float:
        if by_columns and block.order == BY_COLUMN:
            if panel.rows[panel.count - 1] - panel.rows[0] < panel.count:
                copy_one_run(kind, block, panel)
            else:
                copy_runs(kind, block, panel)
            return
    if by_columns:
        copy_by_columns(kind, block, panel)
    else:
        copy_by_rows(kind, block, panel)


cdef void copy_dense_rows(
    const DenseBlock* block, Panel panel, bint by_columns=False
) noexcept nogil:
    if block.element == FLOAT64:
        copy_rows(<const double*>NULL, block, panel, by_columns)
    elif block.element == FLOAT32:
        copy_rows(<const float*>NULL, block, panel, by_columns)
    elif block.element == UINT8:
        copy_rows(<const uint8_t*>NULL, block, panel, by_columns)
    elif block.element == INT8:
        copy_rows(<const int8_t*>NULL, block, panel, by_columns)
    elif block.element == UINT16:
        copy_rows(<const uint16_t*>NULL, block, panel, by_columns)
    elif block.element == INT16:
        copy_rows(<const int16_t*>NULL, block, panel, by_columns)
    elif block.element == INT32:
        copy_rows(<const int32_t*>NULL, block, panel, by_columns)
    else:
        copy_rows(<const int64_t*>NULL, block, panel, by_columns)
