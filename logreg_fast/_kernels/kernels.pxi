# The kernels, written once. Each variant's module includes this file and is compiled for its own
# instruction set. A file uses only those above it.
#
# Kernels trust their callers: shapes and sparse indices are checked on the floors above.
# Loops with a named step use `for ... from ... by`, since `range` needs a literal one in C code.

cimport cython
from libc.math cimport INFINITY, copysign, exp, fabs, hypot, log, log1p, sqrt
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport calloc, free, llabs
from libc.string cimport memcpy, memmove, memset

include "vector.pxi"
include "elementary.pxi"
include "lines.pxi"
include "product.pxi"
include "cholesky.pxi"
include "matrix.pxi"
include "sparse.pxi"
include "tile.pxi"
include "link.pxi"
include "logistic.pxi"
include "softmax.pxi"
include "sweep.pxi"
include "prediction.pxi"
include "gram.pxi"
include "pairs.pxi"
include "forms.pxi"
include "proximal.pxi"
include "descent.pxi"
include "dual.pxi"
include "columns.pxi"
include "coordinates.pxi"
include "active_set.pxi"
include "conjugate.pxi"
include "centres.pxi"
include "transpose.pxi"
include "lists.pxi"
include "capi.pxi"
