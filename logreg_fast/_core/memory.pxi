# Arrays that can grow without the GIL, and their passage to and from NumPy.

cdef extern from "Python.h":
    ctypedef struct PyObject
    int PyBUF_SIMPLE, PyBUF_WRITE
    int PyObject_GetBuffer(object, Py_buffer*, int) except -1
    void PyBuffer_Release(Py_buffer*)
    object PyMemoryView_FromMemory(char*, Py_ssize_t, int)
    int PyErr_CheckSignals() except -1
    void Py_IncRef(PyObject*)
    void Py_DecRef(PyObject*)

cdef enum:
    MOST_ARRAYS = 16       # of one workspace
    LARGE_ARRAY = 1 << 19  # items. NumPy asks for huge pages from here on, so it allocates these
    ALIGNMENT = 64         # bytes: a cache line

cdef struct Header:
    # It lies just before the first item of an array.
    void* block
    PyObject* owner  # the NumPy array that holds the block, or NULL if `malloc` gave it
    Py_ssize_t capacity

cdef object empty = np.empty, frombuffer = np.frombuffer


class NotFiniteError(ArithmeticError):
    """A pass met NaN or infinity. X is not scanned in advance, since every pass reads all of it."""


cdef int raise_not_finite() except -1 with gil:
    raise NotFiniteError


cdef class Workspace:
    """Owns the arrays that its attributes point to."""

    cdef void** slots[MOST_ARRAYS]
    cdef int n_slots

    @cython.final
    cdef int reserve(self, void* attribute, Py_ssize_t count) except -1 nogil:
        """Make `attribute`, the address of a pointer, point to `count` items of 8 bytes or more.

        There are `SPARE` beyond those. An array that has to grow loses its contents.
        """
        cdef void** slot = <void**>attribute
        if slot[0] == NULL:
            self.adopt(slot)
        elif header_of(slot[0]).capacity >= count:
            return 0
        release(slot)
        slot[0] = allocate(count)
        return 0

    @cython.final
    cdef void adopt(self, void** slot) noexcept nogil:
        cdef int i
        for i in range(self.n_slots):
            if self.slots[i] == slot:
                return
        self.slots[self.n_slots] = slot
        self.n_slots += 1

    def __dealloc__(self):
        cdef int i
        for i in range(self.n_slots):
            release(self.slots[i])


cdef inline Header* header_of(const void* items) noexcept nogil:
    return <Header*>items - 1


cdef void* allocate(Py_ssize_t count) except NULL nogil:
    cdef Header header = Header(NULL, NULL, count)
    cdef Py_ssize_t n_items = count + SPARE + 2 * ALIGNMENT // 8
    header.block = malloc(8 * n_items) if count < LARGE_ARRAY else from_numpy(n_items, &header)
    if header.block == NULL:
        with gil:
            raise MemoryError
    cdef void* items = <char*>header.block + ALIGNMENT + -<size_t>header.block % ALIGNMENT
    header_of(items)[0] = header
    return items


cdef void* from_numpy(Py_ssize_t n_items, Header* header) except NULL with gil:
    owner = empty(n_items)
    cdef void* block = address_of(owner)
    header.owner = <PyObject*>owner
    Py_IncRef(header.owner)
    return block


cdef void release(void* attribute) noexcept nogil:
    cdef void** slot = <void**>attribute
    if slot[0] == NULL:
        return
    cdef Header header = header_of(slot[0])[0]
    slot[0] = NULL
    if header.owner:
        let_go(header.owner)
    else:
        free(header.block)


cdef void let_go(PyObject* owner) noexcept with gil:
    Py_DecRef(owner)


cdef void* address_of(array) except? NULL:
    """Of a contiguous array, for as long as it lives. None gives NULL."""
    if array is None:
        return NULL
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef void* address = view.buf
    PyBuffer_Release(&view)
    return address


cdef inline double* doubles_of(array) except? NULL:
    return <double*>address_of(array)


cdef object to_array(const void* items, Py_ssize_t count, dtype=np.float64):
    """A copy."""
    array = empty(count, dtype)
    if count:
        memcpy(address_of(array), items, array.nbytes)
    return array


cdef object shared_array(const void* items, Py_ssize_t count, dtype):
    """An array from `allocate` that will not change again: a view if it is large, else a copy."""
    cdef Header* header = header_of(items)
    if header.owner == NULL:
        return to_array(items, count, dtype)
    return frombuffer(<object>header.owner, dtype, count, <char*>items - <char*>header.block)


cdef int from_array(double* out, array, Py_ssize_t count) except -1:
    cdef const double[::1] values = np.ascontiguousarray(array, float).reshape(count)
    copy(out, &values[0], count)
    return 0


cdef inline void copy(double* out, const double* values, Py_ssize_t count) noexcept nogil:
    memcpy(out, values, count * sizeof(double))


cdef inline void clear(void* out, Py_ssize_t count) noexcept nogil:
    memset(out, 0, count * sizeof(double))


cdef void copy_table(
    double* out, Py_ssize_t out_stride, const double* table, Py_ssize_t stride, Py_ssize_t n_rows,
    Py_ssize_t width,
) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(n_rows):
        for k in range(width):
            out[i * out_stride + k] = table[i * stride + k]


cdef inline void subtract(
    double* out, const double* a, const double* b, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        out[j] = a[j] - b[j]


cdef inline void scale(
    double* out, double factor, const double* a, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(count):
        out[j] = factor * a[j]


cdef inline Py_ssize_t count_nonzero(const double* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t total = 0, j
    for j in range(count):
        total += values[j] != 0
    return total


cdef double kth_largest(double* values, Py_ssize_t count, Py_ssize_t k) noexcept nogil:
    """Counted from 0, by Hoare's selection. It reorders the values."""
    cdef Py_ssize_t low = 0, high = count - 1, i, j
    cdef double pivot
    while low < high:
        pivot, i, j = values[k], low, high
        while i <= j:
            while values[i] > pivot:
                i += 1
            while values[j] < pivot:
                j -= 1
            if i <= j:
                values[i], values[j], i, j = values[j], values[i], i + 1, j - 1
        low, high = i if j < k else low, j if k < i else high
    return values[k]


cdef void largest_indices(
    const double* values, Py_ssize_t size, Py_ssize_t count, double* scratch, int64_t* out
) noexcept nogil:
    """Where the `count` largest values lie, in ascending order. The first of equal ones win."""
    copy(scratch, values, size)
    cdef double least = kth_largest(scratch, size, count - 1)
    cdef Py_ssize_t n_ties = count, n_found = 0, j
    for j in range(size):
        n_ties -= values[j] > least
    for j in range(size):
        if values[j] > least or (not values[j] < least and n_ties > 0):
            n_ties -= not values[j] > least
            out[n_found] = j
            n_found += 1
