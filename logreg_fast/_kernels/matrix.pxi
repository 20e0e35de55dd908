# X as the kernels see it: where its values lie, and how to copy rows out of it.

cdef enum Element:
    FLOAT64, FLOAT32, UINT8, INT8, UINT16, INT16, INT32, INT64

ctypedef fused element:
    double
    float
    uint8_t
    int8_t
    uint16_t
    int16_t
    int32_t
    int64_t

cdef enum Order:
    BY_ROW     # floating point, with contiguous rows: multiplied in place
    BY_COLUMN  # the same, with contiguous columns
    SCATTERED  # any other dense array: copied a tile at a time
    SPARSE     # CSR, and never centred

cdef enum:
    MAX_TILE_ROWS = 256
    SHORT_ROW = 32  # stored values

cdef struct Layout:
    const char* values
    Element element
    Order order
    Py_ssize_t n_rows
    Py_ssize_t n_columns
    Py_ssize_t row_stride  # in bytes
    Py_ssize_t column_stride
    const double* centre   # subtracted from each row; NULL for none
    bint has_intercept     # a column of ones follows the last
    const int64_t* picked  # the rows of X that count, ascending; NULL for all
    const int64_t* row_starts  # of a sparse matrix, which has one of the two column arrays
    const int32_t* columns32
    const int64_t* columns64
    bint has_short_rows  # on average


cdef void locate(Layout* layout, const element[:, :] values, Element kind) noexcept nogil:
    layout.values = <const char*>&values[0, 0]
    layout.element = kind
    layout.n_rows, layout.n_columns = values.shape[0], values.shape[1]
    layout.row_stride, layout.column_stride = values.strides[0], values.strides[1]
    layout.order = SCATTERED
    if element is double or element is float:
        if layout.row_stride == sizeof(element) and layout.n_rows > 1:
            layout.order = BY_COLUMN
        elif layout.column_stride == sizeof(element):
            layout.order = BY_ROW


cdef void locate_sparse(Layout* layout, csr):
    cdef const int64_t[::1] row_starts = csr.row_starts
    if csr.dtype.char == "d":
        locate[double](layout, csr.values[None], FLOAT64)
    else:
        locate[float](layout, csr.values[None], FLOAT32)
    layout.order, layout.row_starts = SPARSE, &row_starts[0]
    layout.n_rows, layout.n_columns = csr.shape
    layout.has_short_rows = row_starts[layout.n_rows] < SHORT_ROW * layout.n_rows
    cdef const int32_t[::1] narrow
    cdef const int64_t[::1] wide
    if csr.columns.itemsize == 4:
        narrow = csr.columns
        layout.columns32 = &narrow[0]
    else:
        wide = csr.columns
        layout.columns64 = &wide[0]


cdef inline int64_t source_row(const Layout* layout, Py_ssize_t row) noexcept nogil:
    return layout.picked[row] if layout.picked else row


cdef class Matrix:
    """A design matrix that the kernels can multiply. It reads its arrays in place.

    `values` is a two-dimensional array, or a `Csr` tuple with at least one stored value.
    """

    cdef Layout layout
    # These keep alive what `layout` points to.
    cdef object values
    cdef const double[::1] centre
    cdef const int64_t[::1] picked

    def __init__(
        self,
        values,
        const double[::1] centre=None,
        bint has_intercept=False,
        const int64_t[::1] picked=None,
    ):
        cdef Layout* layout = &self.layout
        cdef Py_UCS4 code = values.dtype.char
        if isinstance(values, tuple):
            locate_sparse(layout, values)
        elif code == "d":
            locate[double](layout, values, FLOAT64)
        elif code == "f":
            locate[float](layout, values, FLOAT32)
        elif code == "B":
            locate[uint8_t](layout, values, UINT8)
        elif code == "b":
            locate[int8_t](layout, values, INT8)
        elif code == "H":
            locate[uint16_t](layout, values, UINT16)
        elif code == "h":
            locate[int16_t](layout, values, INT16)
        elif values.itemsize == 4:
            locate[int32_t](layout, values, INT32)
        else:
            locate[int64_t](layout, values, INT64)
        layout.has_intercept = has_intercept
        if centre is not None:
            layout.centre = &centre[0]
        if picked is not None:
            layout.picked, layout.n_rows = &picked[0], picked.shape[0]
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
    const element* _element, const Layout* layout, Panel panel
) noexcept nogil:
    cdef const double* centre = panel.centre
    cdef Py_ssize_t n_columns = layout.n_columns, step = layout.column_stride, first, i, j
    cdef const char* source
    cdef double* out
    cdef double factor
    if step == sizeof(element):
        for i in range(panel.count):
            source = layout.values + panel.rows[min(i + 4, panel.count - 1)] * layout.row_stride
            for j from 0 <= j < min(n_columns * <Py_ssize_t>sizeof(element), 1024) by CACHE_LINE:
                prefetch(source + j)
            source = layout.values + panel.rows[i] * layout.row_stride
            out, factor = panel.values + i * panel.stride, panel.factors[i]
            for j in range(n_columns):
                out[j] = ((<const element*>source)[j] - centre[j]) * factor
    else:
        # Eight columns at a time: few enough streams to follow, and a whole line of the panel.
        for first in range(0, n_columns, 8):
            for i in range(panel.count):
                source = layout.values + panel.rows[i] * layout.row_stride + first * step
                out, factor = panel.values + i * panel.stride, panel.factors[i]
                for j in range(first, min(first + 8, n_columns)):
                    prefetch(source + 8 * step)
                    out[j] = ((<const element*>source)[0] - centre[j]) * factor
                    source += step


cdef inline void copy_by_columns(
    const element* _element, const Layout* layout, Panel panel
) noexcept nogil:
    cdef Py_ssize_t step = layout.row_stride, i, j
    cdef bint adjacent = panel.rows[panel.count - 1] - panel.rows[0] < panel.count
    cdef const char* source
    cdef double* out
    cdef double centre
    for j in range(layout.n_columns):
        source = layout.values + j * layout.column_stride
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


cdef void copy_runs(const real* _element, const Layout* layout, Panel panel) noexcept nogil:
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
    for j in range(layout.n_columns):
        column = <const real*>(layout.values + j * layout.column_stride)
        out, centre = panel.values + j * panel.stride, panel.centre[j]
        ahead = 3 * layout.column_stride
        if j + 3 >= layout.n_columns:  # on to the rows that follow
            ahead = ((j + 3) % layout.n_columns - j) * layout.column_stride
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
    const element* kind, const Layout* layout, Panel panel, bint by_columns
) noexcept nogil:
    if element is double or element is float:
        if by_columns and layout.order == BY_COLUMN:
            copy_runs(kind, layout, panel)
            return
    if by_columns:
        copy_by_columns(kind, layout, panel)
    else:
        copy_by_rows(kind, layout, panel)


cdef void copy_dense_rows(
    const Layout* layout, Panel panel, bint by_columns=False
) noexcept nogil:
    if layout.element == FLOAT64:
        copy_rows(<const double*>NULL, layout, panel, by_columns)
    elif layout.element == FLOAT32:
        copy_rows(<const float*>NULL, layout, panel, by_columns)
    elif layout.element == UINT8:
        copy_rows(<const uint8_t*>NULL, layout, panel, by_columns)
    elif layout.element == INT8:
        copy_rows(<const int8_t*>NULL, layout, panel, by_columns)
    elif layout.element == UINT16:
        copy_rows(<const uint16_t*>NULL, layout, panel, by_columns)
    elif layout.element == INT16:
        copy_rows(<const int16_t*>NULL, layout, panel, by_columns)
    elif layout.element == INT32:
        copy_rows(<const int32_t*>NULL, layout, panel, by_columns)
    else:
        copy_rows(<const int64_t*>NULL, layout, panel, by_columns)
